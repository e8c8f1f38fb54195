"""Scripts that must give the same output and status as under the real bash."""

import re
from pathlib import Path

import pytest

from support.bash_scripts import Generator, tables
from support.gnu import run_real, run_sandboxed

TABLES = tables(Path(__file__).with_name("scripts"))


@pytest.fixture
def like_bash(program, tmp_path_factory):
    def check(script):
        script = f"BASH_ARGV0=bash; export HOME=/usr PATH=/usr/bin:/bin; {script}"
        folder = tmp_path_factory.mktemp("bash").resolve()
        wanted_output, wanted_status, wanted_errors = run_real(program("bash"), script, {}, folder)
        output, status, errors = run_sandboxed(script, {})
        output = re.sub(r"Did you mean .*\n", "", output)
        assert (output, status) == (wanted_output.replace(str(folder), "/workspace"), wanted_status), errors
        assert bool(errors) == bool(wanted_errors), errors or wanted_errors

    return check


@pytest.mark.parametrize("place", TABLES)
def test_script_from_a_table(like_bash, place):
    like_bash(TABLES[place])


@pytest.mark.parametrize("seed", range(30))
def test_generated_script(like_bash, seed):
    like_bash(Generator(seed).script(lines=15))
