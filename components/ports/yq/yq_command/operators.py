"""Arithmetic and comparison."""

import math
import operator
from collections.abc import Callable
from typing import Any

from unixkit.errors import CommandError

from yq_command.editing import glob_matches, merge
from yq_command.nodes import Node, make, mapping

_NUMBERS = ("!!int", "!!float")
_MAX_REPEAT = 10 << 20


def sort_key(node: Node) -> tuple[int, Any]:
    node = node.resolved
    if node.tag in _NUMBERS:
        return 2, node.number()
    return (0, 0) if node.is_null else (1, node.is_true) if node.tag == "!!bool" else (3, node.text)


def _arithmetic(verb: str, function: Callable[[Any, Any], Any], left: Node, right: Node) -> Node:
    if left.tag not in _NUMBERS or right.tag not in _NUMBERS:
        raise CommandError(f"{left.tag} and {right.tag} cannot be {verb}")
    try:
        return make(function(left.number(), right.number()))
    except (ArithmeticError, ValueError):
        raise CommandError(f"{left.text} and {right.text} cannot be {verb}") from None


def _add(left: Node, right: Node) -> Node:
    if left.is_null or (right.is_null and left.kind != "scalar"):
        return (right if left.is_null else left).copy()
    result = left.copy()
    if left.kind == "seq":
        for item in right.items if right.kind == "seq" else [right]:
            result.append(item := item.copy())
            if left.items and item.kind == left.items[0].kind and right.kind != "seq":
                item.style = item.style or left.items[0].style
    elif left.kind == right.kind == "map":
        result.items = mapping((item.key, item) for item in [*left.items, *right.items] if item.key).items
        for item in result.items:
            item.parent = result
    elif left.kind == right.kind == "scalar" and not {left.tag, right.tag} <= {*_NUMBERS, "!!bool", "!!null"}:
        result.text += "" if right.is_null else right.text
        result.tag = "!!str" if left.tag.startswith("!!") else left.tag
    else:
        return left.copy() if right.is_null else _arithmetic("added", operator.add, left, right)
    if left.kind != "scalar" and not left.items:
        result.style = ""
    return result


def _subtract(left: Node, right: Node) -> Node:
    if left.is_null:
        return right.copy()
    if not left.kind == right.kind == "seq":
        return _arithmetic("subtracted", operator.sub, left, right)
    result, unwanted = left.copy(), right.value()
    result.items = [item for item in result.items if item.value() not in unwanted]
    return result


def multiply(left: Node, right: Node, flags: str = "") -> Node:
    if right.is_null:
        return left.copy()
    if right.kind != "scalar" and (left.kind == right.kind or left.is_null):
        result = left.copy()
        merge(result, right, flags)
        result.preamble = left.preamble or right.preamble
        return result
    if (left.tag, right.tag) == ("!!str", "!!int") and len(left.text) * right.number() <= _MAX_REPEAT:
        return make(left.text * int(right.number()))
    return _arithmetic("multiplied", operator.mul, left, right)


def _divide(left: Node, right: Node) -> Node:
    if left.tag == right.tag == "!!str":
        return make(left.text.split(right.text) if right.text else list(left.text))
    return _arithmetic("divided", operator.truediv, left, right)


def _equal(left: Node, right: Node) -> bool:
    if left.is_null or right.is_null:
        return left.is_null and right.is_null
    return (
        glob_matches(right.text, left.text)
        if left.kind == right.kind == "scalar"
        else left.value() == right.value()
    )


def _ordering(test: Callable[[Any, Any], bool]) -> Callable[[Node, Node], Node]:
    def compare(left: Node, right: Node) -> Node:
        first, second = sort_key(left), sort_key(right)
        if not (left.is_null or right.is_null) and (
            first[0] != second[0] or {left.kind, right.kind} != {"scalar"}
        ):
            raise CommandError(f"{left.tag} and {right.tag} cannot be compared")
        return make(first[0] == second[0] and test(first, second))

    return compare


OPERATORS: dict[str, Callable[[Node, Node], Node]] = {
    "+": _add,
    "-": _subtract,
    "*": multiply,
    "/": _divide,
    "%": lambda left, right: _arithmetic("divided", math.fmod, left, right),
    "==": lambda left, right: make(_equal(left, right)),
    "!=": lambda left, right: make(not _equal(left, right)),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
}
