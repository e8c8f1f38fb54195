"""Runs a script both in a sandbox and under real bash with the GNU tools, and compares the outcomes.

@pytest.mark.parametrize("script", scripts(r'''
    sort -k2 people
    cut -f0 people
'''))
def test_like_gnu(like_gnu, script):
    like_gnu(script, files={"people": "Ada 36\\n"})

A test module gets the fixture with `from support.gnu import like_gnu`.
"""

import os
import re
import subprocess

import pytest

ENVIRONMENT = {"LC_ALL": "C.UTF-8", "TZ": "UTC"}


def scripts(table):
    """A script for each line of the table that isn't blank or a comment. A backslash continues one."""
    lines = re.sub(r" \\\n *", " ", table).splitlines()
    return [line for line in map(str.strip, lines) if line and not line.startswith("#")]


def run_real(bash, script, files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(content))
    done = subprocess.run(
        ["timeout", "-s", "KILL", "30", bash, "-c", script],  # Unlike Python's, it ends the children too.
        cwd=folder,
        env={**ENVIRONMENT, "PATH": os.environ["PATH"]},
        input=b"",
        capture_output=True,
        umask=0o022,
    )
    return os.fsdecode(done.stdout), done.returncode, os.fsdecode(done.stderr)


def run_sandboxed(script, files):
    from witbox import Sandbox

    with Sandbox(env=ENVIRONMENT) as box:
        for name, content in files.items():
            box.write(f"/workspace/{name}", os.fsencode(content))
        result = box.run(script, timeout=30)
    return result.stdout, result.exit_code, result.stderr


@pytest.fixture
def like_gnu(program, tmp_path_factory):
    """Check that output and status are the same, and that both or neither complain.

    `files` maps relative paths to text or bytes. `needs` names outside programs that may be missing.
    """

    def check(script, files=None, needs=()):
        for name in needs:
            program(name)
        folder = tmp_path_factory.mktemp("gnu")
        wanted_output, wanted_status, wanted_errors = run_real(program("bash"), script, files or {}, folder)
        output, status, errors = run_sandboxed(script, files or {})
        assert (output, status) == (wanted_output, wanted_status), errors
        assert bool(errors) == bool(wanted_errors), errors or wanted_errors
        assert "Traceback" not in errors

    return check


@pytest.fixture
def like_real(program, tmp_path_factory):
    """Like `like_gnu`, in a sandbox that tests share. Each script gets its own folder and shell."""

    def check(box, script, files, needs):
        for name in needs:
            program(name)
        folder = tmp_path_factory.mktemp("real")
        wanted_output, wanted_status, wanted_errors = run_real(program("bash"), script, files, folder)
        for name, content in files.items():
            box.write(f"{folder}/{name}", os.fsencode(content))
        box.write("/tmp/script", os.fsencode(script))
        result = box.run(f"mkdir -p {folder}; (cd {folder}; bash /tmp/script)", timeout=60)
        assert (result.stdout, result.exit_code) == (wanted_output, wanted_status), result.stderr
        assert bool(result.stderr) == bool(wanted_errors), result.stderr or wanted_errors
        assert "Traceback" not in result.stderr

    return check
