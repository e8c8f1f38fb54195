"""Descriptor flags and file locks."""

import errno
import os
import sys
from typing import Any, NoReturn

F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW = range(8)
F_RDLCK, F_WRLCK, F_UNLCK = range(3)
FD_CLOEXEC = 1
LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN = 1, 2, 4, 8


def fcntl(fd: Any, cmd: int, arg: Any = 0, /) -> int:
    fd = _number(fd)
    if cmd == F_GETFD:
        return 0 if os.get_inheritable(fd) else FD_CLOEXEC
    if cmd == F_GETFL:
        return 0 if os.get_blocking(fd) else os.O_NONBLOCK
    if cmd == F_SETFD:
        os.set_inheritable(fd, not arg & FD_CLOEXEC)
    elif cmd == F_SETFL and not arg & ~(os.O_NONBLOCK | os.O_ACCMODE):
        os.set_blocking(fd, not arg & os.O_NONBLOCK)
    else:
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    return 0


def ioctl(fd: Any, request: int, arg: Any = 0, mutate_flag: bool = True, /) -> NoReturn:
    _number(fd)
    raise OSError(errno.ENOTTY, "Inappropriate ioctl for device")


def flock(fd: Any, operation: int, /) -> None:
    _locks().lock(_number(fd), _kind(operation), wait=not operation & LOCK_NB)


def lockf(fd: Any, cmd: int, len: int = 0, start: int = 0, whence: int = 0, /) -> None:
    fd = _number(fd)
    start += (0, os.lseek(fd, 0, os.SEEK_CUR), os.fstat(fd).st_size)[whence]
    _locks().lock(fd, _kind(cmd), wait=not cmd & LOCK_NB, span=(start + min(len, 0), abs(len)))


def _kind(operation: int) -> str:
    kinds = {LOCK_SH: "SHARED", LOCK_EX: "EXCLUSIVE", LOCK_UN: "UNLOCKED"}
    if operation & ~LOCK_NB not in kinds:
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    return kinds[operation & ~LOCK_NB]


def _locks() -> Any:
    if descriptors := sys.modules.get("witbox_guest._posix.descriptors"):
        return descriptors
    raise OSError(errno.ENOSYS, "WASI has no file locks: import witbox_guest.process to get them")


def _number(file: Any) -> int:
    fd: int = file if isinstance(file, int) else file.fileno()
    os.fstat(fd)
    return fd
