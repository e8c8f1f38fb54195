"""The difference between two texts, in time that grows only a little faster than their length.

difflib's matcher is quadratic or worse, and a guest chooses both texts. So lines that are unique in both are
matched first, as in patience diff, and Myers's search fills the gaps but looks only so far ahead. The result
is always a correct patch, and for ordinary edits a short one.
"""

import difflib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_EFFORT = 1_000_000
"""About how many steps of search one file gets."""
_FEWEST_EDITS, _MOST_EDITS = 8, 256
"""How far the search looks ahead, however long or short the file is."""

_Pair = tuple[int, int]


def hunks(old: bytes, new: bytes) -> Iterator[str]:
    """The lines of a unified diff, without its two file names."""
    before, after = _lines(old), _lines(new)
    for group in _Matcher(before, after).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{_span(old_start, old_end)} +{_span(new_start, new_end)} @@\n"
        for kind, old_start, old_end, new_start, new_end in group:
            yield from _marked(" " if kind == "equal" else "-", before[old_start:old_end])
            if kind != "equal":
                yield from _marked("+", after[new_start:new_end])


class _Matcher(difflib.SequenceMatcher[str]):
    """difflib's grouping into hunks, on our own matches."""

    def __init__(self, before: Sequence[str], after: Sequence[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[difflib.Match]:
        runs: list[list[int]] = []
        for old, new in _matches(self._before, self._after):
            if runs and (old - runs[-1][0]) == (new - runs[-1][1]) == runs[-1][2]:
                runs[-1][2] += 1
            else:
                runs.append([old, new, 1])
        return [difflib.Match(*run) for run in [*runs, [len(self._before), len(self._after), 0]]]


def _matches(before: Sequence[str], after: Sequence[str]) -> Iterator[_Pair]:
    """The places of lines that stay, in order."""
    common = set(before) & set(after)
    old_places, new_places = (
        [at for at, line in enumerate(text) if line in common] for text in (before, after)
    )
    old, new = [before[at] for at in old_places], [after[at] for at in new_places]
    reach = min(max(_EFFORT // (len(old) + len(new) + 1), _FEWEST_EDITS), _MOST_EDITS)
    x = y = 0
    for end in [*_anchors(old, new), (len(old), len(new))]:
        while x < end[0] and y < end[1]:
            found, (x, y) = _search(old, new, (x, y), end, reach)
            yield from ((old_places[left], new_places[right]) for left, right in found)
        if end[0] < len(old):
            yield old_places[end[0]], new_places[end[1]]
        x, y = end[0] + 1, end[1] + 1


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    """The longest sequence, in the same order in both, of lines that each has once."""
    counts, places = Counter([*old, *new]), {line: at for at, line in enumerate(new)}
    ends: list[int] = []  # For each length, the least place in `new` where a sequence of that length ends.
    earlier: dict[int, tuple[int, int]] = {}
    for x, line in enumerate(old):
        if counts[line] == 2:
            length = bisect_left(ends, y := places[line])
            earlier[y] = x, ends[length - 1] if length else -1
            ends[length : length + 1] = [y]
    anchors, y = [], ends[-1] if ends else -1
    while y >= 0:
        anchors.append((earlier[y][0], y))
        y = earlier[y][1]
    return anchors[::-1]


def _search(
    old: Sequence[str], new: Sequence[str], start: _Pair, end: _Pair, reach: int
) -> tuple[list[_Pair], _Pair]:
    """The matches on the path that gets furthest with `reach` edits, and where it gets to."""
    # The furthest path on each diagonal.
    paths: dict[int, _Path] = {}
    steps: list[tuple[int, int, _Path | None]] = [(*start, None)]
    for _ in range(reach + 1):
        following: list[tuple[int, int, _Path | None]] = []
        for x, y, origin in steps:
            if x > end[0] or y > end[1] or (x - y in paths and paths[x - y].x >= x):
                continue
            first = x
            while x < end[0] and y < end[1] and old[x] == new[y]:
                x, y = x + 1, y + 1
            path = paths[x - y] = _Path(x, y, x - first, origin)
            if (x, y) == end:
                return path.matches(), end
            following += [(x + 1, y, path), (x, y + 1, path)]
        steps = following
    best = max(paths.values(), key=lambda path: path.x + path.y)
    return best.matches(), (best.x, best.y)


class _Path(NamedTuple):
    x: int
    y: int
    matched: int
    """How many lines matched just before this point."""
    origin: "_Path | None"

    def matches(self) -> list[_Pair]:
        found: list[_Pair] = []
        path: _Path | None = self
        while path:
            found += [(path.x - back, path.y - back) for back in range(1, path.matched + 1)]
            path = path.origin
        return found[::-1]


def _lines(content: bytes) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode(errors="surrogateescape"))


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: Sequence[str]) -> Iterator[str]:
    for line in lines:
        yield f"{mark}{line}" if line.endswith("\n") else f"{mark}{line}\n\\ No newline at end of file\n"
