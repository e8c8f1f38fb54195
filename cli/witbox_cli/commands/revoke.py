import argparse

from witbox_cli.signers import add_signing_options, chosen_signer
from witbox_cli.terminal import say
from witbox_index.publisher import give_notice
from witbox_registry.names import parse_release


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("release", metavar="NAME@VERSION")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="shown to those who use the release")
    add_signing_options(parser)


def main(args: argparse.Namespace) -> int:
    name, version = parse_release(args.release)
    give_notice(name, version, "revoke", args.reason, chosen_signer(args), args.index)
    say(f"Revoked {name}@{version}. It no longer installs, and stops loading wherever that becomes known.")
    return 0
