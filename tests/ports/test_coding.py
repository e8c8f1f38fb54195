import subprocess
import sys


def test_the_coding_sandbox_passes_the_coding_cases(project, cli, conformance):
    status, _, errors = cli("install", "ports:coding", "--yes")
    assert status == 0, errors
    command = [
        sys.executable,
        conformance / "run.py",
        conformance / "coding.jsonl",
        "--sandbox",
        "sandbox.toml",
    ]
    scored = subprocess.run([*command, "--show", "5", "--min", "95"], capture_output=True, text=True)
    assert scored.returncode == 0, scored.stdout + scored.stderr
