"""The sandbox for asyncio. It has no logic of its own: each method awaits `Sandbox`'s on a thread."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Sequence
from contextlib import ExitStack, asynccontextmanager
from functools import partial, wraps
from typing import IO, Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from witbox._awaiting import ended, on_thread, start, streaming
from witbox._kernel.operations import Listener
from witbox._methods import File
from witbox._result import Result
from witbox._rules import Call
from witbox._runtime.threads import Task
from witbox._sandbox import Sandbox
from witbox._setup import Options
from witbox_registry.errors import WitboxError

P = ParamSpec("P")
T = TypeVar("T")


def _awaited(
    method: Callable[Concatenate[Sandbox, P], T], *, has_listeners: bool = False
) -> Callable[Concatenate[AsyncSandbox, P], Coroutine[Any, Any, T]]:
    """A method of `Sandbox` as one of `AsyncSandbox`, with the same signature and docs."""

    @wraps(method)
    async def awaited(self: AsyncSandbox, /, *args: P.args, **kwargs: P.kwargs) -> T:
        listeners: Any = [kwargs.pop(name, None) for name in ("on_stdout", "on_stderr") if has_listeners]
        work = partial(method, await self._sandbox(), *args, **kwargs)
        return await (streaming(work, *listeners) if has_listeners else on_thread(work))

    return awaited


class AsyncSandbox:
    """A `Sandbox` for asyncio. It opens when it is entered, awaited or first used.

    Async functions, approvers and listeners run on the caller's loop. Cancelling a task stops its run.
    """

    _opening: Task[Sandbox] | None = None
    _closed = False

    def __init__(
        self, packages: Sequence[str] = (), *, standard: bool = True, **options: Unpack[Options]
    ) -> None:
        self._open: Callable[[], Sandbox] = partial(Sandbox, packages, standard=standard, **options)

    @classmethod
    def from_file(cls, path: File = "sandbox.toml", **options: Unpack[Options]) -> Self:
        """As `Sandbox.from_file`. Its errors are raised when it opens."""
        return cls._opened_by(partial(Sandbox.from_file, path, **options))

    @classmethod
    def restore(cls, path: File, *, sandbox: File | None = None, **options: Unpack[Options]) -> Self:
        """As `Sandbox.restore`. Its errors are raised when it opens."""
        return cls._opened_by(partial(Sandbox.restore, path, sandbox=sandbox, **options))

    @classmethod
    @asynccontextmanager
    async def persistent(
        cls, path: File, *, sandbox: File | None = None, **options: Unpack[Options]
    ) -> AsyncIterator[Self]:
        """As `Sandbox.persistent`, in an `async with` block."""
        stack = ExitStack()
        opened = Sandbox.persistent(path, sandbox=sandbox, **options)
        box = cls._opened_by(lambda: stack.enter_context(opened))
        opening = box._begin_opening()

        def save() -> None:
            with stack:
                opening.result()  # Even if we were cancelled meanwhile, or the file would stay locked.

        try:
            yield await box
        finally:
            await on_thread(save)

    @staticmethod
    async def suspended_call(path: File) -> Call:
        """As `Sandbox.suspended_call`."""
        return await on_thread(partial(Sandbox.suspended_call, path))

    @staticmethod
    async def replay(
        path: File, *, on_stdout: Listener | None = None, on_stderr: Listener | None = None
    ) -> Result:
        """As `Sandbox.replay`. The listeners may be async."""
        return await streaming(partial(Sandbox.replay, path), on_stdout, on_stderr)

    @classmethod
    async def resume(
        cls,
        path: File,
        *,
        sandbox: File | None = None,
        on_stdout: Listener | None = None,
        on_stderr: Listener | None = None,
        **options: Unpack[Options],
    ) -> tuple[Self, Result]:
        """As `Sandbox.resume`. The listeners may be async."""
        resume = partial(Sandbox.resume, path, sandbox=sandbox, **options)
        resumed, result = await streaming(resume, on_stdout, on_stderr)
        return await cls._opened_by(lambda: resumed), result

    def fork(self) -> Self:
        """As `Sandbox.fork`. The copy is made when it is entered or awaited."""
        opening = self._begin_opening()
        return self._opened_by(lambda: opening.result().fork())

    async def run(
        self,
        script: str | bytes,
        *,
        stdin: bytes | str | IO[Any] = b"",
        timeout: float | None = None,
        on_stdout: Listener | None = None,
        on_stderr: Listener | None = None,
        record: File | None = None,
    ) -> Result:
        """As `Sandbox.run`. The listeners, which may be async, get its output in order as it arrives."""
        run = partial((await self._sandbox()).run, script, stdin=stdin, timeout=timeout, record=record)
        return await streaming(run, on_stdout, on_stderr)

    @property
    def id(self) -> str:
        """As `Sandbox.id`, once it is open."""
        return underlying(self).id

    call = _awaited(Sandbox.call)
    call_json = _awaited(Sandbox.call_json)
    is_incomplete = _awaited(Sandbox.is_incomplete)
    complete = _awaited(Sandbox.complete)
    install = _awaited(Sandbox.install)
    read = _awaited(Sandbox.read)
    write = _awaited(Sandbox.write)
    list_files = _awaited(Sandbox.list_files)
    export = _awaited(Sandbox.export)
    snapshot = _awaited(Sandbox.snapshot)
    changes = _awaited(Sandbox.changes)
    apply = _awaited(Sandbox.apply)
    instructions = _awaited(Sandbox.instructions)
    tool_schemas = _awaited(Sandbox.tool_schemas)
    call_tool = _awaited(Sandbox.call_tool, has_listeners=True)

    async def close(self) -> None:
        """Stop whatever is running, and delete the private files. Cancelling this doesn't prevent it."""
        self._closed = True
        if opening := self._opening:
            await on_thread(partial(_close, opening))

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        try:
            await self._sandbox()
        except asyncio.CancelledError:
            self._closed = True
            if opening := self._opening:
                start(partial(_close, opening))
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @classmethod
    def _opened_by(cls, opener: Callable[[], Sandbox]) -> Self:
        sandbox = cls.__new__(cls)
        sandbox._open = opener
        return sandbox

    async def _sandbox(self) -> Sandbox:
        opening = self._begin_opening()
        await ended(opening)
        return opening.result()

    def _begin_opening(self) -> Task[Sandbox]:
        if self._closed:
            raise WitboxError("The sandbox is closed. Open a new one.")
        self._opening = self._opening or start(self._open)
        return self._opening


def underlying(box: Sandbox | AsyncSandbox) -> Sandbox:
    """Give the open `Sandbox` behind either kind, for the adapters."""
    if isinstance(box, Sandbox):
        return box
    if not isinstance(box, AsyncSandbox):
        raise WitboxError(f"Expected a Sandbox or an AsyncSandbox, not {type(box).__name__}.")
    if box._opening is None or not box._opening.done:
        raise WitboxError("The AsyncSandbox is not open yet. Await it, or use it in `async with`.")
    return box._opening.result()


def _close(opening: Task[Sandbox]) -> None:
    try:
        sandbox = opening.result()
    except Exception:  # It never opened, and whoever awaited that has been told.
        return
    sandbox.close()
