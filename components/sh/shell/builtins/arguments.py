"""Reading a builtin's options and numbers."""

import re

from shell.state.errors import ShellError, UnwindingError
from shell.state.shell import Shell

USAGE_STATUS = 2

_NUMBER = re.compile(r"\s*[-+]?[0-9]{1,19}[ \t]*")


def parse_options(arguments: list[str], accepted: str) -> tuple[dict[str, str], list[str]]:
    """The last value of each option, and the operands. In `accepted`, a colon marks one with a value."""
    options, operands = split_options(arguments, accepted)
    return dict(options), operands


def split_options(arguments: list[str], accepted: str) -> tuple[list[tuple[str, str]], list[str]]:
    """For a builtin to which the order and the repetition of options matter."""
    options: list[tuple[str, str]] = []
    index = 0
    while index < len(arguments) and (word := arguments[index]).startswith("-") and word != "-":
        index += 1
        if word == "--":
            break
        for position, letter in enumerate(word[1:], 2):
            if letter == ":" or letter not in accepted:
                raise ShellError(f"-{letter}: invalid option", USAGE_STATUS)
            if letter + ":" not in accepted:
                options.append((letter, ""))
                continue
            if position == len(word) and index == len(arguments):
                raise ShellError(f"-{letter}: option requires an argument", USAGE_STATUS)
            options.append((letter, word[position:] or arguments[index]))
            index += position == len(word)
            break
    return options, arguments[index:]


def number_in(text: str) -> int | None:
    return int(text) if _NUMBER.fullmatch(text) and -(1 << 63) <= int(text) < 1 << 63 else None


def count_in(text: str, complaint: str) -> int:
    number = number_in(text)
    if number is None or number < 0:
        raise ShellError(f"{text}: {complaint}")
    return number


def sole_number(sh: Shell, name: str, arguments: list[str], default: int) -> int | None:
    """The one argument of `exit`, `shift` and their like, or None after a complaint that it is no number."""
    operands = arguments[1:] if arguments[:1] == ["--"] else arguments
    if not operands:
        return default
    if arguments == ["--help"]:
        raise ShellError("--help: invalid option", USAGE_STATUS)
    number = number_in(operands[0])
    if number is None:
        sh.complain(f"{name}: {operands[0]}: numeric argument required")
    elif len(operands) > 1:
        raise UnwindingError(f"{name}: too many arguments")
    return number
