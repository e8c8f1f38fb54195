"""Sorting in little more memory than the text itself takes.

As separate strings, short lines take many times their size. So a large input is sorted a run at a time,
each run is packed back into blocks of text, and the runs are merged a block at a time.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cmp_to_key

from coreutils.text.sort.order import Order

_RUN_BYTES = 24 << 20
_RUN_LINES = 600_000
_BATCH_LINES = 4096


def sort_blocks(blocks: Iterable[str], order: Order) -> Iterator[list[str]]:
    """Read all the blocks, and return their lines in order, in batches."""
    runs: list[list[str]] = []
    lines: list[str] = []
    size = 0
    for block in blocks:
        if size > _RUN_BYTES or len(lines) > _RUN_LINES:
            runs.append(_pack(lines, order))
            lines, size = [], 0
        lines += block.split(order.end)
        size += len(block)
    if runs:
        return merge([*runs, _pack(lines, order)], order)
    return _batches(order.sorted(lines))


def merge(runs: list[list[str]], order: Order) -> Iterator[list[str]]:
    """The lines of sorted runs of blocks, in batches. Of equal lines, an earlier run's come first."""
    rank = cmp_to_key(order.compare)
    waiting = [run[::-1] for run in runs]
    heads: list[list[str]] = [[] for _ in runs]
    runs.clear()
    previous: list[str] = []
    while True:
        for head, blocks in zip(heads, waiting, strict=True):
            if not head and blocks:
                head += blocks.pop().split(order.end)
        if not any(heads):
            return
        # No line still packed can come before the least of the heads' last lines.
        limit, first = min((rank(head[-1]), index) for index, head in enumerate(heads) if head)
        batch = previous.copy()
        for index, head in enumerate(heads):
            search = bisect_right if index < first else bisect_left
            cut = len(head) if index == first else search(head, limit, key=rank)
            batch += head[:cut]
            del head[:cut]
        batch = order.sorted(batch)
        yield batch[len(previous) :]
        previous = batch[-1:] if order.unique else []


def _pack(lines: list[str], order: Order) -> list[str]:
    return list(map(order.end.join, _batches(order.sorted(lines))))


def _batches(lines: list[str]) -> Iterator[list[str]]:
    return (lines[start : start + _BATCH_LINES] for start in range(0, len(lines), _BATCH_LINES))
