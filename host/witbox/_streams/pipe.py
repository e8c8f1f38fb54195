"""Pipes. They live in the host's memory, so they use no descriptor and hand over whole blocks."""

import errno
import threading
from collections import deque

from witbox._streams.base import CHUNK, Stream, Waiter, failure
from witbox._streams.quota import Quota

_CAPACITY = 256 << 10
_BLOCK_COST = 64
"""What Python spends on a block beside its content. Without it, tiny writes would escape the limit."""


class _Pipe:
    def __init__(self, memory: Quota, files: Quota, capacity: float) -> None:
        files.take()
        self.memory, self.files, self.capacity = memory, files, capacity
        self.changed = threading.Condition()
        self.blocks: deque[bytes] = deque()
        self.offset = 0
        """How much of the first block has been read."""
        self.held = 0
        self.reading = self.writing = True

    def add(self, block: bytes) -> None:
        self.memory.take(len(block) + _BLOCK_COST)
        self.held += len(block) + _BLOCK_COST
        self.blocks.append(block)
        self.changed.notify_all()

    def take(self, end: int) -> bytes:
        """The first block's unread bytes, up to `end`."""
        block = self.blocks[0]
        data, self.offset = block[self.offset : end], end
        if end >= len(block):
            self.blocks.popleft()
            self.offset = 0
            self.held -= len(block) + _BLOCK_COST
            self.memory.give_back(len(block) + _BLOCK_COST)
            self.changed.notify_all()
        return data

    def has_input(self) -> bool:
        return bool(self.blocks) or not self.writing

    def has_room(self) -> bool:
        return self.held < self.capacity or not self.reading

    def end_closed(self) -> None:
        self.changed.notify_all()
        if not self.reading and not self.writing:
            self.files.give_back()


class _ReadingEnd(Stream):
    def __init__(self, pipe: _Pipe) -> None:
        self._pipe = pipe

    def read(self, limit: int, waiter: Waiter) -> bytes:
        pipe, parts = self._pipe, []
        with pipe.changed:
            waiter.wait(pipe.changed, pipe.has_input)
            while pipe.blocks and limit:
                parts.append(pipe.take(pipe.offset + limit))
                limit -= len(parts[-1])
        return b"".join(parts)

    def read_until(self, delimiter: int, limit: int, waiter: Waiter) -> bytes:
        pipe = self._pipe
        with pipe.changed:
            waiter.wait(pipe.changed, pipe.has_input)
            if not pipe.blocks:
                return b""
            end = pipe.offset + limit
            return pipe.take(pipe.blocks[0].find(delimiter, pipe.offset, end) + 1 or end)

    def unread(self, data: bytes) -> None:
        pipe = self._pipe
        with pipe.changed:
            rest = pipe.take(len(pipe.blocks[0])) if pipe.blocks else b""
            pipe.add(data + rest)
            pipe.blocks.rotate()

    def readable(self, seconds: float, waiter: Waiter) -> bool:
        with self._pipe.changed:
            return waiter.wait(self._pipe.changed, self._pipe.has_input, seconds)

    def close(self) -> None:
        pipe = self._pipe
        with pipe.changed:
            pipe.reading = False
            pipe.blocks.clear()
            pipe.memory.give_back(pipe.held)
            pipe.end_closed()


class _WritingEnd(Stream):
    def __init__(self, pipe: _Pipe) -> None:
        self._pipe = pipe

    def writable(self, seconds: float, waiter: Waiter) -> bool:
        with self._pipe.changed:
            return waiter.wait(self._pipe.changed, self._pipe.has_room, seconds)

    def write(self, data: bytes, waiter: Waiter) -> None:
        pipe = self._pipe
        with pipe.changed:
            for start in range(0, len(data), CHUNK):
                waiter.wait(pipe.changed, pipe.has_room)
                if not pipe.reading:
                    raise failure(errno.EPIPE)
                pipe.add(data[start : start + CHUNK])

    def close(self) -> None:
        with self._pipe.changed:
            self._pipe.writing = False
            self._pipe.end_closed()


def make_pipe(memory: Quota, files: Quota, *, unbounded: bool) -> tuple[Stream, Stream]:
    pipe = _Pipe(memory, files, float("inf") if unbounded else _CAPACITY)
    return _ReadingEnd(pipe), _WritingEnd(pipe)
