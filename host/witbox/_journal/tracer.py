"""The tracer of a seeded, recorded or replayed run, which turns what a process does into steps."""

from __future__ import annotations

import hashlib
import itertools
import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from witbox._journal.clocks import FixedClock
from witbox._journal.scheduler import Scheduler, Track
from witbox._journal.steps import brief
from witbox._kernel.tracing import Ready, RequestTracer, Tracer
from witbox._result import Call
from witbox._runtime.program import Imports
from witbox._streams.base import CHUNK, Status, Stream, Waiter
from witbox._streams.devices import Random
from witbox_registry.wit import types as wit

T = TypeVar("T")


class StepTracer(Tracer):
    """Hands one thread's steps to the run's scheduler. `Tracer` says what each method is for."""

    allows_reuse = False

    def __init__(
        self, scheduler: Scheduler, track: Track, imports: Callable[[wit.World], tuple[Imports, ...]]
    ) -> None:
        super().__init__(track.waiter)
        self.scheduler, self.track, self._imports = scheduler, track, imports
        self.is_recorded = scheduler.keeps_record
        self.timer: tuple[int, int] | None = None
        """The duration and the real deadline of a timer that the guest has made and not yet waited on."""
        self._branches, self._draws = itertools.count(1), itertools.count()
        self._in_effect = False

    def random(self, size: int) -> bytes:
        """Draw bytes that depend only on the run's key, the track's place, and how many draws came before."""
        label = f"{self.track.place} {next(self._draws)}"
        return hashlib.shake_256(self.scheduler.key + label.encode()).digest(size)

    def reading(self, kind: str) -> int:
        """Read the `wall` or the `steady` clock."""
        clock = self.track.clock
        return self.scheduler.reading(self.track, kind, clock.wall if kind == "wall" else clock.steady)

    def branch(self, name: str, waiter: Waiter) -> StepTracer:
        place = f"{self.track.place}.{next(self._branches)}"
        return StepTracer(
            self.scheduler, Track(place, name, waiter, self.track.clock.branch()), self._imports
        )

    def choose_pid(self, pid: int) -> int:
        return 2 + int.from_bytes(self.random(4)) // 4

    def waited_for(self, child: Tracer) -> None:
        if isinstance(child, StepTracer):  # It may be a job from a run that had no journal.
            self.track.clock.catch_up(child.track.clock)

    def end(self, status: int | None, leave: Callable[[int | None], None]) -> None:
        if status is not None:  # A process that is killed just as it ends may get either status.
            if (recorded := self.scheduler.recall(self.track, "status")) is None:
                self.scheduler.note(self.track, "status", status)
            else:
                status = recorded
        self.scheduler.last_step(self.track, "end", partial(leave, status))

    def step(self, action: str, work: Callable[[], T], ready: Ready | None = None) -> T:
        return self.scheduler.step(self.track, action, work, ready)

    def host_call(self, name: str, arguments: Sequence[object], work: Callable[[], T]) -> T:
        return self.step(_action(name, arguments), work)

    def wait(
        self, action: str, seconds: float | None, attempt: Callable[[float | None], T], ready: Ready
    ) -> T:
        ready(0)  # A wait that can never end is an error before any step.
        if seconds is None:
            return self.step(action, partial(attempt, 0), ready)
        if not self.scheduler.is_replaying(self.track):
            ready(seconds)
        result = self.step(action, partial(attempt, 0))
        if not result and 0 < seconds < math.inf:
            self.track.clock.advance(int(seconds * 1e9))
        return result

    def observe(self, action: str, work: Callable[[], T]) -> T:
        return self.scheduler.observe(self.track, action, work)

    def observe_status(self, name: str, arguments: Sequence[object], work: Callable[[], Status]) -> Status:
        return Status(*self.observe(_action(name, arguments), lambda: self.track.clock.show(work())))

    def effect(self, action: str, detail: object, work: Callable[[], T]) -> T:
        if self._in_effect:
            return work()
        self._in_effect = True
        try:
            return self.scheduler.effect(self.track, f"{action} {brief(detail)}", work)
        finally:
            self._in_effect = False

    def changed_file(self, status: Callable[[], Status]) -> None:
        if isinstance(self.track.clock, FixedClock):
            with suppress(OSError):
                self.track.clock.stamp(status())

    def read(self, stream: Stream, limit: int, delimiter: int | None = None) -> bytes:
        def take() -> bytes:  # A replay takes as much as the recording did, however early it is stopped.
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
        """A replay cuts the bytes into the pieces that they came in."""
        while True:
            size, data = self.scheduler.recall(self.track, "size"), b""
            while more := os.read(fd, (size or block) - len(data)):
                data += more
                if len(data) >= (size or 0):
                    break
            if not data:
                return
            self.scheduler.note(self.track, "size", len(data))
            self.write(stream, data)

    def start_request(self) -> RequestTracer | None:
        if not self.scheduler.keeps_record:
            return None
        self.step("start a request", lambda: None)
        branch = self.branch(self.track.name, self.waiter)
        return lambda request, body, send: branch.effect(f"send {brief(request)} with", body, send)

    def suspend(self, call: Call) -> bool:
        return self.scheduler.suspend(self.track, call)

    @property
    def is_replay(self) -> bool:
        return self.scheduler.is_replay

    def imports(self, world: wit.World) -> tuple[Imports, ...]:
        return self._imports(world)

    def postpones(self, limit: str) -> bool:
        return self.scheduler.postpones(limit)

    def run_stopped(self) -> None:
        self.scheduler.wake()

    def script_ended(self) -> None:
        self.scheduler.conclude(self.track)

    def embedder_writes(self, path: bytes, data: bytes, executable: bool, work: Callable[[], None]) -> None:
        self.scheduler.embedder_writes(path, data, executable, work)


def _action(name: str, arguments: Sequence[object]) -> str:
    return " ".join([name, *map(brief, arguments)])
