"""Putting a new run under a scheduler, and the seed that does so for each run of a sandbox."""

import hashlib
import itertools
from functools import partial

from witbox._journal.clocks import FixedClock
from witbox._journal.scheduler import Scheduler, Track
from witbox._journal.tracer import StepTracer
from witbox._journal.wasi import taken_over
from witbox._kernel.process import Process


def attach(scheduler: Scheduler, root: Process) -> None:
    """Have `scheduler` take the steps of the run that `root` starts."""
    track = Track("0", root.name, root, scheduler.clock)
    imports = partial(taken_over, recorded=scheduler.keeps_record)
    root.tracer = root.run.tracer = StepTracer(scheduler, track, imports)
    scheduler.start(root.run)


class Seed:
    """The source of a seeded sandbox's time and randomness, from one run to the next."""

    def __init__(self, seed: int, opened: int) -> None:
        """`opened` is when the sandbox's files were made, by the real clock."""
        self.clock = FixedClock(opened)
        self._seed, self._runs = seed, itertools.count()

    def next_key(self) -> bytes:
        return hashlib.sha256(f"{self._seed:x} {next(self._runs)}".encode()).digest()

    def trace(self, root: Process) -> None:
        """Seed a run that has no journal."""
        attach(Scheduler(self.next_key(), self.clock), root)
