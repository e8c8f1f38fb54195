"""What all the runs and processes of one sandbox share."""

from __future__ import annotations

import itertools
import os
import threading
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from witbox._files.filesystem import Contents, FileSystem
from witbox._files.special import Special
from witbox._files.view import View
from witbox._kernel.key_values import KeyValues
from witbox._limits import Exceeded
from witbox._runtime import rewind, threads
from witbox._runtime.engine import Engine, engine
from witbox._runtime.program import Imports, Program
from witbox._runtime.store import Export
from witbox._setup import Setup
from witbox._streams.quota import Quota
from witbox_registry.frozen import frozen
from witbox_registry.progress import Progress
from witbox_registry.sandbox.plan import Planned
from witbox_registry.store import Package

if TYPE_CHECKING:
    from witbox._rules import Budgets

T = TypeVar("T")


@frozen
class LoadedPackage:
    """A package that is compiled and linked, and what the host must know to run it."""

    program: Program
    run: Export | None
    """Its `wasi:cli/run`, if it is a command."""
    uses_host_streams: bool
    """Whether it imports `witbox:process/streams`, and so needs no WASI standard streams."""
    reads_pwd: bool
    """Whether it takes its working directory from `$PWD`. C and Rust programs always start at `/`."""
    rewindable: bool
    """Whether its build vouches that, between calls, all of its state is in its linear memory."""


Loader: TypeAlias = Callable[[Package, Engine, Progress, tuple[Imports, ...], frozenset[str]], LoadedPackage]
"""Links a package to the host's interfaces. Those are built on the kernel, so the kernel is given this."""


Prepare: TypeAlias = Callable[[Setup], None]
"""Readies a setup's Python libraries. That takes a sandbox of its own, so the kernel is given this too."""


class _CommandNames(Collection[str]):
    """The names in /usr/bin, for views of the files that outlast an install."""

    def __init__(self, names: frozenset[str]) -> None:
        self.names = names

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


class Resources:
    """One sandbox's setup, files, quotas, rules and loaded code."""

    def __init__(
        self, setup: Setup, loader: Loader, prepare: Prepare, files: Contents | None, budgets: Budgets | None
    ) -> None:
        self.setup, self.loader, self.prepare = setup, loader, prepare
        self.id = os.urandom(8).hex()
        self.engine = engine(metered=setup.limits.fuel is not None)
        self.rulebook = setup.rulebook(budgets)
        self.memory = Quota("memory", setup.limits.memory)
        self.processes = Quota("processes", setup.limits.processes)
        self._abandoned = Quota("processes", max(1, setup.limits.processes - 1))
        """The embedder's functions that nobody waits for any more. They leave room for the shell."""
        self.pids, self.event_ids = itertools.count(1), itertools.count(1)
        self.lock = threading.RLock()
        """Guards the runs and their usage. It is that of `changed`, and is quicker to take by itself."""
        self.changed = threading.Condition(self.lock)
        """Notified when a process ends, or anything else that one of them awaits."""
        self.loaded: dict[tuple[Planned, tuple[Imports, ...]], LoadedPackage] = {}
        self.may_rewind = rewind.is_enabled()
        self.files = FileSystem(setup.mounts, setup.limits, files)
        self.key_values = KeyValues(self.files.disk)
        self.installing = threading.Lock()
        self.names_requested = self.bytes_installed = 0
        """What scripts have spent of their allowance for installs."""
        self.command_names = _CommandNames(setup.catalog.names)
        self.view = View(self.files, (), Special(self.command_names, {}))
        """The embedding program's view of the files, which no grant narrows."""

    def replace_setup(self, setup: Setup) -> None:
        """Go on with a setup that has more packages. What is running keeps the package that it started as."""
        for start, mount in setup.mounts.items():
            if mount != self.setup.mounts.get(start):
                self.files.mount_read_only(start, mount)
        self.rulebook = setup.rulebook(self.rulebook.budgets if self.rulebook else None)
        self.setup, self.command_names.names = setup, setup.catalog.names

    def start_function(self, work: Callable[[], T]) -> threads.Task[T]:
        """Start the embedder's code on a thread. Unless it is abandoned, it counts as its caller."""
        if self._abandoned.used >= self._abandoned.limit:
            raise Exceeded("processes")
        try:
            return threads.submit(work)
        except RuntimeError:  # The host is out of threads.
            raise Exceeded("processes") from None

    def abandon_function(self, task: threads.Task[T], memory: int) -> None:
        """A thread can't be killed, so count it as a process, with its arguments' `memory`, until it ends."""
        for quota, amount in ((self.processes, 1), (self._abandoned, 1), (self.memory, memory)):
            quota.take(amount, force=True)
            task.when_done(partial(quota.give_back, amount))
