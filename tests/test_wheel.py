"""The wheel, as a user gets it: built from a copy of the checkout, and installed in a new environment."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__", "_bundled", "tests")

PIPELINE = "grep ' 500 ' {}/access.log | cut -d' ' -f1 | sort | uniq -c | sort -rn | head"
STORY = f"""
witbox new acme:hello && witbox publish hello && witbox install acme:hello
witbox run 'hello greet --name Ada | tr a-z A-Z' --record run.db --state state.db
witbox replay run.db
witbox run "{PIPELINE.format("/logs")}" --mount "$1:/logs"
"""


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_wheel_is_small_and_works_outside_the_checkout(project, tmp_path):
    source, venv, logs = tmp_path / "source", tmp_path / "venv", ROOT / "examples/logs"
    shutil.copytree(ROOT, source, ignore=NOT_SOURCE)  # With each package's dist, so that none is built again.
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    shutil.rmtree(source)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size <= 36_000_000

    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv]
    run(*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", wheel)
    output = run("bash", "-ec", f'PATH="{venv}/bin:$PATH"{STORY}', "story", logs)
    natively = run("bash", "-c", PIPELINE.format(logs))
    assert natively and output.endswith(f"HELLO, ADA!\nHELLO, ADA!\n{natively}")
