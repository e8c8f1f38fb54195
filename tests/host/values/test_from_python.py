"""`tools.*` in the sandbox's Python takes arguments as a Python function does, and has its help."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest

from witbox import Param, Rule, Sandbox


@dataclass
class Line:
    item: str
    count: int = 1


def pay(amount: Decimal, to: str = "me", *, due: date | None = None) -> str:
    """Send money.

    Args:
        to: Who gets it.
    """
    return f"{amount} {to} {due}"


def order(line: Line) -> str:
    return f"{line.count} {line.item}"


def total(unit: str, *parts: int, **notes: str) -> str:
    return f"{sum(parts)}{unit} {notes}"


def first(value):
    return repr(value)


@pytest.fixture(scope="module")
def python():
    functions = {function.__name__: function for function in (pay, order, total, first)}
    with Sandbox(functions=functions, rules={"pay": Rule(Param("amount") < 100)}) as box:

        def run(code):
            head = "import datetime, decimal, inspect\nfrom witbox_guest import tools\n"
            result = box.run("python -", stdin=head + code)
            return result.stdout.rstrip() or result.stderr.splitlines()[-1]

        yield run


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("pay(5, 'ada')", "5 ada None"),
        ("pay(decimal.Decimal('1.50'), due=datetime.date(2025, 1, 31))", "1.50 me 2025-01-31"),
        ("pay({'amount': 5}, to='ada')", "5 ada None"),
        ("pay(None, amount=5)", "5 me None"),
        ("order({'item': 'tea'})", "1 tea"),
        ("order({'line': {'item': 'tea'}})", "1 tea"),
        ("total('kg', 1, 2, by='ada')", "3kg {'by': 'ada'}"),
        ("first(None)", "None"),
        ("first({})", "{}"),
        ("pay(500)", "denied by the rule `amount < 100`"),
        ("pay({'amout': 5})", 'there is no parameter "amout". Did you mean amount?'),
        ("pay(5, amount=6)", "pay: amount: given twice"),
        ("first(1, 2)", "first: it has 1 parameter(s), but got 2 argument(s) by position"),
    ],
)
def test_arguments_by_position_and_by_name(python, call, expected):
    assert expected in python(f"print(tools.{call})")


def test_help_shows_the_signature_and_the_docs(python):
    shown = python("help(tools.pay); print(inspect.signature(tools.total)); help(tools.order)")
    assert "pay(amount: decimal, to: string = 'me', due: option<date> = None) -> string" in " ".join(
        shown.split()
    ).replace("( ", "(").replace(" )", ")")
    assert "Send money." in shown and "to: Who gets it." in shown
    assert "(unit: string, *parts: list<int>, **others: string) -> string" in shown
    assert "record Line { item: string, count: int }" in shown
