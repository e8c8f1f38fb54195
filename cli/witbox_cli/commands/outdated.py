import argparse
from dataclasses import asdict

from witbox_cli.sandbox_file import add_sandbox_option, sandbox_path
from witbox_cli.terminal import TerminalProgress, say, say_json, say_table
from witbox_registry.install.outdated import Outdated, find_outdated


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    rows = find_outdated(sandbox_path(args), TerminalProgress())
    if args.json:
        say_json([asdict(row) for row in rows])
    elif rows:
        say_table([("Package", "Current", "Wanted", "Latest", ""), *map(_cells, rows)])
    else:
        say("The sandbox is up to date.")
    return 0


def _cells(row: Outdated) -> tuple[str, ...]:
    return row.name, row.current, row.wanted, row.latest, ": ".join(filter(None, (row.status, row.reason)))
