"""Reaching into nodes, and changing them in place."""

import re
from dataclasses import replace

from unixkit.errors import CommandError
from unixkit.patterns import matches

from yq_command.nodes import Node, make

MAX_PADDING = 100_000
"""How far past its end a sequence can be assigned to."""


def glob_matches(pattern: str, text: str) -> bool:
    return pattern == text or (
        bool(re.search("[*?]", pattern)) and matches(re.sub(r"[\[\\]", r"\\\g<0>", pattern), text)
    )


def children(node: Node, key: Node) -> list[Node]:
    """What `node[key]` gives. A key with `*` in it may match several."""
    node, key = node.resolved, key.resolved
    found: list[Node] = []
    if node.kind == "map":
        fields = node.fields()
        found = (
            [fields[key.text]]
            if key.text in fields
            else [v for k, v in fields.items() if glob_matches(key.text, k)]
        )
    elif node.kind == "seq":
        if not re.fullmatch(r"-?\d{1,18}", key.text):
            raise CommandError(f"cannot index array with '{key.text}'")
        if (index := int(key.text)) < -len(node.items):
            raise CommandError(f"index [{index}] out of range, array size is {len(node.items)}")
        found, key = node.items[index:][:1], make(index)
    elif not node.is_null:
        return []
    return found or [
        Node("scalar", "!!null", "null", key=Node("scalar", key.tag, key.text), parent=node, is_absent=True)
    ]


def place(node: Node) -> Node | None:
    """A node's key, or its index."""
    if node.key or not node.parent or node not in node.parent.items:
        return node.key
    return make(node.parent.items.index(node))


def attach(node: Node) -> Node:
    """Put an absent node in its parent, and that in its own, and return what is there now."""
    if not (node.is_absent and node.parent and node.key):
        return node
    parent, key = attach(node.parent), node.key
    if parent.is_null:
        parent.kind = "seq" if key.tag == "!!int" else "map"
        parent.tag, parent.text = f"!!{parent.kind}", ""
    if (present := children(parent, key)) and not present[0].is_absent:
        return present[0]
    if not parent.items:
        parent.style = ""
    if parent.kind == "seq":
        if (gap := int(key.text) - len(parent.items)) > MAX_PADDING:
            raise CommandError(f"index [{key.text}] is more than {MAX_PADDING:,} past the end of the array")
        for _ in range(gap):
            parent.append(make(None))
    node.is_absent = False
    parent.append(node, key if parent.kind == "map" else None)
    return node


def assign(node: Node, value: Node) -> None:
    """Give a node another's value. It keeps its comments, its anchor, and its quotes if it stays a string."""
    if node is value and not node.is_absent:
        return
    value, node = value.copy(), attach(node)
    keeps_style = (
        node.style and node.kind == value.kind and (node.tag == value.tag or not node.tag.startswith("!!"))
    )
    if not keeps_style or (node.kind != "scalar" and not node.items):
        node.style = value.style
    if node.tag.startswith("!!") or node.kind != value.kind or not value.tag.startswith("!!"):
        node.tag, node.is_tagged = value.tag, value.is_tagged
    node.kind, node.text, node.target, node.items = value.kind, value.text, value.target, []
    for item in value.items:
        node.append(item, item.key)
    for name in ("head_comment", "line_comment", "foot_comment"):
        setattr(node, name, getattr(value, name) or getattr(node, name))


def set_attribute(node: Node, name: str, text: str) -> None:
    """For `style="double"`, `line_comment="why"` and the like."""
    node = attach(node)
    if name == "style" and text not in ("", "double", "single", "literal", "folded", "flow", "tagged"):
        raise CommandError(f"unknown style {text}")
    if name in ("comments", "head_comment"):
        node.preamble = ""
    if name == "alias":
        node.kind, node.text, node.items = "alias", text, []
    else:
        for each in ("head_comment", "line_comment", "foot_comment") if name == "comments" else (name,):
            setattr(node, each.replace("type", "tag"), text)


def delete(nodes: list[Node]) -> None:
    doomed = set(nodes)
    for parent in {node.parent for node in nodes if node.parent}:
        parent.items = [item for item in parent.items if item not in doomed and item.key not in doomed]


def merge(node: Node, other: Node, flags: str) -> None:
    """Merge deeply. The flag `+` appends sequences, `d` merges them, `?` adds no key, `n` changes none."""
    if node.kind == other.kind == "map" or (node.kind == other.kind == "seq" and "d" in flags):
        own = {item.name or str(at): item for at, item in enumerate(node.items)}
        node.style = node.style if node.items else other.style
        for at, item in enumerate(other.items):
            if present := own.get(item.name or str(at)):
                merge(present, item, flags)
            elif "?" not in flags:
                node.append(item.copy(), item.key and item.key.copy())
    elif node.kind == other.kind == "seq" and "+" in flags:
        for item in other.items:
            node.append(item.copy())
    elif "n" not in flags or node.is_null:
        assign(node, other)


def explode(node: Node) -> None:
    """Write out every alias and `<<`, and drop the anchors."""
    if node.target:
        assign(node, replace(node.target, head_comment="", line_comment="", foot_comment=""))
    node.anchor = ""
    if node.kind == "map":
        fields, node.items = node.fields(), []
        for item in fields.values():
            is_own = item.parent is node
            node.append(item if is_own else item.copy(), item.key and item.key.resolved.copy())
    for item in node.items:
        explode(item)
