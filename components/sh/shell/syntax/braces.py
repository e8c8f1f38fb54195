"""Brace expansion, which works on a word's source before any other expansion."""

import re

from shell.syntax.scanner import MAX_NESTING

MAX_WORDS = 2_000_000

_PUNCTUATION = re.compile(r"[{},]")
_NUMBER = r"([-+]?[0-9]{1,18})"
_SEQUENCE = re.compile(rf"(?:{_NUMBER}\.\.{_NUMBER}|([A-Za-z])\.\.([A-Za-z]))(?:\.\.{_NUMBER})?")
_ZERO_PADDED = re.compile(r"-?0[0-9]")


class BraceError(Exception):
    pass


def expand_braces(source: str, masked: str) -> list[str]:
    """The sources of the words that a word stands for. In `masked`, only its bare text shows."""
    words, position = [""], 0
    start = masked.find("{")
    while start >= 0:
        choices, end = _choices(source, masked, start)
        if choices:
            _check_count(len(words) * len(choices))
            between = source[position:start]
            words = [word + between + choice for word in words for choice in choices]
            position = end
        start = masked.find("{", end)
    return [word + source[position:] for word in words] if position < len(source) else words


def _choices(source: str, masked: str, start: int) -> tuple[list[str], int]:
    """What the group that opens at `start` stands for, and where to look for the next."""
    depth, cuts = 0, [start]
    for mark in _PUNCTUATION.finditer(masked, start + 1):
        if mark[0] == "{":
            depth += 1
            if depth > MAX_NESTING:
                raise BraceError(f"brace expansion: nested more than {MAX_NESTING} levels deep")
        elif depth:
            depth -= mark[0] == "}"
        elif mark[0] == ",":
            cuts.append(mark.start())
        elif len(cuts) > 1:
            choices: list[str] = []
            for before, after in zip(cuts, [*cuts[1:], mark.start()], strict=True):
                choices += expand_braces(source[before + 1 : after], masked[before + 1 : after])
                _check_count(len(choices))
            return choices, mark.end()
        elif sequence := _SEQUENCE.fullmatch(masked, start + 1, mark.start()):
            return _sequence(*sequence.groups()), mark.end()
        elif mark.start() == 1 or ".." in masked[start : mark.start()]:
            break
    return [], start + 1


def _sequence(first: str, last: str, first_letter: str, last_letter: str, stride: str | None) -> list[str]:
    start, stop = (int(first), int(last)) if first else (ord(first_letter), ord(last_letter))
    step = abs(int(stride or 1)) or 1
    numbers = range(start, stop + 1, step) if start <= stop else range(start, stop - 1, -step)
    _check_count(abs(stop - start) // step)
    if not first:
        return [char if char.isalpha() else "\\" + char for char in map(chr, numbers)]
    if _ZERO_PADDED.match(first) or _ZERO_PADDED.match(last):
        return [str(number).zfill(max(len(first), len(last))) for number in numbers]
    return list(map(str, numbers))


def _check_count(count: int) -> None:
    if count > MAX_WORDS:
        raise BraceError(f"brace expansion: more than {MAX_WORDS} words")
