"""Taking the same fields out of many records at once, which is far faster than splitting each record."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from awk_command.runtime.splitting import ByCharacter, Splitter
from awk_command.runtime.values import to_number

# For fewer records, compiling a pattern would cost more than it saves.
_WORTH_A_PATTERN = 200
_IN_A_NUMBER = b"0123456789.+-eE "


class _Layout(NamedTuple):
    """Patterns for the parts of a line.

    `re` is quickest at skipping all but one character, so a `field` may run on past a newline. The line was
    then too short, which shows in the number of matches.
    """

    margin: str
    field: str
    gap: str
    last_field: str


# The first is the faster, and takes only single spaces.
_WITH_SPACES = (_Layout("", "[^ ]++", " ", "[^ \n]++"), _Layout(" *+", "[^ ]++", " ++", "[^ \n]*+"))


def columns(lines: list[str], split: Splitter, indexes: tuple[int, ...]) -> Sequence[Sequence[str]]:
    """For each of the ascending `indexes`, that field of every line."""
    if len(lines) >= _WORTH_A_PATTERN and (found := _matched_columns(lines, split, indexes)):
        return found
    rows = [split(line) if line else () for line in lines]
    return [[row[index - 1] if len(row) >= index else "" for row in rows] for index in indexes]


def numbers_in(column: Sequence[str]) -> tuple[list[float], bool]:
    """The number that each text is in arithmetic, and whether they are known to compare as numbers too."""
    characters = "".join(column)
    if characters.isascii() and not characters.encode().translate(None, _IN_A_NUMBER):
        try:
            return list(map(float, column)), True
        except ValueError:
            pass
    return list(map(to_number, column)), False


def _matched_columns(lines: list[str], split: Splitter, indexes: tuple[int, ...]) -> Sequence[Sequence[str]]:
    """Nothing, unless one character separates the fields, and every line has enough of them."""
    text = "\n".join([*lines, "end"])
    for layout in _layouts(split, text) if text.count("\n") == len(lines) else ():
        *rows, _ = _line_pattern(layout, indexes).findall(text)
        if len(rows) == len(lines):
            return [rows] if len(indexes) == 1 else list(zip(*rows, strict=True))
    return ()


def _layouts(split: Splitter, text: str) -> Sequence[_Layout]:
    if isinstance(split, ByCharacter) and split.separator != "\n":
        mark = re.escape(split.separator)
        return [_Layout("", f"[^{mark}]*+", mark, f"[^{mark}\n]*+")]
    return _WITH_SPACES if split is str.split and "\t" not in text else ()


@lru_cache
def _line_pattern(layout: _Layout, indexes: tuple[int, ...]) -> re.Pattern[str]:
    """It matches a line, or else the rest of the text."""
    fields = [f"({layout.field})" if index in indexes else layout.field for index in range(1, indexes[-1])]
    line = layout.margin + layout.gap.join([*fields, f"({layout.last_field})"])
    return re.compile(f"{line}.*+\n|(?s:.+)")
