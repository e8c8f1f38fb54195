import argparse

from witbox_cli.signers import add_signing_options, chosen_signer
from witbox_cli.terminal import say
from witbox_index.publisher import give_notice
from witbox_registry.names import parse_release


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("release", metavar="NAME@VERSION")
    parser.add_argument("--undo", action="store_true", help="offer the release again")
    parser.add_argument("--reason", default="", metavar="TEXT", help="shown to those who pin the release")
    add_signing_options(parser)


def main(args: argparse.Namespace) -> int:
    name, version = parse_release(args.release)
    give_notice(
        name, version, "unyank" if args.undo else "yank", args.reason, chosen_signer(args), args.index
    )
    if args.undo:
        say(f"{name}@{version} is on offer again.")
    else:
        say(f"Yanked {name}@{version}. New installs skip it, and locks that pin it still work.")
    return 0
