"""The sandbox as the embedding program sees it. Its methods check their arguments, and ask the kernel."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, TypeAlias, TypeVar, Unpack

from witbox._errors import FileError
from witbox._files import access
from witbox._interfaces.loading import load
from witbox._kernel.cancellation import off_main_thread
from witbox._kernel.kernel import Kernel, State
from witbox._kernel.operations import (
    Listener,
    call_work,
    encode,
    input_stream,
    perform,
    script_work,
    value_work,
)
from witbox._kernel.process import Process
from witbox._result import Result
from witbox._setup import Options, Setup, host_path, plan_arguments
from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import plan_for, plan_from_file
from witbox_registry.sandbox.plan import Plan

if TYPE_CHECKING:
    from witbox._agents.toolkit import ToolResult
    from witbox._files.changes import Change
    from witbox._journal.seed import Seed
    from witbox._rules import Call
    from witbox._snapshots.state import Saved

T = TypeVar("T")
File: TypeAlias = str | os.PathLike[str]


class Sandbox:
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
            **options: As for `Sandbox`. `env` and `cwd` default to the saved ones.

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

    def run(
        self,
        script: str | bytes,
        *,
        stdin: bytes | str | IO[Any] = b"",
        timeout: float | None = None,
        on_stdout: Listener | None = None,
        on_stderr: Listener | None = None,
        record: File | None = None,
    ) -> Result:
        """Run a script in the sandbox's shell. Failures, denials and limits are in the result.

        Args:
            script: Up to 64 MiB of bash.
            stdin: Its input, or an open file to read that from.
            timeout: Seconds for this run, in place of the sandbox's limit.
            on_stdout, on_stderr: They get the output's bytes as they arrive, on another thread.
            record: Where to write a journal, for `replay` and `resume`.

        Raises:
            WitboxError: An argument is invalid, there is no shell, or the host itself failed.
        """
        if record is None:
            work = script_work(self._kernel, script, input_stream(stdin), on_stdout, on_stderr)
            return self._perform(work, timeout)
        from witbox._journal import runs

        text, path, listeners = encode(script, "A script"), host_path(record), (on_stdout, on_stderr)
        return runs.record(self._kernel, self._seed, path, text, input_stream(stdin), timeout, listeners)

    def call(
        self,
        target: str,
        function: str | Mapping[str, Any] | None = None,
        arguments: Mapping[str, Any] | None = None,
        /,
        **named: Any,
    ) -> Any:
        """Call a tool, `call("acme:hello", "greet", name="Ada")`, or a function, `call("pay", amount=5)`.

        Args:
            target: A tool's short or full name, or the name of one of your functions.
            function: Which of the tool's functions to call.
            arguments, **named: Its arguments, in a dict or by keyword.

        Returns:
            Its value, or for a WIT `result`, the `ok` value.

        Raises:
            ArgumentError: The arguments don't fit, and nothing was called.
            Denied: A rule forbids the call.
            ToolError: The callee returned an `err`, raised an exception or trapped.
            LimitExceeded: A limit ended the call.
            WitboxError: The sandbox has no such tool or function.
        """
        if isinstance(function, Mapping) and arguments is None:
            function, arguments = None, function
        if (
            not isinstance(target, str)
            or not isinstance(function, str | None)
            or not isinstance(arguments, Mapping | None)
        ):
            raise WitboxError(
                "call takes a tool's name, a function's name, and arguments by name or in a dict."
            )
        return self._perform(call_work(self._kernel, target, function, {**(arguments or {}), **named}))

    def call_json(
        self, target: str, function: str | None, arguments: str, *, on_log: Listener | None = None
    ) -> str:
        """Like `call`, with JSON text for the arguments and the value. `on_log` gets what the tool prints."""
        from witbox._values import to_json

        return to_json(self._perform(call_work(self._kernel, target, function, arguments, on_log)))

    def install(
        self, *packages: str, python: Sequence[str] = (), grants: Mapping[str, Any] | None = None
    ) -> None:
        """Add packages to this sandbox, which keeps its files, variables and budgets.

        Args:
            *packages: As for `Sandbox`. A port gets its needs, less the network and secrets.
            python: Requirements for the `python` command, such as `pyyaml>=6`.
            grants: The new packages' grants, as for `Sandbox`.

        Raises:
            PackageNotFound: No index has one of them.
            WitboxError: One can't be fetched, verified or linked, would replace something that the sandbox
                has, or a run is being recorded. Nothing has then changed.
        """
        from witbox._kernel.installing import install_for_embedder

        self._perform(value_work(lambda root: install_for_embedder(root, packages, python, grants)))

    def is_incomplete(self, script: str | bytes) -> bool:
        """Say whether a script stops in the middle of a command, so that a prompt should read more."""
        shell, text = self._kernel.shell, encode(script, "A script")
        return self._perform(value_work(lambda root: shell.is_incomplete(root, text)))

    def complete(self, line: str | bytes) -> list[str]:
        """Give the words that can replace the last word of `line`, for a prompt's tab key."""
        shell, text = self._kernel.shell, encode(line, "A line")
        return list(map(os.fsdecode, self._perform(value_work(lambda root: shell.complete(root, text)))))

    @off_main_thread
    def read(self, path: str | os.PathLike[str]) -> bytes:
        """Give the content of a file in the sandbox.

        Args:
            path: Absolute, or relative to `cwd`, wherever the shell has gone since.

        Raises:
            FileError: It is missing, or is a folder or a device.
        """
        return access.read_file(self._kernel.view, self._absolute(path))

    @off_main_thread
    def write(self, path: str | os.PathLike[str], data: bytes | str, *, executable: bool = False) -> None:
        """Write a file in the sandbox whole, and make the folders above it. A failure leaves the old file.

        Args:
            path: As for `read`.
            data: The content. Text is written as UTF-8.
            executable: Whether to let scripts run it.

        Raises:
            FileError: It can't be written, as on a read-only mount.
            LimitExceeded: It doesn't fit in the disk limit.
        """
        content, absolute = encode(data, "A file's content"), self._absolute(path)
        work = partial(access.write_file, self._kernel.view, absolute, content, executable=executable)
        for run in tuple(self._kernel.runs):  # A function may write files that its caller goes on to read.
            work = partial(run.tracer.embedder_writes, absolute, content, executable, work)
        work()

    @off_main_thread
    def snapshot(self, path: File) -> None:
        """Save the files, the shell's state, the lock and what budgets have spent, as one AgentFS file.

        Raises:
            WitboxError: `path` can't be written, or lies in a mount where a guest could rewrite it.
        """
        from witbox._snapshots.state import save

        save(self._kernel, host_path(path))

    def fork(self) -> Self:
        """Open another sandbox with the same authority and budgets, and a copy of the files and shell.

        Raises:
            FileError: The files can't be copied.
        """
        fork = self._from_setup(self._kernel.setup, self._kernel.state())
        self._kernel.check_open()  # Otherwise files were being deleted while they were copied.
        return fork

    @off_main_thread
    def changes(self) -> list[Change]:
        """List what has been done to the mounts that have `copy` set, and not yet applied."""
        self._kernel.check_open()
        if not self._kernel.files.copies:
            return []
        from witbox._files.changes import Review

        copies, protected = self._kernel.files.copies, self._kernel.setup.protected
        return [one for start in sorted(copies) for one in Review(start, copies[start], protected).changes()]

    @off_main_thread
    def apply(self, changes: Iterable[Change]) -> None:
        """Make changes to the real folders, exactly as they were reviewed.

        Args:
            changes: Some or all of what `changes` gave.

        Raises:
            Conflict: A file has changed since, or may not be written. None of the changes was made.
            FileError: A file can't be written. The changes that had been made were undone.
        """
        from witbox._files.changes import apply

        self._kernel.check_open()
        apply(
            list(changes) if isinstance(changes, Iterable) else [changes], self._kernel.files.copies.values()
        )

    def instructions(self, *, expose: str = "both") -> str:
        """Write a prompt that tells a model what is here: commands, tools, mounts, rules and limits.

        Args:
            expose: Which tools the model has: the `shell`, each function of the `tools`, or `both`.
        """
        from witbox._agents.instructions import instructions

        return instructions(self._kernel.setup, expose)

    def tool_schemas(self, shape: str = "openai", *, expose: str = "both") -> list[dict[str, Any]]:
        """Give the definitions of the tools that a model may call.

        Args:
            shape: The API that they are for: `openai`, `openai-responses`, `anthropic` or `gemini`.
            expose: As for `instructions`.
        """
        from witbox._agents.schemas import tool_schemas

        return tool_schemas(self._kernel.setup, shape, expose)

    def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | str,
        *,
        expose: str = "both",
        timeout: float | None = None,
        on_stdout: Listener | None = None,
        on_stderr: Listener | None = None,
    ) -> ToolResult:
        """Carry out a model's call of one of `tool_schemas`. A failure is a result, for the model to read.

        Args:
            name: The tool that the model named.
            arguments: Its arguments, as a dict or as JSON text.
            expose: What was given to `tool_schemas`.
            timeout: Seconds for this call, in place of the sandbox's limit. The model may ask for fewer.
            on_stdout, on_stderr: As for `run`. What a tool prints goes to `on_stderr`.
        """
        from witbox._agents.context import Context
        from witbox._agents.toolkit import Toolkit

        context = Context(self, timeout, on_stdout, on_stderr)
        return Toolkit(self._kernel.setup, expose).call(context, name, arguments)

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
        self._kernel = kernel = Kernel(setup, load, state or State(), _prepare)
        self._finalizer = weakref.finalize(self, kernel.close)
        self._seed: Seed | None = None
        if setup.seed is not None:
            from witbox._journal import seed

            self._seed = seed.Seed(setup.seed, kernel.files.opened)
        try:
            access.make_folders(kernel.view, setup.directory)
        except OSError as error:
            self.close()
            raise FileError(f"Cannot work in {os.fsdecode(setup.directory)}: {error.strerror}.") from error

    def _perform(self, work: Callable[[Process], T], timeout: float | None = None) -> T:
        return perform(self._kernel, work, timeout, self._seed.trace if self._seed else None)

    def _absolute(self, path: str | os.PathLike[str]) -> bytes:
        """A relative path starts at `cwd`, wherever the shell has gone since."""
        self._kernel.check_open()
        given = os.fspath(path) if isinstance(path, os.PathLike) else path
        return os.path.join(self._kernel.setup.directory, encode(given, "A path"))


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
    return Setup(
        _plan_of(sandbox, options) if sandbox else saved.plan(options), saved.as_defaults_for(options)
    )
