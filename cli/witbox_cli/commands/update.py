import argparse

from witbox_cli.installing import add_yes_option, compile_python, installer, report
from witbox_cli.sandbox_file import add_sandbox_option


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="move only these; by default, all")
    add_yes_option(parser)
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    outcome = installer(args, yes=args.yes).update(args.names)
    compile_python(args, outcome)
    report(outcome)
    return 0
