import argparse
import sys
from pathlib import Path

from witbox_cli.opening import add_opening_options, open_sandbox, open_with_state, to_stderr, to_stdout


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", metavar="SCRIPT", help="shell commands, as for `bash -c`")
    add_opening_options(parser)
    parser.add_argument("--state", type=Path, metavar="FILE", help="start from this snapshot, and save to it")


def main(args: argparse.Namespace) -> int:
    with open_with_state(args, args.state) if args.state else open_sandbox(args) as box:
        result = box.run(args.script, stdin=sys.stdin or b"", on_stdout=to_stdout, on_stderr=to_stderr)
    return result.exit_code
