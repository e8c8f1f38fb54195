import argparse

from witbox_cli.installing import installer
from witbox_cli.sandbox_file import add_sandbox_option, sandbox_path
from witbox_cli.terminal import say


def configure(parser: argparse.ArgumentParser) -> None:
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    allowed = installer(args).trust()
    say(f"{sandbox_path(args)} " + ("is trusted to:" if allowed else "asks for nothing that needs trust."))
    for line in allowed:
        say(f"  {line}")
    return 0
