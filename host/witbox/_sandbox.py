"""The ways to open a sandbox, and closing it. `_methods` has what can be done in between."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from witbox._errors import FileError
from witbox._files import access
from witbox._interfaces.loading import load_soon
from witbox._kernel.cancellation import off_main_thread
from witbox._kernel.kernel import Kernel, State
from witbox._kernel.operations import (
    Listener,
)
from witbox._methods import File, SandboxMethods
from witbox._result import Result
from witbox._setup import Options, Setup, host_path, plan_arguments
from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import plan_for, plan_from_file
from witbox_registry.sandbox.plan import Plan

if TYPE_CHECKING:
    from witbox._rules import Call
    from witbox._snapshots.state import Saved


class Sandbox(SandboxMethods):
    """A shell, its commands and tools, and a private file system, with only the authority given here.

    Files, variables, functions and the working directory last from one `run` to the next. Any thread may use
    it. Once it is closed, its methods raise `WitboxError`.

    Args:
        packages: Names with optional ranges, such as `acme:hello@^0.1`.
        standard: Whether to include the standard set: the shell and its commands.
        **options: Its functions, grants, mounts, limits and so on. docs/python.md describes each.

    Raises:
        PackageNotFound: No index has one of the packages.
        WitboxError: An option is invalid, or the packages can't be fetched, verified or linked.
    """

    def __init__(
        self, packages: Sequence[str] = (), *, standard: bool = True, **options: Unpack[Options]
    ) -> None:
        self._open(Setup(plan_for(packages, standard=standard, **plan_arguments(options)), options))

    @classmethod
    def from_file(cls, path: File = "sandbox.toml", **options: Unpack[Options]) -> Self:
        """Open exactly what a sandbox file's lock pins, offline.

        Args:
            path: The sandbox file. Its lock is beside it.
            **options: They add to the file's entries or override them. The rules of both apply.

        Raises:
            WitboxError: The file or an option is invalid, or `witbox install` has yet to be run.
        """
        return cls._from_setup(Setup(plan_from_file(host_path(path), **plan_arguments(options)), options))

    @classmethod
    def restore(cls, path: File, *, sandbox: File | Plan | None = None, **options: Unpack[Options]) -> Self:
        """Open a snapshot. It holds state and never authority, so give functions, rules and grants again.

        Args:
            path: A file that `snapshot` wrote, or a journal.
            sandbox: A sandbox file or a plan. It gives the authority, and packages in place of the saved.
            **options: As for `Sandbox`. `env`, `cwd` and `settings` default to the saved ones.

        Raises:
            WitboxError: The file is damaged or too new, or its packages can't be had.
        """
        return cls._restore(host_path(path), partial(_saved_setup, sandbox, options))

    @classmethod
    @contextmanager
    def persistent(
        cls, path: File, *, sandbox: File | Plan | None = None, **options: Unpack[Options]
    ) -> Iterator[Self]:
        """In a `with` block, restore a snapshot if it exists, and save to it at the end, even after an error.

        Processes that use the same file take turns. The arguments and errors are those of `restore`.
        """
        from witbox._snapshots.state import check_destination, taking_turns

        file = host_path(path)
        with taking_turns(file):
            if file.exists():
                box = cls.restore(file, sandbox=sandbox, **options)
            else:
                box = (
                    cls._from_setup(Setup(_plan_of(sandbox, options), options)) if sandbox else cls(**options)
                )
            with box:
                check_destination(box._kernel.setup, file)
                try:
                    yield box
                finally:  # Even an interrupted run has spent its budgets.
                    box.snapshot(file)

    @staticmethod
    @off_main_thread
    def replay(path: File, *, on_stdout: Listener | None = None, on_stderr: Listener | None = None) -> Result:
        """Run a journal again, with no network, no function called and no mounted folder touched.

        Args:
            path: A journal that `run` recorded.
            on_stdout, on_stderr: As for `run`.

        Raises:
            Diverged: The run went another way than its recording.
            WitboxError: The file is damaged or is no journal, or its packages can't be had.
        """
        from witbox._journal import runs

        return runs.replay(host_path(path), (on_stdout, on_stderr))

    @staticmethod
    @off_main_thread
    def suspended_call(path: File) -> Call:
        """Give the call at which a journal is suspended, to show to whoever must approve it.

        Raises:
            WitboxError: The file is not a journal that can be resumed.
        """
        from witbox._journal import runs

        return runs.suspended_call(host_path(path))

    @classmethod
    @off_main_thread
    def resume(
        cls,
        path: File,
        *,
        sandbox: File | None = None,
        on_stdout: Listener | None = None,
        on_stderr: Listener | None = None,
        **options: Unpack[Options],
    ) -> tuple[Self, Result]:
        """Replay a suspended run, ask the approver about its call, and go on.

        Args:
            path: The run's journal, which is extended.
            sandbox, **options: The authority, as for `restore`.
            on_stdout, on_stderr: As for `run`.

        Returns:
            The sandbox as the run leaves it, and the result of the whole run.

        Raises:
            Diverged: The run went another way than its recording, before it reached the call.
            Conflict: The run wrote to a mounted file that has changed since it was suspended.
            WitboxError: The journal is damaged, is not suspended, or was resumed before and did not finish.
        """
        from witbox._journal import runs

        file = host_path(sandbox) if sandbox else None
        return runs.resume(host_path(path), options, file, (on_stdout, on_stderr), cls._from_setup)

    def fork(self) -> Self:
        """Open another sandbox with the same authority and budgets, and a copy of the files and shell.

        Raises:
            FileError: The files can't be copied.
        """
        fork = self._from_setup(self._kernel.setup, self._kernel.state())
        self._kernel.check_open()  # Otherwise files were being deleted while they were copied.
        return fork

    def close(self) -> None:
        """Stop whatever is running, and delete the private files."""
        with suppress(WitboxError):  # There is no thread to be had after a fork, or as the interpreter exits.
            off_main_thread(self._finalizer)()
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @classmethod
    def _from_setup(cls, setup: Setup, state: State | None = None) -> Self:
        sandbox = cls.__new__(cls)
        sandbox._open(setup, state)
        return sandbox

    @classmethod
    @off_main_thread
    def _restore(cls, path: Path, set_up: Callable[[Saved], Setup]) -> Self:
        import shlex

        from witbox._snapshots.reader import reading
        from witbox._snapshots.state import Saved

        with reading(path) as reader:
            saved = Saved(reader)
            setup = set_up(saved)
            sandbox = cls._from_setup(setup, saved.state)
        # The shell's saved variables take the place of the environment, so tell it what is new there.
        new = {**setup.secrets.placeholders, **setup.env}.items() - saved.env.items()
        if new and saved.state.shell and setup.plan.shell:
            sandbox.run(f"command export -- {shlex.join(map('='.join, sorted(new)))} || :")
        return sandbox

    @off_main_thread
    def _open(self, setup: Setup, state: State | None = None) -> None:
        _prepare(setup)
        self._kernel = kernel = Kernel(setup, load_soon, state or State(), _prepare)
        self._finalizer = weakref.finalize(self, kernel.close)
        self.id = kernel.resources.id
        """What audit events, log records and spans call this sandbox. A fork has its own."""
        self._seed = None
        if setup.seed is not None:
            from witbox._journal import seed

            self._seed = seed.Seed(setup.seed, kernel.files.opened)
        try:
            access.make_folders(kernel.view, setup.directory)
        except OSError as error:
            self.close()
            raise FileError(f"Cannot work in {os.fsdecode(setup.directory)}: {error.strerror}.") from error


def _prepare(setup: Setup) -> None:
    if setup.plan.site:
        from witbox._bytecode import compile_site

        compile_site(setup, Sandbox)


def _plan_of(sandbox: File | Plan, options: Options) -> Plan:
    return (
        sandbox
        if isinstance(sandbox, Plan)
        else plan_from_file(host_path(sandbox), **plan_arguments(options))
    )


def _saved_setup(sandbox: File | Plan | None, options: Options, saved: Saved) -> Setup:
    plan = _plan_of(sandbox, options) if sandbox else saved.plan(options)
    return Setup(plan, saved.as_defaults_for(options, plan))
