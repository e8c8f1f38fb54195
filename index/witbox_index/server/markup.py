"""Publishers' Markdown as HTML that can't run, load or restyle anything."""

from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

MAX_TABLE_CELLS = 200_000
MAX_LINK_TEXT = 2 << 20
"""Short rows are padded and link targets are repeated, so a small text could make a huge page."""

_SCHEMES = ("https://", "http://", "mailto:")
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def render_markdown(text: str, *, under_title: bool = False) -> Markup:
    """With `under_title`, the page has a title already, so one that opens the text is left out."""
    if not text.strip():
        return Markup()
    lines = text.splitlines()
    if len(lines) * max(line.count("|") for line in lines) > MAX_TABLE_CELLS:
        return _verbatim(text)
    blocks = _PARSER.parse(text)
    if sum(len(str(value)) for token in _walk(blocks) for value in token.attrs.values()) > MAX_LINK_TEXT:
        return _verbatim(text)
    if under_title and blocks and blocks[0].tag == "h1":
        del blocks[:3]
    for block in blocks:
        _tame_block(block)
    return Markup(_PARSER.renderer.render(blocks, _PARSER.options, {}))


def _verbatim(text: str) -> Markup:
    return Markup("<pre>{}</pre>").format(text)


def _walk(blocks: Sequence[Token]) -> Iterator[Token]:
    for block in blocks:
        yield block
        yield from block.children or ()


def _tame_block(block: Token) -> None:
    if block.type in ("heading_open", "heading_close"):
        # The page's own headings outrank these, so a README can't pass for the "Needs" section.
        block.tag = f"h{min(int(block.tag[1]) + 2, 6)}"
    if alignment := block.attrs.pop("style", None):
        block.attrs["class"] = str(alignment).removeprefix("text-align:")
    if block.children:
        block.children = list(_tamed_inline(block.children))


def _tamed_inline(tokens: Sequence[Token]) -> Iterator[Token]:
    """Images become links, and a link that doesn't lead to the web or to mail becomes its text."""
    open_links: list[bool] = []
    for token in tokens:
        if token.type == "link_open":
            opening = _link_to(token.attrs["href"])
            open_links.append(bool(opening))
            yield from opening
        elif token.type == "link_close":
            yield from [token] if open_links.pop() else []
        elif token.type == "image":
            opening = [] if open_links else _link_to(token.attrs["src"])
            yield from [*opening, Token("text", "", 0, content=token.content or "image")]
            yield from [Token("link_close", "a", -1)] if opening else []
        else:
            yield token


def _link_to(target: object) -> list[Token]:
    if not str(target).lower().startswith(_SCHEMES):
        return []
    return [Token("link_open", "a", 1, attrs={"href": str(target), "rel": "nofollow ugc noopener"})]
