import subprocess
import sys
from pathlib import Path

UNIT_TESTS = Path(__file__).parent.parent / "guests/shop/unit_tests.py"


def test_an_authors_unit_tests_pass_under_plain_pytest(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "pytest.ini").touch()
    command = [sys.executable, "-m", "pytest", "-q", "-c", "pytest.ini", "--noconftest", UNIT_TESTS]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
