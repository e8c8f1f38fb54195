"""What the embedding program can do with a sandbox that is open. `_sandbox` opens and closes it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import IO, TYPE_CHECKING, Any, TypeAlias, TypeVar

from witbox._files import access
from witbox._kernel.cancellation import off_main_thread
from witbox._kernel.kernel import Kernel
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
from witbox._setup import host_path
from witbox_registry.errors import WitboxError

if TYPE_CHECKING:
    from witbox._agents.toolkit import ToolResult
    from witbox._files.changes import Change
    from witbox._files.listing import FileInfo
    from witbox._journal.seed import Seed

T = TypeVar("T")
File: TypeAlias = str | os.PathLike[str]


class SandboxMethods:
    """The methods of `Sandbox` that use it. They check their arguments, and ask the kernel."""

    _kernel: Kernel
    _seed: Seed | None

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
    def list_files(self, path: str | os.PathLike[str] = ".", *, recursive: bool = False) -> list[FileInfo]:
        """List a folder in the sandbox by name. Links in it are listed, and not followed.

        Args:
            path: As for `read`.
            recursive: Whether to list the folders in it too.

        Raises:
            FileError: It is missing or is no folder, or there are over a million names.
        """
        from witbox._files.listing import list_files

        return list_files(self._kernel.view, self._absolute(path), recursive=recursive)

    @off_main_thread
    def export(self, path: str | os.PathLike[str], destination: File) -> list[str]:
        """Copy a file or a folder out of the sandbox, whole or not at all.

        Args:
            path: As for `read`.
            destination: The copy's path on this machine. Nothing may be there yet.

        Returns:
            The links that were left out, because they could lead out of the copy.

        Raises:
            FileError: It can't be read, or `destination` exists or can't be written.
            LimitExceeded: Its files add up to more than the disk limit.
        """
        from witbox._files.listing import export

        kernel = self._kernel
        return export(kernel.view, self._absolute(path), host_path(destination), kernel.setup.limits.disk)

    @off_main_thread
    def snapshot(self, path: File) -> None:
        """Save the files, the shell's state, the lock and what budgets have spent, as one AgentFS file.

        Raises:
            WitboxError: `path` can't be written, or lies in a mount where a guest could rewrite it.
        """
        from witbox._snapshots.state import save

        save(self._kernel, host_path(path))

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

    def _perform(self, work: Callable[[Process], T], timeout: float | None = None) -> T:
        return perform(self._kernel, work, timeout, self._seed.trace if self._seed else None)

    def _absolute(self, path: str | os.PathLike[str]) -> bytes:
        """A relative path starts at `cwd`, wherever the shell has gone since."""
        self._kernel.check_open()
        given = os.fspath(path) if isinstance(path, os.PathLike) else path
        return os.path.join(self._kernel.setup.directory, encode(given, "A path"))
