"""Opening the sandbox that a command's flags describe."""

import argparse
import os
import sys
from dataclasses import replace
from typing import Any

from witbox._limits import Limits
from witbox._sandbox import Sandbox
from witbox._setup import Options, Setup

from witbox_cli.sandbox_file import add_sandbox_option, load_plan
from witbox_cli.terminal import TerminalProgress, confirm


def add_opening_options(parser: argparse.ArgumentParser) -> None:
    add_sandbox_option(parser)
    parser.add_argument(
        "--mount",
        type=_mount,
        action="append",
        default=[],
        metavar="HOST:GUEST[:rw]",
        help="show a folder in the sandbox, read-only unless :rw",
    )
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="for each run or call")
    parser.add_argument(
        "--audit", metavar="FILE", help="append each command, call, request and denial to this"
    )


def load_setup(args: argparse.Namespace, **options: Any) -> Setup:
    progress = TerminalProgress()
    plan = load_plan(args, progress)
    chosen: Options = {"mounts": dict(args.mount), "audit": args.audit, "approve": _ask, **options}  # type: ignore[typeddict-item]
    if args.timeout:
        from_file: Any = plan.limits
        chosen["limits"] = replace(Limits(**from_file), timeout=args.timeout)
    return Setup(plan, chosen, progress)


def open_sandbox(args: argparse.Namespace) -> Sandbox:
    return Sandbox._from_setup(load_setup(args))


def to_stdout(data: bytes) -> None:
    _write(sys.stdout.fileno(), data)


def to_stderr(data: bytes) -> None:
    _write(sys.stderr.fileno(), data)


def _write(fd: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(fd, rest) :]


def _ask(call: Any) -> bool:
    return confirm(f"Allow {call.target} with {call.arguments}?")


def _mount(text: str) -> tuple[str, dict[str, Any]]:
    writable = text.endswith(":rw")
    host, _, guest = (text[:-3] if text.endswith((":rw", ":ro")) else text).rpartition(":")
    if not host or not guest.startswith("/"):
        raise argparse.ArgumentTypeError(f"{text!r} is not HOST:GUEST[:rw]. Write one such as ./logs:/logs")
    return guest, {"path": host, "write": writable}


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < 1e9:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
