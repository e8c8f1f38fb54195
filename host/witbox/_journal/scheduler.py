"""What decides the order of a run's steps, and what each process sees of the world outside."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from witbox._journal.clocks import Clock
from witbox._kernel.run import Run
from witbox._kernel.tracing import Ready
from witbox._result import Call
from witbox._streams.base import Waiter

T = TypeVar("T")


class Track:
    """One thread's line of steps through a run. Only that thread uses it."""

    def __init__(self, place: str, name: str, waiter: Waiter, clock: Clock) -> None:
        self.name, self.waiter, self.clock = name, waiter, clock
        self.place = place
        """`1.2.1` is the first child of the second child of the first. No race can change it."""
        self.notes: dict[str, list[Any]] = defaultdict(list)
        """What it has seen since its last step, such as the time. They are stored with its next."""


class Scheduler:
    """Takes each step as it comes, which is all that a seeded run needs. Subclasses record and replay."""

    keeps_record = False
    is_replay = False

    def __init__(self, key: bytes, clock: Clock) -> None:
        """All of the run's randomness is drawn from `key`."""
        self.key, self.clock = key, clock

    def start(self, run: Run) -> None:
        """Called before the run's first step."""
        self.run = run

    def step(self, track: Track, action: str, work: Callable[[], T], ready: Ready | None = None) -> T:
        """Do something to what processes share. `work` must not wait once `ready` says yes."""
        track.waiter.check()
        if ready:
            ready(math.inf)
        return work()

    def last_step(self, track: Track, action: str, work: Callable[[], None]) -> None:
        """A step that is taken even if its process, or the run, has been stopped."""
        work()

    def observe(self, track: Track, action: str, work: Callable[[], T]) -> T:
        """Get plain data from outside. A replay doesn't do `work`."""
        return work()

    def effect(self, track: Track, action: str, work: Callable[[], T]) -> T:
        """Like `observe`, for work that changes the world, and so must never be done twice."""
        return work()

    def suspend(self, track: Track, call: Call) -> bool:
        """Stop the run at this call if it can be resumed, and say whether it can."""
        return False

    def reading(self, track: Track, kind: str, read: Callable[[], int]) -> int:
        """Read the `wall` or the `steady` clock."""
        return read()

    def note(self, track: Track, kind: str, value: object) -> None:
        """Store a value with the track's next step."""

    def recall(self, track: Track, kind: str) -> Any:
        """In a replay, the next of the values that were noted for the track's next step. Otherwise None."""

    def sleep(self, track: Track, wait: Callable[[], object]) -> None:
        wait()

    def is_replaying(self, track: Track) -> bool:
        """Whether the track's next step is a recorded one."""
        return False

    def postpones(self, limit: str) -> bool:
        """Whether the run goes on for now, although it has hit this limit."""
        return False

    def wake(self) -> None:
        """Called once the run has been stopped."""

    def conclude(self, track: Track) -> None:
        """Called once the script has ended."""

    def embedder_writes(self, path: bytes, data: bytes, executable: bool, work: Callable[[], None]) -> None:
        work()
