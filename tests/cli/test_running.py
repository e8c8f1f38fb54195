"""`witbox run`, `call` and `shell`, each in a process of its own as a user starts them."""

import json
import os
import signal
import subprocess
import sys

import pexpect
import pytest

from support.components import make_component, publish

WITBOX = [sys.executable, "-m", "witbox_cli"]


def witbox(*arguments, stdin=b""):
    done = subprocess.run([*WITBOX, *arguments], input=stdin, capture_output=True, timeout=120)
    assert b"Traceback" not in done.stderr
    return done.returncode, done.stdout, done.stderr.decode()


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_run_passes_on_input_output_and_status():
    assert witbox("run", "cat; echo oops >&2; exit 3", stdin=b"\xff\x00") == (3, b"\xff\x00", "oops\n")


def test_a_time_out_gives_124_and_an_unknown_command_127():
    status, output, errors = witbox("run", "echo start; while :; do :; done", "--timeout", "0.5")
    assert (status, output) == (124, b"start\n") and "timed out" in errors
    assert witbox("run", "no-such-command")[0] == 127


def test_a_mount_is_read_only_unless_it_says_otherwise(tmp_path):
    (tmp_path / "logs").mkdir()
    assert witbox("run", "echo a > /logs/new", "--mount", "logs:/logs")[0] == 1
    assert witbox("run", "echo b >> /logs/new", "--mount", "logs:/logs:rw")[0] == 0
    assert (tmp_path / "logs/new").read_text() == "b\n"


@pytest.mark.parametrize(
    ("flags", "wanted", "message"),
    [
        (["--mount", "logs"], 2, "HOST:GUEST"),
        (["--mount", "absent:/logs"], 1, "absent"),
        (["--timeout", "soon"], 2, "seconds"),
        (["--sandbox", "absent.toml"], 1, "absent.toml"),
    ],
)
def test_a_wrong_flag_runs_nothing(flags, wanted, message):
    status, output, errors = witbox("run", "echo ran", *flags)
    assert (status, output) == (wanted, b"") and message in errors


def test_a_reader_that_leaves_ends_the_run_quietly():
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*WITBOX, "run", "yes"], **pipes) as running:
        assert running.stdout.readline() == b"y\n"
        running.stdout.close()
        assert (running.stderr.read(), running.wait()) == (b"", 141)


def test_ctrl_c_gives_130():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*WITBOX, "run", "echo ready; cat | sleep 100"], **pipes) as running:
        running.stdout.readline()
        running.send_signal(signal.SIGINT)
        assert (running.stderr.read(), running.wait()) == (b"", 130)


def test_call_prints_json_or_says_what_is_wrong(home):
    publish(make_component("acme:oracle"))
    assert witbox("install", "acme:oracle")[0] == 0
    status, output, _ = witbox("call", "acme:oracle", "answer")
    assert (status, json.loads(output)) == (0, 42)
    for arguments, message in ((["anser"], "Did you mean answer"), (["answer", '{"x": '], "JSON")):
        status, output, errors = witbox("call", "acme:oracle", *arguments)
        assert (status, output) == (1, b"") and message in errors


def test_shell_without_a_terminal_runs_its_input():
    assert witbox("shell", stdin=b"x=1\nif true; then\n echo $x\nfi\nexit 4\n") == (4, b"1\n", "")


def test_the_prompt_edits_continues_completes_and_survives_ctrl_c():
    terminal = pexpect.spawn(
        WITBOX[0], [*WITBOX[1:], "shell"], env={**os.environ, "TERM": "dumb"}, timeout=60
    )

    def type_then_see(keys, *wanted):
        terminal.send(keys)
        for text in wanted:
            terminal.expect_exact(text)

    type_then_see("", "witbox$ ")
    type_then_see("for n in 2 3; do\n", "> ")
    type_then_see("echo $((n * 111)); done\n", "222", "333", "witbox$ ")
    type_then_see("echo $((40 + 2)) > remarkable\n", "witbox$ ")
    type_then_see("cat rem\t\n", "42\r\n", "witbox$ ")
    type_then_see("\x1b[A | tr 24 ab\n", "ba\r\n", "witbox$ ")
    type_then_see("echo $((7 * 8)); sleep 100\n", "56\r\n")
    type_then_see("\x03", "witbox[130]$ ")
    type_then_see("exit $n\n")
    terminal.expect(pexpect.EOF)
    terminal.close()
    assert terminal.exitstatus == 3
