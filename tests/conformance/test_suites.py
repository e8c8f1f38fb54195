import subprocess
import sys

import pytest

BARS = {"bash": 98, "commands": 95, "awk": 99, "jq": 97, "oneliners": 98, "reports": 100, "faults": 100}


@pytest.mark.parametrize("suite", BARS)
def test_suite_reaches_its_bar(suite, conformance):
    command = [sys.executable, conformance / "run.py", conformance / f"{suite}.jsonl", "--show", "5"]
    scored = subprocess.run([*command, "--min", str(BARS[suite])], capture_output=True, text=True)
    assert scored.returncode == 0, scored.stdout + scored.stderr
