import argparse

from witbox_cli.actions import add_actions
from witbox_cli.terminal import say
from witbox_registry.cache import clean_cache
from witbox_registry.home import cache_folder


def configure(parser: argparse.ArgumentParser) -> None:
    add_actions(parser)("clean", _clean, "delete compiled code and downloaded wheels")


def main(args: argparse.Namespace) -> int:
    args.action(args)
    return 0


def _clean(args: argparse.Namespace) -> None:
    say(f"Freed {clean_cache() / 1e6:,.1f} MB in {cache_folder()}")
