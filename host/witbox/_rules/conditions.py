"""Conditions on a call's arguments, as they were written and before they meet a signature."""

from __future__ import annotations

import enum
import math
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from pathlib import PurePath
from typing import Any, Literal, NoReturn, TypeAlias
from uuid import UUID

from witbox._values import to_json
from witbox._values.alternatives import canonical
from witbox._values.shape import describe
from witbox_registry.errors import WitboxError

Scalar: TypeAlias = bool | int | float | str | bytes | enum.Enum | Decimal | date | time | UUID | PurePath

WORDING = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "in": "is one of",
    "not-in": "is none of",
    "starts-with": "starts with",
    "ends-with": "ends with",
    "contains": "contains",
    "exists": "exists",
}
"""Each operator as sandbox.toml names it, and as a message words it."""

MAX_DEPTH = 32
_LISTED_OPERANDS = 20


class RuleError(WitboxError, TypeError):
    """A rule is wrongly written, or doesn't fit the function that it is for."""


class Condition:
    """Something that a call's arguments must meet. Combine them with `&` and `|`, each in parentheses."""

    depth = 0

    def __and__(self, other: Condition) -> Condition:
        return Combination.of("and", [self, other])

    def __or__(self, other: Condition) -> Condition:
        return Combination.of("or", [self, other])

    def __bool__(self) -> NoReturn:
        raise RuleError(
            f"The condition `{self}` was used as true or false, which would drop part of the rule. "
            'In place of `and`, `or` and chains like 0 < Param("x") < 9, use & and |, '
            'as in (Param("x") > 0) & (Param("x") < 9).'
        )


@dataclass(frozen=True, eq=False)
class Comparison(Condition):
    """A test of one argument against a value."""

    path: tuple[str, ...]
    operator: str
    operand: Any
    """A scalar, or a tuple of them for `in` and `not-in`."""

    def __post_init__(self) -> None:
        operands = [self.operand]
        if self.operator in ("in", "not-in"):
            if not isinstance(self.operand, list | tuple | set | frozenset | range):
                self._refuse(f"a list of values, not {describe(self.operand)}")
            is_set = isinstance(self.operand, set | frozenset)
            operands = sorted(self.operand, key=repr) if is_set else list(self.operand)
            object.__setattr__(self, "operand", tuple(operands))
        elif self.operator == "exists" and not isinstance(self.operand, bool):
            self._refuse(f"true or false, not {describe(self.operand)}")
        for operand in operands:
            if operand is None:
                self._refuse("a value. To test whether there is one, use exists")
            if not isinstance(operand, Scalar) or (isinstance(operand, float) and math.isnan(operand)):
                self._refuse(f"a number, a string, bytes, true or false, not {describe(operand)}")

    def _refuse(self, wanted: str) -> NoReturn:
        raise RuleError(f"The condition `{'.'.join(self.path)} {WORDING[self.operator]}` needs {wanted}.")

    def __str__(self) -> str:
        subject = ".".join(self.path)
        if self.operator == "exists":
            return f"{subject} is {'given' if self.operand else 'not given'}"
        return f"{subject} {WORDING[self.operator]} {_spelled(self.operand)}"


@dataclass(frozen=True, eq=False)
class Combination(Condition):
    """Conditions joined by `and` or by `or`."""

    connective: Literal["and", "or"]
    parts: tuple[Condition, ...]
    depth: int = 1

    @staticmethod
    def of(connective: Literal["and", "or"], conditions: list[Condition]) -> Condition:
        parts: list[Condition] = []
        for condition in map(require_condition, conditions):
            if isinstance(condition, Combination) and condition.connective == connective:
                parts += condition.parts
            else:
                parts.append(condition)
        depth = 1 + max(part.depth for part in parts)
        if depth > MAX_DEPTH:
            raise RuleError(f"A condition nests `and` and `or` more than {MAX_DEPTH} deep. Flatten it.")
        return parts[0] if len(parts) == 1 else Combination(connective, tuple(parts), depth)

    def __str__(self) -> str:
        words = (f"({part})" if isinstance(part, Combination) else str(part) for part in self.parts)
        return f" {self.connective} ".join(words)


def require_condition(given: object) -> Condition:
    if isinstance(given, Comparison | Combination):
        return given
    raise RuleError(f'Expected a condition, such as Param("amount") <= 100, but got {describe(given)}.')


def _spelled(operand: object) -> str:
    if isinstance(operand, tuple):
        more = [f"and {len(operand) - _LISTED_OPERANDS} more"] if len(operand) > _LISTED_OPERANDS else []
        return f"[{', '.join([*map(_spelled, operand[:_LISTED_OPERANDS]), *more])}]"
    return str(operand) if isinstance(operand, Decimal) else to_json(canonical(operand))
