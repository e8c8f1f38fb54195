"""The everyday commands for files and text, in one component."""

from unixkit.main import dispatch
from witbox_guest import command

from coreutils import files, text

COMMANDS = text.COMMANDS | files.COMMANDS


@command
def main(argv: list[str]) -> int:
    return dispatch(COMMANDS, argv)
