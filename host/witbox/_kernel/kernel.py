"""One open sandbox: it starts runs, hands on its state, and cleans up."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from witbox._files.filesystem import Contents
from witbox._kernel.authority import Authority
from witbox._kernel.key_values import Row
from witbox._kernel.pool import POOL
from witbox._kernel.process import Invocation, Process
from witbox._kernel.resources import Loader, Prepare, Resources
from witbox._kernel.run import CALLED_FROM, Run
from witbox._kernel.service import ToolInstances
from witbox._kernel.shell import Shell
from witbox._limits import Limits
from witbox._runtime import threads
from witbox._runtime.engine import refuse_if_forked
from witbox._setup import Catalog, Setup
from witbox_registry.errors import WitboxError

if TYPE_CHECKING:
    from witbox._rules import Budgets

Trace: TypeAlias = Callable[[Process], None]
"""Gives a new run, and its first process, a tracer."""

ForeignRows: TypeAlias = dict[tuple[str, tuple[str, ...]], list[Any]]
"""The rows that other programs keep in a snapshot, by table and columns. They are only carried along."""


class State(NamedTuple):
    """All that one sandbox hands on to another. None of it is authority."""

    files: Contents | None = None
    shell: str | None = None
    budgets: Budgets | None = None
    foreign_rows: ForeignRows | None = None
    key_values: Callable[[], Iterable[Row]] = tuple


_FRESH = State()
_SECONDS_TO_CLOSE = 3


class Kernel:
    """Owns a sandbox's resources, its shell, its kept tools and its runs."""

    def __init__(
        self, setup: Setup, loader: Loader, state: State = _FRESH, prepare: Prepare = lambda setup: None
    ) -> None:
        self.runs: set[Run] = set()
        self.closed = False
        self._pid = os.getpid()
        self._tools = ToolInstances()
        shell = setup.plan.shell  # It may raise, so it is found before there are files to clean up.
        self._inherited = state._replace(files=None, key_values=tuple)
        self.resources = Resources(setup, loader, prepare, state.files, state.budgets)
        self._shell = Shell(shell, state.shell, self.resources.memory) if shell else None
        self.files, self.view = self.resources.files, self.resources.view
        self._changed = self.resources.changed
        try:
            self.resources.key_values.fill(state.key_values())
        except BaseException:
            self.close()
            raise

    @property
    def setup(self) -> Setup:
        return self.resources.setup

    @property
    def catalog(self) -> Catalog:
        return self.setup.catalog

    @property
    def shell(self) -> Shell:
        if self._shell is None:
            raise WitboxError("This sandbox has no shell to run scripts. Add std:sh to its packages.")
        return self._shell

    def state(self) -> State:
        """Give the live files and budgets, and the shell as the last finished run left it."""
        self.check_open()
        return self._inherited._replace(
            files=self.files.contents(),
            key_values=self.resources.key_values.rows,
            shell=self._shell.state if self._shell else self._inherited.shell,
            budgets=self.resources.rulebook.budgets if self.resources.rulebook else None,
        )

    def limits(self, timeout: float | None) -> Limits:
        return self.setup.limits if timeout is None else replace(self.setup.limits, timeout=timeout)

    def start_run(self, timeout: float | None, trace: Trace | None) -> Process:
        """Give a new run's first process, which stands for the embedder. The caller must make it leave."""
        run = Run(self.resources, self.limits(timeout), self.runs)
        invocation = Invocation((), (), self.setup.directory)
        root = Process(run, self._tools, "witbox", None, Authority(), invocation)
        if self.files.disk.is_stale or self.files.disk.is_over:
            # What a stopped run wrote as it ended must not count as this one's growth.
            self.files.disk.check(self._stop_for_disk)
        if trace:
            trace(root)
        with self._changed:
            self.check_open()
            if not self.runs:
                self.resources.memory.peak = self.resources.memory.used
            run.join(root)
        return root

    def reset_instances(self) -> None:
        """Close the shell and kept tools, so that nothing is left that a snapshot lacks."""
        with self._changed:
            self.check_open()
            shell = self._shell and self._shell.process
            if self.runs or (shell and shell.descriptors):
                raise WitboxError(
                    "A run cannot be recorded while a job is running, or the shell has a file open. "
                    "End them, or record in a fork."
                )
        self._close_services()

    def check_open(self) -> None:
        refuse_if_forked()
        if self.closed:
            raise WitboxError("The sandbox is closed. Open a new one.")

    def close(self) -> None:
        """Stop every run, and remove the private files once they have ended."""
        if self._pid != os.getpid():  # In a forked child, all of this is still the parent's.
            return
        with self._changed:
            if self.closed:
                return
            self.closed = True
            runs = tuple(self.runs)
        for run in runs:
            run.stop(error=WitboxError("The sandbox was closed while this was running."))
        # A run ends late if it is compiling, or is in a listener, which may even be our caller.
        awaits_us = any(run in CALLED_FROM.get() for run in runs)
        if not self._clean_up(0 if awaits_us else _SECONDS_TO_CLOSE):
            with suppress(RuntimeError):  # Without a thread, a later process removes the files.
                threads.submit(partial(self._clean_up, None))

    def _stop_for_disk(self) -> None:
        for run in tuple(self.runs):
            run.stop(limit="disk")

    def _clean_up(self, patience: float | None) -> bool:
        with self._changed:
            if not self._changed.wait_for(lambda: not self.runs, patience):
                return False
        self._close_services()
        self.resources.key_values.close()
        self.files.remove()
        return True

    def _close_services(self) -> None:
        if self._shell:
            self._shell.close()
        self._tools.close()
        POOL.discard(self.resources)
