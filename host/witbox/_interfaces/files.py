"""`witbox:process/files`."""

import errno
from typing import Any

from witbox._files import locks
from witbox._files.file import File
from witbox._interfaces.types import BYTES, DESCRIPTOR, STATUS, Mode, ProcessInterface, record
from witbox._kernel.process import Process
from witbox._streams.base import Status, failure
from witbox_registry.wit import types as wit

FILES = ProcessInterface("files")

_HOW = wit.Flags(("read", "write", "append", "create", "exclusive", "truncate", "no-follow"))
_LOCK = wit.Enum(locks.KINDS)


@FILES.fallible(BYTES, _HOW, wit.U32, ok=DESCRIPTOR)
def open(process: Process, path: bytes, how: list[str], mode: int) -> int:
    fd = process.add_descriptor(process.files.open(path, how, mode))
    if "create" in how or "truncate" in how:
        process.tracer.changed_file(process.stream(fd).status)
    return fd


@FILES.fallible(BYTES, wit.BOOL, ok=STATUS, mode=Mode.STATUS)
def stat(process: Process, path: bytes, follow: bool) -> Status:
    return process.files.stat(path, follow)


@FILES.fallible(BYTES, ok=wit.List(record(name=BYTES, kind=wit.U32)))
def entries(process: Process, path: bytes) -> list[dict[str, Any]]:
    return [{"name": name, "kind": kind} for name, kind in process.files.entries(path)]


@FILES.fallible(BYTES, wit.U32)
def make_directory(process: Process, path: bytes, mode: int) -> None:
    process.files.make_directory(path, mode)
    process.tracer.changed_file(lambda: process.files.stat(path, follow=False))


@FILES.fallible(BYTES)
def remove_directory(process: Process, path: bytes) -> None:
    process.files.remove_directory(path)


@FILES.fallible(BYTES)
def unlink(process: Process, path: bytes) -> None:
    process.files.unlink(path)


@FILES.fallible(BYTES, BYTES)
def rename(process: Process, old: bytes, new: bytes) -> None:
    process.files.rename(old, new)


@FILES.fallible(BYTES, BYTES)
def link(process: Process, old: bytes, new: bytes) -> None:
    process.files.link(old, new)


@FILES.fallible(BYTES, BYTES)
def symlink(process: Process, target: bytes, path: bytes) -> None:
    process.files.symlink(target, path)
    process.tracer.changed_file(lambda: process.files.stat(path, follow=False))


@FILES.fallible(BYTES, ok=BYTES)
def read_link(process: Process, path: bytes) -> bytes:
    return process.files.read_link(path)


@FILES.fallible(BYTES, wit.U32)
def set_mode(process: Process, path: bytes, mode: int) -> None:
    process.files.set_mode(path, mode)


@FILES.fallible(BYTES, wit.S64, wit.S64, wit.BOOL)
def set_times(process: Process, path: bytes, accessed: int, modified: int, follow: bool) -> None:
    process.files.set_times(path, accessed, modified, follow)


@FILES.fallible(DESCRIPTOR, _LOCK)
def lock(process: Process, fd: int, kind: str) -> None:
    _locks(process, fd, kind).lock(kind)


@FILES.fallible(DESCRIPTOR, _LOCK, wit.U64, wit.U64)
def lock_range(process: Process, fd: int, kind: str, start: int, length: int) -> None:
    _locks(process, fd, kind).lock_range(kind, start, length)


@FILES.fallible(DESCRIPTOR)
def sync(process: Process, fd: int) -> None:
    if isinstance(stream := process.stream(fd), File):
        stream.sync()


@FILES.fallible(ok=wit.List(record(path=BYTES, writable=wit.BOOL, size=wit.U64, used=wit.U64)))
def volumes(process: Process) -> list[dict[str, Any]]:
    return [volume._asdict() for volume in process.files.volumes()]


def _locks(process: Process, fd: int, kind: str) -> locks.Locks:
    stream = process.stream(fd)
    if not isinstance(stream, File) or kind not in locks.KINDS:
        raise failure(errno.EINVAL)
    return stream.locks
