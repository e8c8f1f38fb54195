"""The ways to split text into fields."""

import re
from collections.abc import Callable
from functools import partial

import kernels

from awk_command.errors import AwkError
from awk_command.runtime.regexes import Regex

# None of these is given an empty text, which has no fields.
Splitter = Callable[[str], list[str]]

WORD = re.compile(r"[^ \t\n]+")
by_blanks: Splitter = WORD.findall
_OTHER_ASCII_SPACES = (b"\r", b"\v", b"\f", b"\x1c", b"\x1d", b"\x1e", b"\x1f")
_OTHER_SPACE = re.compile(r"[^\S \t\n]")
_WIDTH = re.compile(r"(?:([0-9]+):)?([0-9]+|\*)")
_CSV_FIELD = re.compile(r',(?:"((?:[^"]|"")*+)"(?=,|\Z)|([^,]*))')


class ByCharacter(partial[list[str]]):
    """A splitter that says where it splits, and costs no Python frame to call."""

    @property
    def separator(self) -> str:
        return str(self.keywords["sep"])


def has_only_blanks(text: str) -> bool:
    """Whether `str.split`, which is fast but knows more kinds of space, does the same as `by_blanks`."""
    if text.isascii():
        return not any(map(partial(kernels.count, text.encode()), _OTHER_ASCII_SPACES))
    return not _OTHER_SPACE.search(text)


def by_separator(separator: str, regex: Callable[[str], Regex]) -> Splitter:
    if separator == " ":
        return by_blanks
    if len(separator) < 2:
        return ByCharacter(str.split, sep=separator) if separator else list
    return by_regex(regex(separator))


def by_regex(regex: Regex) -> Splitter:
    return regex.split if regex.pattern.pattern else list


def around(regex: Regex | re.Pattern[str], text: str) -> tuple[list[str], list[str]]:
    """What lies between the matches that aren't empty, and those matches."""
    between, matches, position = [], [], 0
    for match in regex.finditer(text):
        if found := match[0]:
            between.append(text[position : match.start()])
            matches.append(found)
            position = match.end()
    between.append(text[position:])
    return between, matches


def by_content(regex: Regex, text: str) -> list[str]:
    """For FPAT, which describes the fields and not what separates them."""
    return [match[0] for match in regex.finditer(text)]


def by_widths(widths: str) -> Splitter:
    spans: list[tuple[int, int | None]] = []
    position = 0
    for word in widths.split():
        match = _WIDTH.fullmatch(word)
        if not match:
            raise AwkError(f"invalid FIELDWIDTHS value `{word}'")
        start = position + int(match[1] or 0)
        position = start if match[2] == "*" else start + int(match[2])
        spans.append((start, None if match[2] == "*" else position))
    return partial(_cut, spans)


def _cut(spans: list[tuple[int, int | None]], text: str) -> list[str]:
    return [text[start:end] for start, end in spans if start < len(text)]


def by_commas(text: str) -> list[str]:
    if '"' not in text:
        return text.split(",")
    return [quoted.replace('""', '"') or bare for quoted, bare in _CSV_FIELD.findall("," + text)]
