"""Writing YAML with its comments, laid out as yq does it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from yq_command.nodes import Node, implied_tag

_NOT_PLAIN = re.compile(r"""^(?:[ #,\[\]{}&*!|>'"%@`]|[-?:](?: |$)|---|\.\.\.)|: |:$| #| $""")
_NOT_PLAIN_IN_FLOW = re.compile(r"[,?\[\]{}:]")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff]")


def _comment(text: str, indent: str) -> list[str]:
    lines = text.split("\n") if text else []
    return [line and indent + (line if line.startswith("#") else f"# {line}") for line in lines]


def _trailing(*nodes: Node | None) -> str:
    return "".join(
        " " + " ".join(_comment(node.line_comment, "")) for node in nodes if node and node.line_comment
    )


def _is_block(node: Node) -> bool:
    """A collection in brackets has no place for its items' comments, so one with any is spread out."""
    if not node.items or node.style != "flow":
        return bool(node.items)
    inner = (each for item in node.items for each in (*item.descendants(keys=True), item.key) if each)
    return any(each.head_comment or each.line_comment or each.foot_comment for each in inner)


def _properties(node: Node) -> list[str]:
    """The anchor, and the tag if reading wouldn't imply it."""
    if node.kind == "alias":
        return []
    usual = (
        ("!!str", implied_tag(node.text).replace("!!merge", ""))
        if node.kind == "scalar"
        else (f"!!{node.kind}",)
    )
    is_shown = node.is_tagged or node.style == "tagged" or node.tag not in usual
    tag = node.tag if node.tag.startswith("!") else f"!<{node.tag}>"
    return [f"&{node.anchor}"] * bool(node.anchor) + [tag] * is_shown


def _style(node: Node, *, in_flow: bool, is_key: bool) -> str:
    text, style = node.text, node.style
    if _UNPRINTABLE.search(text) or ("\n" in text and (in_flow or is_key or re.search(r" (\n|\Z)", text))):
        return "double"
    if style in ("literal", "folded"):
        return "double" if in_flow or is_key or not text else style
    if style == "double" or (style == "single" and "\n" not in text):
        return style
    if "\n" in text:
        return "literal"
    if "\t" in text or (
        node.tag == "!!str" and not node.is_tagged and implied_tag(text) not in ("!!str", "!!merge")
    ):
        return "double"
    return "single" if _NOT_PLAIN.search(text) or (in_flow and _NOT_PLAIN_IN_FLOW.search(text)) else ""


def _inline(node: Node, *, in_flow: bool = False, is_key: bool = False) -> str:
    if node.kind == "alias":
        return f"*{node.text}"
    if node.kind == "scalar":
        style = _style(node, in_flow=in_flow, is_key=is_key)
        text = "null" if node.is_null and not node.text and (in_flow or is_key) else node.text
        if style == "double":
            text = _UNPRINTABLE.sub(
                lambda char: f"\\u{ord(char[0]):04X}", json.dumps(text, ensure_ascii=False)
            )
        elif style:
            text = "'" + text.replace("'", "''") + "'"
    else:
        keys = [
            f"{_inline(item.key, in_flow=True, is_key=True)}: " if item.key else "" for item in node.items
        ]
        text = ", ".join(
            key + _inline(item, in_flow=True) for key, item in zip(keys, node.items, strict=True)
        )
        text = f"{{{text}}}" if node.kind == "map" else f"[{text}]"
    return " ".join(filter(None, [*_properties(node), text]))


@dataclass
class Writer:
    step: int = 2
    compact: bool = False
    """Whether a sequence's dashes count as part of its indentation."""

    def document(self, node: Node) -> str:
        if _is_block(node):
            lines = [*filter(None, [" ".join(_properties(node))]), *self._block(node, 0)]
        else:
            lines = list(self._after("", node, None, self.step))
        lines = [*_comment(node.head_comment, ""), *lines, *_comment(node.foot_comment, "")]
        return "\n".join(lines) + "\n"

    def _block(self, node: Node, column: int) -> Iterator[str]:
        indent, had_foot = " " * column, False
        for item in node.items:
            key = item.key if node.kind == "map" else None
            yield from [""] * had_foot
            yield from _comment(key.head_comment if key else item.head_comment, indent)
            if key:
                inner = self.step * (column // self.step + 1)
                is_compact = self.compact and item.kind == "seq"
                start = f"{indent}{_inline(key, is_key=True)}{' ' * (key.kind == 'alias')}:"
                yield from self._after(start, item, key, inner - 2 * is_compact)
            elif _is_block(item) and not _properties(item):
                first, *rest = self._block(item, column + 2)
                yield from (f"{indent}- {first.lstrip(' ')}", *rest)
            else:
                yield from self._after(f"{indent}-", item, None, column + 2)
            foot = _comment(
                "\n".join(filter(None, [item.foot_comment, key.foot_comment if key else ""])), indent
            )
            yield from foot
            had_foot = bool(foot)

    def _after(self, start: str, node: Node, key: Node | None, column: int) -> Iterator[str]:
        """A value that follows a key or a dash. Any further lines of it start in `column`."""
        style = _style(node, in_flow=False, is_key=False) if node.kind == "scalar" else ""
        if _is_block(node):
            yield " ".join([start, *_properties(node)]) + _trailing(key, node)
            yield from _comment(node.head_comment if key else "", " " * column)
            yield from self._block(node, column)
        elif style in ("literal", "folded"):
            text = node.text
            chomping = (
                "-" if not text.endswith("\n") else "+" if text.endswith("\n\n") or text == "\n" else ""
            )
            depth = column - (len(start) - len(start.lstrip(" ")))
            header = ("|" if style == "literal" else ">") + str(depth) * (text[0] in " \n") + chomping
            yield " ".join(filter(None, [start, *_properties(node), header])) + _trailing(key, node)
            if style == "folded":  # A single line break would be read as a space.
                text = re.sub(r"(?m)^([^ \t\n].*\n)(?=\n*[^ \t\n])", "\\1\n", text)
            yield from (line and " " * column + line for line in text.removesuffix("\n").split("\n"))
        else:
            yield " ".join(filter(None, [start, _inline(node)])) + _trailing(key, node)
