"""The hot loops of the text commands, in C.

A block is whole lines, each with its `end`, which is one byte. Blanks are spaces, tabs and newlines.
"""

from typing import TypeAlias

Position: TypeAlias = tuple[int, int, bool]
"""A field, a byte in it, and whether to skip blanks first. In a stop, 0 is the line's or field's end."""
Key: TypeAlias = tuple[Position, Position, bool, bool]
"""Its start, its stop, whether it is a decimal number, and whether the greatest comes first."""
Run: TypeAlias = tuple[bytes, int]
"""A line with its end, and how many times it has come."""

def count(data: bytes, byte: bytes, /) -> int: ...
def lines_with(block: bytes, end: bytes, literals: list[bytes], fold: bool, invert: bool, /) -> bytes:
    """The lines that hold any of the literals, or with `invert`, none. `fold` ignores ASCII's case."""

def lines_matching(block: bytes, end: bytes, table: bytes, invert: bool, /) -> bytes:
    """The lines that an automaton accepts, or with `invert`, doesn't, and all that go beyond ASCII."""

def replace(block: bytes, end: bytes, old: bytes, new: bytes, everywhere: bool, /) -> bytes:
    """Replace the first `old` in each line, or all."""

def cut(
    block: bytes,
    end: bytes,
    delimiter: bytes,
    ranges: list[tuple[int, int]],
    glue: bytes,
    only_delimited: bool,
    /,
) -> bytes:
    """The fields in `ranges`, which are in order and count as slices do. A line of one field stays whole."""

def columns(lines: list[str], separator: bytes, indexes: list[int], /) -> list[list[str]]:
    """For each of the ascending `indexes`, from 1, that field of every line.

    `separator` is an ASCII character, or empty for runs of blanks. A surrogate is a `UnicodeEncodeError`.
    """

def sort(block: bytes, end: bytes, keys: list[Key], separator: bytes, unique: bool, /) -> bytes:
    """A stable sort. With no `separator`, blanks start a field. `unique` keeps the first of equal lines."""

def uniq(
    block: bytes, end: bytes, before: Run, singles: bool, repeats: bool, counted: bool, /
) -> tuple[bytes, Run]:
    """The first line of each wanted run that the block finishes, and the run that it leaves open.

    Start with `(b"", 0)`, and finish with an empty block. `counted` puts each run's length before its line.
    """
