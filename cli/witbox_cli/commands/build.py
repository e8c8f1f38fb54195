import argparse
from pathlib import Path

from witbox_cli.terminal import TerminalProgress, say
from witbox_registry.build import build


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(), help="the folder with witbox.toml (default: this one)"
    )


def main(args: argparse.Namespace) -> int:
    say(str(build(args.folder, TerminalProgress())))
    return 0
