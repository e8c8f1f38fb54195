"""Taking the same fields out of many records at once, which is far faster than splitting each record."""

import re
from collections.abc import Sequence
from functools import lru_cache

from awk_command.runtime.splitting import ByCharacter, Splitter
from awk_command.runtime.values import to_number

# For fewer records, compiling a pattern would cost more than it saves.
_WORTH_A_PATTERN = 200
_IN_A_NUMBER = b"0123456789.+-eE "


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
    if isinstance(split, ByCharacter) and split.separator != "\n":
        pattern = _line_pattern(split.separator, indexes)
    elif split is str.split and "\t" not in text:
        pattern = _line_pattern(" ", indexes)
    else:
        return ()
    rows = pattern.findall(text)
    if not len(rows) - 1 == len(lines) == text.count("\n"):
        return ()
    del rows[-1]
    return [rows] if len(indexes) == 1 else list(zip(*rows, strict=True))


@lru_cache
def _line_pattern(separator: str, indexes: tuple[int, ...]) -> re.Pattern[str]:
    """It matches a line, or else the rest of the text.

    `re` is quickest at skipping all but one character, so a field may run on past a newline. The line was
    then too short, which shows in the number of matches.
    """
    mark = re.escape(separator)
    start, field, gap = (" *+", "[^ ]++", " ++") if separator == " " else ("", f"[^{mark}]*+", mark)
    leading = "".join(
        f"({field}){gap}" if index in indexes else field + gap for index in range(1, indexes[-1])
    )
    return re.compile(f"{start}{leading}([^{mark}\n]*+).*+\n|(?s:.+)")
