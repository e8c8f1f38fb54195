"""A process: a table of descriptors, a view of the files, an authority, and usually a guest."""

from __future__ import annotations

import errno
import itertools
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

from witbox._files.special import Special
from witbox._files.view import View
from witbox._kernel.activity import Activity
from witbox._kernel.authority import Authority
from witbox._kernel.run import Run
from witbox._kernel.statuses import KILLED
from witbox._kernel.tracing import Tracer
from witbox._limits import Exceeded
from witbox._runtime import engine
from witbox._runtime.context import ResourceHandle
from witbox._runtime.store import Export, Store
from witbox._streams.base import Stopped, Stream, Waiter, failure
from witbox._streams.quota import Reservation
from witbox_registry.sandbox.plan import Planned

T = TypeVar("T")

MAX_DESCRIPTORS = 1024
_WORD_COST = 48
_GROUP_SIGNALS = frozenset([1, 2, 3, 15])
"""These reach the children of a process that catches them, as they would from a terminal."""


class Invocation(NamedTuple):
    """What a process is started with."""

    arguments: Sequence[bytes]
    environment: Sequence[bytes]
    directory: bytes

    @property
    def size(self) -> int:
        """Roughly the memory that it takes."""
        words = (*self.arguments, *self.environment, self.directory)
        return sum(map(len, words)) + _WORD_COST * len(words)


_ENDED = Invocation((), (), b"/")


class RunningGuest(Protocol):
    """What a process needs of the guest that runs in it."""

    store: Store

    def meter(self) -> None: ...

    def take_readings(self) -> tuple[int, int | None]: ...

    def poll(self) -> None: ...

    def before_exit(self) -> None: ...

    def close(self) -> None: ...


class Tools(Protocol):
    """How a process reaches the functions of the sandbox's tools."""

    def call(self, caller: Process, package: Planned, export: Export, values: Sequence[Any]) -> Any: ...


class Providers(Tools, Protocol):
    """How a process reaches the packages behind its linked imports, and the resources that they gave it."""

    owner: Process

    def drop(self, handle: ResourceHandle, caller: Process) -> None: ...

    def close(self) -> None: ...


class Process(Waiter):
    """One command or call. Only its own thread uses its descriptors and its guest. Any thread may stop it."""

    def __init__(
        self,
        run: Run,
        tools: Tools,
        name: str,
        package: Planned | None,
        authority: Authority,
        invocation: Invocation,
    ) -> None:
        super().__init__()
        self.run, self.resources, self.tools = run, run.resources, tools
        self.pid = next(run.resources.pids)
        self.name, self.package, self.authority, self.invocation = name, package, authority, invocation
        self.memory = Reservation(run.resources.memory)
        """What the host keeps for it: its invocation, and the values of the calls that it is making."""
        self.descriptors: dict[int, Stream] = {}
        self.parent: Process | None = None
        self.children: dict[int, Process] = {}
        self.guest: RunningGuest | None = None
        self.providers: Providers | None = None
        """The instances behind its linked imports. It shares them with those instances."""
        self.tracer = Tracer(self)
        self.depth = 0
        self.status: int | None = None
        self.killed_with = KILLED
        self.catches: frozenset[int] = frozenset()
        """The signals that don't end it, but wait in `caught`."""
        self.caught: list[int] = []
        self.on_stop: list[Callable[[], object]] = []
        """What wakes the guest from waits that aren't ours."""
        self.activity: Activity | None = None
        """Its command, or the call that it is making, if anyone follows those."""
        self._began = 0.0

    @cached_property
    def files(self) -> View:
        """The sandbox's files, as far as its authority reaches."""
        special = Special(self.resources.command_names, self.descriptors)
        return View(self.resources.files, self.authority.grants, special, self._deny_file)

    @property
    def seconds(self) -> float:
        """How long it has been running, or for a service, how long its present call has."""
        return time.monotonic() - self._began

    @property
    def current_activity(self) -> Activity | None:
        """Its own, or that of the nearest process above it, or else its script's."""
        process: Process | None = self
        while process and process.run is self.run:  # The shell goes on to other runs.
            if process.activity:
                return process.activity
            process = process.parent
        return self.run.activity

    def call_back(self, function: Callable[..., T], *arguments: object) -> T:
        """As `Run.call_back`, inside the span of what this process is doing."""
        activity = self.current_activity if self.run.is_watched else None
        return (activity or self.run).context.copy().run(function, *arguments)

    def new_child(
        self, name: str, package: Planned | None, authority: Authority, invocation: Invocation
    ) -> Process:
        """Make a process of the same run, which has not yet begun."""
        return Process(self.run, self.tools, name, package, authority, invocation)

    def trace_under(self, parent: Process) -> None:
        """Branch off `parent`'s tracer. A service does so at each call, and keeps its first id."""
        self.tracer = parent.tracer.branch(self.name, self)
        if not self.depth:
            self.pid = self.tracer.choose_pid(self.pid)

    def begin(self, parent: Process) -> None:
        """Start to count against `parent`'s run, as its child."""
        run = parent.run
        if parent.depth >= run.limits.depth:
            raise Exceeded("depth")
        self.resources.processes.take()
        self.run, self.depth, self._began = run, parent.depth + 1, time.monotonic()
        self.parent, parent.children[self.pid] = parent, self
        run.join(self)
        if parent.stopped:
            self.stopped = True

    def finish(self, status: int | None = None) -> None:
        """Undo `begin`. With a status, it has ended for good."""
        memory, fuel = self.guest.take_readings() if self.guest else (0, None)
        if status is not None:
            self._close_guests()
        if self.package:
            self.run.account(self.name, self.seconds, memory, fuel)
        self.tracer.end(status, self._leave)

    def close(self) -> None:
        try:
            self._close_guests()
        finally:
            self._let_go()

    def stop(self) -> None:
        super().stop()
        for wake in tuple(self.on_stop):
            wake()

    def kill(self, status: int = KILLED) -> None:
        """Stop it and all that it started."""
        doomed = [self]
        for process in doomed:
            if not process.stopped:
                process.killed_with = status
            process.stop()
            doomed += tuple(process.children.values())
        engine.tick()

    def signal(self, number: int, sender: Process) -> None:
        """End it and all that it started, except those that catch the signal."""
        spreads = number in _GROUP_SIGNALS and self not in sender.lineage()
        targets = [self]
        for process in targets:
            if number in process.catches:
                if number not in process.caught:
                    process.caught.append(number)
            elif not process.stopped:
                process.killed_with = 128 + number
                process.stop()
            if process.stopped or spreads:
                targets += tuple(process.children.values())
        self.run.notify()
        engine.tick()

    def lineage(self) -> Iterator[Process]:
        """Itself, and the unbroken line of its ancestors whose children it may signal."""
        process: Process | None = self
        while (
            process and process.package and (process.package is self.package or self.authority.is_unlimited)
        ):
            yield process
            process = process.parent

    def poll(self) -> None:
        if guest := self.guest:
            guest.poll()

    def check_in(self) -> None:
        """Stop or meter the guest. It calls this at each tick while it computes."""
        self.check()
        self.run.deadline.note_work()
        # The moment of a check-in is chance, and a replay must reach the step where its recording ended.
        if self.guest and not self.tracer.is_replay:
            self.guest.meter()

    def hold(self, amount: int) -> None:
        self.memory.add(amount)

    def drop(self, handle: ResourceHandle) -> None:
        if self.providers:
            self.providers.drop(handle, self)

    def call_out(self, work: Callable[[], T]) -> T:
        """Run the embedder's code, on a thread that we can walk away from if this process is stopped."""
        run = self.run
        task = self.resources.start_function(lambda: self.call_back(work))
        if not task.wait(0.002):
            task.when_done(run.notify)
            try:
                with run.changed:
                    self.wait(run.changed, lambda: task.done)
            except Stopped:
                self.resources.abandon_function(task, self.memory.size)
                raise
        return task.result()

    def waited_for(self, child: Process) -> None:
        del self.children[child.pid]
        self.tracer.waited_for(child.tracer)

    def write(self, fd: int, data: bytes) -> None:
        self.tracer.write(self.stream(fd), data)

    def stream(self, fd: int) -> Stream:
        try:
            return self.descriptors[fd]
        except KeyError:
            raise failure(errno.EBADF) from None

    def add_descriptor(self, stream: Stream) -> int:
        """Take over a reference. Numbers 0 to 2 are given only on request."""
        fd = next(fd for fd in itertools.count(3) if fd not in self.descriptors)
        if fd >= MAX_DESCRIPTORS:
            stream.release()
            raise failure(errno.EMFILE)
        self.descriptors[fd] = stream
        return fd

    def replace_descriptors(self, shared: Mapping[int, Stream]) -> None:
        """Take a reference to each of these streams, in place of any that has its number."""
        for fd, stream in shared.items():
            old, self.descriptors[fd] = self.descriptors.get(fd), stream.share()
            if old:
                old.release()

    def close_descriptors(self, fds: Iterable[int]) -> None:
        for fd in tuple(fds):
            if stream := self.descriptors.pop(fd, None):
                stream.release()

    def complain(self, text: str | bytes) -> None:
        """Write to its standard error, if that is still there."""
        with suppress(OSError):
            self.write(2, os.fsencode(text))

    def _close_guests(self) -> None:
        guest, self.guest = self.guest, None
        if guest:
            guest.close()
        if self.providers and self.providers.owner is self:
            self.providers.close()

    def _leave(self, status: int | None) -> None:
        if status is not None:
            self._let_go()
        self.resources.processes.give_back()
        parent, self.status, self.parent = self.parent, status, None
        if status is not None:
            if self.children:
                self._forget_ended_children()
            if parent and parent.status is not None:
                parent._forget_ended_children()
        self.run.leave(self)

    def _let_go(self) -> None:
        """Its parent may keep it for its status, so it must hold nothing else."""
        self.close_descriptors(self.descriptors)
        self.invocation = _ENDED
        self.memory.resize(0)

    def _forget_ended_children(self) -> None:
        for child in tuple(self.children.values()):
            if child.status is not None:
                self.children.pop(child.pid, None)

    def _deny_file(self, path: str, action: str) -> None:
        self.run.deny(self, path, f"{self.name} may not {action} {path}: that is outside its `files` grant.")
