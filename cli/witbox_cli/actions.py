"""For a command that has actions of its own, as in `witbox key new`."""

import argparse
from collections.abc import Callable
from typing import TypeAlias

Action: TypeAlias = Callable[[argparse.Namespace], None]


def add_actions(parser: argparse.ArgumentParser) -> Callable[[str, Action, str], argparse.ArgumentParser]:
    """Gives a function that adds one action, and returns its parser. The chosen one becomes `args.action`."""
    parsers = parser.add_subparsers(required=True, metavar="ACTION", parser_class=argparse.ArgumentParser)

    def add(name: str, action: Action, summary: str) -> argparse.ArgumentParser:
        added = parsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(action=action, misused=added.error)
        return added

    return add
