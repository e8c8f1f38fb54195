"""Sorting in little more memory than the text itself takes.

Sorting needs memory for each line, and room for its result. So a large input is sorted a run at a time,
and the runs are merged a block at a time. A block is whole lines, each with its end.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cmp_to_key

import kernels
from unixkit.streams import BLOCK_SIZE

from coreutils.text.sort.order import Order

_RUN_BYTES = 24 << 20
_RUN_LINES = 600_000


def sort_blocks(blocks: Iterable[bytes], order: Order) -> Iterator[bytes]:
    """Read all the blocks, and return their lines in order, as blocks."""
    runs: list[list[bytes]] = []
    held: list[bytes] = []
    size = count = 0
    for block in blocks:
        if size > _RUN_BYTES or count > _RUN_LINES:
            runs.append(list(_sorted_run(held, order)))
            size = count = 0
        held.append(block)
        size += len(block)
        count += kernels.count(block, order.end)
    last = _sorted_run(held, order)
    return merge([*runs, list(last)], order) if runs else last


def merge(runs: list[list[bytes]], order: Order) -> Iterator[bytes]:
    """The lines of sorted runs of blocks. Of equal lines, an earlier run's come first."""
    rank = cmp_to_key(order.compare)
    waiting = [run[::-1] for run in runs]
    heads: list[list[str]] = [[] for _ in runs]
    runs.clear()
    previous = b""
    while True:
        for head, blocks in zip(heads, waiting, strict=True):
            if not head and blocks:
                head += order.split(blocks.pop())
        if not any(heads):
            return
        # No line still waiting can come before the least of the heads' last lines.
        limit, first = min((rank(head[-1]), index) for index, head in enumerate(heads) if head)
        batch: list[str] = []
        for index, head in enumerate(heads):
            search = bisect_right if index < first else bisect_left
            cut = len(head) if index == first else search(head, limit, key=rank)
            batch += head[:cut]
            del head[:cut]
        block = order.sorted(previous + order.join(batch))
        yield block.partition(order.end)[2] if previous else block
        if order.unique:
            previous = block[block.rfind(order.end, 0, -1) + 1 :]


def _sorted_run(held: list[bytes], order: Order) -> Iterator[bytes]:
    """Empties `held`, to free its memory."""
    whole = b"".join(held)
    held.clear()
    return _blocks(order.sorted(whole), order.end)


def _blocks(whole: bytes, end: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(whole):
        stop = whole.find(end, start + BLOCK_SIZE) + 1 or len(whole)
        yield whole[start:stop]
        start = stop
