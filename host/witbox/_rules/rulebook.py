"""A sandbox's rules, checked against its functions, and the decision on each call."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from witbox._result import Call
from witbox._rules.budgets import CALLS, Budgets, Cap, Charge, Overdraft, exact
from witbox._rules.checks import Arguments, Check, Verdict, compile_condition, state
from witbox._rules.conditions import RuleError
from witbox._rules.paths import locate, values_at
from witbox._rules.rule import Rule, call_limit, total_limit
from witbox._values import Signature
from witbox._values.defaults import with_defaults
from witbox._values.scalars import list_choices
from witbox._values.shape import describe
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.sandbox.links import names_import

Approver: TypeAlias = Callable[[Call], bool]


class RuleDenial(WitboxError):
    """A call broke a rule. The message is for whoever made the call."""

    def __init__(self, target: str, rule: str, reason: str) -> None:
        super().__init__(f"{target} was denied by the rule `{rule}`: {reason}.")
        self.target = target
        self.rule = rule


class Rulebook:
    """Decides on each call, by the rules of one sandbox.

    Args:
        rules: By target, which is like `pay`, `acme:issues#close` or `acme:search/query#find`.
        signatures: Every function that can be called, under each of its names. There a package has its
            version, as in `acme:issues@1.2.0#close`. Names with the same package and `Signature.name` are one
            function, so a rule on any of them covers all.
        budgets: What has been spent so far.

    Raises:
        RuleError: A rule names no function, or does not fit its function's parameters.
    """

    def __init__(
        self,
        rules: Mapping[str, Rule | Sequence[Rule]],
        signatures: Mapping[str, Signature],
        budgets: Budgets | None = None,
    ) -> None:
        self.budgets = budgets or Budgets()
        self._signatures = signatures
        self._guards: dict[str, dict[str, _Guard]] = {}
        """By function, and then by the budget that they charge."""
        for target, given in rules.items():
            if not (covered := self._covered(target)):
                raise _unknown_target(target, signatures)
            for name, one in covered.items():
                # An interface has one budget, whoever provides it. So do all versions of a package.
                budget = target if _is_interface(target) else _unversioned(name)
                guards = self._guards.setdefault(name, {})
                guard = guards.setdefault(budget, _Guard(budget, signatures[one]))
                for rule in given if isinstance(given, list | tuple) else [given]:
                    try:
                        guard.add(rule)
                    except RuleError as error:
                        culprit = one if len(covered) > 1 else target
                        raise RuleError(f"The rule for {culprit} can't be used: {error}") from None

    def describe(self, target: str) -> str:
        """The target's rules in one line, for a model's prompt. Empty if it has none."""
        guards = (guard for one in self._covered(target).values() for guard in self._guards_of(one))
        return "; ".join(dict.fromkeys(str(rule) for guard in guards for rule in guard.rules))

    def with_defaults(self, target: str, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
        """The arguments as rules see them. Pass these on, in case a tool's documented default is wrong."""
        if not self._guards_of(target):
            return arguments
        filled: dict[str, Any] = with_defaults(self._signatures[target].parameters, dict(arguments))
        return filled

    def admit(self, target: str, arguments: Mapping[str, Any], approver: Approver | None = None) -> None:
        """Charge a call with canonical arguments to its budgets, or raise `RuleDenial` and charge nothing."""
        if not (guards := self._guards_of(target)):
            return
        judged = Arguments(arguments, self.with_defaults(target, arguments))
        for guard in guards:
            guard.check_conditions(judged)
        charges = [guard.charge(judged.filled) for guard in guards]
        if asking := [(guard, rule) for guard in guards if (rule := guard.approval_needed(judged))]:
            # Nobody is asked about a call that would be denied anyway. No lock is held while they think.
            _refuse(self.budgets.overdraft(charges))
            guard, rule = asking[0]
            _seek_approval(approver, Call(guard.target, _copy(dict(judged.filled))), rule)
        _refuse(self.budgets.charge(charges))

    def _covered(self, target: str) -> dict[str, str]:
        """The functions that a rule's target names: for each, its canonical name and a name that matched."""
        return {
            self._canonical(one): one
            for one, signature in self._signatures.items()
            if target in (one, _unversioned(one))
            or _names_in_interface(target, signature.in_interface or one)
        }

    def _canonical(self, target: str) -> str:
        package, separator, _ = target.partition("#")
        return f"{package}#{self._signatures[target].name}" if separator else target

    def _guards_of(self, target: str) -> Collection[_Guard]:
        if self._guards and target in self._signatures:
            return self._guards.get(self._canonical(target), {}).values()
        return ()


class _Guard:
    """The rules of one function that charge one budget."""

    def __init__(self, target: str, signature: Signature) -> None:
        self.target = target
        self.rules: list[Rule] = []
        self.caps: list[Cap] = []
        self._signature = signature
        self._conditions: list[tuple[str, Check]] = []
        self._approvals: list[tuple[str, Check]] = []
        self._summed: dict[tuple[str, ...], str] = {}

    def add(self, rule: object) -> None:
        if not isinstance(rule, Rule):
            raise RuleError(f"expected a Rule or a list of them, but got {describe(rule)}.")
        self.rules.append(rule)
        self._conditions += [(str(one), compile_condition(one, self._signature)) for one in rule.conditions]
        if rule.max_calls is not None:
            self.caps.append(Cap(CALLS, Fraction(rule.max_calls), call_limit(rule.max_calls)))
        for written, cap in rule.total.items():
            path, shape = locate(written, self._signature)
            if int not in shape.kinds and float not in shape.kinds:
                raise RuleError(
                    f"{'.'.join(written)} is of type {shape.name}, and only numbers have a total."
                )
            self._summed[path] = total_limit(written, cap)
            self.caps.append(Cap(".".join(path), exact(cap), self._summed[path]))
        if not isinstance(rule.approve, bool):
            check = compile_condition(rule.approve, self._signature, any_item=True)
            self._approvals.append((f"needs approval if {rule.approve}", check))
        elif rule.approve:
            self._approvals.append(("needs approval", lambda arguments: Verdict(True)))

    def check_conditions(self, arguments: Arguments) -> None:
        for rule, check in self._conditions:
            verdict = check(arguments)
            if not verdict.holds:
                raise RuleDenial(self.target, rule, verdict.reason)

    def charge(self, arguments: Mapping[str, Any]) -> Charge:
        costs = {CALLS: Fraction(1)}
        for path, rule in self._summed.items():
            counter, amounts = ".".join(path), values_at(path, arguments)
            for amount in amounts:
                if (
                    isinstance(amount, bool)
                    or not isinstance(amount, int | float)
                    or not 0 <= amount < math.inf
                ):
                    reason = f"{state(counter, amount)}, and must be a finite number of at least 0"
                    raise RuleDenial(self.target, rule, reason)
            costs[counter] = sum(map(exact, amounts), Fraction())
        return Charge(self.target, costs, self.caps)

    def approval_needed(self, arguments: Arguments) -> str | None:
        """The first rule that asks for approval of this call."""
        verdicts = [(rule, check(arguments)) for rule, check in self._approvals]
        for rule, verdict in verdicts:
            if verdict.holds is None:
                raise RuleDenial(self.target, rule, verdict.reason)
        return next((rule for rule, verdict in verdicts if verdict.holds), None)


def _refuse(overdraft: Overdraft | None) -> None:
    if overdraft is None:
        return
    charge, cap, spent = overdraft
    if cap.counter == CALLS:
        raise RuleDenial(charge.target, cap.wording, "no calls are left")
    left = max(cap.limit - spent, Fraction())
    reason = f"this call adds {_amount(charge.costs[cap.counter])}, and {_amount(left)} is left"
    raise RuleDenial(charge.target, cap.wording, reason)


def _is_interface(target: object) -> bool:
    return isinstance(target, str) and "/" in target.partition("#")[0]


def _names_in_interface(target: str, function: str) -> bool:
    """As in links, a version stands for all that are compatible with it."""
    if not (_is_interface(target) and _is_interface(function)):
        return False
    (pattern, _, wanted), (interface, _, name) = target.partition("#"), function.partition("#")
    # The embedder may provide an interface under a name that has no version, or only the start of one.
    is_within = pattern.startswith((f"{interface}@", f"{interface}."))
    return wanted == name and (is_within or names_import(pattern, interface))


def _unversioned(target: str) -> str:
    """An interface that the embedder provides, such as `acme:search/query@1`, keeps its version."""
    package, separator, function = target.partition("#")
    return target if _is_interface(target) else f"{package.partition('@')[0]}{separator}{function}"


def _copy(value: Any) -> Any:
    """Unlike `deepcopy`, this leaves alone the handles that a linked call may carry."""
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


def _amount(amount: Fraction) -> str:
    return describe(int(amount) if amount.denominator == 1 or amount > 2**53 else float(amount))


def _seek_approval(approver: Approver | None, call: Call, rule: str) -> None:
    if approver is None:
        raise RuleDenial(call.target, rule, "this sandbox has nobody to approve it")
    try:
        answer: object = approver(call)
    except Exception as error:
        # The caller reads the message, so the embedder's error goes only in the cause.
        raise RuleDenial(call.target, rule, "the approver failed") from error
    if answer is False or answer is None:
        raise RuleDenial(call.target, rule, "approval was refused")
    if answer is not True:
        # "no", and a coroutine that nobody awaited, are both truthy.
        raise RuleDenial(call.target, rule, "the approver answered neither True nor False")


def _unknown_target(target: object, signatures: Mapping[str, Signature]) -> RuleError:
    known = list(dict.fromkeys(map(_unversioned, signatures)))
    if _is_interface(target):
        names = (signature.in_interface or one for one, signature in signatures.items())
        known = list(dict.fromkeys(re.sub("@[^#]*", "", name) for name in names if _is_interface(name)))
    within = [name for name in known if name.startswith(f"{target}#")]
    advice = (
        f" Name one of its functions: {list_choices(within)}."
        if within
        else did_you_mean(str(target), known) or f" It has {list_choices(known) or 'none'}."
    )
    return RuleError(f"There is a rule for {describe(target)}, but the sandbox has no such function.{advice}")
