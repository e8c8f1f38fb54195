"""The `witbox` command: it parses arguments and prints, and leaves the work to the libraries."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Container, Sequence
from importlib import import_module

from witbox_cli.terminal import complain
from witbox_registry.errors import WitboxError

COMMANDS = {
    "new": "start a package in a new folder",
    "init": "make a package of an existing Python project",
    "build": "build a package's component",
    "publish": "build, sign and upload a package",
    "install": "add packages to the sandbox, or fetch all that it lists",
    "update": "move to the newest versions that the sandbox allows",
    "outdated": "list the newer versions of the sandbox's packages",
    "remove": "take a package out of the sandbox",
    "list": "list the sandbox's packages",
    "tree": "draw the sandbox's dependencies and links",
    "verify": "check the sandbox's packages against their signatures and indexes",
    "sbom": "print the sandbox's bill of materials, in CycloneDX",
    "vendor": "copy all that the sandbox needs to a folder, for a machine with no network",
    "trust": "let the sandbox.toml in this folder have what it asks for",
    "search": "find packages in the indexes",
    "info": "describe a published package",
    "diff": "compare two releases",
    "inspect": "show a component's imports, exports, needs and size",
    "run": "run a script in the sandbox",
    "call": "call one function of a tool",
    "shell": "use the sandbox's shell at a prompt",
    "replay": "run a recorded script again, with no network and no function called",
    "changes": "show what runs have changed in a copy mount",
    "apply": "make those changes to the real folder",
    "mcp": "offer the sandbox to an agent, as an MCP server",
    "key": "manage signing keys",
    "owner": "manage who may publish in a namespace",
    "yank": "keep new installs off a release",
    "revoke": "stop a release from installing or loading",
    "index": "create, serve and add indexes",
    "doctor": "check that witbox works on this machine",
    "compile": "fill the code cache with all that the sandbox can run",
    "cache": "manage the cache of compiled code",
    "store": "manage the packages on this machine",
    "completion": "print the script that makes Tab complete witbox's commands",
}

_OBJECTS_BETWEEN_COLLECTIONS = 20_000
"""Nearly all that start-up makes is there to stay, and at Python's 700 a run spends 4% on looking at it."""


class _Version(argparse.Action):
    """argparse's own action would have every command pay for looking up the version."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"witbox {version('witbox')}")
        parser.exit()


def build_parser(wanted: Container[str] = COMMANDS, *, alone: bool = False) -> argparse.ArgumentParser:
    """Only the `wanted` commands are imported, so that `run` doesn't wait for what `publish` needs.

    With `alone`, the others aren't even named, which suits all but the overall help and a mistyped command.
    """
    parser = argparse.ArgumentParser(
        prog="witbox", description="Publish, install and run sandboxed tools.", allow_abbrev=False
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print witbox's version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        if alone and name not in wanted:
            continue
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in wanted:
            module = import_module(f"witbox_cli.commands.{name}")
            module.configure(command)
            command.set_defaults(main=module.main, misused=command.error)
    return parser


def _command_in(words: Sequence[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")][:1]


def _exit_in_order_on_signals() -> None:
    """So that state is saved and private folders are removed. What `nohup` ignores stays ignored."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda caught, _: sys.exit(128 + caught))


def _fill_closed_streams() -> None:
    """After `>&-`, the next file to be opened would take the stream's number, and get its output."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))


def main(argv: Sequence[str] | None = None) -> int:
    if "_ARGCOMPLETE" in os.environ:  # The shell is asking what Tab should offer. This exits.
        from argcomplete import autocomplete

        autocomplete(build_parser(_command_in(os.environ["COMP_LINE"].split()[1:])))
    if isinstance(sys.stdout, io.TextIOWrapper):  # A locale may lack characters that a publisher used.
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:] if argv is None else argv
    if argv is None:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        _exit_in_order_on_signals()
        _fill_closed_streams()
    try:
        args = build_parser(_command_in(words), alone=bool(words) and words[0] in COMMANDS).parse_args(words)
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
