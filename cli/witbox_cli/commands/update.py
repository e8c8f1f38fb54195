import argparse
from dataclasses import replace

from witbox_cli.installing import add_yes_option, compile_python, installer, report
from witbox_cli.sandbox_file import add_sandbox_option


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="move only these; by default, all")
    parser.add_argument("--dry-run", action="store_true", help="only say what would change")
    add_yes_option(parser)
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    outcome = replace(installer(args, yes=args.yes), dry_run=args.dry_run).update(args.names)
    if not args.dry_run:
        compile_python(args, outcome)
    report(outcome, dry_run=args.dry_run)
    return 0
