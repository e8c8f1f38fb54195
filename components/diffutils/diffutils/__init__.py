"""Comparing files, and applying what a comparison found."""

from unixkit.main import Command, dispatch

from diffutils import cmp, diff
from diffutils.patch.command import patch
from witbox_guest import command

COMMANDS: dict[str, Command] = {"cmp": cmp.cmp, "diff": diff.diff, "patch": patch}


@command
def main(argv: list[str]) -> int:
    return dispatch(COMMANDS, argv)
