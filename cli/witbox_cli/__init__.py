"""The `witbox` command: it parses arguments and prints, and leaves the work to the libraries."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from witbox_cli.terminal import complain
from witbox_registry.errors import WitboxError

COMMANDS = {
    "new": "start a package in a new folder",
    "build": "build a package's component",
    "publish": "build, sign and upload a package",
    "install": "add packages to the sandbox, or fetch all that it lists",
    "update": "move to the newest versions that the sandbox allows",
    "remove": "take a package out of the sandbox",
    "list": "list the sandbox's packages",
    "tree": "draw the sandbox's dependencies and links",
    "verify": "check the sandbox's packages against their signatures and indexes",
    "trust": "let the sandbox.toml in this folder have what it asks for",
    "search": "find packages in the indexes",
    "info": "describe a published package",
    "inspect": "show a component's imports, exports, needs and size",
    "run": "run a script in the sandbox",
    "call": "call one function of a tool",
    "shell": "use the sandbox's shell at a prompt",
    "key": "manage signing keys",
    "owner": "manage who may publish in a namespace",
    "yank": "keep new installs off a release",
    "revoke": "stop a release from installing or loading",
    "index": "create, serve and add indexes",
}


class _CommandParser(argparse.ArgumentParser):
    """Imports its command only when chosen, so that `run` doesn't wait for what `publish` needs."""

    def parse_known_args(self, args=None, namespace=None):  # type: ignore[no-untyped-def]
        if name := self.get_default("command_module"):
            module = import_module(f"witbox_cli.commands.{name}")
            module.configure(self)
            self.set_defaults(main=module.main)
        return super().parse_known_args(args, namespace)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="witbox", description="Publish, install and run sandboxed tools.", allow_abbrev=False
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=_CommandParser)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(command_module=name)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A locale may lack characters that a publisher used.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = _parser().parse_args(argv)
    try:
        status: int = args.main(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python would report the lost output again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except WitboxError as error:
        complain(str(error))
        return 1
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    return status
