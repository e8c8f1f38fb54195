"""The `python` command. The interpreter is already running, so this does the work of its `main`."""

import sys

import sqlite_vfs

from python_command import layout, preload, site_packages
from python_command.flags import UsageError, parse_flags
from python_command.interpreter import interpret
from witbox_guest import command, tools  # noqa: F401 (scripts import `tools`, so the build must see it)
from witbox_guest._stdlib import children, network  # noqa: F401
from witbox_guest._stdlib.hooks import adapt

preload.import_usual_modules()
sqlite_vfs.install()
adapt("sysconfig", layout.adapt_sysconfig)
adapt("site", layout.adapt_site)
site_packages.link_native_packages()


@command
def main(argv: list[str]) -> int:
    try:
        flags = parse_flags(site_packages.script_arguments(argv) or argv[1:])
    except UsageError as error:
        print(f"{error}\nTry `python -h' for more information.", file=sys.stderr)
        return 2
    sys.orig_argv = argv
    return interpret(flags)
