"""What the host keeps on a guest's behalf counts against the memory limit, and only while it is kept."""

import time
import tracemalloc

import pytest

from support.components import make_component, publish
from witbox import LimitExceeded, Limits, Sandbox

MB = 1 << 20
LIMITS = Limits(memory=64 * MB, timeout=120)
ARGUMENT = "big=$(head -c 4000000 /dev/zero | tr '\\0' x)"


def take(items: list) -> int:
    return len(items)


def measure(text: str) -> int:
    return len(text)


@pytest.fixture(scope="module")
def box():
    with Sandbox(functions={"take": take, "measure": measure}, limits=LIMITS) as box:
        yield box


def test_children_that_have_ended_keep_no_arguments(box):
    box.run(ARGUMENT)
    tracemalloc.start()
    try:
        result = box.run('for i in {1..12}; do sleep 0 "$big" 2>&- & while kill -0 $! 2>&-; do :; done; done')
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert result.limit is None
    assert held < 16 * MB


def test_running_children_are_charged_for_their_arguments():
    def hang(text: str) -> None:
        time.sleep(3)

    with Sandbox(functions={"hang": hang}, limits=LIMITS) as box:
        assert (
            box.run(f'{ARGUMENT}; for i in {{1..20}}; do hang --text "$big" & done; wait').limit == "memory"
        )


@pytest.mark.parametrize(
    "script",
    [
        "python -c 'from witbox_guest import tools; tools.take(items=[[]] * 400_000)'",
        """take --items "[$(yes '[],' | head -400000)[]]" """,
    ],
    ids=["a call by name", "flags"],
)
def test_arguments_are_charged_before_they_are_parsed(box, script):
    assert box.run(script).limit == "memory"
    assert box.run("take --items '[[], []]'").stdout == "2\n"


def test_text_that_only_looks_like_structure_is_cheap_and_is_given_back(box):
    program = (
        "from witbox_guest import tools; print(sum(tools.measure(text='[],' * 500_000) for _ in range(25)))"
    )
    assert box.run(f'python -c "{program}"').stdout == "37500000\n"


def test_values_lifted_from_a_guest_are_charged(home):
    wat = """(component
        (core module $code (memory (export "memory") 200)
            (func (export "rows") (param i32) (result i32)
                (i32.store (i32.const 4) (i32.const 16)) (i32.store (i32.const 8) (local.get 0))
                (i32.const 4)))
        (core instance $core (instantiate $code))
        (func (export "rows") (param "count" u32) (result (list (list u32)))
            (canon lift (core func $core "rows") (memory (core memory $core "memory")))))"""
    publish(make_component("acme:rows", wat=wat))
    with Sandbox(["acme:rows"], standard=False, limits=LIMITS) as box:
        assert box.call("rows", "rows", count=10_000) == [[]] * 10_000
        with pytest.raises(LimitExceeded, match="memory"):
            box.call("rows", "rows", count=1_000_000)


def test_a_tools_log_is_charged(open_box):
    box = open_box("plain", limits=LIMITS)
    quiet, loud = (box.run(f"plain chatter --size {size} 2>&-").usage for size in (1, 4 * MB))
    grown = loud.commands["plain"].peak_memory - quiet.commands["plain"].peak_memory
    assert loud.peak_memory - quiet.peak_memory - grown > 3 * MB


def test_a_crash_below_the_limit_is_a_crash():
    with Sandbox(limits=Limits(memory=128 * MB)) as box:
        result = box.run("python -c 'import os; held = bytearray(80 << 20); os.abort()'")
    assert (result.limit, result.exit_code) == (None, 134)
    assert "python crashed" in result.stderr
