"""The everyday commands for files and text, in one component."""

from unixkit.main import dispatch

from coreutils import diffs, files, text
from witbox_guest import command

COMMANDS = text.COMMANDS | files.COMMANDS | diffs.COMMANDS


@command
def main(argv: list[str]) -> int:
    return dispatch(COMMANDS, argv)
