"""One script or call from the embedding program, with its clock, its limits and its record."""

from __future__ import annotations

import contextvars
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from witbox._errors import LimitExceeded
from witbox._kernel import watchdog
from witbox._limits import Exceeded, Limits, explain
from witbox._result import CommandUsage, Denial, Usage
from witbox._runtime import engine, threads
from witbox._streams.quota import Quota

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from witbox._journal.director import Director
    from witbox._kernel.kernel import Kernel
    from witbox._kernel.process import Process
    from witbox._rules import Call

T = TypeVar("T")

CALLED_FROM: contextvars.ContextVar[tuple[Run, ...]] = contextvars.ContextVar("runs", default=())
"""In an embedder's function, the runs that are waiting for it."""

MAX_DENIALS = 1000
"""How many a result lists. The audit log has them all."""


class Run:
    """It lasts until its last process ends, which may be a job that outlives the script."""

    def __init__(self, kernel: Kernel, limits: Limits) -> None:
        self.kernel, self.limits = kernel, limits
        self.context = contextvars.copy_context()
        """The caller's, for the embedder's functions."""
        callers = [run for run in CALLED_FROM.get() if run.processes]
        if len(callers) >= limits.depth:
            raise LimitExceeded(f"The call {explain('depth', limits)}.", "depth")
        self.context.run(CALLED_FROM.set, (*callers, self))
        self.loop: AbstractEventLoop | None = None
        """Where the embedder's coroutines run, if the caller has a loop."""
        self.limit: str | None = None
        self.error: BaseException | None = None
        """Why the host, and not the script, failed."""
        self.suspended: Call | None = None
        self.stopped = False
        self.director: Director | None = None
        """If it is seeded, recorded or replayed."""
        self.is_replay = False
        self.transfer = Quota("transfer", limits.transfer)
        self.denials: list[Denial] = []
        self.usage = Usage(fuel=None if limits.fuel is None else 0)
        self.processes: set[Process] = set()
        self.changed = kernel.changed
        self.started = time.monotonic()
        self._deadline = self.started + limits.timeout
        self._pauses = 0
        self._paused_at = 0.0

    def join(self, process: Process) -> None:
        with self.changed:
            if not self.processes:
                self.kernel.runs.add(self)
                watchdog.watch(self)
            self.processes.add(process)
            if self.stopped:
                process.stopped = True

    def leave(self, process: Process) -> None:
        with self.changed:
            self.processes.discard(process)
            if not self.processes:
                self.kernel.runs.discard(self)
                watchdog.forget(self)
            self.changed.notify_all()

    def call_back(self, function: Callable[..., T], *arguments: object) -> T:
        """Call the embedder's code in the context of whoever started the run."""
        return self.context.copy().run(function, *arguments)

    def notify(self) -> None:
        with self.changed:
            self.changed.notify_all()

    def stop(
        self, *, limit: str | None = None, error: BaseException | None = None, suspended: Call | None = None
    ) -> None:
        """End every process. Only the first cause is kept."""
        if limit and self.director and self.director.overrules(limit):
            return
        with self.changed:
            if not self.stopped:
                self.stopped, self.limit, self.error, self.suspended = True, limit, error, suspended
            processes = tuple(self.processes)
        for process in processes:
            process.stop()
        if self.director:
            self.director.wake()
        engine.tick()

    def restart_clock(self, seconds: float) -> None:
        with self.changed:
            self._paused_at = time.monotonic()
            self._deadline = self._paused_at + seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Time spent in here doesn't count."""
        with self.changed:
            if not self._pauses:
                self._paused_at = time.monotonic()
            self._pauses += 1
        try:
            yield
        finally:
            with self.changed:
                if self._pauses == 1:
                    self._deadline += time.monotonic() - self._paused_at
                self._pauses -= 1

    def poll(self) -> None:
        if self.stopped:
            return
        try:
            if (self._paused_at if self._pauses else time.monotonic()) > self._deadline:
                raise Exceeded("timeout")
            for process in tuple(self.processes):
                process.poll()
            if self.kernel.files.disk.claim_measurement():
                threads.submit(self.audit_disk)
        except Exceeded as exceeded:
            self.stop(limit=exceeded.limit)
        except Exception as error:
            self.stop(error=error)

    def audit_disk(self) -> None:
        def stop_all() -> None:
            for run in {self, *self.kernel.runs}:
                run.stop(limit="disk")

        self.kernel.files.disk.audit(stop_all)

    def account(self, name: str, seconds: float, memory: int = 0, fuel: int | None = None) -> None:
        with self.changed:
            usage = self.usage.commands.get(name) or self.usage.commands.setdefault(name, CommandUsage())
            usage.calls += 1
            usage.seconds += seconds
            usage.peak_memory = max(usage.peak_memory, memory)
            self.usage.peak_memory = max(self.usage.peak_memory, memory)
            if fuel is not None:
                usage.fuel = (usage.fuel or 0) + fuel
                self.usage.fuel = (self.usage.fuel or 0) + fuel
        if fuel and not self.fuel_left:
            self.stop(limit="fuel")

    @property
    def fuel_left(self) -> int:
        return max(0, (self.limits.fuel or 0) - (self.usage.fuel or 0))

    def deny(self, process: Process, target: str, reason: str) -> None:
        if len(self.denials) < MAX_DENIALS:
            self.denials.append(
                Denial(target, reason, str(process.package.name) if process.package else None)
            )
        self.record("denial", process, target=target, reason=reason)

    def record(self, event: str, process: Process, **details: Any) -> None:
        if (audit := self.kernel.setup.audit) and not self.is_replay:
            self.call_back(audit.record, event, process.pid, process.package, details)
