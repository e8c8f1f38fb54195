import argparse
import sys

from witbox_cli.opening import add_opening_options, open_sandbox, to_stderr, to_stdout
from witbox_cli.prompt import Prompt


def configure(parser: argparse.ArgumentParser) -> None:
    add_opening_options(parser)


def main(args: argparse.Namespace) -> int:
    with open_sandbox(args) as box:
        if sys.stdin.isatty():
            return Prompt(box).loop()
        return box.run(sys.stdin.buffer.read(), on_stdout=to_stdout, on_stderr=to_stderr).exit_code
