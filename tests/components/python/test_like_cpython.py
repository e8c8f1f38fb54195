"""Each program in programs/ prints the same in a sandbox as under the Python that runs the tests."""

import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.py"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_prints_the_same(box, program, tmp_path):
    native = subprocess.run(
        [sys.executable, "-P", program],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        umask=0o022,
        timeout=120,
    )
    assert native.returncode == 0, native.stderr
    box.write("/workspace/program.py", program.read_bytes())
    result = box.run("python program.py", timeout=120)
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.splitlines() == native.stdout.splitlines()
