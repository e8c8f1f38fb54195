"""Reading YAML. ruamel.yaml parses it, and the comments are taken from the gaps between its events."""

import re
from collections.abc import Iterator

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from unixkit.errors import CommandError

from yq_command.nodes import MAX_DEPTH, MAX_EXPANSION, Node, implied_tag

_STYLES = {'"': "double", "'": "single", "|": "literal", ">": "folded"}
_COMMENT = re.compile(r"(?<!\S)#.*")
_PREAMBLE = re.compile(r"(?:[ \t]*(?:#.*)?\n|---[ \t]*\n|%YAML.*\n)*")
_STANDARD = "tag:yaml.org,2002:"


def read_yaml(text: str) -> Iterator[Node]:
    text = text.replace("\r\n", "\n")
    try:
        yield from _Builder(text).documents()
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise CommandError(f"yaml: {f'line {mark.line + 1}: ' if mark else ''}{problem}") from None


def _start(node: Node) -> int:
    """The column of a key, or of an item's dash."""
    return node.parent.column if node.parent and node.parent.kind == "seq" else node.column


class _Builder:
    def __init__(self, text: str) -> None:
        self._text = text
        self._preamble = found[0] if (found := _PREAMBLE.match(text)) else ""
        self._read = len(self._preamble)
        self._open: list[Node] = []
        self._key: Node | None = None
        self._last: Node | None = None  # What a comment at the end of the line would be about.
        self._anchors: dict[str, Node] = {}
        self._sizes: dict[Node, int] = {}
        self._waiting = ""

    def documents(self) -> Iterator[Node]:
        root, count = None, 0
        for event in YAML(typ="safe", pure=True).parse(self._text):
            if isinstance(event, events.NodeEvent):
                node = self._add(event)
                root = root or node
            elif isinstance(event, events.CollectionEndEvent):
                node = self._open[-1]
                if node.style == "flow":
                    self._gather(event.end_mark.index, node.column)
                    self._last = node
                self._close(self._open.pop())
            elif isinstance(event, events.DocumentEndEvent) and root:
                self._gather(event.start_mark.index, 1)
                root.foot_comment, self._waiting = self._waiting.strip("\n"), ""
                root.preamble = "" if count else self._preamble
                yield root
                root, self._last, count = None, None, count + 1
        if not count and self._text.strip():
            yield Node("scalar", "!!null", preamble=self._text.rstrip("\n") + "\n")

    def _add(self, event: events.NodeEvent) -> Node:
        node, parent = self._make(event), self._open[-1] if self._open else None
        is_key = parent is not None and parent.kind == "map" and self._key is None
        is_block = node.kind in ("map", "seq") and not node.style
        is_empty = node.kind == "scalar" and event.start_mark.index == event.end_mark.index
        if not is_empty:
            self._gather(
                event.start_mark.index, parent.column if parent and parent.kind == "seq" else node.column
            )
        if is_key or (parent.kind == "seq" if parent else not is_block):
            node.head_comment, self._waiting = self._waiting, ""
        elif self._key and not is_block and self._waiting:
            self._key.head_comment, self._waiting = (
                f"{self._key.head_comment}\n{self._waiting}".strip("\n"),
                "",
            )
        if is_key:
            if node.kind in ("map", "seq"):
                raise CommandError(
                    f"yaml: line {node.line}: a key that is a map or a sequence is not supported"
                )
            self._key = node
        elif parent:
            parent.append(node, self._key)
            self._key = None
        if node.kind in ("map", "seq"):
            if len(self._open) >= MAX_DEPTH:
                raise CommandError(f"yaml: nested more than {MAX_DEPTH} deep")
            self._open.append(node)
        else:
            self._close(node)
            if not is_empty:
                self._last, self._read = node, max(self._read, event.end_mark.index)
        return node

    def _make(self, event: events.NodeEvent) -> Node:
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise CommandError(
                    f"yaml: line {event.start_mark.line + 1}: unknown anchor '{event.anchor}' referenced"
                )
            node = Node("alias", "", event.anchor, target=self._anchors[event.anchor])
        elif isinstance(event, events.ScalarEvent):
            style = _STYLES.get(event.style, "")
            text = event.value.replace("\a", "") if style == "folded" else event.value
            node = Node("scalar", "!!str" if style else implied_tag(text), text, style=style)
            first_line = self._text[event.start_mark.index : event.end_mark.index].partition("\n")[0]
            if style in ("literal", "folded") and (comment := _COMMENT.search(first_line)):
                node.line_comment = comment[0]
        else:
            kind = "map" if isinstance(event, events.MappingStartEvent) else "seq"
            node = Node(kind, f"!!{kind}", style="flow" if getattr(event, "flow_style", False) else "")
        if node.kind != "alias":
            node.anchor = event.anchor or ""
            if tag := getattr(event, "tag", None):
                node.tag = tag.replace(_STANDARD, "!!")
                node.is_tagged = True
        node.line, node.column = event.start_mark.line + 1, event.start_mark.column + 1
        return node

    def _close(self, node: Node) -> None:
        """An anchor counts only from here on, so no node can contain itself."""
        size = self._sizes[node.target] if node.target else 1 + sum(self._sizes[item] for item in node.items)
        if size > MAX_EXPANSION:
            raise CommandError(f"yaml: the document comes to more than {MAX_EXPANSION:,} nodes")
        self._sizes[node] = size
        if node.anchor:
            self._anchors[node.anchor] = node

    def _gather(self, end: int, column: int) -> None:
        """Hand out the comments before `end`. What comes next starts in `column`."""
        start, self._read = self._read, max(self._read, end)
        if "#" not in (gap := self._text[start:end]):
            return
        if start and self._text[start - 1] != "\n":
            rest, _, gap = gap.partition("\n")
            if (comment := _COMMENT.search(rest)) and self._last:
                self._last.line_comment = comment[0].rstrip()
            elif comment:
                gap = f"{comment[0]}\n{gap}"
        for block in re.finditer(r"(?m)(?:^[ \t-]*#.*\n?)+(?P<blank>[ \t]*\n)?", gap):
            text = "\n".join(line.rstrip() for line in _COMMENT.findall(block[0]))
            indent = block[0].index("#") + 1
            follows = block.start() == 0 and (block["blank"] or end >= len(self._text))
            owner = self._entry_at(indent) if not self._waiting and self._key is None else None
            if owner and "-" not in block[0][:indent] and (follows or column < _start(owner)):
                owner.foot_comment = f"{owner.foot_comment}\n\n{text}".lstrip("\n")
            else:
                self._waiting += "\n" * bool(self._waiting) + text + "\n" * bool(block["blank"])

    def _entry_at(self, indent: int) -> Node | None:
        """The last key or item that starts no further right than a comment after it."""
        node = self._last
        if node and node.parent and node.key is None and node.parent.kind == "map":
            node = node.parent.items[-1]
        while node and node.parent:
            if node.parent.style != "flow" and _start(node.key or node) <= indent:
                return node.key or node
            node = node.parent
        return None
