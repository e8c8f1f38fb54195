"""The algorithms that decide which lines differ, breaking ties as git does.

Lines come as numbers, equal for equal lines. Each algorithm returns a flag for every line of each side.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence

Lines = Sequence[int]
Flags = tuple[bytearray, bytearray]
_Box = tuple[int, int, int, int]  # The start and the end in the old lines, then in the new.

_FAR = 1 << 29
_WINDOW = 100
_MAX_OCCURRENCES = 64


def _rough_root(number: int) -> int:
    return 1 << (number.bit_length() + 1) // 2


def _all_changed(old: Lines, new: Lines) -> Flags:
    return bytearray(b"\1" * len(old)), bytearray(b"\1" * len(new))


def myers(old: Lines, new: Lines, *, minimal: bool = False) -> Flags:
    """Myers's linear-space algorithm, which gives up on the shortest answer if that takes too long."""
    head, tail, shorter = 0, 0, min(len(old), len(new))
    while head < shorter and old[head] == new[head]:
        head += 1
    while tail < shorter - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    removed, added = (
        bytearray(bytes(head) + b"\1" * (len(s) - head - tail) + bytes(tail)) for s in (old, new)
    )
    old_at, new_at = _worth_matching(old, new, head, tail), _worth_matching(new, old, head, tail)
    a, b = [old[at] for at in old_at], [new[at] for at in new_at]
    budget = max(256, _rough_root(len(a) + len(b) + 3))
    pending = [(0, len(a), 0, len(b), minimal)]
    while pending:
        x, x_end, y, y_end, exact = pending.pop()
        while x < x_end and y < y_end and a[x] == b[y]:
            removed[old_at[x]] = added[new_at[y]] = 0
            x, y = x + 1, y + 1
        while x < x_end and y < y_end and a[x_end - 1] == b[y_end - 1]:
            x_end, y_end = x_end - 1, y_end - 1
            removed[old_at[x_end]] = added[new_at[y_end]] = 0
        if x < x_end and y < y_end:
            cut_x, cut_y, before, after = _split(a, b, (x, x_end, y, y_end), _FAR if exact else budget)
            pending += [(x, cut_x, y, cut_y, before), (cut_x, x_end, cut_y, y_end, after)]
    return removed, added


def _worth_matching(lines: Lines, others: Lines, head: int, tail: int) -> list[int]:
    """The places of the lines that the other side has too, less very common ones in the midst of new text."""
    counts, many = Counter(others), min(_rough_root(len(lines)), 1024)
    kinds = "".join(
        ["n" if not (n := counts[x]) else "c" if n >= many else "s" for x in lines[head : len(lines) - tail]]
    )

    def is_adrift(at: int) -> bool:
        before = kinds[max(at - _WINDOW, 0) : at].rpartition("s")[2]
        after = kinds[at + 1 : at + 1 + _WINDOW].partition("s")[0]
        around = before + after
        return "n" in before and "n" in after and (around.count("c") + 2) * 3 < around.count("n")

    return [head + at for at, kind in enumerate(kinds) if kind == "s" or (kind == "c" and not is_adrift(at))]


def _split(a: Lines, b: Lines, box: _Box, budget: int) -> tuple[int, int, bool, bool]:
    """A point on the path of edits, and whether the parts before and after it are to be solved exactly."""
    left, right, top, bottom = box
    lowest, highest = left - bottom, right - top
    f_low = f_high = left - top
    b_low = b_high = right - bottom
    odd = (f_low - b_low) & 1
    forward, backward = {f_low: left}, {b_low: right}  # The furthest x on each diagonal x - y.
    for _ in range(budget):
        f_low, f_high = f_low + (-1 if f_low > lowest else 1), f_high + (1 if f_high < highest else -1)
        for d in range(f_high, f_low - 1, -2):
            below, above = forward.get(d - 1, -1), forward.get(d + 1, -1)
            x = below + 1 if below >= above else above
            y = x - d
            while x < right and y < bottom and a[x] == b[y]:
                x, y = x + 1, y + 1
            forward[d] = x
            if odd and b_low <= d <= b_high and backward[d] <= x:
                return x, y, True, True
        b_low, b_high = b_low + (-1 if b_low > lowest else 1), b_high + (1 if b_high < highest else -1)
        for d in range(b_high, b_low - 1, -2):
            below, above = backward.get(d - 1, _FAR), backward.get(d + 1, _FAR)
            x = below if below < above else above - 1
            y = x - d
            while x > left and y > top and a[x - 1] == b[y - 1]:
                x, y = x - 1, y - 1
            backward[d] = x
            if not odd and f_low <= d <= f_high and x <= forward[d]:
                return x, y, True, True
    ahead = [(x := min(forward[d], right, bottom + d), x - d) for d in range(f_high, f_low - 1, -2)]
    behind = [(x := max(backward[d], left, top + d), x - d) for d in range(b_high, b_low - 1, -2)]
    first, last = max(ahead, key=sum), min(behind, key=sum)
    if right + bottom - sum(last) < sum(first) - left - top:
        return *first, True, False
    return *last, False, True


def _by_anchors(old: Lines, new: Lines, find: Callable[[Lines, Lines], list[_Box] | None]) -> Flags:
    """Match the runs that `find` chooses, then do the same between them. Where it gives up, use Myers."""
    removed, added = _all_changed(old, new)
    pending = [(0, len(old), 0, len(new))]
    while pending:
        x, x_end, y, y_end = pending.pop()
        if x == x_end or y == y_end:
            continue
        runs = find(old[x:x_end], new[y:y_end])
        if runs is None:
            removed[x:x_end], added[y:y_end] = myers(old[x:x_end], new[y:y_end])
        elif runs:
            after_x, after_y = x, y
            for start, end, new_start, new_end in runs:
                removed[x + start : x + end] = added[y + new_start : y + new_end] = bytes(end - start)
                pending.append((after_x, x + start, after_y, y + new_start))
                after_x, after_y = x + end, y + new_end
            pending.append((after_x, x_end, after_y, y_end))
    return removed, added


def histogram(old: Lines, new: Lines) -> Flags:
    """Builds on the run of common lines that is rarest. Merges use it."""
    return _by_anchors(old, new, _rarest_run)


def _rarest_run(a: Lines, b: Lines) -> list[_Box] | None:
    places: dict[int, list[int]] = {}
    for at, line in enumerate(a):
        places.setdefault(line, []).append(at)
    best, rarity, y = (0, 1, 0, 1), _MAX_OCCURRENCES + 1, 0
    while y < len(b):
        following, covered = y + 1, 0
        candidates = places.get(b[y], [])
        for x in candidates if len(candidates) <= rarity else ():
            if x < covered:
                continue
            start, covered = x, x + 1
            while start and start + y - x and a[start - 1] == b[start + y - x - 1]:
                start -= 1
            while covered < len(a) and covered + y - x < len(b) and a[covered] == b[covered + y - x]:
                covered += 1
            following = max(following, covered + y - x)
            count = min(len(places[line]) for line in a[start:covered])
            if best[1] - best[0] < covered - start or count < rarity:
                best, rarity = (start, covered, start + y - x, covered + y - x), count
        y = following
    if rarity <= _MAX_OCCURRENCES:
        return [best]
    return [] if places.keys().isdisjoint(b) else None


def patience(old: Lines, new: Lines) -> Flags:
    """Builds on the longest chain of lines that each side has exactly once."""
    return _by_anchors(old, new, _unique_runs)


def _unique_runs(a: Lines, b: Lines) -> list[_Box] | None:
    in_a, in_b = Counter(a), Counter(b)
    places = {line: y for y, line in enumerate(b) if in_a[line] == in_b[line] == 1}
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for y in (places[line] for line in a if line in places):
        length = bisect_left(ends, y)
        previous[y] = ends[length - 1] if length else None
        ends[length : length + 1] = [y]
    if not ends:
        return [] if in_a.keys().isdisjoint(b) else None
    chain, in_old = [ends[-1]], {line: x for x, line in enumerate(a)}
    while (earlier := previous[chain[-1]]) is not None:
        chain.append(earlier)
    runs: list[_Box] = []
    x = y = 0
    for anchor_x, anchor_y in [*((in_old[b[at]], at) for at in reversed(chain)), (len(a), len(b))]:
        size = int(anchor_x < len(a))
        while size and anchor_x > x and anchor_y > y and a[anchor_x - 1] == b[anchor_y - 1]:
            anchor_x, anchor_y, size = anchor_x - 1, anchor_y - 1, size + 1
        lead = 0
        while x + lead < anchor_x and y + lead < anchor_y and a[x + lead] == b[y + lead]:
            lead += 1
        runs += [(x, x + lead, y, y + lead), (anchor_x, anchor_x + size, anchor_y, anchor_y + size)]
        x, y = anchor_x + size, anchor_y + size
    return runs
