"""The option parser that all the standard commands share, seen through the commands."""

import random
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
MANIFEST = ROOT / "components" / "coreutils" / "witbox.toml"
COMMANDS = tomllib.loads(MANIFEST.read_text())["package"]["commands"]
TAKE_ANY_WORD = {"[", "echo", "expr", "false", "printf", "test", "true"}


def test_every_command_has_help_and_refuses_an_unknown_flag(box):
    for name in COMMANDS:
        if name != "test":
            assert box.run(f"/usr/bin/{name} --help").stdout.startswith("Usage: "), name
        if name not in TAKE_ANY_WORD:
            result = box.run(f"/usr/bin/{name} --no-such-flag")
            assert result.exit_code in (1, 2), name
            assert "--no-such-flag" in result.stderr, name


def test_the_manual_lists_every_standard_command():
    manual = (ROOT / "docs" / "commands.md").read_text()
    for manifest in ROOT.glob("components/*/witbox.toml"):
        package = tomllib.loads(manifest.read_text())["package"]
        for name in [package["name"], *package.get("commands", [])]:
            assert f"`{name}`" in manual


@pytest.mark.parametrize(
    "words", ["-q", "-f", "--fields", "--complement=1 -f1", "--c=1", "--nope=1", "-f1 -- -x", "-f1 missing"]
)
def test_complaints_are_worded_as_gnu_words_them(like_gnu, words):
    like_gnu(f"cut {words} 2>&1")


def test_every_spelling_of_a_command_line_means_the_same(box):
    rng = random.Random(0)
    box.write("/workspace/-f", b"a,2\nb,10\nc,2\n")

    def spellings(letter, name, value=None):
        long = "--" + name[: rng.randint(4, len(name))]
        return (
            [f"-{letter}{value}", f"-{letter} {value}", f"{long}={value}", f"{long} {value}"]
            if value
            else [f"-{letter}", long]
        )

    options = [("r", "reverse"), ("n", "numeric-sort"), ("t", "field-separator", ","), ("u", "unique")]
    for _ in range(25):
        words = [
            *(rng.choice(spellings(*option)) for option in options),
            rng.choice(["-k2", "-sk2", "-sk 2"]),
        ]
        operand = rng.choice(["./-f", ""])
        words = rng.sample([*words, operand], len(words) + 1) + ([] if operand else ["-- -f"])
        assert box.run(f"sort {' '.join(words)}").stdout == "b,10\na,2\n", words
