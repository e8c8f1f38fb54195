"""One process's way through a seeded, recorded or replayed run."""

from __future__ import annotations

import hashlib
import itertools
import math
import os
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from witbox._streams.base import CHUNK, Stream, Waiter
from witbox._streams.devices import Random

if TYPE_CHECKING:
    from witbox._journal.clocks import Clock
    from witbox._journal.director import Director, Ready

T = TypeVar("T")

_SHOWN = 120


class Track:
    """Only one thread uses it. A helper thread of the same process gets a branch."""

    def __init__(self, director: Director, place: str, name: str, waiter: Waiter, clock: Clock) -> None:
        self.director, self.name, self.waiter, self.clock = director, name, waiter, clock
        self.place = place
        """`1.2.1` is the first child of the second child of the first. No race can change it."""
        self.notes: dict[str, list[Any]] = defaultdict(list)
        """What it has seen since its last step, such as the time. They are stored with its next."""
        self.timer: tuple[int, int] | None = None
        """The duration and the real deadline of a timer that it has made and not yet waited on."""
        self._branches, self._draws = itertools.count(1), itertools.count()
        self._in_effect = False

    def branch(self, name: str, waiter: Waiter) -> Track:
        return Track(self.director, f"{self.place}.{next(self._branches)}", name, waiter, self.clock.branch())

    def random(self, size: int) -> bytes:
        return hashlib.shake_256(self.director.key + f"{self.place} {next(self._draws)}".encode()).digest(
            size
        )

    def reading(self, clock: str) -> int:
        """Of the `wall` or the `steady` clock."""
        return self.director.reading(self, clock, self.clock.wall if clock == "wall" else self.clock.steady)

    def settled(self, kind: str, value: T) -> T:
        """For a value that a race decides: the recorded one if there is one, and otherwise this."""
        recalled: T | None = self.director.recall(self, kind)
        if recalled is not None:
            return recalled
        self.director.note(self, kind, value)
        return value

    def step(self, action: str, work: Callable[[], T], ready: Ready | None = None) -> T:
        """Do something to what processes share. `work` must not wait once `ready` says yes."""
        return self.director.step(self, action, work, ready)

    def observe(self, action: str, work: Callable[[], T]) -> T:
        """Get plain data from outside. A replay doesn't do `work`."""
        return self.director.observe(self, action, work)

    def effect(self, action: str, detail: object, work: Callable[[], T]) -> T:
        """Like `observe`, for work that changes the world, and so must never be done twice."""
        if self._in_effect:
            return work()
        self._in_effect = True
        try:
            return self.director.effect(self, f"{action} {brief(detail)}", work)
        finally:
            self._in_effect = False

    def wait_at_most(self, seconds: float, action: str, work: Callable[[], T], ready: Ready) -> T:
        """A step that is taken once `ready`, or else when the time is up, when `work` gives nothing."""
        if not self.director.is_replaying(self):
            ready(seconds)
        result = self.step(action, work)
        if not result and 0 < seconds < math.inf:
            self.clock.advance(int(seconds * 1e9))
        return result

    def read(self, stream: Stream, limit: int, delimiter: int | None = None) -> bytes:
        def take() -> bytes:
            if delimiter is not None:
                return stream.read_until(delimiter, limit, self.waiter)
            return stream.read(limit, self.waiter)

        if isinstance(stream, Random):
            size = min(limit, Random.MAX_READ) if delimiter is None else 1
            return self.step("read random bytes", lambda: self.random(size))
        if stream.is_outside:
            return self.observe("read its input", take)
        return self.step("read", take, lambda seconds: stream.readable(seconds, self.waiter))

    def write(self, stream: Stream, data: bytes) -> None:
        for start in range(0, len(data) or 1, CHUNK):
            piece = data[start : start + CHUNK]
            work = partial(stream.write, piece, self.waiter)
            self.step(
                f"write {brief(piece, 40)}", work, lambda seconds: stream.writable(seconds, self.waiter)
            )

    def pump(self, fd: int, stream: Stream, block: int) -> None:
        """Copy from a pipe of the host's. A replay cuts the bytes into the pieces that they came in."""
        while True:
            size, data = self.director.recall(self, "size"), b""
            while more := os.read(fd, (size or block) - len(data)):
                data += more
                if len(data) >= (size or 0):
                    break
            if not data:
                return
            self.director.note(self, "size", len(data))
            self.write(stream, data)

    def open_exchange(self) -> Callable[[str, bytes, Callable[[], Any]], Any]:
        self.step("start a request", lambda: None)
        branch = self.branch(self.name, self.waiter)
        return lambda request, body, send: branch.effect(f"send {brief(request)} with", body, send)


def brief(value: object, shown: int = _SHOWN) -> str:
    """Short and safe to print, and yet different for different values."""
    if not isinstance(value, str | bytes):
        text = repr(value)
        return text if len(text) <= shown else f"{text[:shown]}… (checksum {zlib.crc32(text.encode()):08x})"
    start = repr(value[:shown]).removeprefix("b")
    if len(value) <= shown:
        return start
    start = start[: shown + 1]
    data = value.encode(errors="backslashreplace") if isinstance(value, str) else value
    return f"{start}… ({len(data):,} bytes, checksum {zlib.crc32(data):08x})"
