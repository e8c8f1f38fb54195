import argparse

from witbox import Prepared
from witbox_cli.sandbox_file import add_sandbox_option, load_plan
from witbox_cli.terminal import TerminalProgress, counted, say
from witbox_registry.home import cache_folder


def configure(parser: argparse.ArgumentParser) -> None:
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    progress = TerminalProgress()
    plan = load_plan(args, progress, mounts=False)  # An image is built before its volumes exist.
    Prepared.from_plan(plan, progress=progress).compile()
    say(f"Compiled {counted(len(plan.packages), 'package')} into {cache_folder()}")
    return 0
