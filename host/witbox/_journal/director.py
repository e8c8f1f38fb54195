"""What decides a run's time, randomness and order. This one is for a run that is only seeded."""

from __future__ import annotations

import hashlib
import itertools
import math
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from witbox._journal.clocks import Clock, FixedClock
from witbox._journal.track import Track

if TYPE_CHECKING:
    from witbox._kernel.process import Process
    from witbox._rules import Call

T = TypeVar("T")

Ready: TypeAlias = Callable[[float], bool]
"""Waits for at most so many seconds, and says whether a step could now be taken without waiting."""


class Chance:
    """The source of a sandbox's time and randomness, from one run to the next."""

    def __init__(self, seed: int | None, opened: int = 0) -> None:
        self.clock = Clock() if seed is None else FixedClock(opened)
        self._seed, self._runs = seed, itertools.count()

    def next_key(self) -> bytes:
        if self._seed is None:
            return os.urandom(32)
        return hashlib.sha256(f"{self._seed:x} {next(self._runs)}".encode()).digest()

    def director(self) -> Director:
        return Director(self.next_key(), self.clock)


class Director:
    keeps_record = False

    def __init__(self, key: bytes, clock: Clock) -> None:
        self.key, self.clock = key, clock

    def attach(self, root: Process) -> None:
        self.run = root.run
        self.run.director = self
        root.track = Track(self, "0", root.name, root, self.clock)

    def step(self, track: Track, action: str, work: Callable[[], T], ready: Ready | None = None) -> T:
        track.waiter.check()
        if ready:
            ready(math.inf)
        return work()

    def last_step(self, track: Track, action: str, work: Callable[[], None]) -> None:
        """A step that is taken even if its process, or the run, has been stopped."""
        work()

    def observe(self, track: Track, action: str, work: Callable[[], T]) -> T:
        return work()

    def effect(self, track: Track, action: str, work: Callable[[], T]) -> T:
        return work()

    def suspend(self, track: Track, call: Call) -> bool:
        """Stop the run at this call if it can be resumed, and say whether it can."""
        return False

    def reading(self, track: Track, kind: str, read: Callable[[], int]) -> int:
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

    def overrules(self, limit: str) -> bool:
        """Whether the run goes on for now, although it has hit this limit."""
        return False

    def wake(self) -> None:
        """Called once the run has been stopped."""

    def conclude(self, track: Track) -> None:
        """Called once the script has ended."""

    def embedder_writes(self, path: bytes, data: bytes, executable: bool, work: Callable[[], None]) -> None:
        work()
