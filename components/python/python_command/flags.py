"""CPython's command line, where the first operand, `-c` or `-m` ends the options."""

from dataclasses import dataclass, field

HELP = """\
usage: python [option] ... [-c cmd | -m mod | file | -] [arg] ...
Run a Python program, from standard input if none is named.

  -c cmd   run this text
  -m mod   run this module as a script
  -i       read statements from standard input afterwards
  -u       don't buffer standard output and error
  -O, -OO  leave out the main program's assertions, and also its docstrings
  -W arg   add a warning filter
  -X opt   put an option in sys._xoptions
  -x       skip the script's first line
  -E       ignore PYTHON* variables
  -P       keep the script's folder off sys.path
  -I       both -E and -P
  -S       keep site-packages off sys.path
  -B, -q, -s
           always so: no .pyc files, no banner, no user's site folder
  -b       has no effect: there are no warnings about bytes
  -V       print the version (also --version)
  -h       print this (also --help)
"""

_SWITCHES = "iuOxEPISBqsVh?b"
_LONG_SWITCHES = {"--help": "h", "--version": "V"}


class UsageError(Exception):
    pass


@dataclass
class Flags:
    switches: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    text: str | None = None
    module: str | None = None
    operands: list[str] = field(default_factory=list)

    def has(self, letters: str) -> bool:
        """Whether any of these switches was given."""
        return any(letter in self.switches for letter in letters)


def parse_flags(arguments: list[str]) -> Flags:
    flags = Flags(operands=list(arguments))
    rest = flags.operands
    while rest and rest[0].startswith("-") and rest[0] != "-" and flags.text is flags.module is None:
        word = rest.pop(0)
        if word == "--":
            break
        if word in _LONG_SWITCHES:
            flags.switches.append(_LONG_SWITCHES[word])
        elif word.startswith("--"):
            raise UsageError(f"Unknown option: {word}")
        else:
            _parse_cluster(word[1:], flags)
    return flags


def _parse_cluster(letters: str, flags: Flags) -> None:
    for position, letter in enumerate(letters, 1):
        if letter in _SWITCHES:
            flags.switches.append(letter)
            continue
        if letter not in "cmWX":
            raise UsageError(f"Unknown option: -{letter}")
        if not letters[position:] and not flags.operands:
            raise UsageError(f"Argument expected for the -{letter} option")
        value = letters[position:] or flags.operands.pop(0)
        if letter == "c":
            flags.text = value
        elif letter == "m":
            flags.module = value
        else:
            (flags.warnings if letter == "W" else flags.extras).append(value)
        return
