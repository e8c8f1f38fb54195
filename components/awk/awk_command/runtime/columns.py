"""Taking the same fields out of many records at once, which is far faster than splitting each record."""

from contextlib import suppress

import kernels

from awk_command.runtime.splitting import ByCharacter, Splitter, by_blanks
from awk_command.runtime.values import to_number

_IN_A_NUMBER = b"0123456789.+-eE "


def columns(lines: list[str], split: Splitter, indexes: list[int]) -> list[list[str]]:
    """For each of the ascending `indexes`, that field of every line."""
    with suppress(UnicodeEncodeError):  # A line has stray bytes.
        if split is str.split or split is by_blanks:
            return kernels.columns(lines, b"", indexes)
        if isinstance(split, ByCharacter) and split.separator.isascii():
            return kernels.columns(lines, split.separator.encode(), indexes)
    rows = [split(line) if line else () for line in lines]
    return [[row[index - 1] if len(row) >= index else "" for row in rows] for index in indexes]


def numbers_in(column: list[str]) -> tuple[list[float], bool]:
    """The number that each text is in arithmetic, and whether they are known to compare as numbers too."""
    characters = "".join(column)
    if characters.isascii() and not characters.encode().translate(None, _IN_A_NUMBER):
        try:
            return list(map(float, column)), True
        except ValueError:
            pass
    return list(map(to_number, column)), False
