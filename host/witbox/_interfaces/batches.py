"""`witbox:process/batches`.

Each file is a step of its own, so a batch is stopped and replayed just as separate calls would be.
"""

import errno
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from witbox._files.folder import Folder
from witbox._files.view import READ, WRITE
from witbox._interfaces.types import BYTES, STATUS, Mode, ProcessInterface
from witbox._kernel.process import Process
from witbox._streams.base import CHUNK, Status, failure
from witbox_registry.wit import types as wit

T = TypeVar("T")

BATCHES = ProcessInterface("batches")

_MAX_NAMES = 64
_MAX_READ = 32 << 10
_NAMES = wit.List(BYTES)


class _LazyFolder(ExitStack):
    """Opens a folder within the first step that uses it. Before that step, a replay may not have made it."""

    def __init__(self, process: Process, path: bytes, level: int) -> None:
        super().__init__()
        self._open = partial(process.files.folder, path, level)
        self._folder: Folder | None = None

    def get(self) -> Folder:
        if self._folder is None:
            self._folder = self.enter_context(self._open())
        return self._folder


@BATCHES.fallible(BYTES, _NAMES, ok=wit.List(wit.Option(STATUS)), mode=Mode.OWN_STEPS)
def stat(process: Process, path: bytes, names: list[bytes]) -> list[dict[str, Any] | None]:
    def observe(name: bytes) -> dict[str, Any]:
        return process.tracer.observe_status("stat in", (path, name), partial(examine, name))._asdict()

    def examine(name: bytes) -> Status:
        return folder.get().stat(name)

    with _LazyFolder(process, path, READ) as folder:
        return _each(process, names, observe, None)


@BATCHES.fallible(BYTES, _NAMES, ok=wit.List(wit.Option(BYTES)), mode=Mode.OWN_STEPS)
def read(process: Process, path: bytes, names: list[bytes]) -> list[bytes | None]:
    def read_one(name: bytes) -> bytes:
        return folder.get().read(name, _MAX_READ)[0]

    with _LazyFolder(process, path, READ) as folder:
        return _each(process, names, _as_step(process, "read in", path, read_one), None)


@BATCHES.fallible(BYTES, _NAMES, BYTES, wit.U32, ok=wit.List(wit.BOOL), mode=Mode.OWN_STEPS)
def copy(process: Process, path: bytes, names: list[bytes], target: bytes, mask: int) -> list[bool]:
    def copy_one(name: bytes) -> bool:
        content, mode = sources.get().read(name, CHUNK)
        copies.get().create(name, content, mode & ~mask)
        process.tracer.changed_file(partial(copies.get().stat, name))
        return True

    with _LazyFolder(process, path, READ) as sources, _LazyFolder(process, target, WRITE) as copies:
        return _each(process, names, _as_step(process, "copy between", (path, target), copy_one), False)


@BATCHES.fallible(BYTES, _NAMES, ok=wit.List(wit.BOOL), mode=Mode.OWN_STEPS)
def unlink(process: Process, path: bytes, names: list[bytes]) -> list[bool]:
    def unlink_one(name: bytes) -> bool:
        folder.get().unlink(name)
        return True

    with _LazyFolder(process, path, WRITE) as folder:
        return _each(process, names, _as_step(process, "unlink in", path, unlink_one), False)


def _as_step(
    process: Process, action: str, where: object, work: Callable[[bytes], T]
) -> Callable[[bytes], T]:
    return lambda name: process.tracer.host_call(action, (where, name), partial(work, name))


def _each(process: Process, names: list[bytes], work: Callable[[bytes], T], passed_over: T) -> list[T]:
    if len(names) > _MAX_NAMES:
        raise failure(errno.EINVAL)
    answers = []
    for name in names:
        process.check()
        try:
            answers.append(work(name))
        except OSError:
            answers.append(passed_over)
    return answers
