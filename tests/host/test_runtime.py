"""What the host assumes of the machine, and the reuse of instances that rests on it."""

import struct
import sys

import pytest

from support.components import make_component, publish
from witbox import Sandbox, WitboxError
from witbox._kernel import pool
from witbox._runtime import internals, rewind

DIRTY = """
import builtins, os, sys, json
builtins.secret = json.secret = os.environ["SECRET"] = "left behind"
sys.modules["planted"] = sys
sys.setrecursionlimit(77)
os.chdir("/tmp")
builtins.heap = [b"left behind" * 100 for _ in range(500)]
builtins.file = open("f", "w")
"""
LOOK = """
import builtins, os, sys, json
print(hasattr(builtins, "secret"), hasattr(json, "secret"), "SECRET" in os.environ, "planted" in sys.modules)
print(sys.getrecursionlimit(), os.getcwd(), os.open("/dev/null", os.O_RDONLY), id(bytearray(5000)))
"""


@pytest.fixture
def rewinds(monkeypatch):
    """Whether each attempt to rewind succeeded. Instances wait for reuse however busy the machine is."""
    outcomes, real = [], rewind.Rewinder.rewind
    monkeypatch.setattr(pool, "_SECONDS", 60)
    monkeypatch.setattr(
        rewind.Rewinder, "rewind", lambda *arguments: outcomes.append(real(*arguments)) or outcomes[-1]
    )
    return outcomes


def look_after_dirtying(box):
    box.write("dirty.py", DIRTY)
    box.write("look.py", LOOK)
    fresh = box.run("python look.py").stdout
    assert fresh.startswith("False False False False\n")
    assert box.run("python dirty.py && python look.py").stdout == fresh


def test_a_command_that_starts_again_at_once_is_reused_and_clean(box, rewinds):
    look_after_dirtying(box)
    assert rewinds == [True, True]


def test_rewinding_can_be_turned_off(rewinds, monkeypatch):
    monkeypatch.setenv("WITBOX_REWIND", "0")
    with Sandbox() as box:
        look_after_dirtying(box)
    assert rewinds == []
    monkeypatch.setenv("WITBOX_REWIND", "maybe")
    with pytest.raises(WitboxError, match="WITBOX_REWIND must be 0 or 1"):
        Sandbox()


def test_a_component_whose_build_does_not_vouch_for_it_is_never_reused(home, rewinds):
    """It has the export that Python components have, and keeps a count outside its memory."""
    wat = """(component
        (import "witbox:process/streams@0.1.0" (instance))
        (core module $code (memory (export "memory") 1) (global $ran (mut i32) (i32.const 0))
            (func (export "run") (result i32) (global.get $ran) (global.set $ran (i32.const 1))))
        (core instance $core (instantiate $code))
        (func $run (result (result)) (canon lift (core func $core "run")))
        (instance $cli (export "run" (func $run)))
        (export "wasi:cli/run@0.2.12" (instance $cli))
        (export "exports" (instance $cli)))"""
    publish(make_component("acme:once", wat=wat))
    with Sandbox(["acme:once"]) as box:
        assert (box.run("once; once").exit_code, rewinds) == (0, [])


def test_another_layout_of_bytes_is_refused(monkeypatch):
    internals.check_interpreter()
    monkeypatch.setattr(internals, "BYTES_HEADER", internals.BYTES_HEADER + 8)
    with pytest.raises(WitboxError, match="layout of bytes"):
        internals.check_interpreter()


def test_another_layout_of_wasmtimes_handles_is_refused(home, monkeypatch):
    publish(make_component("acme:layout", answer=1351))
    monkeypatch.setattr(internals, "_MEMORY_HANDLE", struct.Struct("4xIQ4xI"))
    with (
        Sandbox(["acme:layout"], standard=False) as box,
        pytest.raises(WitboxError, match="layout of handles"),
    ):
        box.call("layout", "answer")


def test_tools_start_without_dev_fd(probes, mounted, tmp_path):
    """AWS Lambda has none. The tool gets its pipes, and its one granted folder, by descriptor."""
    (tmp_path / "dev").mkdir()
    program = f"""
import os, witbox
assert not os.path.exists("/dev/fd")
box = witbox.Sandbox({probes("plain")}, grants={{"probe:plain": {{"files": {{"/tmp": "read"}}}}}})
print(box.run("echo piped | plain copy; echo stored > /tmp/f; plain load --path /tmp/f").stdout, end="")
"""
    (tmp_path / "dev" / "null").touch()
    hide = f"--bind /dev/null {tmp_path}/dev/null && mount --rbind {tmp_path}/dev /dev"
    done = mounted(hide, sys.executable, "-c", program)
    assert done.stdout == "piped\nstored\n", done.stderr


def test_the_build_finds_the_reference_counts_that_it_makes_immortal(box):
    program = "import os, sys; print(sys._is_immortal(os.walk), sys._is_immortal(lambda: 0))"
    assert box.run(f"python -c '{program}'").stdout == "True False\n"
