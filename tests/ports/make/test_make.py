# ruff: noqa: F401, F811
"""Each case in cases.txt is a makefile and a script. Real make must print the same on both streams."""

import re
from pathlib import Path

import pytest

from support.gnu import ENVIRONMENT, like_real
from witbox import Sandbox

CASES = re.findall(
    r"^=== (.*)\n((?s:.*?))^---\n((?s:.*?))(?=^===|\Z)",
    (Path(__file__).parent / "cases.txt").read_text(),
    re.M,
)
# The suite may itself be run by make.
PRELUDE = 'unset MAKEFLAGS MAKELEVEL MFLAGS; make() { command make "$@" 2>&1; echo "[$?]"; }\n'


@pytest.fixture(scope="module")
def box():
    with Sandbox(["ports:make"], env=ENVIRONMENT) as sandbox:
        yield sandbox


@pytest.mark.parametrize(
    ("makefile", "script"), [case[1:] for case in CASES], ids=[case[0] for case in CASES]
)
def test_like_gnu_make(like_real, box, makefile, script):
    like_real(box, PRELUDE + script, {"Makefile": makefile}, ["make"])


@pytest.mark.parametrize(
    ("makefile", "message"),
    [
        ("f = $(call f)\nx := $(f)", "nest too deeply"),
        ("f = $(eval x := $$(call f))\nx := $(call f)", "nest too deeply"),
        ("include /tmp/endless.mk", "more than 100 deep"),
        ("/tmp/endless.mk: force; @touch $@\nforce:", "still changing"),
    ],
)
def test_what_would_never_end_is_an_error(box, makefile, message):
    box.write("/tmp/endless.mk", makefile)
    result = box.run("make -f /tmp/endless.mk")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
