"""Types, order, arithmetic and indexing. purejq's own do the arithmetic on what isn't a number."""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

from purejq import JqError, ops

from jq_command.data.encoding import to_json, to_utf8
from jq_command.data.numbers import MAX_EXACT, Literal, Number, double, exact, negated, normal

Value = Any
NUMBERS = frozenset({int, float, Literal})
TYPE_NAMES: dict[type, str] = {
    **dict.fromkeys(NUMBERS, "number"),
    type(None): "null",
    bool: "boolean",
    str: "string",
    list: "array",
    dict: "object",
}
_MAX_SHOWN = 29

ops._RANKS[Literal] = ops._RANKS[float]


def kind(value: Value) -> str:
    return TYPE_NAMES[type(value)]


def abbreviated(value: Value) -> str:
    data = to_utf8(to_json(value))
    if len(data) <= _MAX_SHOWN:
        return data.decode()
    closer = "" if type(value) in NUMBERS else chr(data[-1])
    return f"{data[: _MAX_SHOWN - 3 - len(closer)].decode(errors='ignore')}...{closer}"


def describe(value: Value) -> str:
    return f"{kind(value)} ({abbreviated(value)})"


def is_true(value: Value) -> bool:
    return value is not None and value is not False


def sort_key(value: Value) -> tuple[Any, ...]:
    """null < false < true < NaN < numbers < strings < arrays < objects."""
    value_type = type(value)
    if value_type is str:
        return 4, value
    if value_type in NUMBERS:
        return (3, value) if value == value else (2,)
    if value_type is list:
        return 5, [sort_key(item) for item in value]
    if value_type is dict:
        keys = sorted(value)
        return 6, keys, [sort_key(value[key]) for key in keys]
    return (0,) if value is None else (1, value)


def equal(left: Value, right: Value) -> bool:
    if left != right:
        is_mixed = type(left) is not type(right) and type(left) in NUMBERS and type(right) in NUMBERS
        return is_mixed and double(left) == double(right)
    if type(left) is list or type(left) is dict:  # Python takes true for 1, at any depth.
        return sort_key(left) == sort_key(right)
    if type(left) is Literal is type(right):
        return exact(left) == exact(right)
    return (type(left) is bool) is (type(right) is bool)


def _ordering(relation: Callable[[Any, Any], bool]) -> Callable[[Value, Value], bool]:
    def compare(left: Value, right: Value) -> bool:
        if type(left) is type(right) and (type(left) is int or type(left) is str):
            return relation(left, right)
        if type(left) in NUMBERS and type(right) in NUMBERS:
            if left != left:
                return relation(0, 1)  # NaN is below everything, even itself.
            if type(left) is Literal is type(right):
                return relation(exact(left), exact(right))
            if right == right:
                return relation(left, right)
        return relation(sort_key(left), sort_key(right))

    return compare


def _arithmetic(
    on_numbers: Callable[[Any, Any], Any], on_others: Callable[[Value, Value], Value]
) -> Callable[[Value, Value], Value]:
    def calculate(left: Value, right: Value) -> Value:
        if type(left) is int and type(right) is int:
            result = on_numbers(left, right)
            if -MAX_EXACT <= result <= MAX_EXACT and -MAX_EXACT <= left <= MAX_EXACT:
                return result
        elif type(left) not in NUMBERS or type(right) not in NUMBERS:
            return on_others(left, right)
        return normal(on_numbers(double(left), double(right)))

    return calculate


def _divide(left: Value, right: Value) -> Value:
    if type(left) in NUMBERS and type(right) in NUMBERS and right:
        return normal(double(left) / double(right))
    return ops.div_values(left, right)


def _modulo(left: Value, right: Value) -> Value:
    if type(left) in NUMBERS and type(right) in NUMBERS and left == left and right == right:
        left, right = (max(-(2**63), min(double(number), 2**63 - 1)) for number in (left, right))
    return normal(float(ops.mod_values(left, right)))


def negate(value: Value) -> Number:
    if type(value) not in NUMBERS:
        raise JqError(f"{describe(value)} cannot be negated")
    return negated(value)


add = _arithmetic(operator.add, ops.add_values)
OPERATORS: dict[str, Callable[[Value, Value], Value]] = {
    "+": add,
    "-": _arithmetic(operator.sub, ops.sub_values),
    "*": _arithmetic(operator.mul, ops.mul_values),
    "/": _divide,
    "%": _modulo,
    "//": lambda left, right: left if is_true(left) else right,
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
}


def index(container: Value, key: Value) -> Value:
    container_type, key_type = type(container), type(key)
    if container_type is dict and key_type is str:
        return container.get(key)
    if container_type is list and key_type in NUMBERS:
        return container[int(key)] if -len(container) - 1 < key < len(container) and container else None
    if container is None and (key_type is str or key_type is dict or key_type in NUMBERS):
        return None
    if key_type is dict and container_type in (list, str):
        return container[span(key, len(container))]
    if key_type is list and container_type is list:
        return ops.indices_impl(container, key) or []
    raise cannot_index(container, key)


def cannot_index(container: Value, key: Value) -> Exception:
    error: Exception = JqError(f"Cannot index {kind(container)} with {describe(key)}")
    return error


def span(bounds: dict[str, Value], length: int) -> slice:
    """What a key such as `{"start": 1, "end": null}` covers."""
    ends = []
    for name, default, round_off in (("start", 0, math.floor), ("end", length, math.ceil)):
        bound = bounds.get(name, False)
        if bound is None or bound != bound:
            bound = default
        if type(bound) not in NUMBERS:
            raise JqError("Array/string slice indices must be integers")
        ends.append(round_off(max(0, min(bound + length if bound < 0 else bound, length))))
    return slice(ends[0], max(ends))


def items(container: Value) -> Iterable[Value]:
    if type(container) is list:
        return container
    if type(container) is dict:
        return container.values()
    raise JqError(f"Cannot iterate over {describe(container)}")


def entries(container: Value) -> Iterable[tuple[Value, Value]]:
    return container.items() if type(container) is dict else enumerate(items(container))


def object_key(key: Value) -> str:
    if type(key) is not str:
        raise JqError(f"Cannot use {describe(key)} as object key")
    return key
