"""Opening the sandbox that a command's flags describe."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from witbox import Limits, Prepared, Result, Sandbox
from witbox_cli import copies
from witbox_cli.sandbox_file import add_sandbox_option, has_sandbox_file, load_plan
from witbox_cli.terminal import TerminalProgress, complain, confirm, counted
from witbox_registry.errors import WitboxError

TIMED_OUT, INTERRUPTED = 124, 130


def add_opening_options(parser: argparse.ArgumentParser) -> None:
    add_sandbox_option(parser)
    parser.add_argument(
        "--mount",
        type=_mount,
        action="append",
        default=[],
        metavar="HOST:GUEST[:rw|:copy]",
        help="show a folder or a file, read-only unless :rw, or :copy for changes that you review",
    )
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="leave these files out of each :copy mount, as in a .gitignore",
    )
    parser.add_argument("--gitignore", action="store_true", help="also leave out what git ignores")
    parser.add_argument(
        "--env",
        type=_variable,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set an environment variable in the sandbox",
    )
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="for each run or call")
    parser.add_argument(
        "--audit", metavar="FILE", help="append each command, call, request and denial to this"
    )
    parser.add_argument(
        "--audit-outcomes", action="store_true", help="also append how each ended, and how long it took"
    )


def prepare(args: argparse.Namespace, **options: Any) -> Prepared:
    """Check the sandbox that the flags describe. `options` override the flags."""
    options = _options(args) | options
    return Prepared.from_plan(load_plan(args, options["progress"]), **options)


@contextmanager
def open_sandbox(args: argparse.Namespace, **options: Any) -> Iterator[Sandbox]:
    """Open one that is not saved afterwards, and warn if that loses changes."""
    with prepare(args, **options).open() as box:
        yield box
        if dropped := _count_changes(box):
            complain(f"{dropped} in a copy mount went unsaved. Use `witbox run --state FILE` to review them.")


def mounts_of(args: argparse.Namespace) -> dict[str, Any]:
    """Give the mounts that the flags name, and the copies that were last used with the `--state` file."""
    mounts = dict(args.mount)
    if args.exclude or args.gitignore:
        copied = [mount for mount in mounts.values() if mount["copy"]]
        if not copied:
            args.misused(
                "--exclude and --gitignore leave files out of a copy, so add --mount HOST:GUEST:copy"
            )
        for mount in copied:
            mount.update(exclude=args.exclude, gitignore=args.gitignore)
    state = vars(args).get("state")
    return copies.recall(state) | mounts if state else mounts


def restoring(args: argparse.Namespace, **options: Any) -> dict[str, Any]:
    """Give the keywords for opening saved state. A sandbox file, if there is one, outranks the saved lock."""
    options = _options(args) | options
    return {"sandbox": load_plan(args, options["progress"]) if has_sandbox_file(args) else None, **options}


@contextmanager
def open_with_state(args: argparse.Namespace, path: Path, **options: Any) -> Iterator[Sandbox]:
    """Start from the file if it exists, and save to it afterwards."""
    keywords = restoring(args, **options)
    with Sandbox.persistent(path, **keywords) as box:
        copies.remember(path, keywords["mounts"])
        yield box


def _options(args: argparse.Namespace) -> dict[str, Any]:
    return {
        "mounts": mounts_of(args),
        "env": dict(args.env),
        "audit": args.audit,
        "audit_outcomes": args.audit_outcomes,
        "approve": _ask,
        "limits": Limits(timeout=args.timeout) if args.timeout else Limits(),
        "progress": TerminalProgress(),
    }


def _count_changes(box: Sandbox) -> str:
    try:
        count = len(box.changes())
    except WitboxError:  # The run's own status matters more than this warning.
        return "Any changes"
    return counted(count, "change") if count else ""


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
    rest, _, mode = text.rpartition(":")
    host, _, guest = (rest if mode in ("rw", "ro", "copy") else text).rpartition(":")
    if not host or not guest.startswith("/"):
        raise argparse.ArgumentTypeError(f"{text!r} is not HOST:GUEST[:rw]. Write one such as ./logs:/logs")
    return guest, {"path": host, "write": mode == "rw", "copy": mode == "copy"}


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE. Write one such as TZ=Europe/Oslo")
    return name, value


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < 1e9:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
