"""A YAML document as a tree whose nodes remember how they were written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from unixkit.errors import CommandError

MAX_DEPTH = 200
MAX_EXPANSION = 2_000_000
"""How many nodes a document may come to once its aliases are written out."""

_TAGS = {
    "!!null": re.compile(r"|~|null|Null|NULL"),
    "!!bool": re.compile(r"true|True|TRUE|false|False|FALSE"),
    "!!int": re.compile(r"[-+]?(?:[0-9][0-9_]*|0x[0-9a-fA-F]+|0o[0-7]+)"),
    "!!float": re.compile(
        r"[-+]?(?:(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?|\.(?:inf|Inf|INF))|\.(?:nan|NaN|NAN)"
    ),
    "!!timestamp": re.compile(
        r"\d{4}-\d\d?-\d\d?(?:[Tt]\d\d?:\d\d?:\d\d?(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)|"
        r" \d\d?:\d\d?:\d\d?(?:\.\d+)?)?"
    ),
    "!!merge": re.compile("<<"),
}


def implied_tag(text: str) -> str:
    """The type of a scalar that has no quotes."""
    return next((tag for tag, pattern in _TAGS.items() if pattern.fullmatch(text)), "!!str")


@dataclass
class Origin:
    """Which document a node came from."""

    file: str = ""
    file_index: int = 0
    index: int = 0
    is_together: bool = False
    """True for the documents of `eval-all`, which an expression sees all at once."""

    @property
    def place(self) -> tuple[str, int, int]:
        return self.file, self.file_index, self.index


@dataclass(eq=False)
class Node:
    kind: str
    """scalar, seq, map or alias."""
    tag: str
    text: str = ""
    items: list["Node"] = field(default_factory=list)
    """A sequence's items, or a map's values."""
    key: "Node | None" = None
    parent: "Node | None" = None
    style: str = ""
    is_tagged: bool = False
    """Whether the tag is written out even if it is the one implied."""
    anchor: str = ""
    target: "Node | None" = None
    head_comment: str = ""
    line_comment: str = ""
    foot_comment: str = ""
    preamble: str = ""
    """The comments and the `---` before a file's first document."""
    line: int = 0
    column: int = 0
    origin: Origin | None = None
    is_absent: bool = False
    """True for the null that a missing key gives. Assigning to it puts it in its parent."""

    @property
    def resolved(self) -> "Node":
        return self.target or self

    @property
    def is_null(self) -> bool:
        return self.resolved.tag == "!!null"

    @property
    def is_true(self) -> bool:
        node = self.resolved
        return not (node.is_null or (node.tag == "!!bool" and node.text.lower() == "false"))

    @property
    def name(self) -> str:
        return self.key.resolved.text if self.key else ""

    @property
    def document(self) -> Origin:
        node = self
        while node.origin is None and node.parent:
            node = node.parent
        return node.origin or Origin()

    def number(self) -> int | float:
        node = self.resolved
        tag, text = implied_tag(node.text), node.text.replace("_", "").lower()
        if node.kind != "scalar" or tag not in ("!!int", "!!float") or len(text) > 400:
            raise CommandError(f"cannot convert {node.text or node.tag} to a number")
        if tag == "!!int":
            return int(text, 0 if re.search("[xo]", text) else 10)
        return float(text.replace(".inf", "inf").replace(".nan", "nan"))

    def append(self, item: "Node", key: "Node | None" = None) -> None:
        item.parent, item.key, item.origin = self, key, None
        if key:
            key.parent = self
        self.items.append(item)

    def fields(self) -> dict[str, "Node"]:
        """A map's values by name, with those that `<<` brings in."""
        found: dict[str, Node] = {}
        for item in self.items:
            if item.key and item.key.tag == "!!merge":
                for source in item.resolved.items if item.resolved.kind == "seq" else [item]:
                    found |= {
                        name: value for name, value in source.resolved.fields().items() if name not in found
                    }
            else:
                found[item.name] = item
        return found

    def copy(self) -> "Node":
        twin = replace(self, items=[], is_absent=False)
        for item in self.items:
            twin.append(item.copy(), item.key and item.key.copy())
        return twin

    def descendants(self, *, keys: bool = False) -> Iterator["Node"]:
        yield self
        for item in self.items:
            if keys and item.key:
                yield item.key
            yield from item.descendants(keys=keys)

    def value(self) -> Any:
        """As plain Python data."""
        node = self.resolved
        if node.kind == "map":
            return {name: item.value() for name, item in node.fields().items()}
        if node.kind == "seq":
            return [item.value() for item in node.items]
        if node.tag in ("!!int", "!!float"):
            return node.number()
        return None if node.is_null else node.is_true if node.tag == "!!bool" else node.text


def sequence(items: Iterable[Node]) -> Node:
    node = Node("seq", "!!seq")
    for item in items:
        node.append(twin := item.copy())
        twin.preamble = ""
    return node


def mapping(pairs: Iterable[tuple[Node, Node]]) -> Node:
    node = Node("map", "!!map")
    for key, item in {key.resolved.text: (key, item) for key, item in pairs}.values():
        node.append(item.copy(), key.copy())
    return node


def plain(text: str) -> Node:
    return Node("scalar", implied_tag(text), text)


def make(value: Any) -> Node:
    """The node for plain Python data."""
    if isinstance(value, Node):
        return value.copy()
    if isinstance(value, dict | list):
        node = Node("map", "!!map") if isinstance(value, dict) else Node("seq", "!!seq")
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            node.append(make(item), make(name) if node.kind == "map" else None)
        return node
    if isinstance(value, str):
        return Node("scalar", "!!str", value)
    if isinstance(value, float):
        return plain(re.sub("inf|nan", r".\g<0>", repr(value).removesuffix(".0")))
    return plain("null" if value is None else str(value).lower() if isinstance(value, bool) else str(value))
