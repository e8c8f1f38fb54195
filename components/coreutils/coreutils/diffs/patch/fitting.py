"""Fitting hunks to a file, near where they say that they belong."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from coreutils.diffs.patch.reading import Hunk


class Place(NamedTuple):
    start: int
    fuzz: int  # how many lines of context at each end were disregarded


class Editor:
    """Makes a new file from an old one and hunks, which must come in order."""

    def __init__(self, lines: list[bytes], key: Callable[[bytes], bytes]) -> None:
        self._lines, self._key = lines, key
        self._keys = list(map(key, lines))
        self._written: list[bytes] = []
        self._consumed = 0
        self.offset = 0
        """How far from its stated place the last hunk was."""

    @property
    def growth(self) -> int:
        return len(self._written) - self._consumed

    def locate(self, hunk: Hunk, fuzz: int) -> Place | None:
        """Where the hunk fits. Less context on one side than on the other means that the file ends there."""
        wanted, total = list(map(self._key, hunk.side(b"-"))), len(self._lines)
        guess = hunk.old_start + self.offset
        if not wanted:
            return Place(max(min(guess, total), self._consumed), 0)
        before, after = hunk.context
        skip_before, skip_after = fuzz + before - max(before, after), fuzz + after - max(before, after)
        if skip_before < 0 and hunk.old_start == 0:
            starts = iter([0])
        elif skip_after < 0:
            starts = iter([total - len(wanted)])
        else:
            starts = _outwards(guess, max(self._consumed - before, 0), total - len(wanted) + skip_after)
        first = max(skip_before, 0)
        core = wanted[first : len(wanted) - max(skip_after, 0)]
        for start in starts:
            if (
                start >= max(self._consumed - before, 0)
                and self._keys[start + first : start + first + len(core)] == core
            ):
                return Place(start, fuzz)
        return None

    def apply(self, hunk: Hunk, place: Place) -> None:
        position = place.start
        for mark, text in hunk.lines:
            if mark != b" ":
                self._written += self._lines[self._consumed : position]
                self._written += [text] if mark == b"+" else []
                self._consumed = max(self._consumed, position + (mark == b"-"))
            position += mark != b"+"
        self.offset = place.start - hunk.old_start

    def result(self) -> bytes:
        lines = self._written + self._lines[self._consumed :]
        return b"".join([line if line.endswith(b"\n") else line + b"\n" for line in lines[:-1]] + lines[-1:])


def _outwards(guess: int, lowest: int, highest: int) -> Iterator[int]:
    """The numbers from `lowest` to `highest`, nearest to `guess` first."""
    guess = min(max(guess, lowest), highest)
    for distance in range(max(guess - lowest, highest - guess) + 1):
        if guess + distance <= highest:
            yield guess + distance
        if distance and guess - distance >= lowest:
            yield guess - distance
