"""Recording a run, and suspending it."""

from __future__ import annotations

import errno
import math
import threading
from collections.abc import Callable
from typing import TypeVar

from witbox._journal.clocks import Clock
from witbox._journal.scheduler import Scheduler, Track
from witbox._journal.steps import MAX_SIZE, Step, brief, encode
from witbox._kernel.tracing import Ready
from witbox._result import Call
from witbox._streams.base import Stopped, Waiter
from witbox_registry.errors import WitboxError

T = TypeVar("T")

EMBEDDER = "embedder"
"""The place of the embedding program's own writes."""

_STEP_COST, _NOTE_COST = 200, 40
"""Roughly the memory that each takes beside its text."""


class Recorder(Scheduler):
    """Takes the steps one at a time, and writes down their order and what came from outside."""

    keeps_record = True

    def __init__(self, key: bytes, clock: Clock) -> None:
        super().__init__(key, clock)
        self.steps: list[Step] = []
        self._noting: set[Track] = set()
        self._size = 0
        self._concluded = False
        self._order = threading.RLock()
        self._effects = self._suspenders = 0
        self._effects_changed = threading.Condition()
        self._embedder = Track(EMBEDDER, "the embedding program", Waiter(), self.clock)

    def step(self, track: Track, action: str, work: Callable[[], T], ready: Ready | None = None) -> T:
        while True:
            if ready:
                ready(math.inf)
            with self._order:
                self._check(track)
                if not ready or ready(0):  # Another process may have got there first.
                    return self._take(track, action, work)

    def last_step(self, track: Track, action: str, work: Callable[[], None]) -> None:
        with self._order:
            if self.run.stopped:
                work()
            else:
                self._take(track, action, work)

    def observe(self, track: Track, action: str, work: Callable[[], T]) -> T:
        try:
            value = work()
        except OSError as error:
            self._keep(track, action, {"errno": errno.errorcode.get(error.errno or 0, "EIO")})
            raise
        self._keep(track, action, {"value": value})
        return value

    def effect(self, track: Track, action: str, work: Callable[[], T]) -> T:
        with self._effects_changed:
            track.waiter.wait(self._effects_changed, lambda: not self._suspenders or self.run.stopped)
            self._check(track)
            self._effects += 1
        try:
            return self.observe(track, action, work)
        finally:
            with self._effects_changed:
                self._effects -= 1
                self._effects_changed.notify_all()

    def suspend(self, track: Track, call: Call) -> bool:
        """From within an effect, stop the run as soon as every other effect has been recorded."""
        if self._concluded:
            return False
        with self._effects_changed:
            self._suspenders += 1
            try:
                track.waiter.wait(self._effects_changed, lambda: self._effects == self._suspenders)
                self.run.stop(suspended=call)
            finally:
                self._suspenders -= 1
                self._effects_changed.notify_all()
        return True

    def reading(self, track: Track, kind: str, read: Callable[[], int]) -> int:
        self.note(track, kind, value := read())
        return value

    def note(self, track: Track, kind: str, value: object) -> None:
        if not (self._concluded or self.run.stopped):
            self._noting.add(track)
            track.notes[kind].append(value)
            self._grow(_NOTE_COST)

    def loose_notes(self) -> dict[str, str]:
        """By place, what processes saw after their last step. Their output may show it all the same."""
        return {track.place: encode(dict(track.notes)) for track in tuple(self._noting)}

    def sleep(self, track: Track, wait: Callable[[], object]) -> None:
        wait()
        self.note(track, "woke", len(self.steps))

    def conclude(self, track: Track) -> None:
        def close() -> None:
            self._concluded = True

        self.last_step(track, "end", close)

    def embedder_writes(self, path: bytes, data: bytes, executable: bool, work: Callable[[], None]) -> None:
        with self._order:
            self.note(self._embedder, "file", [path, data, executable])
            Recorder.last_step(self, self._embedder, "write a file", work)

    def _check(self, track: Track) -> None:
        """The run is marked as stopped a moment before its processes are."""
        if track.waiter.stopped or self.run.stopped:
            raise Stopped

    def _take(self, track: Track, action: str, work: Callable[[], T]) -> T:
        if self._concluded:
            return work()
        outcome = None
        try:
            result = work()
            outcome = outcome_of(result)
            return result
        except OSError as error:
            outcome = outcome_of(error)
            raise
        finally:
            self._append(track, action, outcome)

    def _keep(self, track: Track, action: str, observed: object) -> None:
        with self._order:
            self._check(track)
            if not self._concluded:
                self._append(track, action, encode(observed))

    def _append(self, track: Track, action: str, outcome: str | None) -> None:
        notes = encode(track.notes) if track.notes else None
        track.notes.clear()
        self._noting.discard(track)
        self.steps.append(Step(track.place, action, outcome, notes))
        self._grow(_STEP_COST + len(action) + len(outcome or "") + len(notes or ""))

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > MAX_SIZE:
            self.run.stop(
                error=WitboxError(
                    f"The run was stopped as its journal passed {MAX_SIZE >> 20} MiB. Record less."
                )
            )


def outcome_of(result: object) -> str:
    """Enough to notice that a step has turned out otherwise."""
    if isinstance(result, OSError):
        return errno.errorcode.get(result.errno or 0) or "EIO"
    return "done" if result is None else brief(result, 40)
