"""`os`'s functions on descriptors."""

import errno
import os
import time
from typing import Any

from witbox_guest._posix.host import absolute, call, failure, files, from_wire, state, streams

CHUNK = 1 << 20
MAX_DESCRIPTORS = 1024
_FIRST_PAUSE, _LONGEST_PAUSE = 0.001, 0.05

_How = files.OpenFlags
_ACCESS = {os.O_RDONLY: _How.READ, os.O_WRONLY: _How.WRITE, os.O_RDWR: _How.READ | _How.WRITE}
_EXTRAS = {
    os.O_APPEND: _How.APPEND,
    os.O_CREAT: _How.CREATE,
    os.O_EXCL: _How.EXCLUSIVE,
    os.O_TRUNC: _How.TRUNCATE,
    os.O_NOFOLLOW: _How.NO_FOLLOW,
}
_WHENCE = (streams.Whence.START, streams.Whence.CURRENT, streams.Whence.END)
_translated: dict[int, Any] = {}


def _translate(flags: int) -> Any:
    how = _ACCESS.get(flags & (os.O_RDONLY | os.O_WRONLY | os.O_RDWR), _How.READ)
    for bit, extra in _EXTRAS.items():
        if flags & bit:
            how |= extra
    _translated[flags] = how
    return how


# Combining flags is slow, and what the build computes is free.
for _usual in (os.O_RDONLY, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, os.O_WRONLY | os.O_CREAT | os.O_APPEND):
    _translate(_usual)


def open(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    target = absolute(os.fspath(path), dir_fd)
    suffix = "/" if target and flags & os.O_DIRECTORY else ""
    how = _translated.get(flags) or _translate(flags)
    fd: int = call(files.open, target + suffix, how, mode & 0o7777 & ~state.umask, paths=(path,))
    state.opened[fd] = from_wire(target)
    return fd


def close(fd: int) -> None:
    state.opened.pop(fd, None)
    state.non_blocking.discard(fd)
    state.inheritable.discard(fd)
    call(streams.close, _checked(fd))


def read(fd: int, length: int, /) -> bytes:
    text: str = call(streams.read, _checked(fd), length if length < CHUNK else CHUNK)
    return text.encode("latin-1")


def readinto(fd: int, buffer: Any, /) -> int:
    view = memoryview(buffer).cast("B")
    data = read(fd, len(view))
    view[: len(data)] = data
    return len(data)


def write(fd: int, data: Any, /) -> int:
    view = memoryview(data).cast("B")
    for start in range(0, len(view), CHUNK):
        call(streams.write, _checked(fd), str(view[start : start + CHUNK], "latin-1"))
    return len(view)


def lseek(fd: int, position: int, whence: int = os.SEEK_SET, /) -> int:
    if whence not in range(len(_WHENCE)) or not -(1 << 63) <= position < 1 << 63:
        raise failure(errno.EINVAL)
    reached: int = call(streams.seek, _checked(fd), position, _WHENCE[whence])
    return reached


def ftruncate(fd: int, length: int, /) -> None:
    if not 0 <= length < 1 << 63:
        raise failure(errno.EINVAL)
    call(streams.truncate, _checked(fd), length)


def fstat(fd: int) -> os.stat_result:
    return stat_result(call(streams.describe, _checked(fd)))


def fsync(fd: Any) -> None:
    call(files.sync, _checked(fd if isinstance(fd, int) else fd.fileno()))


def lock(fd: int, kind: str, *, wait: bool, span: tuple[int, int] | None = None) -> None:
    """As `flock`, or with a start and a length, as `lockf`. `kind` names a case of `lock-kind`."""
    if span and not 0 <= min(span) <= sum(span) < 1 << 63:
        raise failure(errno.EINVAL)
    pause = _FIRST_PAUSE
    while True:
        try:
            call(files.lock_range if span else files.lock, _checked(fd), files.LockKind[kind], *span or ())
            return
        except BlockingIOError:
            if not wait:
                raise
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


def isatty(fd: int, /) -> bool:
    return False


def pipe() -> tuple[int, int]:
    ends: tuple[int, int] = call(streams.pipe, False)
    return ends


def dup(fd: int, /) -> int:
    copy: int = call(streams.duplicate, _checked(fd), None)
    return _copied(fd, copy)


def dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    copy: int = call(streams.duplicate, _checked(fd), _checked(fd2))
    return _copied(fd, copy)


def _copied(fd: int, copy: int) -> int:
    if fd in state.opened:
        state.opened[copy] = state.opened[fd]
    else:
        state.opened.pop(copy, None)
    return copy


def stat_result(status: Any) -> os.stat_result:
    times = status.accessed, status.modified, status.changed
    accessed, modified, changed = times
    return os.stat_result(
        (
            *(status.mode, status.inode, status.device, status.links, 0, 0, status.size),
            *(accessed // 10**9, modified // 10**9, changed // 10**9),
            *(accessed / 1e9, modified / 1e9, changed / 1e9),
            *times,
            *(4096, (status.size + 4095) // 4096 * 8, 0),  # Block size, 512-byte blocks, and device type.
        )
    )


def _checked(fd: int) -> int:
    """The bindings would trap on a number that isn't a `u32`."""
    if not 0 <= fd < 1 << 32:
        raise failure(errno.EBADF)
    return fd
