import argparse

from witbox_cli.sandbox_file import add_sandbox_option, has_sandbox_file, sandbox_path
from witbox_cli.terminal import TerminalProgress, say_json
from witbox_registry.install.sbom import bill_of_materials


def configure(parser: argparse.ArgumentParser) -> None:
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    say_json(bill_of_materials(sandbox_path(args) if has_sandbox_file(args) else None, TerminalProgress()))
    return 0
