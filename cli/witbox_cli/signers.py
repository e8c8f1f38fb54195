"""The options that the commands which sign something share."""

import argparse
import sys

from witbox_registry.signing.keys import signing_key
from witbox_registry.signing.principals import Signer


def add_signing_options(parser: argparse.ArgumentParser, key_flag: str = "--key") -> None:
    parser.add_argument("--index", metavar="NAME", help="instead of the index that the namespace is bound to")
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        key_flag, dest="signing_key", metavar="FILE", help="sign with this key, or with your key of this name"
    )
    how.add_argument("--keyless", action="store_true", help="sign as your Sigstore identity")


def chosen_signer(args: argparse.Namespace) -> Signer:
    if args.keyless:
        from witbox_registry.signing.keyless import KeylessSigner

        return KeylessSigner(interactive=sys.stdin.isatty())
    return signing_key(args.signing_key)
