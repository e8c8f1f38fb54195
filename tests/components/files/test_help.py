"""Every command of the packages beside coreutils describes itself, and refuses what it doesn't know."""

import tomllib
from pathlib import Path

import pytest

COMPONENTS = Path(__file__).parents[3] / "components"
COMMANDS = [
    name
    for package in ("archive", "findutils")
    for name in tomllib.loads((COMPONENTS / package / "witbox.toml").read_text())["package"]["commands"]
]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_and_an_unknown_flag(box, name):
    assert box.run(f"{name} --help").stdout.startswith("Usage: ")
    result = box.run(f"{name} --no-such-flag")
    assert result.exit_code != 0
    assert "--no-such-flag" in result.stderr
