"""Replaying a run, and going on live from where it was suspended."""

from __future__ import annotations

import errno
import math
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn, TypeVar

from witbox._errors import Diverged
from witbox._files import access
from witbox._journal.clocks import TICK, Clock
from witbox._journal.recorder import EMBEDDER, Recorder, outcome_of
from witbox._journal.scheduler import Track
from witbox._journal.steps import Ending, Step, decode
from witbox._kernel.run import Run
from witbox._kernel.tracing import Ready
from witbox._runtime import threads
from witbox._streams.base import Stopped, failure
from witbox_registry.errors import WitboxError

T = TypeVar("T")

_GRACE_SECONDS = 10
"""A step may take twice the run's whole time-out, and this, before the replay counts as stuck."""


class Replayer(Recorder):
    """Each step waits for its turn. With `go_live`, it becomes a recorder once the steps have run out."""

    is_replay = True

    def __init__(
        self, key: bytes, clock: Clock, steps: list[Step], ending: Ending, go_live: Callable[[], None] | None
    ) -> None:
        super().__init__(key, clock)
        self.steps, self._ending, self._go_live = steps, ending, go_live
        self._live = self._over = self._ran_out = False
        self._position = 0
        self._turn = threading.Condition()
        self._turns: dict[str, deque[int]] = defaultdict(deque)
        for position, step in enumerate(steps):
            self._turns[step.place].append(position)
        self._recalled: dict[str, dict[str, deque[Any]]] = {}
        self._latest = {"wall": 0, "steady": 0}

    def start(self, run: Run) -> None:
        super().start(run)
        self._move_to(0)
        if self._turns[EMBEDDER]:
            threads.submit(self._repeat_embedder_writes)

    def step(self, track: Track, action: str, work: Callable[[], T], ready: Ready | None = None) -> T:
        if (recorded := self._await_turn(track, action)) is None:
            return super().step(track, action, work, ready)
        if ready:
            ready(math.inf)
        try:
            result = work()
        except OSError as error:
            self._compare(track, recorded, outcome_of(error))
            raise
        else:
            self._compare(track, recorded, outcome_of(result))
            return result
        finally:
            self._pass_turn(track)

    def last_step(self, track: Track, action: str, work: Callable[[], None]) -> None:
        recorded = None
        with suppress(Stopped):
            recorded = self._await_turn(track, action, stoppable=False)
        if recorded is None:
            return super().last_step(track, action, work)
        try:
            return work()
        finally:
            self._pass_turn(track)

    def observe(self, track: Track, action: str, work: Callable[[], T]) -> T:
        if (recorded := self._await_turn(track, action)) is None:
            return super().observe(track, action, work)
        observed = decode(recorded.outcome or "")
        self._pass_turn(track)
        if "errno" in observed:
            raise failure(getattr(errno, observed["errno"]))
        value: T = observed["value"]
        return value

    def effect(self, track: Track, action: str, work: Callable[[], T]) -> T:
        if self.is_replaying(track):
            return self.observe(track, action, work)
        return super().effect(track, action, work)

    def reading(self, track: Track, kind: str, read: Callable[[], int]) -> int:
        value: int | None = self.recall(track, kind)
        if value is None:
            if not self.is_replaying(track):
                return super().reading(track, kind, read)
            # How often a guest looks at the clock between two steps may depend on how its own I/O went.
            value = self._latest[kind] + TICK
        track.clock.saw(kind, value)
        self._latest[kind] = max(self._latest[kind], value)
        return value

    def note(self, track: Track, kind: str, value: object) -> None:
        if not self._turns[track.place]:
            super().note(track, kind, value)

    def recall(self, track: Track, kind: str) -> Any:
        place, turns = track.place, self._turns[track.place]
        if place not in self._recalled:
            notes = self.steps[turns[0]].notes if turns else self._ending.loose_notes.get(place)
            self._recalled[place] = {name: deque(values) for name, values in decode(notes or "{}").items()}
        if not (values := self._recalled[place].get(kind)):
            return None
        self.note(track, kind, value := values.popleft())  # A loose one goes with the first live step.
        return value

    def sleep(self, track: Track, wait: Callable[[], object]) -> None:
        """It lasts until the others have got as far as they had, and no longer."""
        if (woke := self.recall(track, "woke")) is None:
            super().sleep(track, wait)
        else:
            self._wait(track, lambda: self._position >= woke)

    def is_replaying(self, track: Track) -> bool:
        if self._turns[track.place]:
            return True
        self._wait(track, lambda: self._live)
        return False

    def postpones(self, limit: str) -> bool:
        """A limit ends a replay just where it ended the recording."""
        if self._ran_out:
            return False
        if limit == "timeout":
            self._fail("nothing happened")
        elif limit != self._ending.limit:
            self._fail(f"the run hit its {limit} limit")
        return True

    def wake(self) -> None:
        with self._turn:
            self._turn.notify_all()

    def _await_turn(self, track: Track, action: str, *, stoppable: bool = True) -> Step | None:
        """The recorded step, or None once the run has gone live."""
        turns = self._turns[track.place]
        if not turns:
            self._wait(track, lambda: self._live, stoppable=stoppable)
            return None
        step = self.steps[turns[0]]
        # A process that was killed before it got this far will be killed before its turn now.
        self._wait(track, lambda: self._position == turns[0], stoppable=stoppable and step.action != action)
        if step.action != action:
            self._diverge(f"{track.name} tried to {action}")
        return step

    def _wait(self, track: Track, until: Callable[[], bool], *, stoppable: bool = True) -> None:
        """Raise `Stopped` if it will never be so."""

        def is_decided() -> bool:
            return until() or self._over or self.run.stopped

        with self._turn:
            if stoppable:
                track.waiter.wait(self._turn, is_decided)
                track.waiter.check()
            else:
                self._turn.wait_for(is_decided)
            if self.run.stopped or not until():
                raise Stopped

    def _compare(self, track: Track, recorded: Step, outcome: str) -> None:
        if recorded.outcome not in (None, outcome):
            self._diverge(f"{track.name} got {outcome} and not {recorded.outcome}")

    def _pass_turn(self, track: Track) -> None:
        self._turns[track.place].popleft()
        self._recalled.pop(track.place, None)
        self._move_to(self._position + 1)

    def _move_to(self, position: int) -> None:
        self.run.deadline.restart(2 * self.run.limits.timeout + _GRACE_SECONDS)
        if position == len(self.steps) and not self.run.stopped:
            self._run_out()
        with self._turn:
            self._position = position
            self._turn.notify_all()

    def _run_out(self) -> None:
        run, ending, self._ran_out = self.run, self._ending, True
        run.denials[:], run.usage.calls = ending.denials, ending.calls
        if self._go_live is None:
            if ending.stopped:
                run.stop(limit=ending.limit, suspended=ending.suspended)
            self._over = True
            return
        try:
            self._go_live()
        except Exception as error:
            run.stop(error=error)
            return
        self.clock.continue_from(self._latest["steady"])
        run.deadline.restart(run.limits.timeout)
        self.is_replay, self._live = False, True

    def _repeat_embedder_writes(self) -> None:
        view = self.run.resources.view

        def write(path: bytes, data: bytes, executable: bool) -> None:
            with suppress(WitboxError):  # It failed then too.
                access.write_file(view, path, data, executable=executable)

        while not self.run.stopped and (file := self.recall(self._embedder, "file")):
            self.last_step(self._embedder, "write a file", partial(write, *file))

    def _diverge(self, instead: str) -> NoReturn:
        self._fail(instead)
        raise Stopped

    def _fail(self, instead: str) -> None:
        step = self.steps[min(self._position, len(self.steps) - 1)]
        expected = "".join(one if one.isprintable() else "?" for one in f"{step.place} was to {step.action}")
        self.run.stop(
            error=Diverged(
                f"The replay differs from the recording at step {self._position + 1:,}. "
                f"Process {expected}, but {instead}."
            )
        )
