"""Any text is either a script or a syntax error."""

import random
import re
from pathlib import Path

import pytest

from support.bash_scripts import Generator, tables

SCRIPTS = list(tables(Path(__file__).with_name("scripts")).values())
FRAGMENTS = [
    *re.findall(
        r"\S+", r"""( ) (( )) $( $(( ${ { } " ' ` \ [ ] [[ ]] ; ;; & && | < > << <<- <( $' # ! x=( a["""
    ),
    *re.findall(r"\S+", "if then fi for in do done case esac function coproc time E = @ * : / 0 é"),
    *(" ", "\t", "\n", "\r", "\\\n", "\0", "\udcff"),
]


def damaged_script(chance):
    text = chance.choice(SCRIPTS)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(FRAGMENTS) + text[at + chance.choice([0, 1, 5, 500]) :]
    return text


def token_soup(chance):
    return "".join(chance.choices(FRAGMENTS, k=chance.randint(1, 12)))


@pytest.mark.parametrize("make", [damaged_script, token_soup])
def test_arbitrary_text_never_crashes_the_parser(box, make):
    chance, refused = random.Random(5), 0
    for _ in range(600):
        text = make(chance)
        result = box.run(f"set -n\n{text}")
        assert result.exit_code in (0, 1, 2), (text, result.stderr)
        if result.exit_code:
            assert re.match(r"bash: (-c: )?line \d+: ", result.stderr), text
            refused += 1
    assert 0 < refused < 600


@pytest.mark.parametrize("opener", ["( ", "{ ", "$(", '"${a:-', "if ", "! ", "a[$["])
def test_deep_nesting_is_a_syntax_error(box, opener):
    result = box.run(opener * 5000)
    assert result.exit_code == 2
    assert "nested more than 250 levels deep" in result.stderr


@pytest.mark.parametrize("seed", range(5))
def test_a_printed_function_does_what_the_original_does(box, seed):
    definition = f"shopt -s extglob\nmain() {{\n{Generator(seed).script(lines=15)}}}\n"
    original = box.run(definition + "(main)")
    printed = box.run('eval "$(declare -f main)"; (main)')
    assert original.stdout
    assert (printed.stdout, printed.exit_code) == (original.stdout, original.exit_code)
