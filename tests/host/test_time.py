"""Time-outs hold whatever else a run is doing, and what they leave behind is bounded."""

import os
import threading
import time

import pytest

from witbox import LimitExceeded, Limits, Rule, Sandbox
from witbox._kernel import watchdog

NEEDS_APPROVAL = {"pay": Rule(approve=True)}


@pytest.fixture
def release():
    """An event for functions to hang on, until the test ends."""
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize("other", ["while :; do :; done", "sleep 1000", "hang"])
def test_one_jobs_wait_for_approval_leaves_the_others_clock_running(other, release):
    answered = []
    functions = {"pay": lambda: "paid", "hang": lambda: release.wait(30)}
    with Sandbox(
        functions=functions, rules=NEEDS_APPROVAL, approve=lambda call: answered.append(release.wait(20))
    ) as box:
        box.run("sleep 0")
        assert (box.run(f"pay & {other}", timeout=0.5).limit, answered) == ("timeout", [])


def test_jobs_that_only_wait_for_an_approval_spend_no_time():
    def approve(call):
        time.sleep(3)
        return True

    with Sandbox(functions={"pay": lambda: "paid"}, rules=NEEDS_APPROVAL, approve=approve) as box:
        box.run("echo | timeout 100 cat")
        result = box.run("pay | cat & timeout 100 pay & wait", timeout=2)
    assert (result.stdout, result.limit) == ("paid\npaid\n", None)


def test_abandoned_functions_count_as_processes_until_they_end(release):
    threads = []

    def slow() -> None:
        threads.append(threading.current_thread())
        release.wait()

    with Sandbox(functions={"slow": slow}, limits=Limits(processes=8)) as box:
        assert box.run("for i in {1..40}; do timeout 0.03 slow; done").limit == "processes"
        assert len(threads) < 8
        assert box.run("echo usable").stdout == "usable\n"
        release.set()
        for thread in threads:
            thread.join(1)
        assert box.run("echo a | cat | cat | cat | cat").stdout == "a\n"


def test_abandoned_calls_of_the_embedder_are_bounded_too(release):
    with Sandbox(functions={"hang": release.wait}, limits=Limits(processes=3, timeout=0.1)) as box:
        limits = []
        for _ in range(3):
            with pytest.raises(LimitExceeded) as raised:
                box.call("hang")
            limits.append(raised.value.limit)
        assert limits == ["timeout", "timeout", "processes"]
        assert box.run("echo usable", timeout=30).stdout == "usable\n"


def test_the_watchdog_survives_an_exception(box, caplog):
    class Faulty:
        def poll(self):
            raise SystemExit

    watchdog.watch(faulty := Faulty())
    try:
        assert box.run("sleep 20", timeout=0.2).limit == "timeout"
    finally:
        watchdog.forget(faulty)
    assert caplog.text.count("The watchdog met an error") == 1


@pytest.mark.parametrize("call", ["load --path /data/pipe", "save --path /data/pipe --size 1"])
def test_a_named_pipe_does_not_hold_a_tool_past_its_time_out(call, open_box, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    mounts = {"/data": {"path": tmp_path, "write": True}}
    box = open_box("plain", grants={"probe:plain": {"files": "write"}}, mounts=mounts)
    box.run("plain count")
    rescued = []
    rescue = threading.Timer(20, lambda: rescued.append(os.open(tmp_path / "pipe", os.O_RDWR)))
    rescue.start()
    result = box.run(f"plain {call}", timeout=0.5)
    rescue.cancel()
    assert (result.limit, rescued) == ("timeout", [])
