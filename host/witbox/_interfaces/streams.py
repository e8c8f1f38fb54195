"""`witbox:process/streams`."""

import errno
import os
from typing import Any

from witbox._interfaces.types import BYTES, DESCRIPTOR, STATUS, ProcessInterface
from witbox._kernel.process import MAX_DESCRIPTORS, Process
from witbox._streams.base import CHUNK, failure
from witbox._streams.pipe import make_pipe
from witbox_registry.wit import types as wit

STREAMS = ProcessInterface("streams")

_ORIGINS = {"start": os.SEEK_SET, "current": os.SEEK_CUR, "end": os.SEEK_END}


@STREAMS.fallible(DESCRIPTOR, wit.U32, ok=BYTES)
def read(process: Process, fd: int, limit: int) -> bytes:
    stream = process.stream(fd)
    return stream.read(min(limit, CHUNK), process) if limit else b""


@STREAMS.fallible(DESCRIPTOR, wit.U8, wit.U32, ok=BYTES)
def read_until(process: Process, fd: int, delimiter: int, limit: int) -> bytes:
    stream = process.stream(fd)
    return stream.read_until(delimiter, min(limit, CHUNK), process) if limit else b""


@STREAMS.fallible(DESCRIPTOR, wit.F64, ok=wit.BOOL)
def readable(process: Process, fd: int, seconds: float) -> bool:
    return process.stream(fd).readable(seconds, process)


@STREAMS.fallible(DESCRIPTOR, BYTES)
def write(process: Process, fd: int, data: bytes) -> None:
    process.stream(fd).write(data, process)


@STREAMS.fallible(DESCRIPTOR, wit.S64, wit.Enum(tuple(_ORIGINS)), ok=wit.U64)
def seek(process: Process, fd: int, offset: int, origin: str) -> int:
    if origin not in _ORIGINS:
        raise failure(errno.EINVAL)
    return process.stream(fd).seek(offset, _ORIGINS[origin])


@STREAMS.fallible(DESCRIPTOR, wit.U64)
def truncate(process: Process, fd: int, size: int) -> None:
    process.stream(fd).truncate(size)


@STREAMS.fallible(DESCRIPTOR, ok=STATUS)
def describe(process: Process, fd: int) -> dict[str, Any]:
    return process.stream(fd).status()._asdict()


@STREAMS.fallible(wit.BOOL, ok=wit.Tuple((DESCRIPTOR, DESCRIPTOR)))
def pipe(process: Process, unbounded: bool) -> list[int]:
    if len(process.descriptors) + 5 > MAX_DESCRIPTORS:  # Room for both ends, even with 0 to 2 closed.
        raise failure(errno.EMFILE)
    kernel = process.kernel
    ends = make_pipe(kernel.memory, kernel.files.open_files, unbounded=unbounded)
    return [process.add_descriptor(end) for end in ends]


@STREAMS.fallible(DESCRIPTOR, wit.Option(DESCRIPTOR), ok=DESCRIPTOR)
def duplicate(process: Process, fd: int, target: int | None) -> int:
    stream = process.stream(fd)
    if target is None:
        return process.add_descriptor(stream.share())
    if target >= MAX_DESCRIPTORS:
        raise failure(errno.EBADF)
    process.replace_descriptors({target: stream})
    return target


@STREAMS.fallible(DESCRIPTOR)
def close(process: Process, fd: int) -> None:
    stream = process.stream(fd)
    del process.descriptors[fd]
    stream.release()
