import argparse

from witbox_cli.installing import installer, report
from witbox_cli.sandbox_file import add_sandbox_option


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="+", metavar="NAME")
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    report(installer(args).remove(args.names))
    return 0
