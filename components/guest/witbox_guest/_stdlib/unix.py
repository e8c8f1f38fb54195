"""More of `os` and `select`, for a component that has `witbox:process`."""

import _io
import errno
import io
import os
import posix
import select
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from witbox_guest import process
from witbox_guest._posix import descriptors, paths
from witbox_guest._posix.host import failure, state
from witbox_guest._stdlib import scheduler
from witbox_guest._stdlib.hooks import supply

_BLOCK = 4096
_LONGEST_NAME = 255
_READ_ONLY = 1
_read = os.read


def read(fd: int, length: int, /) -> bytes:
    """Other threads run while this one waits for input."""
    if fd in state.non_blocking:
        if not process.readable(fd, 0):
            raise failure(errno.EAGAIN)
    elif not scheduler.is_alone() and fd >= 0:
        scheduler.wait(partial(process.readable, fd, 0), nap=partial(process.readable, fd))
    return _read(fd, length)


def select_ready(
    rlist: Iterable[Any], wlist: Iterable[Any], xlist: Iterable[Any], timeout: float | None = None, /
) -> tuple[list[Any], list[Any], list[Any]]:
    """The host can't say whether a pipe has room, so every descriptor counts as writable."""
    if timeout is not None and timeout < 0:
        raise ValueError("timeout must be non-negative")
    readers, writers = (
        [(file, _number(file)) for file in rlist],
        [file for file in wlist if _number(file) >= 0],
    )

    def readable() -> list[Any]:
        return [file for file, fd in readers if process.readable(fd, 0)]

    if not (found := readable()) and not writers and timeout != 0:
        scheduler.wait(readable, timeout, partial(process.readable, readers[0][1]) if readers else None)
        found = readable()
    return found, writers, []


def _number(file: Any) -> int:
    fd: int = file if isinstance(file, int) else file.fileno()
    os.fstat(fd)
    return fd


def _setter(flagged: set[int], usual: bool) -> Callable[[int, bool], None]:
    def set_flag(fd: int, value: bool, /) -> None:
        (flagged.discard if bool(value) == usual else flagged.add)(_number(fd))

    return set_flag


def _at_offset(function: Callable[[int, Any], Any], fd: int, argument: Any, offset: int, /) -> Any:
    before = os.lseek(fd, 0, io.SEEK_CUR)
    os.lseek(fd, offset, io.SEEK_SET)
    try:
        return function(fd, argument)
    finally:
        os.lseek(fd, before, io.SEEK_SET)


def closerange(fd_low: int, fd_high: int, /) -> None:
    for fd in range(fd_low, min(fd_high, descriptors.MAX_DESCRIPTORS)):
        with suppress(OSError):
            os.close(fd)


def statvfs(path: Any) -> os.statvfs_result:
    os.stat(path)
    place = "/" if isinstance(path, int) else os.path.realpath(os.fsdecode(path))
    volumes = process.volumes()
    around = [each for each in volumes if f"{place}/".startswith(f"{each.path.rstrip('/')}/")]
    volume = (around or volumes)[-1]
    blocks, free = volume.size // _BLOCK, max(volume.size - volume.used, 0) // _BLOCK
    flags = 0 if volume.writable else _READ_ONLY
    return os.statvfs_result((_BLOCK, _BLOCK, blocks, free, free, 0, 0, 0, flags, _LONGEST_NAME))


def _through_links(function: Callable[..., Any]) -> Callable[..., Any]:
    """The import system goes straight to WASI, which follows no link that is absolute or leaves its mount."""

    def call(path: Any, /, *arguments: Any, **options: Any) -> Any:
        try:
            return function(path, *arguments, **options)
        except PermissionError:
            if not state.connected:
                raise
        return function(os.path.realpath(path), *arguments, **options)

    return call


supply(posix, listdir=_through_links(posix.listdir), stat=_through_links(posix.stat))
supply(_io, open_code=_through_links(_io.open_code))
vars(io).update(open_code=_io.open_code)
supply(
    os,
    closerange=closerange,
    device_encoding=lambda fd: None,
    fchdir=paths.chdir,
    fchown=paths.chown,
    fstatvfs=statvfs,
    get_blocking=lambda fd, /: _number(fd) not in state.non_blocking,
    get_inheritable=lambda fd, /: _number(fd) in state.inheritable,
    lchown=partial(paths.chown, follow_symlinks=False),
    # With a bound on it, a pipe to another of our own threads would stop them all once it was full.
    pipe=partial(process.pipe, unbounded=True),
    pread=partial(_at_offset, _read),
    pwrite=partial(_at_offset, descriptors.write),
    read=read,
    set_blocking=_setter(state.non_blocking, True),
    set_inheritable=_setter(state.inheritable, False),
    statvfs=statvfs,
)
vars(os).update(ST_RDONLY=_READ_ONLY)
vars(descriptors).update(read=read)
supply(select, select=select_ready)
del select.poll  # It would watch libc's descriptors. Without it, `selectors` uses `select`.
state.uses_libc_files = True
