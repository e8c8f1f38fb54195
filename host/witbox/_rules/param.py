"""How conditions are written in Python."""

from collections.abc import Collection
from datetime import date, time
from decimal import Decimal
from typing import NoReturn

from witbox._rules.conditions import Comparison, Condition, RuleError, Scalar
from witbox._rules.paths import parse_path


class Param:
    """An argument of a call, or a part of one: `Param("amount")`, `Param("order.items.*.price")`.

    Comparing it with a value gives a condition for a `Rule`. A `*` stands for every item of a list.

    Raises:
        WitboxError: `path` is not a path, or it is compared with something that a rule can't test.
    """

    __slots__ = ("_path",)

    def __init__(self, path: str) -> None:
        self._path = parse_path(path)

    def __eq__(self, value: Scalar) -> Condition:  # type: ignore[override]
        return Comparison(self._path, "eq", value)

    def __ne__(self, value: Scalar) -> Condition:  # type: ignore[override]
        return Comparison(self._path, "ne", value)

    def __lt__(self, value: float | str | Decimal | date | time) -> Condition:
        return Comparison(self._path, "lt", value)

    def __le__(self, value: float | str | Decimal | date | time) -> Condition:
        return Comparison(self._path, "le", value)

    def __gt__(self, value: float | str | Decimal | date | time) -> Condition:
        return Comparison(self._path, "gt", value)

    def __ge__(self, value: float | str | Decimal | date | time) -> Condition:
        return Comparison(self._path, "ge", value)

    def is_in(self, values: Collection[Scalar]) -> Condition:
        """The value equals one of `values`."""
        return Comparison(self._path, "in", values)

    def not_in(self, values: Collection[Scalar]) -> Condition:
        """The value is there, and equals none of `values`."""
        return Comparison(self._path, "not-in", values)

    def starts_with(self, prefix: str | bytes) -> Condition:
        """Text or bytes that start with `prefix`."""
        return Comparison(self._path, "starts-with", prefix)

    def ends_with(self, suffix: str | bytes) -> Condition:
        """Text or bytes that end with `suffix`."""
        return Comparison(self._path, "ends-with", suffix)

    def contains(self, part: Scalar) -> Condition:
        """Text that has `part` in it, or a list that has it as an item."""
        return Comparison(self._path, "contains", part)

    def exists(self, given: bool = True) -> Condition:
        """The value is there and isn't null, or with `False`, the opposite."""
        return Comparison(self._path, "exists", given)

    def __bool__(self) -> NoReturn:
        raise RuleError(f"{self!r} is not true or false. Compare it with a value, as in {self!r} == True.")

    def _ungrouped(self, other: object) -> NoReturn:
        raise RuleError(
            f"& and | were applied to {self!r} itself, because they bind tighter than a comparison. "
            'Add parentheses, as in (Param("x") > 0) & (Param("x") < 9).'
        )

    __and__ = __or__ = __rand__ = __ror__ = _ungrouped

    def __repr__(self) -> str:
        return f'Param("{".".join(self._path)}")'
