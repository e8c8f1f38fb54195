import argparse
import sys
from pathlib import Path

from witbox_cli.terminal import TerminalProgress, say
from witbox_registry.build.adopt import adopt_project
from witbox_registry.names import Name


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(), help="where its pyproject.toml is (default: here)"
    )
    parser.add_argument("--name", required=True, metavar="NAMESPACE:NAME", help="such as acme:reports")


def main(args: argparse.Namespace) -> int:
    path = adopt_project(args.folder, Name.parse(args.name), TerminalProgress())
    say(f"Wrote {path} for {args.name}")
    print("List there what it needs, such as files. Then try it with `witbox install`.", file=sys.stderr)
    return 0
