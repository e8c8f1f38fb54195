import os
import subprocess
import sys
import tempfile
from pathlib import Path

from support.components import make_component, publish

EXAMPLE = Path(__file__).parents[3] / "examples" / "ray_sandboxes.py"


def test_the_example_moves_a_sandbox_between_two_workers(project, cli):
    publish(make_component("acme:hello"))
    assert cli("install", "acme:hello")[0] == 0
    with tempfile.TemporaryDirectory(dir="/tmp") as short:  # Ray's sockets need a short path.
        done = subprocess.run(
            [sys.executable, EXAMPLE, project],
            env={**os.environ, "RAY_TMPDIR": short},
            capture_output=True,
            text=True,
            timeout=600,
        )
    assert done.returncode == 0, done.stderr
    assert "cluster at address: 127.0.0.1:" in done.stderr
    assert done.stdout.splitlines()[-3:] == [
        "worker 1: 55",
        "worker 2: 5050",
        "moved from worker 1 to worker 2: 55, from 10 numbers",
    ]
