"""Starting on quickly compiled code while the cache is empty. Each run is a new process."""

import json
import subprocess
import sys

import pytest

from support.components import component_wat, make_component, publish

LIMITS = """
import json, witbox
with witbox.Sandbox(limits=witbox.Limits(memory=64 << 20)) as box:
    results = [
        box.run("echo $((6 * 7))"),
        box.run("while :; do :; done", timeout=0.2),
        box.run("x=y; while :; do x=$x$x; done"),
        box.run("f() { f; }; f"),
    ]
print(json.dumps([(result.stdout, result.exit_code, result.limit) for result in results]))
"""

# A small package stands in for the standard set, whose optimising takes many seconds.
SMALL = """
import threading, witbox
from witbox._interfaces import loading
from witbox._runtime import quick_start

class Everything:
    def __contains__(self, digest):
        return True

if {standard}:
    loading.installed_standard_set = Everything
quick_start._DELAY_SECONDS = 0 if {lasts} else 3600
print(witbox.Sandbox(["acme:small"], standard=False, **{options}).call("small", "answer"))
for thread in threading.enumerate():
    if {lasts} and thread.name == "witbox-optimiser":
        thread.join()
"""


@pytest.fixture
def cache(home, tmp_path, monkeypatch):
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("WITBOX_QUICK_START")
    return tmp_path / "cache"


def python(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def compiled(cache):
    """The kinds of code that it has a shared module in."""
    return {
        "quick" if path.parent.name.endswith("-quick") else "optimised" for path in cache.rglob("module-*")
    }


def publish_small(instructions=""):
    """With enough code for its module to be shared."""
    padding = f"(func $padding {'nop ' * 20_000} {instructions})"
    publish(make_component("acme:small", wat=component_wat().replace("$code ", f"$code {padding}", 1)))


def run_small(*, standard=True, lasts=False, options="{}"):
    assert python(SMALL.format(standard=standard, lasts=lasts, options=options)) == "42\n"


def test_limits_hold_on_quick_code(cache):
    assert json.loads(python(LIMITS)) == [
        ["42\n", 0, None],
        ["", 124, "timeout"],
        ["", 137, "memory"],
        ["", 1, None],
    ]
    assert "quick" in compiled(cache)


def test_a_process_that_lasts_leaves_optimised_code_for_the_next(cache):
    publish_small()
    run_small(lasts=True)
    assert compiled(cache) == {"quick", "optimised"}
    files = {path: path.stat().st_ino for path in cache.rglob("*.cwasm") if "-quick" not in path.parent.name}
    run_small()
    assert {path: path.stat().st_ino for path in cache.rglob("*.cwasm")} == files


def test_short_processes_end_up_with_optimised_code(cache):
    publish_small()
    seen = []
    for _ in range(5):
        run_small()
        seen.append(compiled(cache))
    assert seen == [{"quick"}] * 3 + [{"quick", "optimised"}, {"optimised"}]


@pytest.mark.parametrize(
    "how",
    [{"standard": False}, {"options": "dict(seed=1)"}, {"options": "dict(limits=witbox.Limits(fuel=999))"}],
)
def test_other_packages_and_repeatable_runs_get_only_optimised_code(cache, how):
    publish_small()
    run_small(**how)
    assert compiled(cache) == {"optimised"}


def test_what_winch_cannot_compile_is_optimised_at_once(cache):
    publish_small("(block $caught (try_table (catch_all $caught))) (drop (ref.i31 (i32.const 1)))")
    run_small()
    assert compiled(cache) == {"optimised"}


def test_witbox_compile_gives_optimised_code(cache):
    publish_small()
    program = "import witbox; witbox.Prepared(['acme:small'], standard=False).compile()"
    run_small()
    python(program)
    assert "optimised" in compiled(cache)
