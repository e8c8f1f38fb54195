"""One open sandbox."""

from __future__ import annotations

import itertools
import os
import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from witbox._files.filesystem import Contents, FileSystem
from witbox._files.special import Special
from witbox._files.view import View
from witbox._interfaces.loading import load
from witbox._kernel.authority import Authority
from witbox._kernel.guest import Loaded
from witbox._kernel.process import Invocation, Process
from witbox._kernel.resident import Resident
from witbox._kernel.run import CALLED_FROM, Run
from witbox._kernel.shell import Shell
from witbox._kernel.spares import SPARES
from witbox._limits import Limits
from witbox._runtime import threads
from witbox._runtime.engine import engine, refuse_if_forked
from witbox._runtime.program import Imports
from witbox._setup import Setup
from witbox._streams.quota import Quota
from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.plan import Planned

if TYPE_CHECKING:
    from witbox._journal.director import Chance, Director
    from witbox._rules import Budgets
    from witbox._snapshots.reader import Annex


class State(NamedTuple):
    """All that one sandbox hands on to another. None of it is authority."""

    files: Contents | None = None
    shell: str | None = None
    budgets: Budgets | None = None
    annex: Annex | None = None


_FRESH = State()
_SECONDS_TO_CLOSE = 3


class Kernel:
    def __init__(self, setup: Setup, state: State = _FRESH) -> None:
        self.setup, self.catalog = setup, setup.catalog
        self.engine = engine(metered=setup.limits.fuel is not None)
        self.rulebook = setup.rulebook(state.budgets)
        self.memory = Quota("memory", setup.limits.memory)
        self.processes = Quota("processes", setup.limits.processes)
        self.pids = itertools.count(1)
        self.changed = threading.Condition()
        """Notified when a process ends, or anything else that one of them awaits."""
        self.runs: set[Run] = set()
        self.kept: dict[Authority, Resident] = {}
        """A kept tool has an instance for each authority, since one keeps what it was given."""
        self.closed = False
        self._pid = os.getpid()
        self._shell = Shell(setup.plan.shell, state.shell) if setup.plan.shell else None
        self._loaded: dict[tuple[str, tuple[Imports, ...]], Loaded] = {}
        self._inherited = state._replace(files=None)
        self.files = FileSystem(setup.mounts, setup.limits, state.files)
        self.view = View(self.files, (), Special(self.catalog.names, {}))
        """The embedder's own view of the files."""
        self.chance: Chance | None = None
        if setup.seed is not None:
            from witbox._journal import director

            self.chance = director.Chance(setup.seed, self.files.opened)

    @property
    def shell(self) -> Shell:
        if self._shell is None:
            raise WitboxError("This sandbox has no shell to run scripts. Add std:sh to its packages.")
        return self._shell

    def state(self) -> State:
        """Its files and budgets are the live ones, and its shell is as the last finished run left it."""
        self.check_open()
        return self._inherited._replace(
            files=self.files.contents(),
            shell=self._shell.state if self._shell else self._inherited.shell,
            budgets=self.rulebook.budgets if self.rulebook else None,
        )

    def load(self, package: Planned, run: Run) -> Loaded:
        extra: tuple[Imports, ...] = ()
        if run.director:
            from witbox._journal.wasi import taken_over

            extra = taken_over(package.package.world, recorded=run.director.keeps_record)
        if (key := (package.key, extra)) not in self._loaded:
            with run.paused():
                self._loaded[key] = load(package.package, self.engine, self.setup.progress, extra)
        return self._loaded[key]

    def limits(self, timeout: float | None) -> Limits:
        return self.setup.limits if timeout is None else replace(self.setup.limits, timeout=timeout)

    def start_run(self, timeout: float | None = None, director: Director | None = None) -> Process:
        """A new run's first process, which stands for the embedder. The caller must make it leave the run."""
        run = Run(self, self.limits(timeout))
        root = Process(run, "witbox", None, Authority(), Invocation((), (), self.setup.directory))
        if director is None and self.chance:
            director = self.chance.director()
        if director:
            director.attach(root)
        with self.changed:
            self.check_open()
            if not self.runs:
                self.memory.peak = self.memory.used
            run.join(root)
        return root

    def retire_residents(self) -> None:
        """Leave nothing that a snapshot lacks. The shell will start again from its saved state."""
        with self.changed:
            self.check_open()
            shell = self._shell and self._shell.process
            if self.runs or (shell and shell.descriptors):
                raise WitboxError(
                    "A run cannot be recorded while a job is running, or the shell has a file open. "
                    "End them, or record in a fork."
                )
        self._close_residents()

    def check_open(self) -> None:
        refuse_if_forked()
        if self.closed:
            raise WitboxError("The sandbox is closed. Open a new one.")

    def close(self) -> None:
        if self._pid != os.getpid():  # In a forked child, all of this is still the parent's.
            return
        with self.changed:
            if self.closed:
                return
            self.closed = True
            runs = tuple(self.runs)
        for run in runs:
            run.stop(error=WitboxError("The sandbox was closed while this was running."))
        # A run ends late if it is compiling, or is in a listener, which may even be our caller.
        awaits_us = any(run in CALLED_FROM.get() for run in runs)
        if not self._clear_away(0 if awaits_us else _SECONDS_TO_CLOSE):
            with suppress(RuntimeError):  # Without a thread, a later process removes the files.
                threads.submit(partial(self._clear_away, None))

    def _clear_away(self, patience: float | None) -> bool:
        with self.changed:
            if not self.changed.wait_for(lambda: not self.runs, patience):
                return False
        self._close_residents()
        self.files.remove()
        return True

    def _close_residents(self) -> None:
        for resident in filter(None, [self._shell, *self.kept.values()]):
            resident.close()
        SPARES.discard(self)
