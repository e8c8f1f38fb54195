"""GNU-style command lines, declared by the text that `--help` prints.

Each indented line of that text that starts with a dash declares one option, up to the first double space:

    -q, --quiet, --silent   a flag with three spellings
    -n, --lines=NUM         takes a value: -n5, -n 5, --lines=5 or --lines 5
    -e SCRIPT               takes a value, and has no long form
    -i, --in-place[=SUFFIX] may have a value, attached: -i.bak or --in-place=.bak
    -NUM                    a number by itself, as in `head -5`

Short options cluster, long ones may be abbreviated, `--` ends the options, and an unknown one is an error.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple, overload

from unixkit.errors import CommandError, UsageError

_DECLARATION = re.compile(r"^ +(-\S+(?: \S+)*)", re.MULTILINE)
_SPELLING = re.compile(r"(--[\w-]+|-NUM|-.)(?:(\[)|([= ]))?")
_SIZE = re.compile(r"\s*\+?([0-9]*)(?:([bcw])|([kKmMgGTPEZY])(B|iB)?)?")
_SMALL_UNITS = {None: 1, "c": 1, "w": 2, "b": 512}


class _Takes(Enum):
    NOTHING = 0
    VALUE = 1
    OPTIONAL_VALUE = 2


class _Option(NamedTuple):
    name: str  # The first of its spellings.
    takes: _Takes


class Arguments:
    """A parsed command line. Ask about an option by any of its spellings: `"-n" in args`."""

    def __init__(self, options: dict[str, _Option], given: list[tuple[str, str]], operands: list[str]):
        self._options = options
        self._latest = dict(given)
        self.given = given
        """Each option in order, as its first spelling and its value ("" if it has none)."""
        self.operands = operands

    def __contains__(self, option: str) -> bool:
        return self._options[option].name in self._latest

    @overload
    def get(self, option: str) -> str | None: ...
    @overload
    def get(self, option: str, default: str) -> str: ...
    def get(self, option: str, default: str | None = None) -> str | None:
        """The option's last value."""
        return self._latest.get(self._options[option].name, default)

    def all(self, option: str) -> list[str]:
        """A value for each time that the option was given."""
        wanted = self._options[option].name
        return [value for name, value in self.given if name == wanted]

    def last_of(self, *options: str) -> str | None:
        """Which of these rival options came last, spelled as it is here."""
        rivals = {self._options[option].name: option for option in options}
        for name, _ in reversed(self.given):
            if name in rivals:
                return rivals[name]
        return None

    def integer(self, option: str, default: int, what: str, *, minimum: int = 0) -> int:
        """The option's value as a whole number. A bad one is reported as `invalid WHAT: 'x'`."""
        text = self.get(option)
        return default if text is None else parse_integer(text, what, minimum=minimum)

    def choice(self, option: str, choices: Iterable[str], default: str = "") -> str:
        """The option's value, which may be abbreviated. `default` stands in for a missing or empty one."""
        text = self.get(option)
        return parse_choice(text, choices, option) if text else default

    def expect(self, least: int, most: int | None = None) -> list[str]:
        """The operands, once their number has been checked."""
        operands = self.operands
        if len(operands) < least:
            raise UsageError(f"missing operand after '{operands[-1]}'" if operands else "missing operand")
        if most is not None and len(operands) > most:
            raise UsageError(f"extra operand '{operands[most]}'")
        return operands

    @property
    def files(self) -> list[str]:
        """The operands, or standard input if there are none."""
        return self.operands or ["-"]


class Parser:
    """Parses command lines as `help_text` describes them.

    Options may follow operands, unless `permute` is false, as it is for a command that runs another.
    With `negative_numbers`, a word such as `-5` is an operand.
    """

    def __init__(self, help_text: str, *, permute: bool = True, negative_numbers: bool = False) -> None:
        self._permute = permute
        self._negative_numbers = negative_numbers
        self._options = {name: _Option(name, _Takes.NOTHING) for name in ("--help", "--version")}
        for declaration in _DECLARATION.findall(help_text):
            self._options.update(_declare(declaration))

    def parse(self, words: Sequence[str]) -> Arguments:
        """Parse the words that follow the command's name."""
        given: list[tuple[str, str]] = []
        operands: list[str] = []
        rest = iter(words)
        for word in rest:
            if word == "--":
                operands.extend(rest)
            elif word[:2] == "--":
                given.append(self._long(word, rest))
            elif (
                word[:1] == "-" and word != "-" and not (self._negative_numbers and word[1] in ".0123456789")
            ):
                self._cluster(word[1:], rest, given)
            else:
                operands.append(word)
                if not self._permute:
                    operands.extend(rest)
        return Arguments(self._options, given, operands)

    def _long(self, word: str, rest: Iterator[str]) -> tuple[str, str]:
        spelling, equals, value = word.partition("=")
        if spelling not in self._options:
            candidates = [known for known in self._options if known.startswith(spelling)]
            if not candidates:
                raise UsageError(f"unrecognized option '{word}'")
            if len({self._options[known].name for known in candidates}) > 1:
                listed = " ".join(f"'{known}'" for known in candidates)
                raise UsageError(f"option '{word}' is ambiguous; possibilities: {listed}")
            spelling = candidates[0]
        name, takes = self._options[spelling]
        if equals and takes is _Takes.NOTHING:
            raise UsageError(f"option '{spelling}' doesn't allow an argument")
        if not equals and takes is _Takes.VALUE:
            return name, _next_word(rest, f"option '{spelling}' requires an argument")
        return name, value

    def _cluster(self, letters: str, rest: Iterator[str], given: list[tuple[str, str]]) -> None:
        while letters:
            letter, following = letters[0], letters[1:]
            option = self._options.get("-" + letter)
            if option is None:
                following = letters.lstrip("0123456789")
                if following == letters or "-NUM" not in self._options:
                    raise UsageError(f"invalid option -- '{letter}'")
                given.append((self._options["-NUM"].name, letters.removesuffix(following)))
            elif option.takes is _Takes.NOTHING:
                given.append((option.name, ""))
            else:
                if not following and option.takes is _Takes.VALUE:
                    following = _next_word(rest, f"option requires an argument -- '{letter}'")
                given.append((option.name, following))
                return
            letters = following


def parse_integer(text: str, what: str, *, minimum: int | None = 0) -> int:
    digits = text.lstrip()
    digits = digits[1:] if digits[:1] in "+-" else digits
    if not (digits.isascii() and digits.isdigit() and len(digits) < 100):
        raise CommandError(f"invalid {what}: '{text}'")
    if minimum is not None and int(text) < minimum:
        raise CommandError(f"invalid {what}: '{text}'")
    return int(text)


def parse_size(text: str, what: str) -> int:
    """A count with an optional unit: b is 512, K and KiB are 1024, KB is 1000, and so on for M, G and T."""
    match = _SIZE.fullmatch(text)
    if not match or not text.strip(" +") or len(text) > 100:
        raise CommandError(f"invalid {what}: '{text}'")
    digits, small_unit, prefix, suffix = match.groups()
    power = "KMGTPEZY".index(prefix.upper()) + 1 if prefix else 0
    scale: int = (1000 if suffix == "B" else 1024) ** power
    return int(digits or 1) * _SMALL_UNITS[small_unit] * scale


def parse_choice(text: str, choices: Iterable[str], option: str) -> str:
    known = list(choices)
    candidates = [text] if text in known else [choice for choice in known if choice.startswith(text)]
    if len(candidates) != 1:
        problem = "ambiguous" if candidates else "invalid"
        raise UsageError(
            f"{problem} argument '{text}' for '{option}'\nValid arguments are: {', '.join(known)}"
        )
    return candidates[0]


def _declare(declaration: str) -> dict[str, _Option]:
    """The spellings of one option. If only the last of them shows a value, they all take it."""
    parts = [match for text in declaration.split(", ") if (match := _SPELLING.match(text))]
    takes = _Takes.OPTIONAL_VALUE if parts[-1][2] else _Takes.VALUE if parts[-1][3] else _Takes.NOTHING
    return {part[1]: _Option(parts[0][1], takes) for part in parts}


def _next_word(rest: Iterator[str], complaint: str) -> str:
    word = next(rest, None)
    if word is None:
        raise UsageError(complaint)
    return word
