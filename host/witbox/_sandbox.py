"""`Sandbox`."""

from __future__ import annotations

import os
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Self, Unpack

from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.plan import plan_for, plan_from_file

from witbox._errors import FileError
from witbox._files import access
from witbox._kernel import jobs
from witbox._kernel.jobs import Job, Listener, encode
from witbox._kernel.kernel import Kernel
from witbox._result import Result
from witbox._setup import Options, Setup, plan_arguments
from witbox._streams.base import Stream
from witbox._streams.devices import Null
from witbox._streams.edges import BytesInput, DescriptorInput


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
        return cls._from_setup(Setup(plan_from_file(Path(path), **plan_arguments(options)), options))

    def run(
        self,
        script: str | bytes,
        *,
        stdin: bytes | str | IO[Any] = b"",
        timeout: float | None = None,
        on_stdout: Listener | None = None,
        on_stderr: Listener | None = None,
    ) -> Result:
        """Run a script. The listeners get its output as it arrives, on another thread."""
        work = jobs.script_work(self._kernel, script, _input(stdin), on_stdout, on_stderr)
        return Job(self._kernel, work, timeout).result()

    def call(
        self,
        target: str,
        function: str | Mapping[str, Any] | None = None,
        arguments: Mapping[str, Any] | None = None,
        /,
        **named: Any,
    ) -> Any:
        """Call a tool's function, `call("acme:hello", "greet", name="Ada")`, or ours, `call("pay", amount=5)`."""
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

    def read(self, path: str | os.PathLike[str]) -> bytes:
        return access.read_file(self._kernel.view, self._absolute(path))

    def write(self, path: str | os.PathLike[str], data: bytes | str, *, executable: bool = False) -> None:
        """Write a file whole, and make the folders above it."""
        content = encode(data, "A file's content")
        access.write_file(self._kernel.view, self._absolute(path), content, executable=executable)

    def close(self) -> None:
        """Stop whatever is running, and delete the private files."""
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @classmethod
    def _from_setup(cls, setup: Setup) -> Self:
        sandbox = cls.__new__(cls)
        sandbox._open(setup)
        return sandbox

    def _open(self, setup: Setup) -> None:
        self._kernel = kernel = Kernel(setup)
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


def _input(stdin: bytes | str | IO[Any]) -> Stream:
    if not hasattr(stdin, "fileno"):
        return BytesInput(data) if (data := encode(stdin or b"", "stdin")) else Null()
    try:
        return DescriptorInput(stdin.fileno())
    except OSError:  # It is in memory.
        return _input(stdin.read())  # type: ignore[union-attr]
