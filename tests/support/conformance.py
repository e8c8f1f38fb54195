"""Scoring witbox on a suite of conformance cases."""

import subprocess
import sys


def require_score(folder, suite, percent, *flags):
    """Fail, and show the first few failing cases, unless the runner in `folder` gives at least `percent`."""
    command = [sys.executable, folder / "run.py", folder / f"{suite}.jsonl", *flags]
    scored = subprocess.run([*command, "--show", "5", "--min", str(percent)], capture_output=True, text=True)
    assert scored.returncode == 0, scored.stdout + scored.stderr
