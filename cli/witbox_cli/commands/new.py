import argparse
import sys
from pathlib import Path

from witbox_cli.terminal import TerminalProgress, say
from witbox_registry.build.scaffold import create_package
from witbox_registry.build.starters import LANGUAGES
from witbox_registry.manifest import KINDS
from witbox_registry.names import Name


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAMESPACE:NAME", help="such as acme:hello, which goes in ./hello")
    parser.add_argument(
        "--kind", choices=KINDS, help="what it is (default: a tool, or in sh and c a command)"
    )
    parser.add_argument("--language", choices=LANGUAGES, default="python", help="(default: python)")
    parser.add_argument(
        "--implements", metavar="INTERFACE", help="a published interface, such as acme:search/query[@RANGE]"
    )


def main(args: argparse.Namespace) -> int:
    folder = create_package(
        Name.parse(args.name), Path(), args.kind, args.implements, TerminalProgress(), args.language
    )
    say(f"Created {args.name} in ./{folder}")
    print(f"Edit it, then share it with `witbox publish {folder}`.", file=sys.stderr)
    return 0
