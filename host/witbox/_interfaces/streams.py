"""`witbox:process/streams`: reading and writing through a process's descriptors."""

import errno
import os
from functools import partial

from witbox._interfaces.types import BYTES, DESCRIPTOR, STATUS, Mode, ProcessInterface
from witbox._kernel.process import MAX_DESCRIPTORS, Process
from witbox._streams.base import CHUNK, Status, failure
from witbox._streams.pipe import make_pipe
from witbox_registry.wit import types as wit

STREAMS = ProcessInterface("streams")

_ORIGINS = {"start": os.SEEK_SET, "current": os.SEEK_CUR, "end": os.SEEK_END}


@STREAMS.fallible(DESCRIPTOR, wit.U32, ok=BYTES, mode=Mode.OWN_STEPS)
def read(process: Process, fd: int, limit: int) -> bytes:
    if not limit:
        return process.tracer.host_call("read", (fd, limit), partial(_read_nothing, process, fd))
    return process.tracer.read(process.stream(fd), min(limit, CHUNK))


@STREAMS.fallible(DESCRIPTOR, wit.U8, wit.U32, ok=BYTES, mode=Mode.OWN_STEPS)
def read_until(process: Process, fd: int, delimiter: int, limit: int) -> bytes:
    if not limit:
        return process.tracer.host_call(
            "read-until", (fd, delimiter, limit), partial(_read_nothing, process, fd)
        )
    return process.tracer.read(process.stream(fd), min(limit, CHUNK), delimiter)


def _read_nothing(process: Process, fd: int) -> bytes:
    process.stream(fd)  # A closed descriptor is still an error.
    return b""


@STREAMS.fallible(DESCRIPTOR, wit.F64, ok=wit.BOOL, mode=Mode.OWN_STEPS)
def readable(process: Process, fd: int, seconds: float) -> bool:
    stream = process.stream(fd)

    def has_input(seconds: float | None) -> bool:
        return stream.readable(seconds or 0, process)

    if stream.is_outside:
        return process.tracer.observe("look for input", partial(has_input, seconds))
    return process.tracer.wait("look for input", seconds, has_input, has_input)


@STREAMS.fallible(DESCRIPTOR, BYTES, mode=Mode.OWN_STEPS)
def write(process: Process, fd: int, data: bytes) -> None:
    stream, tracer = process.stream(fd), process.tracer
    tracer.write(stream, data)
    tracer.changed_file(stream.status)


@STREAMS.fallible(DESCRIPTOR, wit.S64, wit.Enum(tuple(_ORIGINS)), ok=wit.U64)
def seek(process: Process, fd: int, offset: int, origin: str) -> int:
    if origin not in _ORIGINS:
        raise failure(errno.EINVAL)
    return process.stream(fd).seek(offset, _ORIGINS[origin])


@STREAMS.fallible(DESCRIPTOR, wit.U64)
def truncate(process: Process, fd: int, size: int) -> None:
    process.stream(fd).truncate(size)
    process.tracer.changed_file(process.stream(fd).status)


@STREAMS.fallible(DESCRIPTOR, ok=STATUS, mode=Mode.STATUS)
def describe(process: Process, fd: int) -> Status:
    return process.stream(fd).status()


@STREAMS.fallible(wit.BOOL, ok=wit.Tuple((DESCRIPTOR, DESCRIPTOR)))
def pipe(process: Process, unbounded: bool) -> list[int]:
    if len(process.descriptors) + 5 > MAX_DESCRIPTORS:  # Room for both ends, even with 0 to 2 closed.
        raise failure(errno.EMFILE)
    resources = process.resources
    ends = make_pipe(resources.memory, resources.files.open_files, unbounded=unbounded)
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
