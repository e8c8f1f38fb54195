"""Rules on calls to functions and tools. They decide and count, and do no I/O."""

from witbox._result import Call
from witbox._rules.budgets import Budgets
from witbox._rules.conditions import Condition, RuleError
from witbox._rules.param import Param
from witbox._rules.rule import Rule
from witbox._rules.rulebook import Approver, Rulebook, RuleDenial
from witbox._rules.tables import read_rules

__all__ = [
    "Approver",
    "Budgets",
    "Call",
    "Condition",
    "Param",
    "Rule",
    "RuleDenial",
    "RuleError",
    "Rulebook",
    "read_rules",
]
