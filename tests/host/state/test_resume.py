import subprocess
import sys
import threading

import pytest

from support.components import make_component, publish
from witbox import Call, Conflict, Param, Rule, Sandbox, Suspend, WitboxError

RULES = {"pay": Rule(approve=Param("amount") > 50, total={"amount": 200})}


def later(call):
    raise Suspend


@pytest.fixture
def suspend(functions, file):
    def run(script, **options):
        with Sandbox(**{"functions": functions, "rules": RULES, "approve": later, **options}) as box:
            result = box.run(script, record=file)
        assert (result.exit_code, result.suspended.target) == (75, "pay"), result
        return result

    return run


@pytest.fixture
def resume(functions, file):
    def run(approve=lambda call: True, **options):
        box, result = Sandbox.resume(
            file, **{"functions": functions, "rules": RULES, "approve": approve, **options}
        )
        box.close()
        return result

    return run


def test_another_process_goes_on_and_nothing_happens_twice(suspend, paid, server, file):
    fetch = f"curl -s {server.url}/notes.txt"
    script = f"v=$RANDOM; echo $v; {fetch}; pay --amount 10; pay --amount 60 | tr a-z A-Z; {fetch}; echo $v"
    first = suspend(script, grants=server.grants)
    assert first.suspended == Call("pay", {"amount": 60})
    assert Sandbox.replay(file) == first

    program = f"""
import sys
from witbox import Rule, Sandbox

def pay(amount: int) -> str:
    print("paying", amount)
    return "late receipt"

rules = {{"pay": Rule(approve=True, total={{"amount": 75}})}}
box, result = Sandbox.resume(
    sys.argv[1], functions={{"pay": pay}}, rules=rules, approve=lambda call: True, grants={server.grants!r}
)
print(result.stdout, box.run("echo $v; pay --amount 6 2>&1").stdout, sep="", end="")
"""
    printed = subprocess.run(
        [sys.executable, "-c", program, file], capture_output=True, text=True, check=True
    ).stdout
    number = first.stdout.split()[0]
    whole = f"{number}\nnote\nreceipt 1\nLATE RECEIPT\nnote\n{number}\n"
    assert printed.startswith(f"paying 60\n{whole}{number}\n") and "5 is left" in printed
    assert (Sandbox.replay(file).stdout, paid, len(server.requests)) == (whole, [10], 2)
    with pytest.raises(WitboxError, match="not suspended"):
        Sandbox.resume(file)


def test_it_can_be_refused_and_suspended_again(suspend, resume, paid):
    suspend("pay --amount 300; timeout 20 pay --amount 60 || echo refused; pay --amount 70")
    again = resume(lambda call: later(call) if call.arguments["amount"] == 70 else False)
    assert (again.stdout, again.suspended.arguments) == ("refused\n", {"amount": 70})
    last = resume()
    assert (last.stdout, last.suspended, len(last.denials), paid) == ("refused\nreceipt 1\n", None, 2, [70])


def test_it_suspends_inside_python(suspend, resume):
    code = "import random; from witbox_guest import tools; n = random.random(); print(n, flush=True)"
    first = suspend(f"python -c '{code}; print(tools.pay(amount=60), n)'")
    assert resume().stdout == f"{first.stdout}receipt 1 {first.stdout}"


def test_a_call_in_flight_is_waited_for_and_not_repeated(suspend, resume, functions, paid):
    started, asked, calls = threading.Event(), threading.Event(), []

    def slow() -> str:
        calls.append(started.set())
        asked.wait(20)
        return "slow"

    def approve(call):
        started.wait(20)
        threading.Timer(0.1, asked.set).start()
        raise Suspend

    functions["slow"] = slow
    suspend("slow > a & pay --amount 60 > b & pay --amount 70 > c; wait; cat a", approve=approve)
    assert (resume().stdout, len(calls), sorted(paid)) == ("slow\n", 1, [60, 70])


def test_the_audit_log_has_each_event_once(suspend, resume):
    events = []
    suspend("pay --amount 1; pay --amount 60; seq 1", audit=events.append)
    resume(audit=events.append)
    assert [event["event"] for event in events] == ["run", "command", "call", "command", "call", "command"]


def test_a_writable_mount_gets_each_write_once(suspend, resume, folder):
    mounts = {"/data": {"path": folder, "write": True}}
    suspend("{ echo before; pay --amount 60; echo after; } >> /data/notes.txt", mounts=mounts)
    with pytest.raises(WitboxError, match="Mount it so again"):
        resume()
    resume(mounts=mounts)
    assert (folder / "notes.txt").read_text() == "note\nbefore\nreceipt 1\nafter\n"


def test_an_edit_made_meanwhile_loses_neither_version(suspend, resume, folder, file):
    mounts = {"/data": {"path": folder, "write": True}}
    suspend("pay --amount 60 | tee /data/notes.txt /data/new", mounts=mounts)
    (folder / "notes.txt").write_text("owner\n")
    with pytest.raises(Conflict, match=r"notes\.txt"):
        resume(mounts=mounts)
    assert [(folder / name).read_text() for name in ("notes.txt", "new")] == ["owner\n", "receipt 1\n"]
    with Sandbox.restore(f"{file}.conflict") as kept:
        assert kept.read("/data/notes.txt") == b"receipt 1\n"


def test_a_copy_mount_is_still_reviewed(suspend, functions, folder, file):
    mounts = {"/data": {"path": folder, "copy": True}}
    suspend("echo > /data/a; pay --amount 60 > /data/b", mounts=mounts)
    box, _ = Sandbox.resume(file, functions=functions, mounts=mounts)
    with box:
        assert [change.path for change in box.changes()] == ["/data/a", "/data/b"]
    assert not (folder / "a").exists()


def test_a_resumption_that_failed_halfway_is_not_tried_again(suspend, resume, paid):
    def fail_after_paying(event):
        assert not paid

    suspend("pay --amount 60; seq 1")
    with pytest.raises(WitboxError, match="audit callback failed"):
        resume(audit=fail_after_paying)
    with pytest.raises(WitboxError, match="may have been made"):
        resume()
    assert paid == [60]


def test_suspending_needs_a_journal(functions, paid):
    with Sandbox(functions=functions, rules=RULES, approve=later) as box:
        with pytest.raises(WitboxError, match="no journal"):
            box.run("pay --amount 60")
        assert (box.run("pay --amount 1").exit_code, paid) == (0, [1])


def test_the_command_line(project, cli):
    publish(make_component("acme:oracle"))
    (project / "sandbox.toml").write_text('[rules."acme:oracle#answer"]\napprove = true\n')
    assert cli("install", "acme:oracle")[0] == 0

    status, _, err = cli("run", "--record", "run.db", "--suspend", "oracle answer; oracle answer")
    assert status == 75 and "witbox replay run.db --resume approve" in err
    assert cli("replay", "run.db", "--resume", "approve")[:2] == (75, "42\n")
    assert cli("replay", "run.db", "--resume", "deny")[:2] == (126, "42\n")
