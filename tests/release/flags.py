"""Prints each subcommand, argument, flag and choice of the command line that is installed, one to a line."""

import argparse

from witbox_cli import build_parser


def lines(parser, prefix):
    positionals = [action for action in parser._actions if not action.option_strings]
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                yield from lines(command, f"{prefix} {name}")
            continue
        for name in action.option_strings or [f"argument {positionals.index(action) + 1}"]:
            yield f"{prefix} {name}"
            yield from (f"{prefix} {name} {choice}" for choice in action.choices or ())
            if not action.required:
                yield f"{prefix} without {name}"


print(*lines(build_parser(), "witbox"), sep="\n")
