"""`Sandbox`."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, TypeAlias, Unpack

from witbox._errors import FileError
from witbox._files import access
from witbox._kernel import jobs
from witbox._kernel.errands import sheltered
from witbox._kernel.jobs import Job, Listener, encode
from witbox._kernel.kernel import Kernel, State
from witbox._result import Result
from witbox._setup import Options, Setup, host_path, plan_arguments
from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import plan_for, plan_from_file

if TYPE_CHECKING:
    from witbox._agents.toolkit import ToolResult
    from witbox._files.changes import Change
    from witbox._snapshots.state import Saved

File: TypeAlias = str | os.PathLike[str]


class Sandbox:
    """A shell, its commands and tools, and a private file system, with only the authority given here.

    Files, variables, functions and the working directory last from one `run` to the next.
    """

    def __init__(
        self, packages: Sequence[str] = (), *, standard: bool = True, **options: Unpack[Options]
    ) -> None:
        """`packages` are names with optional ranges, such as `acme:hello@^0.1`, beside the standard set."""
        self._open(Setup(plan_for(packages, standard=standard, **plan_arguments(options)), options))

    @classmethod
    def from_file(cls, path: str | os.PathLike[str] = "sandbox.toml", **options: Unpack[Options]) -> Self:
        """Run exactly what the file's lock pins, offline."""
        return cls._from_setup(Setup(plan_from_file(host_path(path), **plan_arguments(options)), options))

    @classmethod
    def restore(cls, path: File, *, sandbox: File | None = None, **options: Unpack[Options]) -> Self:
        """Open a snapshot. It holds state and never authority, so give functions, rules and grants again.

        With `sandbox`, that sandbox.toml gives its authority, and its packages in place of the saved ones.
        """
        return cls._restore(host_path(path), _setting_up(sandbox, options))

    @staticmethod
    @sheltered
    def replay(path: File, *, on_stdout: Listener | None = None, on_stderr: Listener | None = None) -> Result:
        """Run a journal again, with no network and no function called, or raise `Diverged`."""
        from witbox._journal import runs

        return runs.replay(host_path(path), (on_stdout, on_stderr))

    @classmethod
    @sheltered
    def resume(
        cls,
        path: File,
        *,
        sandbox: File | None = None,
        on_stdout: Listener | None = None,
        on_stderr: Listener | None = None,
        **options: Unpack[Options],
    ) -> tuple[Self, Result]:
        """Replay a suspended run, and go on from its call. Give its authority again, as for `restore`."""
        from witbox._journal import runs

        return runs.resume(
            host_path(path), _setting_up(sandbox, options), (on_stdout, on_stderr), cls._from_setup
        )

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
        """Run a script. The listeners get its output as it arrives, on another thread.

        With `record`, write a journal there, for `replay` and `resume`.
        """
        if record is not None:
            from witbox._journal import runs

            text, listeners = encode(script, "A script"), (on_stdout, on_stderr)
            return runs.record(
                self._kernel, host_path(record), text, jobs.input_stream(stdin), timeout, listeners
            )
        work = jobs.script_work(self._kernel, script, jobs.input_stream(stdin), on_stdout, on_stderr)
        return Job(self._kernel, work, timeout).result()

    def call(
        self,
        target: str,
        function: str | Mapping[str, Any] | None = None,
        arguments: Mapping[str, Any] | None = None,
        /,
        **named: Any,
    ) -> Any:
        """Call a tool, `call("acme:hello", "greet", name="Ada")`, or a function, `call("pay", amount=5)`."""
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
        work = jobs.call_work(self._kernel, target, function, {**(arguments or {}), **named})
        return Job(self._kernel, work).result()

    @sheltered
    def read(self, path: str | os.PathLike[str]) -> bytes:
        return access.read_file(self._kernel.view, self._absolute(path))

    @sheltered
    def write(self, path: str | os.PathLike[str], data: bytes | str, *, executable: bool = False) -> None:
        """Write a file whole, and make the folders above it."""
        content, absolute = encode(data, "A file's content"), self._absolute(path)
        work = partial(access.write_file, self._kernel.view, absolute, content, executable=executable)
        for run in tuple(self._kernel.runs):  # A function may write files that its caller goes on to read.
            if run.director:
                work = partial(run.director.embedder_writes, absolute, content, executable, work)
        work()

    @sheltered
    def snapshot(self, path: File) -> None:
        """Save the files, the shell's state, the lock and what budgets have spent, as one AgentFS file."""
        from witbox._snapshots.state import save

        save(self._kernel, host_path(path))

    def fork(self) -> Self:
        """Another sandbox with the same authority, a copy of the files and shell, and the same budgets."""
        fork = self._from_setup(self._kernel.setup, self._kernel.state())
        self._kernel.check_open()  # Otherwise files were being deleted while they were copied.
        return fork

    @sheltered
    def changes(self) -> list[Change]:
        """What has been done to the mounts that have `copy` set, and not yet applied."""
        from witbox._files.changes import Review

        self._kernel.check_open()
        copies, protected = self._kernel.files.copies, self._kernel.setup.protected
        return [one for start in sorted(copies) for one in Review(start, copies[start], protected).changes()]

    @sheltered
    def apply(self, changes: Iterable[Change]) -> None:
        """Make these changes to the real folders, exactly as reviewed, or raise `Conflict` and make none."""
        from witbox._files.changes import apply

        self._kernel.check_open()
        apply(
            list(changes) if isinstance(changes, Iterable) else [changes], self._kernel.files.copies.values()
        )

    def instructions(self, *, expose: str = "both") -> str:
        """A prompt that tells a model what is here: commands, tools, mounts, rules and limits."""
        from witbox._agents.instructions import instructions

        return instructions(self._kernel.setup, expose)

    def tool_schemas(self, shape: str = "openai", *, expose: str = "both") -> list[dict[str, Any]]:
        """Tool definitions for the `openai` or `anthropic` API. `expose` is `shell`, `tools` or `both`."""
        from witbox._agents.schemas import tool_schemas

        return tool_schemas(self._kernel.setup, shape, expose)

    def call_tool(self, name: str, arguments: Mapping[str, Any] | str, *, expose: str = "both") -> ToolResult:
        """Carry out a model's call of one of `tool_schemas`. A failure is a result, for the model to read."""
        from witbox._agents.toolkit import Toolkit

        return Toolkit(self._kernel.setup, expose).call(self, name, arguments)

    def close(self) -> None:
        """Stop whatever is running, and delete the private files."""
        with suppress(WitboxError):  # There is no thread to be had after a fork, or as the interpreter exits.
            sheltered(self._finalizer)()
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
    @sheltered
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

    @sheltered
    def _open(self, setup: Setup, state: State | None = None) -> None:
        self._kernel = kernel = Kernel(setup, state or State())
        self._finalizer = weakref.finalize(self, kernel.close)
        try:
            access.make_folders(kernel.view, setup.directory)
        except OSError as error:
            self.close()
            raise FileError(f"Cannot work in {os.fsdecode(setup.directory)}: {error.strerror}.") from error

    def _absolute(self, path: str | os.PathLike[str]) -> bytes:
        """A relative path starts at `cwd`, wherever the shell has gone since."""
        self._kernel.check_open()
        given = os.fspath(path) if isinstance(path, os.PathLike) else path
        return os.path.join(self._kernel.setup.directory, encode(given, "A path"))


def _setting_up(sandbox: File | None, options: Options) -> Callable[[Saved], Setup]:
    def set_up(saved: Saved) -> Setup:
        plan = (
            plan_from_file(host_path(sandbox), **plan_arguments(options)) if sandbox else saved.plan(options)
        )
        return Setup(plan, saved.beneath(options))

    return set_up
