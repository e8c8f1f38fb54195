"""Paths into a call's arguments, such as `order.items.*.price`."""

import re
from collections.abc import Iterable
from typing import Any

from witbox._rules.conditions import MAX_DEPTH, RuleError
from witbox._values import Signature
from witbox._values.containers import Record, Tuple, position
from witbox._values.output import Pairs
from witbox._values.shape import Shape, describe
from witbox_registry.errors import did_you_mean

EVERY = "*"
"""As a step: each item of a list."""


def parse_path(text: object) -> tuple[str, ...]:
    """`items[0].name` may stand for `items.0.name`."""
    steps = re.sub(r"\[(\*|[0-9]+)\]", r".\1", text).split(".") if isinstance(text, str) else [""]
    if not all(steps) or len(steps) > MAX_DEPTH:
        raise RuleError(
            f"{describe(text)} is not a parameter's name, nor a path of up to {MAX_DEPTH} steps "
            "such as order.items.0.price."
        )
    return tuple(steps)


def locate(path: Iterable[str], signature: Signature) -> tuple[tuple[str, ...], Shape]:
    """The path as canonical arguments spell it, and the shape of what it leads to."""
    steps: list[str] = []
    shape: Shape = signature.parameters
    for step in path:
        found = _member(shape, step)
        if found is None:
            raise RuleError(_no_such_step(steps, step, shape))
        steps.append(found[0])
        shape = found[1].required()
    return tuple(steps), shape


def _member(shape: Shape, step: str) -> tuple[str, Shape] | None:
    if step != EVERY:
        return shape.member(step)
    item = item_shape(shape)
    return (EVERY, item) if item else None


def item_shape(shape: Shape) -> Shape | None:
    """The shape of each item, if `shape` can be a list."""
    is_list = any(issubclass(kind, list) for kind in shape.kinds) and not isinstance(shape, Tuple)
    first = shape.member("0") if is_list else None
    return first[1] if first else None


def _no_such_step(steps: list[str], step: str, shape: Shape) -> str:
    names = [field.name for field in shape.fields] if isinstance(shape, Record) else []
    advice = did_you_mean(step, names) or (f" It has {', '.join(names)}." if names else "")
    if not steps:
        return f"the function has no parameter {describe(step)}.{advice}"
    return f"{'.'.join(steps)} is of type {shape.name}, which has no part {describe(step)}.{advice}"


def values_at(path: Iterable[str], arguments: object) -> list[Any]:
    """One value for each item that a `*` ranges over, and otherwise just one. A missing one is None."""
    values = [arguments]
    for step in path:
        values = [part for value in values for part in _parts(value, step)]
    return values


def _parts(value: object, step: str) -> list[Any]:
    if step == EVERY:
        return value if isinstance(value, list) else [None]
    if isinstance(value, dict) or (isinstance(value, Pairs) and position(step) is None):
        return [dict(value).get(step)]
    if isinstance(value, list) and (place := position(step)) is not None and place < len(value):
        return [value[place]]
    return [None]
