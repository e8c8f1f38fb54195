"""Tools and functions: calling them on every route, and the authority that goes with a call."""

import contextvars
import json
import time

import pytest

from witbox import ArgumentError, Denied, Limits, Param, Rule, ToolError, WitboxError


def pay(amount: int, currency: str = "USD") -> dict[str, str]:
    """Send money."""
    return {"paid": f"{amount} {currency}"}


ROUTES = {
    "shell": "pay --amount {}",
    "json": """pay --json '{{"amount": {}}}'""",
    "xargs": "echo {} | xargs pay --amount",
    "subshell": "bash -c 'pay --amount {} | cat; exit $PIPESTATUS'",
    "python": "python3 -c 'from witbox_guest import tools; print(tools.pay(amount={}))'",
    "tool": """broker relay --target pay --arguments '{{"amount": {}}}'""",
}


@pytest.mark.parametrize("route", ROUTES)
def test_rules_hold_on_every_route(route, open_box):
    box = open_box(
        "broker",
        functions={"pay": pay},
        rules={"pay": Rule(Param("amount") <= 100, max_calls=1)},
        grants={"probe:broker": {"calls": ["pay"]}},
    )
    too_much, allowed, one_too_many = (box.run(ROUTES[route].format(amount)) for amount in (101, 5, 5))
    assert "5 USD" in allowed.stdout and allowed.denials == []
    for denied, rule in ((too_much, "amount <= 100"), (one_too_many, "no calls are left")):
        assert denied.exit_code != 0 and rule in denied.stderr
        assert [denial.target for denial in denied.denials] == ["pay"]


def test_statuses_of_a_call_from_the_shell(open_box):
    box = open_box("plain", rules={"probe:plain#divide": Rule(Param("by") < 50)})
    outcomes = {
        "divide --by 5": (0, "20\n", ""),
        "refuse --reason nope": (1, "", "nope"),
        "divide --by 0": (1, "", "ZeroDivisionError"),
        "divide --by many": (2, "", "Usage: plain divide"),
        "divide --by 50": (126, "", "by < 50"),
    }
    for words, (status, stdout, stderr) in outcomes.items():
        result = box.run(f"plain {words}")
        assert (result.exit_code, result.stdout) == (status, stdout) and stderr in result.stderr, result


def test_help_shows_signatures_and_docs(open_box):
    box = open_box("broker", functions={"pay": pay})
    assert "start --argv" in box.run("broker --help").stdout
    assert "all that it printed" in box.run("probe:broker start --help").stdout
    assert "Send money." in box.run("pay --help").stdout
    assert "Did you mean start?" in box.run("broker strat").stderr


def test_call_takes_keywords_or_a_dict(open_box):
    box = open_box("plain", functions={"pay": pay})
    assert box.call("probe:plain", "reverse", data=b"\x00\xff") == b"\xff\x00"
    assert box.call("plain", "divide", {"by": 4}) == 25
    assert box.call("pay", amount=1) == box.call("pay", {"amount": 1}) == {"paid": "1 USD"}


def test_call_raises_what_went_wrong(open_box):
    box = open_box("plain", rules={"probe:plain#count": Rule(max_calls=0)})
    with pytest.raises(ToolError, match="nope") as refusal:
        box.call("plain", "refuse", reason="nope")
    assert refusal.value.value == "nope"
    with pytest.raises(ToolError, match=r"(?s)app\.py.*100 // by.*ZeroDivisionError"):
        box.call("plain", "divide", by=0)
    with pytest.raises(ArgumentError, match="by"):
        box.call("plain", "divide", by="two")
    with pytest.raises(Denied):
        box.call("plain", "count")
    with pytest.raises(WitboxError, match="Did you mean plain"):
        box.call("plian", "count")


def test_bytes_are_bytes_in_guest_python_too(open_box):
    script = "from witbox_guest import tools; print(tools.plain.reverse(data=b'a\\xff'))"
    assert open_box("plain").run("python3", stdin=script).stdout == "b'\\xffa'\n"


def test_what_a_tool_prints_is_a_log(open_box):
    result = open_box("plain").run("plain chatter --size 200000")
    assert (result.stdout, result.stderr) == ("done\n", "x" * 200000 + "\n")


def test_a_tool_is_fresh_for_each_call_unless_kept(open_box):
    assert open_box("plain").run("plain count; plain count").stdout == "1\n1\n"
    box = open_box("plain", keep=["probe:plain"])
    assert box.run("plain count; plain refuse --reason no; plain count").stdout == "1\n2\n"
    assert box.call("plain", "count") == 3
    assert box.run("plain divide --by 0; plain count").stdout == "1\n"


def test_an_exception_in_a_function_shows_no_traceback(open_box):
    def broken() -> None:
        raise KeyError("missing")

    result = open_box(functions={"broken": broken}).run("broken; echo $?")
    assert (result.stdout, result.stderr) == ("1\n", "broken: KeyError: 'missing'\n")


def test_functions_may_be_async_see_the_context_and_use_the_sandbox(open_box):
    tenant = contextvars.ContextVar("tenant")

    async def whose() -> str:
        return tenant.get() + box.read("f").decode()

    box = open_box(functions={"whose": whose})
    tenant.set("acme")
    assert box.run("echo -n '!' > f; whose").stdout == "acme!\n"


def test_a_function_that_runs_a_script_in_its_own_sandbox_is_refused(open_box):
    box = open_box(functions={"again": lambda: box.run("true").stdout})
    assert "already running" in box.run("again").stderr


def test_waiting_for_approval_takes_no_time_from_the_run(open_box):
    def approve(call):
        time.sleep(2.2)
        return call.arguments["amount"] < 80

    rules = {"pay": Rule(approve=Param("amount") > 50)}
    box = open_box(functions={"pay": pay}, rules=rules, approve=approve, limits=Limits(timeout=2))
    assert box.run("pay --amount 60").stdout == '{"paid": "60 USD"}\n'
    assert open_box(functions={"pay": pay}, rules=rules).run("pay --amount 60").exit_code == 126


def test_starting_and_calling_need_grants(open_box):
    box = open_box("broker", "plain", functions={"pay": pay}, grants={"probe:broker": {"spawn": ["seq"]}})
    assert box.call("broker", "start", argv=["seq", "2"]) == [0, "1\n2\n"]
    for argv in (["ls"], ["std:coreutils"], ["pay", "--amount", "1"], ["plain", "count"]):
        status, output = box.call("broker", "start", argv=argv)
        assert status == 126 and "grant" in output, argv
    with pytest.raises(ToolError, match="`calls` grant"):
        box.call("broker", "relay", target="plain", function="count", arguments="{}")
    assert box.call("broker", "start", argv=["echo", "2"], executable="seq") == [0, "1\n2\n"]


def test_authority_cannot_be_borrowed(open_box):
    box = open_box(
        "broker",
        "plain",
        functions={"pay": pay},
        grants={
            "probe:broker": {"spawn": ["std:sh", "cat"], "calls": ["probe:plain"]},
            "probe:plain": {"files": "read"},
        },
    )
    box.write("/secret", b"hidden")
    for script in ("cat /secret", "read x < /secret; echo $x; false", "pay --amount 1", "ls"):
        status, output = box.call("broker", "start", argv=["sh", "-c", script])
        assert status != 0 and "hidden" not in output and "paid" not in output, script
    assert box.call("plain", "load", path="/secret") == "hidden"
    with pytest.raises(ToolError):
        box.call("broker", "relay", target="plain", function="load", arguments='{"path": "/secret"}')


def test_a_star_gives_the_scripts_whole_authority(open_box):
    box = open_box("broker", grants={"probe:broker": {"spawn": ["*"]}})
    box.write("/f", b"text")
    assert box.call("broker", "start", argv=["cat", "/f"]) == [0, "text"]


def test_the_audit_log_has_each_command_call_and_denial(open_box, tmp_path):
    events = []
    for destination in (events.append, tmp_path / "audit.jsonl"):
        box = open_box(functions={"pay": pay}, rules={"pay": Rule(max_calls=1)}, audit=destination)
        box.run("cat /dev/null; pay --amount 1; pay --amount 2")
    logged = [json.loads(line) for line in (tmp_path / "audit.jsonl").read_text().splitlines()]
    for log in (events, logged):
        assert [event["event"] for event in log] == ["run", "command", "command", "call", "command", "denial"]
        assert log[1]["package"].startswith("std:coreutils@") and log[1]["digest"].startswith("sha256:")
        assert log[3]["arguments"]["amount"] == 1


def test_nothing_happens_that_cannot_be_audited(open_box):
    def audit(event):
        if event["event"] == "call":
            raise OSError("the log is full")

    paid = []
    with pytest.raises(WitboxError, match="the log is full"):
        open_box(functions={"pay": lambda: paid.append(1)}, audit=audit).run("pay")
    assert paid == []
