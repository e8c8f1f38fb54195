"""Any text is either a script or a syntax error."""

from contextlib import suppress
from pathlib import Path

from shell.syntax.parser import is_incomplete, parse
from shell.syntax.scanner import ParseError
from unixkit.streams import decode

from support.bash_scripts import tables

SEEDS = [script.encode() for script in tables(Path(__file__).parents[2] / "components/sh/scripts").values()]


def check(data):
    is_incomplete(decode(data))
    with suppress(ParseError):
        parse(decode(data))
