import argparse
import os
import sys

from witbox import Sandbox
from witbox_cli.opening import restoring
from witbox_cli.reviewing import add_review_options, chosen
from witbox_cli.terminal import complain, printable, say_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_review_options(parser)
    parser.add_argument("--json", action="store_true", help="list the changes as JSON")


def main(args: argparse.Namespace) -> int:
    with Sandbox.restore(args.state, **restoring(args)) as box:
        changes = chosen(box, args)
    if args.json:
        fields = ("path", "kind", "diff", "conflict")
        say_json([{name: getattr(change, name) for name in fields} for change in changes])
        return 0
    for change in changes:
        # A guest wrote this text, so it must not drive a terminal. For `git apply` it must be exact.
        sys.stdout.buffer.write(os.fsencode(printable(change.diff) if sys.stdout.isatty() else change.diff))
        sys.stdout.flush()
        if change.conflict:
            complain(f"{change.path} cannot be applied: {change.conflict}.")
    return 0
