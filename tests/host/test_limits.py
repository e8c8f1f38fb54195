import pickle
import threading

import pytest

from witbox import LimitExceeded, Limits, Sandbox

MB = 1 << 20
FILES = {"probe:plain": {"files": "write"}}

CASES = {
    "a spinning script": ("while :; do :; done", Limits(timeout=0.3), "timeout"),
    "a sleeping command": ("sleep 1000", Limits(timeout=0.3), "timeout"),
    "a blocked reader": ("sleep 1000 | cat", Limits(timeout=0.3), "timeout"),
    "a blocked writer": ("yes | sleep 1000", Limits(timeout=0.3), "timeout"),
    "a blocked WASI reader": ("sleep 1000 | plain copy", Limits(timeout=0.3), "timeout"),
    "a blocked WASI writer": ("plain flood | sleep 1000", Limits(timeout=0.3), "timeout"),
    "a spinning tool": ("plain spin", Limits(timeout=0.3), "timeout"),
    "a sleeping tool": ("plain nap --seconds 1000", Limits(timeout=0.3), "timeout"),
    "a growing variable": ("y=a; while :; do y=$y$y; done", Limits(memory=64 * MB), "memory"),
    "an endless capture": ("y=$(yes)", Limits(memory=64 * MB), "memory"),
    "one large allocation": (f"plain hoard --size {500 * MB}", Limits(memory=64 * MB), "memory"),
    "python's allocation": ("python3 -c 'bytearray(1 << 30)'", Limits(memory=64 * MB), "memory"),
    "processes that each fit": (
        f"for i in 1 2 3 4; do plain hoard --size {30 * MB} --seconds 20 & done; wait",
        Limits(memory=64 * MB),
        "memory",
    ),
    "endless output": ("yes", Limits(output=1000), "output"),
    "endless errors": ("yes >&2", Limits(output=1000), "output"),
    "a WASI command's output": ("plain flood", Limits(output=1000), "output"),
    "a tool's log": ("plain chatter --size 1000000", Limits(output=1000), "output"),
    "a large file": ("yes > f", Limits(disk=MB), "disk"),
    "a sparse file": ("truncate -s 1G f", Limits(disk=MB), "disk"),
    "a deleted file": ("exec 3> f; rm f; yes >&3", Limits(disk=MB), "disk"),
    "a file through WASI": (f"plain save --path f --size {3 * MB}", Limits(disk=MB), "disk"),
    "a fork bomb": ("bomb() { bomb | bomb & }; bomb; wait; sleep 20", Limits(processes=16), "processes"),
    "nested shells": ("echo 'bash f' > f; bash f", Limits(depth=8), "depth"),
    "open files": ('for i in {10..60}; do eval "exec $i>f"; done', Limits(files=20), "files"),
    "open files through WASI": ("echo > f; plain hold-open --path f --times 100", Limits(files=20), "files"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_limit_ends_the_run_and_not_the_sandbox(case, open_box):
    script, limits, name = CASES[case]
    box = open_box("plain", limits=limits, grants=FILES)
    box.run("x=before", timeout=30)
    result = box.run(f"x=during; {script}")
    assert (result.limit, result.exit_code) == (name, 124 if name == "timeout" else 137), result
    assert result.stderr.splitlines()[-1].startswith("witbox: ")
    after = box.run("rm -f f; echo $x | cat > g; cat g", timeout=30)
    assert (after.stdout, after.limit) == ("before\n", None), after


def test_output_is_kept_up_to_the_limit(open_box):
    assert open_box(limits=Limits(output=5)).run("yes").stdout == "y\ny\ny"


def test_deleting_files_makes_room_again(open_box):
    box = open_box(limits=Limits(disk=MB))
    result = box.run("for i in 1 2 3 4 5; do head -c 600000 /dev/zero > f; rm f; done; echo fits")
    assert result.stdout == "fits\n"


def test_a_write_that_does_not_fit_leaves_the_old_file(open_box):
    box = open_box(limits=Limits(disk=MB))
    box.write("f", b"old")
    with pytest.raises(LimitExceeded, match="disk limit"):
        box.write("f", bytes(2 * MB))
    assert (box.read("f"), box.run("ls -A").stdout) == (b"old", "f\n")


def test_a_call_raises_at_a_limit(open_box):
    box = open_box("plain", limits=Limits(timeout=0.3))
    with pytest.raises(LimitExceeded, match="timed out") as raised:
        box.call("plain", "spin")
    assert raised.value.limit == "timeout"


def test_a_function_that_hangs_does_not_hold_up_the_time_out(open_box):
    release = threading.Event()
    box = open_box(functions={"hang": lambda: release.wait()})
    assert box.run("hang", timeout=0.3).limit == "timeout"
    release.set()
    assert box.run("hang").stdout == "true\n"


def test_a_function_cannot_call_back_into_its_sandbox_without_end(open_box):
    box = open_box(functions={"again": lambda: box.call("again")}, limits=Limits(depth=4))
    assert box.run("again").stderr == "again: " * 4 + "The call stopped at the depth limit of 4.\n"


def test_one_sandbox_at_its_limit_leaves_another_alone(box):
    results = []
    thread = threading.Thread(
        target=lambda: results.append(box.run("until [ -e go ]; do :; done; echo fine"))
    )
    thread.start()
    with Sandbox() as other:
        assert other.run("while :; do :; done", timeout=0.2).limit == "timeout"
    box.write("go", b"")
    thread.join()
    assert results[0].stdout == "fine\n"


def test_fuel_is_counted_and_runs_out(open_box):
    box = open_box(limits=Limits(fuel=200_000_000))
    usage = box.run("x=before; seq 3 | cat").usage
    assert usage.fuel == sum(command.fuel for command in usage.commands.values()) > 0
    for script in ("while :; do :; done", "while :; do cat /dev/null; done"):
        assert box.run(script).limit == "fuel"
    assert box.run("echo $x").stdout == "before\n"


def test_what_a_stopped_run_wrote_is_not_held_against_the_next(open_box):
    box = open_box("plain", limits=Limits(disk=MB), grants=FILES)
    box.run("plain save --path f --size 1; plain reverse --data AA==")
    for size in range(2, 6):
        assert box.run(f"plain save --path f --size {size * MB} | head -c 0 & wait").limit == "disk"
        assert box.run("sleep 0.1").limit is None
    assert box.run("rm f; echo fits > g").limit is None


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (Limits(timeout=5), "5 s, about 1,000 instructions and 1 KiB"),
        (Limits(timeout=30, fuel=None), "30 s and 1 KiB"),
        (Limits(), "60 s, about 1,000 instructions and 1 KiB"),
    ],
)
def test_limits_beside_a_file_override_only_what_they_name(given, expected, tmp_path):
    file = tmp_path / "sandbox.toml"
    file.write_text("[limits]\ntimeout = 60\noutput = 1024\nfuel = 1000\n")
    for limits in (given, pickle.loads(pickle.dumps(given))):
        with Sandbox.from_file(file, limits=limits) as box:
            assert f"Limits: {expected} of output" in box.instructions()
