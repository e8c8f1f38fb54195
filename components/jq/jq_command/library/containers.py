"""Builtins on arrays and objects."""

import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from itertools import chain, groupby

from purejq import JqError, ops

from jq_command.data.encoding import to_json
from jq_command.data.numbers import MAX_EXACT, negated, normal
from jq_command.data.values import (
    NUMBERS,
    OPERATORS,
    Value,
    add,
    describe,
    entries,
    index,
    is_true,
    items,
    kind,
    object_key,
    sort_key,
)
from jq_command.engine.filters import Binary, Collect, Filter, Identity, Iterate, Unary, pipe
from jq_command.library.table import builder, function

_Keyed = list[tuple[Value, Value]]
_first, _second = operator.itemgetter(0), operator.itemgetter(1)

function("type/0")(kind)
function("not/0")(lambda value: value is None or value is False)


@function("length/0")
def _length(value: Value) -> Value:
    if type(value) in NUMBERS:
        return negated(value) if value < 0 else value or 0
    if type(value) is bool:
        raise JqError(f"{describe(value)} has no length")
    return 0 if value is None else len(value)


@function("has/1")
def _has(container: Value, key: Value) -> bool:
    if type(container) is dict and type(key) is str:
        return key in container
    if type(container) is list and type(key) in NUMBERS:
        return bool(0 <= key < len(container))
    if container is None:
        return False
    raise JqError(f"Cannot check whether {kind(container)} has a {kind(key)} key")


@function("add/0")
def _sum(container: Value) -> Value:
    terms = list(items(container))
    types = set(map(type, terms))
    if types == {int} and sum(map(abs, terms)) <= MAX_EXACT:
        return sum(terms)
    if types <= NUMBERS and len(terms) > 1:
        with suppress(OverflowError):
            return normal(reduce(operator.add, map(float, terms)))  # `sum` would round otherwise.
    if types == {str}:
        return "".join(terms)
    if types == {list}:
        return list(chain.from_iterable(terms))
    if types == {dict}:
        return dict(chain.from_iterable(map(dict.items, terms)))
    return reduce(add, terms, None)


builder("add/1")(lambda source: pipe(Collect(source), Unary(_sum)))


@function("to_entries/0")
def _to_entries(container: Value) -> Value:
    if type(container) not in (dict, list):
        raise JqError(f"{describe(container)} has no keys")
    return [{"key": key, "value": value} for key, value in entries(container)]


@function("from_entries/0")
def _from_entries(pairs: Value) -> Value:
    result = {}
    for pair in items(pairs):
        names = (index(pair, spelling) for spelling in ("key", "Key", "name"))
        key = object_key(next(filter(is_true, names), index(pair, "Name") if type(pair) is dict else None))
        result[key] = pair["value"] if "value" in pair else pair.get("Value")
    return result


@function("reverse/0")
def _reverse(value: Value) -> Value:
    if type(value) is list:
        return value[::-1]
    return [index(value, _length(value) - 1)] if _length(value) else []


@function("flatten/0")
def _flatten(container: Value, depth: Value = -1) -> Value:
    flat = []
    for item in items(container):
        if type(item) is list and depth != 0:
            flat += _flatten(item, OPERATORS["-"](depth, 1))
        else:
            flat.append(item)
    return flat


@function("flatten/1")
def _flatten_to(container: Value, depth: Value) -> Value:
    if OPERATORS["<"](depth, 0):
        raise JqError("flatten depth must not be negative")
    return _flatten(container, depth)


@function("indices/1")
def _indices(container: Value, part: Value) -> Value:
    if type(container) is str and type(part) is str:
        return ops.indices_impl(container, part) or []
    return index(container, [part] if type(container) is list and type(part) is not list else part)


@function("join/1")
def _join(container: Value, separator: Value) -> Value:
    texts = [to_json(item) if type(item) in (bool, *NUMBERS) else item for item in items(container)]
    if type(separator) is str and all(type(text) is str for text in texts):
        return separator.join(texts)
    joined = ""
    for position, text in enumerate(texts):
        joined = add(add(joined, separator if position else ""), text)
    return joined


def _ranked(values: list[Value], keys: list[Value]) -> _Keyed:
    """Each value after something that Python orders as jq orders its key."""
    is_uniform = set(map(type, keys)) in ({str}, {int})
    return list(zip(keys if is_uniform else map(sort_key, keys), values, strict=True))


def _groups(ranked: _Keyed) -> Iterable[list[Value]]:
    return (list(map(_second, group)) for _, group in groupby(sorted(ranked, key=_first), _first))


def _add_ordering(name: str, arrange: Callable[[_Keyed], Value], *, has_plain_form: bool = True) -> None:
    """Register `NAME_by(f)`, and `NAME`, which ranks by the values themselves."""
    is_extreme = name in ("min", "max")

    def with_keys(values: Value, keys: Value) -> Value:
        if type(values) is not list:
            problem = "iterated over" if is_extreme else "sorted, as they are not both arrays"
            raise JqError(f"{describe(values)} and {describe(keys)} cannot be {problem}")
        return arrange(_ranked(values, keys))

    def plain(values: Value) -> Value:
        if type(values) is not list and not is_extreme:
            raise JqError(f"{describe(values)} cannot be sorted, as it is not an array")
        return with_keys(values, values)

    @builder(f"{name}_by/1")
    def by(key: Filter) -> Filter:
        return Binary(with_keys, Identity(), Collect(pipe(Iterate(), key if key.single else Collect(key))))

    if has_plain_form:
        function(f"{name}/0")(plain)


_add_ordering("sort", lambda ranked: list(map(_second, sorted(ranked, key=_first))))
_add_ordering("group", lambda ranked: list(_groups(ranked)), has_plain_form=False)
_add_ordering("unique", lambda ranked: list(map(_first, _groups(ranked))))
_add_ordering("min", lambda ranked: min(ranked, key=_first)[1] if ranked else None)
_add_ordering("max", lambda ranked: max(reversed(ranked), key=_first)[1] if ranked else None)
