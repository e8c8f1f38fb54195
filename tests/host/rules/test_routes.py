"""A rule holds however its function is reached."""

import asyncio
import time

import pytest

from support.components import make_component, publish
from witbox import Denied, Limits, Param, Rule, Sandbox, WitboxError

QUERY = "acme:search/query@1.0.0"


@pytest.fixture
def paid():
    return []


@pytest.fixture
def functions(paid):
    def pay(amount: int) -> str:
        paid.append(amount)
        return "paid"

    return {"pay": pay}


@pytest.mark.parametrize(
    "script",
    [
        "pay --amount {}",
        """pay --json '{{"amount": {}}}'""",
        "echo {} | xargs pay --amount",
        "python -c 'from witbox_guest import tools; tools.pay(amount={})'",
    ],
)
def test_every_route_from_a_script(functions, paid, script):
    with Sandbox(functions=functions, rules={"pay": Rule(Param("amount") <= 100)}) as box:
        admitted, denied = box.run(script.format(100)), box.run(script.format(101))

    assert (admitted.exit_code, admitted.denials, paid) == (0, [], [100])
    assert denied.exit_code != 0
    assert "`amount <= 100`: amount is 101" in denied.stderr
    assert [denial.target for denial in denied.denials] == ["pay"]


def test_one_budget_spans_parallel_commands_runs_and_calls(functions, paid):
    with Sandbox(functions=functions, rules={"pay": Rule(total={"amount": 40})}) as box:
        box.call("pay", amount=10)
        assert len(box.run("for i in 1 2 3 4 5 6; do pay --amount 10 & done; wait").denials) == 3
        assert box.run("pay --amount 1").exit_code == 126
        with pytest.raises(Denied, match="0 is left"):
            box.call("pay", amount=1)
    assert paid == [10] * 4


def test_waiting_for_approval_does_not_use_up_the_time_out(functions):
    def slowly(call):
        time.sleep(1.2)
        return True

    rules = {"pay": Rule(approve=True)}
    with Sandbox(functions=functions, rules=rules, approve=slowly, limits=Limits(timeout=1)) as box:
        assert box.call("pay", amount=1) == "paid"


def test_an_async_approver_is_awaited(functions, paid):
    async def approve(call):
        await asyncio.sleep(0)
        return call.arguments["amount"] < 80

    with Sandbox(functions=functions, rules={"pay": Rule(approve=True)}, approve=approve) as box:
        box.call("pay", amount=79)
        with pytest.raises(Denied, match="approval was refused"):
            box.call("pay", amount=80)
    assert paid == [79]


def test_a_linked_import_shares_the_budget_of_calls_by_name(home):
    publish(make_component("acme:finder", exports=[QUERY], answer=1))
    publish(make_component("acme:asker", imports=[QUERY], answer=10))
    rules = {"acme:finder#query.answer": Rule(max_calls=2)}

    with Sandbox(["acme:finder", "acme:asker"], standard=False, rules=rules) as box:
        assert (box.call("acme:asker", "answer"), box.call("acme:finder", "answer")) == (11, 1)
        for package in "acme:asker", "acme:finder":
            with pytest.raises(Denied, match="at most 2 calls"):
                box.call(package, "answer")


def test_rules_in_the_file_apply_beside_the_programs(project, cli, functions):
    (project / "sandbox.toml").write_text("[sandbox]\nstandard = false\n[rules.pay]\nwhere.amount.le = 100\n")
    assert cli("install")[0] == 0

    with Sandbox.from_file(functions=functions, rules={"pay": Rule(Param("amount") > 0)}) as box:
        assert box.call("pay", amount=1) == "paid"
        for amount in 0, 101:
            with pytest.raises(Denied):
                box.call("pay", amount=amount)
    with pytest.raises(WitboxError, match="no such function"):
        Sandbox.from_file()


def test_a_rule_covers_each_version_of_a_package(home):
    # The two versions have different short names for the same function.
    publish(make_component("acme:finder", "1.0.0", exports=[QUERY], answer=1))
    publish(make_component("acme:finder", "2.0.0", exports=["answer", "acme:search/query@2.0.0"], answer=2))
    publish(make_component("acme:asker", imports=[QUERY], answer=10, dependencies={"acme:finder": "^1"}))
    packages = ["acme:asker", "acme:finder@^2"]

    with Sandbox(packages, standard=False, rules={"acme:finder#answer": Rule(max_calls=2)}) as box:
        assert (box.call("acme:asker", "answer"), box.call("acme:finder", "answer")) == (11, 2)
        with pytest.raises(Denied, match="at most 2 calls"):
            box.call("acme:asker", "answer")
    with Sandbox(packages, standard=False, rules={"acme:finder@1.0.0#answer": Rule(approve=True)}) as box:
        assert box.call("acme:finder", "answer") == 2
        with pytest.raises(Denied, match="needs approval"):
            box.call("acme:asker", "answer")


@pytest.mark.parametrize("interface", ["acme:search/query", "acme:search/query@1", QUERY])
def test_a_rule_on_an_interface_holds_whoever_provides_it(home, tmp_path, interface):
    publish(make_component("acme:first", exports=[QUERY], answer=1))
    publish(make_component("acme:second", exports=["acme:search/query@1.2.0"], answer=2))
    publish(make_component("acme:asker", imports=[QUERY], answer=10))
    rules = {f"{interface}#answer": Rule(max_calls=2)}

    def assert_two_calls_are_left(box, answer):
        assert [box.call("acme:asker", "answer") for _ in range(2)] == [answer] * 2
        with pytest.raises(Denied, match="at most 2 calls"):
            box.call("acme:asker", "answer")

    for provider, answer in (("acme:first", 11), ("acme:second", 12)):
        with Sandbox(["acme:asker", provider], standard=False, rules=rules) as box:
            assert_two_calls_are_left(box, answer)
            with pytest.raises(Denied):
                box.call(provider, "answer")
    links = {"acme:search/query": {"answer": lambda: 3}}
    with Sandbox(["acme:asker"], standard=False, rules=rules, links=links) as box:
        assert_two_calls_are_left(box, 13)
    with pytest.raises(WitboxError, match="Did you mean acme:search/query#answer"):
        Sandbox(["acme:first"], standard=False, rules={"acme:search/query#anser": Rule()})


def test_a_call_that_one_budget_refuses_costs_the_other_nothing(home):
    publish(make_component("acme:first", exports=[QUERY], answer=1))
    publish(make_component("acme:second", exports=[QUERY], answer=2))
    rules = {"acme:search/query#answer": Rule(max_calls=2), "acme:first#answer": Rule(max_calls=1)}

    with Sandbox(["acme:first", "acme:second"], standard=False, rules=rules) as box:
        box.call("first", "answer")
        with pytest.raises(Denied, match="at most 1 call"):
            box.call("first", "answer")
        box.call("second", "answer")
        with pytest.raises(Denied, match="at most 2 calls"):
            box.call("second", "answer")


def test_rules_see_a_tools_defaults(open_box):
    asked = []
    rule = Rule(Param("seconds") <= 1, total={"seconds": 1}, approve=True)
    box = open_box("plain", rules={"probe:plain#hoard": rule}, approve=lambda call: not asked.append(call))
    assert box.call("plain", "hoard", size=1) == 1
    assert asked[0].arguments == {"size": 1, "seconds": 0}

    for condition, reason in ((Param("seconds") > 0, "is 0"), (Param("seconds").exists(), "is missing")):
        with pytest.raises(Denied, match=f"seconds {reason}"):
            open_box("plain", rules={"probe:plain#hoard": Rule(condition)}).call("plain", "hoard", size=1)
