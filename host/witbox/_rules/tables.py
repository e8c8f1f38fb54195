"""The `[rules]` tables of sandbox.toml.

Within `where`, a key's value says what the key is: a table goes one step further into the arguments,
a list of tables under `and` or `or` combines them, and anything else is an operator's operand. So a
parameter may be called `in` or `or`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from witbox._rules.conditions import MAX_DEPTH, WORDING, Combination, Comparison, Condition, RuleError
from witbox._rules.paths import parse_path
from witbox._rules.rule import Rule
from witbox._values.shape import describe
from witbox_registry.errors import did_you_mean

if TYPE_CHECKING:
    from witbox_registry.document import Entry


def read_rules(tables: Mapping[str, Any], source: str = "sandbox.toml") -> dict[str, list[Rule]]:
    """Each target has a table, or a list of tables that all apply."""
    from witbox_registry.document import Entry

    return {
        target: [
            _rule(one) for one in (entry.elements() if isinstance(entry.value, list | tuple) else [entry])
        ]
        for target, entry in Entry(tables, source, ("rules",)).table().items()
    }


@contextmanager
def _located(entry: Entry) -> Iterator[None]:
    try:
        yield
    except RuleError as error:
        raise entry.error(str(error)) from None


def _rule(entry: Entry) -> Rule:
    fields = entry.fields("where", "max-calls", "total", "approve")
    approve = fields.get("approve", False)
    if not isinstance(approve.value, bool | Mapping):
        raise approve.expected("true, false or a table of conditions")
    with _located(entry):
        return Rule(
            *(_conditions(fields["where"], (), 0) if "where" in fields else ()),
            max_calls=fields["max-calls"].integer() if "max-calls" in fields else None,
            total=_totals(fields.get("total", {}), ()),
            approve=approve.value if isinstance(approve.value, bool) else _all_of(approve, (), 0),
        )


def _totals(entry: Entry, path: tuple[str, ...]) -> dict[str, Any]:
    totals: dict[str, Any] = {}
    for key, member in entry.table().items():
        inner = parse_path(".".join([*path, key]))
        found = (
            _totals(member, inner) if isinstance(member.value, Mapping) else {".".join(inner): member.value}
        )
        if not found or found.keys() & totals.keys():
            raise member.error("give each parameter exactly one total.")
        totals |= found
    return totals


def _all_of(entry: Entry, path: tuple[str, ...], depth: int) -> Condition:
    return Combination.of("and", _conditions(entry, path, depth))


def _conditions(entry: Entry, path: tuple[str, ...], depth: int) -> list[Condition]:
    members = entry.table()
    if not members:
        raise entry.error("this table has no condition. Write one, such as { amount = { le = 100 } }.")
    if depth > MAX_DEPTH:
        raise entry.error(f"conditions are nested more than {MAX_DEPTH} deep.")
    conditions: list[Condition] = []
    for key, member in members.items():
        with _located(member):
            if isinstance(member.value, Mapping):
                conditions += _conditions(member, (*path, *parse_path(key)), depth + 1)
            elif key in ("and", "or"):
                parts = [_all_of(part, path, depth + 1) for part in member.elements()]
                if not parts:
                    raise RuleError("this list has no condition.")
                conditions.append(Combination.of("and" if key == "and" else "or", parts))
            elif path and key in WORDING:
                conditions.append(Comparison(path, key, member.value))
            else:
                raise RuleError(_no_such_operator(key, path))
    return conditions


def _no_such_operator(key: str, path: tuple[str, ...]) -> str:
    if not path:
        return f"a parameter takes a table of operators, as in {key} = {{ eq = ... }}."
    advice = did_you_mean(key, WORDING) or f" The operators are {', '.join(WORDING)}."
    return f"there is no operator {describe(key)}.{advice}"
