"""One script or call from the embedding program, with its clock, its limits and its record."""

from __future__ import annotations

import contextvars
import itertools
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from witbox import _telemetry as telemetry
from witbox._errors import LimitExceeded
from witbox._kernel import watchdog
from witbox._kernel.activity import Activity, Observers
from witbox._kernel.deadline import Deadline
from witbox._kernel.resources import LoadedPackage, Resources
from witbox._kernel.tracing import Tracer
from witbox._limits import Exceeded, Limits, explain
from witbox._result import Call, CommandUsage, Denial, Usage
from witbox._runtime import engine, threads
from witbox._streams.base import Stream, Waiter
from witbox._streams.quota import Quota
from witbox._telemetry import Facts
from witbox_registry.sandbox.plan import Planned

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


T = TypeVar("T")

CALLED_FROM: contextvars.ContextVar[tuple[Run, ...]] = contextvars.ContextVar("runs", default=())
"""In an embedder's function, the runs that are waiting for it."""

MAX_DENIALS = 1000
"""How many a result lists. The audit log has them all."""

_UNTRACED = Tracer(Waiter())


class Member(Protocol):
    """What a run needs of each of its processes."""

    pid: int
    package: Planned | None
    stopped: bool

    @property
    def descriptors(self) -> Mapping[int, Stream]: ...

    @property
    def current_activity(self) -> Activity | None: ...

    def stop(self) -> None: ...

    def poll(self) -> None: ...


class Run:
    """The processes of one script or call, which share a deadline and are stopped together.

    It lasts until its last process ends, which may be a job that outlives the script.
    """

    def __init__(self, resources: Resources, limits: Limits, active: set[Run]) -> None:
        """`active` is the sandbox's set of runs. This one is in it for as long as it has processes."""
        self.resources, self.limits, self.active = resources, limits, active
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
        self.tracer = _UNTRACED
        self.transfer = Quota("transfer", limits.transfer)
        self.log_numbers = itertools.count()
        """Counts the messages that its guests log."""
        self.denials: list[Denial] = []
        self.usage = Usage(fuel=None if limits.fuel is None else 0)
        self.processes: set[Member] = set()
        self.changed, self._lock = resources.changed, resources.lock
        self.started = time.monotonic()
        self.deadline = Deadline(limits.timeout)
        audit = resources.setup.audit
        self._observers = Observers(
            audit is not None and audit.outcomes, telemetry.is_logging(), telemetry.is_tracing()
        )
        self.is_watched = audit is not None or any(self._observers)
        """If not, there is no need to gather what `begin` takes."""
        self.activity: Activity | None = None
        """The script's, if it is followed."""

    def join(self, process: Member) -> None:
        with self._lock:
            if not self.processes:
                self.active.add(self)
                watchdog.watch(self)
            self.processes.add(process)
            if self.stopped:
                process.stopped = True

    def leave(self, process: Member) -> None:
        with self._lock:
            self.processes.discard(process)
            if not self.processes:
                self.active.discard(self)
                watchdog.forget(self)
            self.changed.notify_all()

    def load(self, package: Planned) -> LoadedPackage:
        """Make a package ready to instantiate. Compiling it takes none of the run's time."""
        resources, extra = self.resources, self.tracer.imports(package.package.world)
        if (package, extra) not in resources.loaded:
            with self.deadline.paused():
                progress, linked = resources.setup.progress, frozenset(package.links)
                loaded = resources.loader(package.package, resources.engine, progress, extra, linked)
            resources.loaded[package, extra] = loaded
        return resources.loaded[package, extra]

    def call_back(self, function: Callable[..., T], *arguments: object) -> T:
        """Call the embedder's code in the context of whoever started the run."""
        return self.context.copy().run(function, *arguments)

    def notify(self) -> None:
        with self._lock:
            self.changed.notify_all()

    def stop(
        self, *, limit: str | None = None, error: BaseException | None = None, suspended: Call | None = None
    ) -> None:
        """End every process. Only the first cause is kept."""
        if limit and self.tracer.postpones(limit):
            return
        with self._lock:
            if not self.stopped:
                self.stopped, self.limit, self.error, self.suspended = True, limit, error, suspended
            processes = tuple(self.processes)
        for process in processes:
            process.stop()
        self.tracer.run_stopped()
        engine.tick()

    def poll(self) -> None:
        """Enforce the limits that no process would notice by itself. The watchdog calls this at each tick."""
        try:
            if not self.stopped and self.deadline.has_passed():
                raise Exceeded("timeout")
            for process in tuple(self.processes):
                process.poll()
            if not self.stopped and self.resources.files.disk.claim_check():
                threads.submit(self.check_disk)
        except Exceeded as exceeded:
            self.stop(limit=exceeded.limit)
        except BaseException as error:
            self.stop(error=error)

    def check_disk(self) -> None:
        def stop_all() -> None:
            for run in {self, *self.active}:
                run.stop(limit="disk")

        self.resources.files.disk.check(stop_all)

    def account(self, name: str, seconds: float, memory: int = 0, fuel: int | None = None) -> None:
        """Add one finished command or call to the run's usage."""
        with self._lock:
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

    def deny(self, process: Member, target: str, reason: str) -> None:
        """Note a refusal in the result, the audit log, the log and the trace."""
        if len(self.denials) < MAX_DENIALS:
            self.denials.append(
                Denial(target, reason, str(process.package.name) if process.package else None)
            )
        self.record("denial", process, target=target, reason=reason)
        if any(self._observers) and not self.tracer.is_replay:
            facts = self._facts(process, {"target": telemetry.without_query(target)})
            if self._observers.logging:
                self.call_back(telemetry.log, "denial", "", facts)
            if (activity := process.current_activity) and activity.span:
                telemetry.add_denial(activity.span, facts)

    def begin(
        self, kind: str, name: str, process: Member, details: Mapping[str, Any], facts: Facts | None = None
    ) -> Activity | None:
        """Record that something is about to happen. If anyone wants its outcome, give what takes that.

        Only the audit log gets `details`. `facts` are safe to send anywhere.
        """
        number = {"id": next(self.resources.event_ids)} if self._observers.audit else {}
        self.record(kind, process, **number, **details)
        if not any(self._observers):
            return None

        def report(activity: Activity, outcome: Facts) -> None:
            if self._observers.logging and not self.tracer.is_replay:
                activity.context.copy().run(telemetry.log, kind, name, {**activity.facts, **outcome})
            if self._observers.audit:
                self.record("end", process, **number, of=kind, **outcome)

        above = process.current_activity
        return Activity(
            kind,
            name,
            self._facts(process, facts or {}),
            above.context if above else self.context,
            traced=self._observers.tracing and not self.tracer.is_replay,
            report=report,
        )

    def record(self, event: str, process: Member, **details: Any) -> None:
        """Write an event to the audit log, if there is one."""
        if (audit := self.resources.setup.audit) and not self.tracer.is_replay:
            self.call_back(audit.record, event, self.resources.id, process.pid, process.package, details)

    def _facts(self, process: Member, more: Facts) -> Facts:
        package = process.package.key if process.package else None
        return {"sandbox": self.resources.id, "package": package, **more}
