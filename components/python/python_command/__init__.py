"""The `python` command. The interpreter is already running, so this does the work of its `main`."""

import sys

from witbox_guest import command, tools  # noqa: F401 (scripts import `tools`, so the build must see it)

from python_command import children, preload, threadless
from python_command.flags import UsageError, parse_flags
from python_command.interpreter import interpret

preload.import_usual_modules()
children.install()
threadless.install()


@command
def main(argv: list[str]) -> int:
    try:
        flags = parse_flags(argv[1:])
    except UsageError as error:
        print(f"{error}\nTry `python -h' for more information.", file=sys.stderr)
        return 2
    sys.orig_argv = argv
    return interpret(flags)
