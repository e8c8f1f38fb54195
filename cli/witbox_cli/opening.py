"""Opening the sandbox that a command's flags describe."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from witbox._limits import Limits
from witbox._result import Result
from witbox._sandbox import Sandbox
from witbox._setup import Options, Setup
from witbox_cli.sandbox_file import add_sandbox_option, has_sandbox_file, load_plan
from witbox_cli.terminal import TerminalProgress, complain, confirm
from witbox_registry.sandbox.plan import Plan

if TYPE_CHECKING:
    from witbox._snapshots.state import Saved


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


def load_setup(args: argparse.Namespace, plan: Plan | None = None, **options: Any) -> Setup:
    progress = TerminalProgress()
    plan = plan or load_plan(args, progress)
    chosen: Options = {"mounts": dict(args.mount), "audit": args.audit, "approve": _ask, **options}  # type: ignore[typeddict-item]
    if args.timeout:
        from_file: Any = plan.limits
        chosen["limits"] = replace(Limits(**from_file), timeout=args.timeout)
    return Setup(plan, chosen, progress)


def open_sandbox(args: argparse.Namespace, **options: Any) -> Sandbox:
    return Sandbox._from_setup(load_setup(args, **options))


def setting_up(args: argparse.Namespace, **options: Any) -> Callable[[Saved], Setup]:
    """For saved state. A sandbox file, if there is one, outranks the saved lock."""
    return lambda saved: load_setup(
        args, None if has_sandbox_file(args) else saved.plan({}), env=saved.env, cwd=saved.cwd, **options
    )


@contextmanager
def open_with_state(args: argparse.Namespace, path: Path, **options: Any) -> Iterator[Sandbox]:
    """Start from the file if it exists, and save to it afterwards."""
    from witbox._snapshots.state import check_destination, taking_turns

    with taking_turns(path):
        box = (
            Sandbox._restore(path, setting_up(args, **options))
            if path.exists()
            else open_sandbox(args, **options)
        )
        with box:
            check_destination(box._kernel.setup, path)
            try:
                yield box
            finally:  # Even an interrupted run has spent its budgets.
                box.snapshot(path)


def exit_status(result: Result, journal: Path | None) -> int:
    if call := result.suspended:
        complain(
            f"Suspended at {call.target} with {call.arguments}. "
            f"Go on with `witbox replay {journal} --resume approve`, or `deny`."
        )
    return result.exit_code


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
