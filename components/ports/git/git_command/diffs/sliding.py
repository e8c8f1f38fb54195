"""Choosing where a run of changed lines goes, when it could equally lie a little higher or lower."""

from collections.abc import Sequence
from functools import cache

from git_command.diffs.matching import Lines

_MAX_SLIDE, _MAX_BLANKS, _MAX_INDENT = 100, 20, 200
_BLANK = -1
_INDENT_WEIGHT = 60


class _Run:
    """A cursor over the runs of changed lines, empty ones included. The flags end with a spare 0."""

    def __init__(self, lines: Lines, changed: bytearray) -> None:
        self._lines, self._changed = lines, changed
        self.start, self.end = 0, changed.find(0)

    def __len__(self) -> int:
        return self.end - self.start

    def skip(self, count: int) -> None:
        for _ in range(count):
            self.start = self.end + 1
            self.end = self._changed.find(0, self.start)

    def back(self) -> None:
        self.end = self.start - 1
        self.start = self._changed.rfind(0, 0, self.end) + 1

    def slide_up(self) -> bool:
        if not self.start or self._lines[self.start - 1] != self._lines[self.end - 1]:
            return False
        self.end -= 1
        self._changed[self.start - 1], self._changed[self.end] = 1, 0
        self.start = self._changed.rfind(0, 0, self.start) + 1
        return True

    def slide_down(self) -> bool:
        if self.end == len(self._lines) or self._lines[self.start] != self._lines[self.end]:
            return False
        self._changed[self.start], self._changed[self.end] = 0, 1
        self.start, self.end = self.start + 1, self._changed.find(0, self.end)
        return True


def slide(lines: Lines, changed: bytearray, other: bytearray, text: Sequence[bytes] | None) -> None:
    """Join each run to its neighbours, and put it opposite a change in the other file if it can be.

    Otherwise it goes as low as possible, or given the `text`, where the indentation suggests.
    """
    run, opposite = _Run(lines, changed), _Run((), other)
    while (start := changed.find(1, run.start)) >= 0:
        opposite.skip(start - run.start)
        run.start, run.end = start, changed.find(0, start)
        size = 0
        while size != len(run):
            size = len(run)
            while run.slide_up():
                opposite.back()
            highest, can_align = run.end, bool(opposite)
            while run.slide_down():
                opposite.skip(1)
                can_align = can_align or bool(opposite)
        best = _best_end(text, size, highest, run.end) if text and highest < run.end else run.end
        while (not opposite) if can_align else run.end > best:
            run.slide_up()
            opposite.back()
        if run.end == len(lines):
            return
        run.skip(1)
        opposite.skip(1)


def _best_end(text: Sequence[bytes], size: int, highest: int, lowest: int) -> int:
    best, best_indent, best_penalty = None, 0, 0
    for end in range(max(highest, lowest - size - 1, lowest - _MAX_SLIDE), lowest + 1):
        indent, penalty = map(sum, zip(_score(text, end), _score(text, end - size), strict=True))
        deeper = (indent > best_indent) - (indent < best_indent)
        if best is None or _INDENT_WEIGHT * deeper + penalty <= best_penalty:
            best, best_indent, best_penalty = end, indent, penalty
    return lowest if best is None else best


@cache
def _indent(line: bytes) -> int:
    if not (rest := line.lstrip()):
        return _BLANK
    return min(len(line[: -len(rest)].translate(None, b"\r\v\f").expandtabs()), _MAX_INDENT)


def _nearest_text(text: Sequence[bytes], places: range) -> tuple[int, int]:
    """How many blank lines come first, and the indentation of the line after them."""
    for blanks, at in enumerate(places):
        if blanks == _MAX_BLANKS:
            return blanks, 0
        if _indent(text[at]) != _BLANK:
            return blanks, _indent(text[at])
    return len(places), 0 if len(places) == _MAX_BLANKS else _BLANK


def _score(text: Sequence[bytes], at: int) -> tuple[int, int]:
    """The indentation and the penalty of a cut before a line. The weights are git's."""
    own = _indent(text[at]) if at < len(text) else _BLANK
    blanks_above, above = _nearest_text(text, range(at - 1, -1, -1))
    blanks_below, below = _nearest_text(text, range(at + 1, len(text)))
    blanks_below = 1 + blanks_below if own == _BLANK else 0
    blanks, indent = blanks_above + blanks_below, below if own == _BLANK else own
    penalty = (at == 0) + 21 * (at >= len(text)) - 30 * blanks + 6 * blanks_below
    if _BLANK in (indent, above) or indent == above:
        return indent, penalty
    if indent > above:
        return indent, penalty + (10 if blanks else -4)
    return indent, penalty + (17 if blanks else 24 if below > indent else 23)
