"""Conditions, fitted to one function's signature so that they can judge its calls.

A check has three outcomes, as in SQL. It is undecided if a value is missing, of the wrong type or NaN,
and that settles `and` and `or` only if their other parts don't. An undecided rule denies.
"""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from witbox._rules.conditions import WORDING, Combination, Comparison, Condition, RuleError
from witbox._rules.paths import EVERY, item_shape, locate, values_at
from witbox._values import Signature
from witbox._values.alternatives import Variant, canonical
from witbox._values.parsed import Moment
from witbox._values.shape import Mismatch, Shape, describe


class Verdict(NamedTuple):
    """Whether a condition holds for a call. `holds` is None if that could not be decided."""

    holds: bool | None
    reason: str = ""
    """If it doesn't hold, the fact about the arguments that shows it."""


class Arguments(NamedTuple):
    """A call's arguments, as a check gets them."""

    given: Mapping[str, Any]
    filled: Mapping[str, Any]
    """With a tool's defaults in place of what was left out."""


Check: TypeAlias = Callable[[Arguments], Verdict]
_Test: TypeAlias = Callable[[Any], bool | None]

_HOLDS = Verdict(True)
_ORDERINGS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
_EQUALITIES = ("eq", "ne", "in", "not-in")
_NUMBERS = (int, float)


def compile_condition(condition: Condition, signature: Signature, *, any_item: bool = False) -> Check:
    """A `*` must hold for every item, or with `any_item`, for at least one."""
    if isinstance(condition, Combination):
        checks = [compile_condition(part, signature, any_item=any_item) for part in condition.parts]
        combine = _all if condition.connective == "and" else _any
        return lambda arguments: combine(check(arguments) for check in checks)

    assert isinstance(condition, Comparison)
    path, shape = locate(condition.path, signature)
    test, written = _test(condition, shape), ".".join(condition.path)
    subject = f"one of {written}" if EVERY in path else written
    over_items = _any if any_item else _all

    def judge(value: object) -> Verdict:
        holds = test(value)
        return _HOLDS if holds else Verdict(holds, state(subject, value))

    def check(arguments: Arguments) -> Verdict:
        # A rule that asks for an argument is not met by a default.
        judged = arguments.given if condition.operator == "exists" else arguments.filled
        return over_items(map(judge, values_at(path, judged)))

    return check


def state(subject: str, value: object) -> str:
    return f"{subject} is {'missing' if value is None else describe(value)}"


def _all(verdicts: Iterable[Verdict]) -> Verdict:
    outcome = _HOLDS
    for verdict in verdicts:
        if verdict.holds is False:
            return verdict
        if verdict.holds is None and outcome.holds:
            outcome = verdict
    return outcome


def _any(verdicts: Iterable[Verdict]) -> Verdict:
    failed = []
    for verdict in verdicts:
        if verdict.holds:
            return verdict
        failed.append(verdict)
    undecided = next((verdict for verdict in failed if verdict.holds is None), None)
    return undecided or Verdict(False, " and ".join(dict.fromkeys(verdict.reason for verdict in failed)))


def _kind(value: object) -> type | None:
    """Values compare only within a kind. Missing values and NaN have none."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    return next(
        (kind for kind in (bool, str, bytes) if isinstance(value, kind)),
        float if isinstance(value, _NUMBERS) else type(value),
    )


def _test(comparison: Comparison, shape: Shape) -> _Test:
    name, operand = comparison.operator, comparison.operand
    if name == "exists":
        return lambda value: (value is not None) == operand
    operands = operand if isinstance(operand, tuple) else (operand,)
    if isinstance(shape, Moment) and name in (*_ORDERINGS, *_EQUALITIES):
        return _moment_test(
            name, [shape.to_python(_fitted(comparison, one, shape)) for one in operands], shape
        )
    if name in _EQUALITIES:
        return _membership([_fitted(comparison, one, shape) for one in operands], shape, name in ("eq", "in"))
    if name == "contains":
        return _containment(comparison, shape)

    operand = float(operand) if isinstance(operand, Decimal) else canonical(operand)
    kind = _kind(operand)
    if kind not in ((float, str) if name in _ORDERINGS else (str, bytes)) or not _can_be(kind, shape):
        raise _misfit(comparison, shape)
    compare = _ORDERINGS.get(name) or (_starts_with if name == "starts-with" else _ends_with)
    return lambda value: compare(value, operand) if _kind(value) is kind else None


def _moment_test(name: str, operands: list[Any], shape: Moment) -> _Test:
    def test(value: object) -> bool | None:
        try:
            moment = shape.to_python(value)
            if name in _ORDERINGS:
                return bool(_ORDERINGS[name](moment, operands[0]))
            return any(one <= moment <= one for one in operands) == (name in ("eq", "in"))
        except (TypeError, ValueError):  # It is missing, or only one of the two has a time zone.
            return None

    return test


def _starts_with(value: Any, prefix: Any) -> bool:
    return bool(value.startswith(prefix))


def _ends_with(value: Any, suffix: Any) -> bool:
    return bool(value.endswith(suffix))


def _membership(operands: list[Any], shape: Shape, wanted: bool) -> _Test:
    members = {(_kind(operand), operand) for operand in operands}
    kinds = {kind for kind, _ in members}

    def test(value: object) -> bool | None:
        if isinstance(shape, Variant) and isinstance(value, dict):
            return not wanted  # A case with a payload is none of the cases without one.
        kind = _kind(value)
        if kind is None or (kinds and kind not in kinds):
            return None
        return (kind in kinds and (kind, value) in members) == wanted

    return test


def _containment(comparison: Comparison, shape: Shape) -> _Test:
    part = canonical(comparison.operand)
    item = item_shape(shape)
    is_text = isinstance(part, str | bytes) and _can_be(_kind(part), shape)
    if item is None and not is_text:
        raise _misfit(comparison, shape)
    sought = part if is_text or item is None else _fitted(comparison, comparison.operand, item.required())

    def test(value: Any) -> bool | None:
        if isinstance(value, list):
            return any(_kind(one) is _kind(sought) and one == sought for one in value)
        return part in value if is_text and _kind(value) is _kind(part) else None

    return test


def _fitted(comparison: Comparison, operand: object, shape: Shape) -> Any:
    """An operand that the parameter could never equal is a mistake, such as a misspelled case."""
    try:
        fitted = shape.decode(operand)
    except Mismatch as mismatch:
        raise RuleError(f"in `{comparison}`, {mismatch}") from None
    if _kind(fitted) is None:
        raise _misfit(comparison, shape)
    return fitted


def _can_be(kind: type | None, shape: Shape) -> bool:
    return any(one in shape.kinds for one in (_NUMBERS if kind is float else (kind,)))


def _misfit(comparison: Comparison, shape: Shape) -> RuleError:
    return RuleError(
        f"`{comparison}` can't be tested, as {'.'.join(comparison.path)} is of type {shape.name}. "
        f"Give `{WORDING[comparison.operator]}` a parameter and a value that it can compare."
    )
