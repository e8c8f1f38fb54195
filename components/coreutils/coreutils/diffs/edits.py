"""The shortest list of changes that turns one sequence into another.

This is Myers's linear-space algorithm ("An O(ND) Difference Algorithm and Its Variations", 1986). Where
several answers are equally short, it picks the one that people know from GNU diff.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

# The search takes time in the square of this. Past it, a region is cut up by cheaper means.
_EDIT_BUDGET = 400

# A line is new (n), shared with the other file (s), or so common there (c) that a match means little.
_NEW_TEXT = re.compile("n(?:[nc]*n)?")
_EDGE = re.compile("^(?:.{0,7}?nnn|.{8}[^n]*|.*)")

_Point = tuple[int, int]


@dataclass(frozen=True)
class Change:
    """The `old` lines of the first file give way to the `new` lines of the second."""

    old: range
    new: range


def find_changes(
    old: Sequence[Hashable], new: Sequence[Hashable], *, margin: int = 0, minimal: bool = False
) -> list[Change]:
    """The changes in order. None lies more than `margin` lines into the common start or end."""
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    head, tail = max(head - margin, 0), max(tail - margin, 0)
    numbers: dict[Hashable, int] = {}
    left = [numbers.setdefault(line, len(numbers)) for line in old[head : len(old) - tail]]
    right = [numbers.setdefault(line, len(numbers)) for line in new[head : len(new) - tail]]

    removed, added = _mark_changed(left, right, minimal)
    _slide_runs(left, removed, added)
    _slide_runs(right, added, removed)
    return list(_pair_runs(removed, added, head))


def _common_length(old: Sequence[Hashable], new: Sequence[Hashable]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _mark_changed(left: list[int], right: list[int], minimal: bool) -> tuple[bytearray, bytearray]:
    """A flag for each line of each side, and a final 0."""
    left_at, right_at = _worth_matching(left, right, minimal), _worth_matching(right, left, minimal)
    removed, added = bytearray(b"\1" * len(left) + b"\0"), bytearray(b"\1" * len(right) + b"\0")
    for x, y in _matches([left[index] for index in left_at], [right[index] for index in right_at], minimal):
        removed[left_at[x]] = added[right_at[y]] = 0
    return removed, added


def _worth_matching(lines: list[int], others: list[int], minimal: bool) -> list[int]:
    """The indices of the lines that the other side has too.

    Unless `minimal`, a very common line deep inside new text is left out, so that a rewritten passage stays
    one change and isn't cut up wherever both versions happen to have a blank line.
    """
    counts = Counter(others)
    common = len(others) if minimal else 5 * _rough_root(len(lines) // 64)
    kinds = "".join(["n" if not counts[line] else "c" if counts[line] > common else "s" for line in lines])
    return [index for index, kind in enumerate(_NEW_TEXT.sub(_absorb_common, kinds)) if kind != "n"]


def _absorb_common(passage: re.Match[str]) -> str:
    """Count a passage's common lines as new, if they are few, scattered, and away from its edges."""
    kinds = passage[0]
    if kinds.count("c") * 4 > len(kinds):
        return kinds
    kinds = re.sub(f"c{{{_rough_root(len(kinds) // 4) + 1},}}", lambda run: "s" * len(run[0]), kinds)
    for _ in ("start", "end"):
        kinds = _EDGE.sub(lambda edge: edge[0].replace("c", "s"), kinds)[::-1]
    return kinds.replace("c", "n")


def _rough_root(number: int) -> int:
    """The square root, rounded down to a power of two."""
    return 1 << max(number.bit_length() - 1, 0) // 2


def _matches(left: list[int], right: list[int], minimal: bool) -> Iterator[_Point]:
    """The positions of a longest common subsequence, in no order."""
    regions = [((0, 0), (len(left), len(right)))]
    while regions:
        (x, y), (x_end, y_end) = regions.pop()
        while x < x_end and y < y_end and left[x] == right[y]:
            yield x, y
            x, y = x + 1, y + 1
        while x < x_end and y < y_end and left[x_end - 1] == right[y_end - 1]:
            x_end, y_end = x_end - 1, y_end - 1
            yield x_end, y_end
        if x < x_end and y < y_end:
            cuts = _cuts(left[x:x_end], right[y:y_end], minimal)
            regions += pairwise([(x, y), *((x + across, y + down) for across, down in cuts), (x_end, y_end)])


def _cuts(left: list[int], right: list[int], minimal: bool) -> list[_Point]:
    """Points that the path of edits goes through: its middle, found by searching from both ends at once."""
    width, height = len(left), len(right)
    # For each diagonal x - y, the furthest x reached. Negative diagonals wrap round to the lists' ends.
    forward, backward = [-1] * (width + height + 3), [width + 1] * (width + height + 3)
    last = width - height
    forward[1], backward[last - 1] = 0, width
    for edits in range(width + height if minimal else _EDIT_BUDGET):
        for diagonal in _diagonals(0, edits, width, height):
            x = max(forward[diagonal - 1] + 1, forward[diagonal + 1])
            y = x - diagonal
            while x < width and y < height and left[x] == right[y]:
                x, y = x + 1, y + 1
            forward[diagonal] = x
            if last & 1 and abs(diagonal - last) < edits and backward[diagonal] <= x:
                return [(x, y)]
        for diagonal in _diagonals(last, edits, width, height):
            x = min(backward[diagonal - 1], backward[diagonal + 1] - 1)
            y = x - diagonal
            while x > 0 and y > 0 and left[x - 1] == right[y - 1]:
                x, y = x - 1, y - 1
            backward[diagonal] = x
            if not last & 1 and abs(diagonal) <= edits and x <= forward[diagonal]:
                return [(x, y)]
    reached = (
        (forward[diagonal], forward[diagonal] - diagonal) for diagonal in _diagonals(0, edits, width, height)
    )
    return _anchors(left, right) or [max(((min(x, width), min(y, height)) for x, y in reached), key=sum)]


def _diagonals(centre: int, edits: int, width: int, height: int) -> range:
    """The diagonals of the grid that lie `edits` steps from `centre`, highest first."""
    highest = centre + edits
    if highest > width:
        highest = width - (highest - width) % 2
    return range(highest, max(centre - edits, -height) - 1, -2)


def _anchors(left: list[int], right: list[int]) -> list[_Point]:
    """The longest chain of lines that each side has exactly once, in the same order."""
    left_counts, right_counts = Counter(left), Counter(right)
    places = {line: y for y, line in enumerate(right) if left_counts[line] == right_counts[line] == 1}
    ends: list[_Point] = []  # for each length, the end of the chain that stops earliest on the right
    previous: dict[_Point, list[_Point]] = {}
    for point in ((x, places[line]) for x, line in enumerate(left) if line in places):
        length = bisect_left(ends, point[1], key=lambda end: end[1])
        previous[point] = ends[length - 1 : length]
        ends[length : length + 1] = [point]
    chain = ends[-1:]
    while chain and previous[chain[-1]]:
        chain += previous[chain[-1]]
    return chain[::-1]


def _slide_runs(lines: list[int], changed: bytearray, other: bytearray) -> None:
    """Move each run of changed lines that could equally lie elsewhere.

    It joins its neighbours if it can. Then it goes opposite a change in the other file, or else as late
    as possible.
    """
    # A gap is the place before the nth unchanged line, and has the same number in both files.
    other_gaps = _runs(other)
    end = gap = 0
    while (start := changed.find(1, end)) >= 0:
        gap += start - end
        end, length = changed.find(0, start), 0
        while length != end - start:
            length = end - start
            while start and lines[start - 1] == lines[end - 1]:
                changed[start - 1], changed[end - 1] = 1, 0
                start, end, gap = changed.rfind(0, 0, start) + 1, end - 1, gap - 1
            opposite = end if gap in other_gaps else None
            while end < len(lines) and lines[start] == lines[end]:
                changed[start], changed[end] = 0, 1
                start, end, gap = start + 1, changed.find(0, end), gap + 1
                opposite = end if gap in other_gaps else opposite
        while opposite is not None and opposite < end:
            start, end, gap = start - 1, end - 1, gap - 1
            changed[start], changed[end] = 1, 0


def _runs(changed: bytearray) -> dict[int, int]:
    """The length of the run of changed lines in each gap that has one."""
    runs = {}
    end = gap = 0
    while (start := changed.find(1, end)) >= 0:
        gap += start - end
        end = changed.find(0, start)
        runs[gap] = end - start
    return runs


def _pair_runs(removed: bytearray, added: bytearray, offset: int) -> Iterator[Change]:
    old_runs, new_runs = _runs(removed), _runs(added)
    old_offset = new_offset = offset
    for gap in sorted(old_runs.keys() | new_runs.keys()):
        old_start, new_start = gap + old_offset, gap + new_offset
        old_offset += old_runs.get(gap, 0)
        new_offset += new_runs.get(gap, 0)
        yield Change(range(old_start, gap + old_offset), range(new_start, gap + new_offset))
