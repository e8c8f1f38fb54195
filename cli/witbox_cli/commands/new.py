import argparse
import sys
from pathlib import Path

from witbox_cli.terminal import TerminalProgress, say
from witbox_registry.build.scaffold import create_package
from witbox_registry.manifest import KINDS
from witbox_registry.names import Name


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAMESPACE:NAME", help="such as acme:hello, which goes in ./hello")
    parser.add_argument("--kind", choices=KINDS, default="tool", help="what it is (default: tool)")
    parser.add_argument(
        "--implements", metavar="INTERFACE", help="a published interface, such as acme:search/query[@RANGE]"
    )


def main(args: argparse.Namespace) -> int:
    folder = create_package(Name.parse(args.name), Path(), args.kind, args.implements, TerminalProgress())
    say(f"Created {args.name} in ./{folder}")
    print(f"Edit it, then share it with `witbox publish {folder}`.", file=sys.stderr)
    return 0
