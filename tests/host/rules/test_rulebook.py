import json
import math
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.wit_types import function, record
from witbox import Call, Param, Rule
from witbox._rules import Budgets, Rulebook, RuleDenial, read_rules
from witbox._values import Signature
from witbox._values.functions import signature_of
from witbox_registry.errors import WitboxError
from witbox_registry.wit import types


def pay(amount: float, currency: str = "USD", memo: str | None = None, to: list[str] = (), extra=None): ...


CLOSE = Signature.from_function(
    function(
        "close",
        priority=types.U8,
        state=types.Option(types.Enum(("open", "done"), "state")),
        line_items=types.Option(types.List(record(unit_price=types.U32))),
        mode=types.Option(types.Variant((("fast", None), ("depth", types.U8)))),
    )
)
SIGNATURES = {"pay": signature_of("pay", pay), "a:b#close": CLOSE, "a:b#issues.close": CLOSE}
AMOUNT, EXTRA, MEMO = Param("amount"), Param("extra"), Param("memo")


def book(*rules, target="pay", budgets=None):
    return Rulebook({target: rules}, SIGNATURES, budgets)


def denial(rulebook, target="pay", approver=None, **arguments):
    """Why a call is denied, or None."""
    try:
        rulebook.admit(target, SIGNATURES[target].decode(arguments), approver)
    except RuleDenial as denied:
        return str(denied)
    return None


@pytest.mark.parametrize(
    ("condition", "admitted", "denied"),
    [
        (EXTRA <= 100, [100, -1.5], [101, "5", True, [1], math.inf]),
        (EXTRA < 100, [99.5], [100]),
        (EXTRA > 0, [1], [0]),
        (EXTRA >= "2020", ["2020-01-01"], ["2019", 2021]),
        (EXTRA == 1, [1, 1.0], [True, "1", 2]),
        (EXTRA != "RUB", ["USD"], ["RUB", ["RUB"], 1]),
        (EXTRA.is_in({"USD", 5}), ["USD", 5], ["usd", "5", {}]),
        (EXTRA.not_in([1, 2]), [3], [1, "1"]),
        (EXTRA.starts_with("/tmp/"), ["/tmp/a"], ["/etc/tmp/", b"/tmp/a"]),
        (EXTRA.ends_with(".txt"), ["a.txt"], ["a.txt.sh"]),
        (EXTRA.contains("x"), ["axb", ["x"]], ["ab", ["axb"], {"x": 1}]),
        (EXTRA.contains(1), [[1]], [[True], "1"]),
        (Param("extra.a[1].b") == 1, [{"a": [0, {"b": 1}]}], [{"a": [{"b": 1}]}, {"a": "xy"}]),
        (Param("extra.*") < 5, [[], [1, 4]], [[1, 5], [1, "2"], 1, {}]),
        ((EXTRA > 0) & (EXTRA < 9), [5], [0, 9]),
        ((EXTRA == "all") | (EXTRA < 9), ["all", 5], ["some", 9]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_conditions_fail_closed(condition, admitted, denied):
    rulebook = book(Rule(condition))
    for value in admitted:
        assert denial(rulebook, amount=1, extra=value) is None
    for value in [*denied, None, math.nan]:
        assert f"`{condition}`" in denial(rulebook, amount=1, extra=value)


def test_an_optional_argument_can_be_guarded_with_exists():
    rulebook = book(Rule(MEMO.exists(False) | MEMO.starts_with("ref")))
    assert [denial(rulebook, amount=1, memo=memo) is None for memo in (None, "ref 1", "x")] == [
        True,
        True,
        False,
    ]
    assert denial(book(Rule(MEMO.exists())), amount=1).endswith("`memo is given`: memo is missing.")


def test_a_rule_sees_a_default():
    message = denial(book(Rule(Param("currency") != "USD")), amount=1)
    assert message == 'pay was denied by the rule `currency != "USD"`: currency is "USD".'


def test_a_variant_is_compared_by_its_case():
    rulebook = book(Rule(Param("mode") != "fast", Param("mode.depth") < 3), target="a:b#close")
    outcomes = [
        denial(rulebook, "a:b#close", priority=1, mode=mode) for mode in ({"depth": 2}, {"depth": 3}, "fast")
    ]
    assert [outcome is None for outcome in outcomes] == [True, False, False]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: 0 < AMOUNT < 9, "would drop part of the rule"),
        (lambda: (AMOUNT > 0) and (AMOUNT < 9), "would drop part of the rule"),
        (lambda: AMOUNT in [1, 2], "would drop part of the rule"),
        (lambda: AMOUNT > 0 & AMOUNT, "Add parentheses"),
        (lambda: not AMOUNT, "is not true or false"),
        (lambda: math.nan > AMOUNT, "not NaN"),
        (lambda: AMOUNT < EXTRA, "needs a number"),
        (lambda: AMOUNT.is_in("USD"), "needs a list"),
        (lambda: AMOUNT.is_in([None]), "use exists"),
        (lambda: Param("a..b"), "not a parameter's name"),
        (lambda: Rule(True), "Expected a condition"),
        (lambda: Rule(approve=lambda call: True), "Expected a condition"),
        (lambda: Rule(max_calls=-1), "max_calls"),
        (lambda: Rule(total={"amount": math.nan}), "total of amount"),
        (lambda: book(Rule(), target="pays"), "Did you mean pay?"),
        (lambda: book(Rule(), target="a:b"), "Name one of its functions: a:b#close"),
        (lambda: book(AMOUNT < 1), "expected a Rule"),
        (lambda: book(Rule(Param("amont") < 1)), 'no parameter "amont". Did you mean amount?'),
        (lambda: book(Rule(approve=Param("amount.x") < 1)), 'no part "x"'),
        (lambda: book(Rule(Param("memo.*") == "a")), 'no part "*"'),
        (lambda: book(Rule(AMOUNT < "5")), "amount is of type float"),
        (lambda: book(Rule(AMOUNT.contains("5"))), "amount is of type float"),
        (lambda: book(Rule(Param("to").contains(5))), "expected string"),
        (lambda: book(Rule(total={"currency": 5})), "only numbers have a total"),
        (lambda: book(Rule(Param("state") != "dome"), target="a:b#close"), 'one of "open", "done"'),
    ],
)
def test_a_mistaken_rule_is_an_error_at_load(write, message):
    with pytest.raises(WitboxError) as caught:
        write()
    assert message in str(caught.value)


def test_a_denial_costs_nothing_and_nothing_refunds():
    rulebook = book(Rule(AMOUNT <= 100, max_calls=3), Rule(total={"amount": 150}))
    assert denial(rulebook, amount=100) is None
    assert "`amount <= 100`: amount is 101" in denial(rulebook, amount=101)
    assert "must be a finite number of at least 0" in denial(rulebook, amount=-100)
    assert "`amount totals at most 150`: this call adds 51, and 50 is left" in denial(rulebook, amount=51)
    assert (denial(rulebook, amount=50), denial(rulebook, amount=0)) == (None, None)
    assert "`at most 3 calls`" in denial(rulebook, amount=0)


def test_totals_add_decimals_exactly():
    rulebook = book(Rule(total={"amount": 0.3}))
    assert [denial(rulebook, amount=amount) is None for amount in (0.1, 0.2, 1e-300)] == [True, True, False]


def test_every_name_of_a_function_shares_its_rules_and_budget():
    rulebook = book(Rule(total={"line_items.*.unit_price": 10}), target="a:b#issues.close")
    items = [{"unit-price": 3}, {"unit-price": 4}]
    assert denial(rulebook, "a:b#close", priority=1, line_items=items) is None
    assert "adds 7, and 3 is left" in denial(rulebook, "a:b#issues.close", priority=1, line_items=items)
    assert denial(rulebook, amount=1000) is None


def test_the_approver_is_asked_only_when_its_answer_matters():
    asked = []

    def approver(call):
        asked.append(call)
        return call.arguments["amount"] < 80

    rulebook = book(Rule(AMOUNT <= 100, max_calls=2, approve=AMOUNT > 50))
    outcomes = [denial(rulebook, approver=approver, amount=amount) for amount in (10, 101, 90, 60, 70)]
    assert [outcome is None for outcome in outcomes] == [True, False, False, True, False]
    assert outcomes[2].endswith("`needs approval if amount > 50`: approval was refused.")
    assert asked == [
        Call("pay", {"amount": amount, "currency": "USD", "memo": None, "extra": None}) for amount in (90, 60)
    ]


@pytest.mark.parametrize(
    ("approver", "reason"),
    [
        (None, "nobody to approve"),
        (lambda call: "no", "neither True nor False"),
        (lambda call: {}["secret"], "failed"),
    ],
)
def test_only_true_approves(approver, reason):
    message = denial(book(Rule(approve=True)), approver=approver, amount=1)
    assert reason in message
    assert "secret" not in message


def test_approval_is_needed_if_any_item_needs_it_and_an_undecided_condition_denies():
    rulebook = book(Rule(approve=Param("to.*").not_in(["ada"])))
    assert denial(rulebook, amount=1, to=["ada"]) is None
    assert "nobody to approve" in denial(rulebook, amount=1, to=["ada", "eve"])
    assert "is missing" in denial(rulebook, approver=lambda call: True, amount=1)


def test_an_approver_cannot_change_the_call():
    arguments = SIGNATURES["pay"].decode({"amount": 1, "to": ["ada"]})
    book(Rule(approve=True)).admit("pay", arguments, lambda call: call.arguments["to"].clear() is None)
    assert arguments["to"] == ["ada"]


def test_calls_approved_at_the_same_moment_cannot_overspend():
    rulebook, all_asked = book(Rule(total={"amount": 30}, approve=True)), threading.Barrier(8, timeout=30)

    def attempt(_):
        return denial(rulebook, approver=lambda call: all_asked.wait() >= 0, amount=10)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(attempt, range(8))).count(None) == 3


def test_budgets_are_shared_and_survive_json_under_other_limits():
    first = book(Rule(total={"amount": 1}))
    fork = book(Rule(total={"amount": 1}), budgets=first.budgets)
    assert denial(first, amount=0.7) is None
    assert "0.3 is left" in denial(fork, amount=0.7)

    restored = Budgets.from_json(json.loads(json.dumps(first.budgets.to_json())))
    assert "1.3 is left" in denial(book(Rule(total={"amount": 2}), budgets=restored), amount=2)
    assert "no calls are left" in denial(book(Rule(max_calls=1), budgets=restored), amount=0)


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"format": 2}, "Upgrade witbox"),
        ({"format": 1, "spent": {"pay": {"calls": -1, "totals": {}}}}, "spent.pay.calls"),
        ({"format": 1, "spent": {"pay": {"calls": 1, "totals": {"amount": "-5"}}}}, "expected an amount"),
        ([], "expected a table"),
    ],
)
def test_bad_stored_budgets_are_refused(stored, message):
    with pytest.raises(WitboxError, match=message):
        Budgets.from_json(stored)


def from_toml(text):
    return Rulebook(read_rules(tomllib.loads(text)), SIGNATURES)


def test_toml_says_all_that_python_does():
    rulebook = from_toml("""
        [[pay]]
        max-calls = 10
        total = { amount = 250, extra.fee = 1.5 }
        approve = { amount = { gt = 50 } }
        [pay.where]
        amount = { gt = 0, le = 100 }
        extra.or.in = [1, 2]
        or = [{ memo.exists = false }, { memo = { starts-with = "ref" }, "to.*".ends-with = ".org" }]
        [[pay]]
        approve = true
    """)
    assert rulebook.describe("pay") == (
        "only if amount > 0 and amount <= 100 and extra.or is one of [1, 2] and "
        '(memo is not given or (memo starts with "ref" and to.* ends with ".org")); at most 10 calls; '
        "amount totals at most 250; extra.fee totals at most 1.5; "
        "needs approval if amount > 50; needs approval"
    )
    assert denial(rulebook, approver=lambda call: True, amount=5, extra={"or": 1, "fee": 1}) is None
    assert rulebook.describe("a:b#close") == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("max_calls = 1", "Did you mean max-calls?"),
        ("max-calls = 1.5", "rules.pay.max-calls: expected a whole number"),
        ("where = { amount = { lte = 1 } }", 'rules.pay.where.amount.lte: there is no operator "lte"'),
        ("where = { amount = 1 }", "takes a table of operators"),
        ("where = { amount = {} }", "has no condition"),
        ("where = { or = [] }", "has no condition"),
        ("where = { amount = { in = 1 } }", "needs a list"),
        ("where = { memo = { exists = 1 } }", "needs true or false"),
        ("where." + "a." * 40 + "eq = 1", "nested more than 32"),
        ('approve = "yes"', "expected true, false or a table"),
        ('total = { amount = "5" }', "total of amount"),
        ("total = { amount = {} }", "exactly one total"),
    ],
)
def test_mistakes_in_toml_are_located(line, message):
    with pytest.raises(WitboxError, match=r"^sandbox\.toml: rules\.pay") as caught:
        from_toml(f"[pay]\n{line}")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("kind", "docs", "default"),
    [
        (types.S64, "How many. Default: -3.", -3),
        (types.F64, "Default: 0.5.", 0.5),
        (types.BOOL, "Default: false.", False),
        (types.STRING, 'A note. Default: "see Default: 3.".', "see Default: 3."),
        (types.Enum(("by-date", "by-name"), "order"), 'Default: "by_name".', "by-name"),
        (types.U8, "Default: 300.", None),
        (types.U8, "Default: 3. Or 5 at night.", None),
    ],
)
def test_a_documented_default_is_filled_in_at_any_depth(kind, docs, default):
    items = types.List(types.Record((types.Field("value", types.Option(kind), docs),)))
    signature = Signature.from_function(function("f", items=items))
    rulebook = Rulebook({"f": Rule()}, {"f": signature})
    assert rulebook.with_defaults("f", signature.decode({"items": [{}]})) == {"items": [{"value": default}]}
