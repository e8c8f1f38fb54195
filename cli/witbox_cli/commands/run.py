import argparse
import sys
from pathlib import Path
from typing import Any, NoReturn

from witbox import Suspend
from witbox_cli.opening import (
    add_opening_options,
    exit_status,
    open_sandbox,
    open_with_state,
    to_stderr,
    to_stdout,
)
from witbox_registry.errors import WitboxError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", metavar="SCRIPT", help="shell commands, as for `bash -c`")
    add_opening_options(parser)
    parser.add_argument("--state", type=Path, metavar="FILE", help="start from this snapshot, and save to it")
    parser.add_argument("--record", type=Path, metavar="FILE", help="write a journal for `witbox replay`")
    parser.add_argument("--suspend", action="store_true", help="stop at a call that needs approval")
    parser.add_argument("--seed", type=int, metavar="N", help="fix the clock and randomness")


def main(args: argparse.Namespace) -> int:
    options: dict[str, Any] = {"seed": args.seed}
    if args.suspend:
        if not args.record or args.state:
            raise WitboxError("--suspend keeps the run in its journal. Give --record FILE, and no --state.")
        options["approve"] = _suspend
    if args.record and args.state and args.record.resolve() == args.state.resolve():
        raise WitboxError("--record and --state name the same file. Give each its own.")
    with open_with_state(args, args.state, **options) if args.state else open_sandbox(args, **options) as box:
        result = box.run(
            args.script, stdin=sys.stdin or b"", on_stdout=to_stdout, on_stderr=to_stderr, record=args.record
        )
    return exit_status(result, args.record)


def _suspend(call: object) -> NoReturn:
    raise Suspend
