import gzip
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import witbox
from witbox import Limits, Sandbox, WitboxError


def test_every_public_name_exists():
    assert all(getattr(witbox, name).__name__ == name for name in witbox.__all__)


def test_a_run_has_output_and_a_status(box):
    result = box.run("echo out; echo err >&2; exit 3")
    assert (result.stdout, result.stderr, result.exit_code, result.limit) == ("out\n", "err\n", 3, None)


def test_an_unknown_command_gives_127(box):
    result = box.run("sotr")
    assert result.exit_code == 127
    assert "command not found" in result.stderr


def test_files_variables_functions_and_the_directory_last(box):
    box.run("mkdir d; cd d; echo kept > f; x=1; f() { echo $x; }; exit 1")
    assert box.run("pwd; cat f; f").stdout == "/workspace/d\nkept\n1\n"


def test_sandboxes_share_nothing(box):
    box.run("x=1; echo > f")
    with Sandbox() as other:
        assert other.run('echo "[$x]"; ls').stdout == "[]\n"


def test_env_and_cwd_are_only_what_was_given(open_box, monkeypatch):
    monkeypatch.setenv("HOST_ONLY", "secret")
    box = open_box(env={"TZ": "UTC"}, cwd="/new/place")
    assert box.run('echo "$TZ $HOST_ONLY"; pwd').stdout == "UTC \n/new/place\n"


def test_every_byte_passes_through_stdin_pipes_and_stdout(box):
    data = bytes(range(256)) * 5000
    assert box.run("cat | cat | tee f", stdin=data).stdout.encode(errors="surrogateescape") == data
    assert box.read("f") == data


def test_an_endless_loop_into_head_ends(box):
    result = box.run("while :; do echo y; done | head -1; echo ${PIPESTATUS[*]}")
    assert (result.stdout, result.limit) == ("y\n141 0\n", None)


def test_output_reaches_a_listener_before_the_run_ends(open_box):
    seen = threading.Event()
    box = open_box(functions={"was_seen": lambda: seen.wait(10)})
    assert box.run("echo first; was_seen", on_stdout=lambda _: seen.set()).stdout == "first\ntrue\n"


def test_a_run_waits_for_jobs_that_hold_its_output(box):
    assert box.run("(sleep 0.1; echo late) & echo early").stdout == "early\nlate\n"


def test_a_job_that_has_let_go_of_the_output_outlives_its_run(box):
    box.run("(until [ -e go ]; do sleep 0.01; done; echo done > f) >/dev/null 2>&1 &")
    assert box.run("touch go; wait; cat f").stdout == "done\n"


def test_a_sleeping_job_can_be_killed(box):
    assert box.run("sleep 1000 & sleep 0.05; kill $!; wait $!; echo $?").stdout == "143\n"


def test_runs_from_several_threads_take_turns(box):
    box.run("n=0")
    threads = [threading.Thread(target=box.run, args=["m=$n; sleep 0.01; n=$((m + 1))"]) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert box.run("echo $n").stdout == "8\n"


def test_waiting_for_a_turn_does_not_use_up_the_time_out(box):
    started = threading.Event()
    first = threading.Thread(target=lambda: box.run("echo; sleep 1.5", on_stdout=lambda _: started.set()))
    first.start()
    started.wait()
    assert box.run("echo next", timeout=1).stdout == "next\n"
    first.join()


def test_a_listener_can_close_its_sandbox_but_not_run_a_script_there(box):
    with pytest.raises(WitboxError, match="already running"):
        box.run("echo", on_stdout=lambda _: box.run(":"))
    with pytest.raises(WitboxError, match="closed while"):
        box.run("echo", on_stdout=lambda _: box.close())


@pytest.mark.parametrize("opener", [open, gzip.open])
def test_a_file_as_stdin_gives_what_reading_it_would(box, tmp_path, opener):
    with opener(tmp_path / "table", "wt") as file:
        file.write("heading\nrow\n")
    with opener(tmp_path / "table", "rt") as file:
        file.readline()
        assert box.run("cat", stdin=file).stdout == "row\n"
    with pytest.raises(WitboxError, match="closed file"):
        box.run("cat", stdin=file)


def test_no_command_has_used_more_memory_than_its_run(box):
    usage = box.run("python -c 'held = bytes(range(256)) * 200_000'").usage
    assert 40 << 20 < usage.commands["python"].peak_memory <= usage.peak_memory


def test_usage_is_by_command(box):
    usage = box.run("seq 3 | cat; cat /dev/null").usage
    assert {name: used.calls for name, used in usage.commands.items()} == {"sh": 1, "seq": 1, "cat": 2}
    assert usage.commands["cat"].peak_memory > 0 and usage.peak_memory > 0
    assert usage.seconds >= usage.commands["sh"].seconds > 0


def test_closing_stops_a_run_and_deletes_the_files(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    box = Sandbox()
    closer = threading.Thread(target=box.close)
    with pytest.raises(WitboxError, match="closed while"):
        box.run("echo > f; echo go; sleep 1000", on_stdout=lambda _: closer.start())
    closer.join()
    assert list(tmp_path.glob("*/*")) == []
    with pytest.raises(WitboxError, match="closed"):
        box.run("true")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mount": {}}, "no option mount. Did you mean mounts"),
        ({"env": {"A=B": "c"}}, "env cannot hold"),
        ({"env": ["A"]}, "env must be a dict"),
        ({"cwd": "relative"}, "Start it with /"),
        ({"limits": {"timeout": 1}}, "must be a witbox.Limits"),
        ({"functions": {"sort": print}}, "name of a command of std:coreutils"),
        ({"functions": {"a b": print}}, "cannot name a function"),
        ({"keep": ["acme:nothing"]}, "not in the sandbox"),
    ],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(WitboxError, match=message):
        Sandbox(**options)


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf"), "30", True])
def test_a_limit_must_be_a_positive_number(value):
    with pytest.raises(WitboxError, match="positive number"):
        Limits(timeout=value)


def python(program, **options):
    return subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True, **options)


def test_a_forked_child_gets_an_error_and_leaves_the_parent_alone():
    program = """
import os, witbox
box = witbox.Sandbox()
box.run("echo kept > f")
if os.fork() == 0:
    try:
        box.run("true")
    except witbox.WitboxError as error:
        print("spawn" in str(error))
    raise SystemExit
os.wait()
print(box.run("cat f").stdout, end="")
"""
    assert python(program).communicate(timeout=60)[0] == "True\nkept\n"


def test_ctrl_c_stops_the_run_and_not_the_sandbox():
    child = python(
        """
import witbox
box = witbox.Sandbox()
box.run("x=kept")
try:
    box.run("echo; yes >/dev/null | sleep 100", on_stdout=lambda _: print("ready", flush=True))
except KeyboardInterrupt:
    print(box.run("echo $x").stdout, end="")
""",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    assert child.stdout.readline() == "ready\n"
    child.send_signal(signal.SIGINT)
    assert (child.communicate(timeout=60)[0], child.returncode) == ("kept\n", 0)


@pytest.mark.parametrize("action", ["box.run('echo hi')", "box.write('f', 'x')", "box.fork().close()"])
def test_ctrl_c_at_any_moment_leaves_nothing_behind(action, tmp_path):
    """Python raises KeyboardInterrupt as a function starts or returns, so try each of those in turn."""
    program = f"""
import itertools, sys, witbox

def interrupt(frame, event, _):
    is_ours = frame.f_code.co_filename.startswith(witbox.__path__[0])
    if is_ours and event != "c_call" and not next(countdown):
        raise KeyboardInterrupt

with witbox.Sandbox() as box:
    box.run("x=1")
    {action}
    for moment in itertools.count():
        countdown = itertools.count(moment, -1)
        try:
            sys.setprofile(interrupt)
            {action}
            sys.setprofile(None)
            break
        except KeyboardInterrupt:
            assert box.run("echo $x").stdout == "1\\n"
    assert moment > 5
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True, timeout=100)
    assert not list(tmp_path.glob("witbox-*/*"))


def test_the_interpreter_exits_cleanly_under_a_running_job(tmp_path):
    program = "import witbox; box = witbox.Sandbox(); box.run('yes >/dev/null 2>&1 &')"
    child = python(program, stderr=subprocess.STDOUT, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert (child.communicate(timeout=60)[0], child.returncode) == ("", 0)
    assert list(tmp_path.glob("*/*")) == []


def test_folders_of_a_killed_process_are_cleared_later(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    python("import os, witbox; box = witbox.Sandbox(); box.write('f', b''); os._exit(0)").communicate(
        timeout=60
    )
    assert list(tmp_path.rglob("f"))
    Sandbox().close()
    assert list(tmp_path.glob("*/*")) == []


def test_a_damaged_code_cache_is_rebuilt(home, tmp_path, monkeypatch):
    from support.components import make_component, publish

    publish(make_component("acme:small"))
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "cache"))
    program = "import witbox; print(witbox.Sandbox(['acme:small'], standard=False).call('small', 'answer'))"
    assert python(program).communicate(timeout=60)[0] == "42\n"
    [compiled] = Path(tmp_path / "cache").rglob("*.cwasm")
    whole = compiled.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 3] ^= 1
    for damaged in (flipped, whole[:100], b""):
        compiled.write_bytes(damaged)
        assert python(program).communicate(timeout=60)[0] == "42\n"
        assert compiled.read_bytes() == whole
