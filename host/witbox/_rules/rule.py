"""A rule: what the calls of one function must keep to."""

import math
from collections.abc import Mapping

from witbox._rules.conditions import Combination, Condition, RuleError, require_condition
from witbox._rules.paths import parse_path
from witbox._values.shape import describe


class Rule:
    """What a function's calls must keep to.

    Args:
        *conditions: All of them must hold for a call, such as `Param("amount") <= 100`.
        max_calls: The most calls that may be made.
        total: For a parameter's path, the most that it may add up to over all calls.
        approve: The calls that meet this condition need approval. With True, all do.

    Raises:
        WitboxError: An argument is invalid. A rule that doesn't fit its function fails when a sandbox opens.
    """

    def __init__(
        self,
        *conditions: Condition,
        max_calls: int | None = None,
        total: Mapping[str, float] | None = None,
        approve: Condition | bool = False,
    ) -> None:
        if max_calls is not None and (type(max_calls) is not int or max_calls < 0):
            raise RuleError(f"max_calls must be a whole number of at least 0, not {describe(max_calls)}.")
        if not isinstance(total, Mapping | None):
            raise RuleError(f'total must be like {{"amount": 250}}, not {describe(total)}.')
        self.conditions = tuple(map(require_condition, conditions))
        self.max_calls = max_calls
        self.total = {parse_path(path): _checked_cap(path, cap) for path, cap in (total or {}).items()}
        self.approve = approve if isinstance(approve, bool) else require_condition(approve)
        if len(self.total) < len(total or {}):
            raise RuleError("total names one parameter twice. Keep one.")

    def __str__(self) -> str:
        """One line, for a model's prompt."""
        clauses = [f"only if {Combination.of('and', list(self.conditions))}"] if self.conditions else []
        if self.max_calls is not None:
            clauses.append(call_limit(self.max_calls))
        clauses += [total_limit(path, cap) for path, cap in self.total.items()]
        if self.approve is not False:
            clauses.append("needs approval" + ("" if self.approve is True else f" if {self.approve}"))
        return "; ".join(clauses) or "no limits"

    def __repr__(self) -> str:
        return f"<Rule: {self}>"


def call_limit(count: int) -> str:
    return f"at most {count} call{'' if count == 1 else 's'}"


def total_limit(path: tuple[str, ...], cap: float) -> str:
    return f"{'.'.join(path)} totals at most {cap}"


def _checked_cap(path: str, cap: object) -> float:
    if isinstance(cap, bool) or not isinstance(cap, int | float) or not 0 <= cap < math.inf:
        raise RuleError(f"The total of {path} must be a number of at least 0, not {describe(cap)}.")
    return cap
