"""The commands that start or list other commands, and so need a script's whole authority."""

from unixkit.main import Command, dispatch

from findutils import launchers, ps, xargs
from findutils.find.search import find
from witbox_guest import command

COMMANDS: dict[str, Command] = {
    "env": launchers.env,
    "find": find,
    "nohup": launchers.nohup,
    "ps": ps.ps,
    "timeout": launchers.timeout,
    "which": launchers.which,
    "xargs": xargs.xargs,
}


@command
def main(argv: list[str]) -> int:
    return dispatch(COMMANDS, argv)
