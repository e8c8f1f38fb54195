"""How long Python packages take to start in ports:data, and natively.

    python tests/bench/python_packages.py NATIVE_PYTHON

NATIVE_PYTHON is a CPython 3.14 that has pandas, pytest and sympy. Each figure is the best of five runs.
"""

import shlex
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from witbox import Sandbox

TESTS = "".join(f"def test_{number}():\n    assert {number}\n" for number in range(1, 7))
ARGUMENTS = ["-c pass", "-c 'import pandas'", "-c 'import sympy'", "-m pytest -q"]


def best(run):
    return min(timeit.repeat(run, number=1, repeat=5))


def run_sandboxed(box, arguments):
    result = box.run(f"python {arguments}")
    assert result.exit_code == 0, result.stderr


def main(native):
    with Sandbox(["ports:data"]) as box, TemporaryDirectory() as folder:
        box.write("test_six.py", TESTS)
        Path(folder, "test_six.py").write_text(TESTS)
        for arguments in ARGUMENTS:
            command = [native, *shlex.split(arguments)]
            outside = best(partial(subprocess.run, command, cwd=folder, check=True, capture_output=True))
            inside = best(partial(run_sandboxed, box, arguments))
            print(f"python {arguments:20} sandbox {inside:.2f} s, native {outside:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
