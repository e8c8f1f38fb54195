"""The calls behind `node:fs`."""

import errno
import os
import shutil
import stat
from collections.abc import Callable
from typing import Any

from js_command.data import to_utf8

_FLAGS = {
    "read": os.O_RDONLY,
    "write": os.O_WRONLY,
    "both": os.O_RDWR,
    "create": os.O_CREAT,
    "truncate": os.O_TRUNC,
    "append": os.O_APPEND,
    "exclusive": os.O_EXCL,
}


def _open(path: str, flags: list[str], mode: int) -> int:
    return os.open(path, sum(_FLAGS[flag] for flag in flags), mode)


def _at(fd: int, position: int | None, work: Callable[[], Any]) -> Any:
    """Do it at a position, and leave the descriptor's own where it was."""
    if position is None:
        return work()
    before = os.lseek(fd, 0, os.SEEK_CUR)
    os.lseek(fd, position, os.SEEK_SET)
    try:
        return work()
    finally:
        os.lseek(fd, before, os.SEEK_SET)


def _read_all(fd: int) -> bytes:
    return b"".join(iter(lambda: os.read(fd, 1 << 20), b""))


def _write_all(fd: int, content: bytes | str) -> int:
    data = content if isinstance(content, bytes) else to_utf8(content)
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(fd, rest) :]
    return len(data)


def _stat(target: str | int, follow: bool) -> dict[str, float]:
    found = os.fstat(target) if isinstance(target, int) else os.stat(target, follow_symlinks=follow)
    times = {f"{kind}timeMs": getattr(found, f"st_{kind}time_ns") / 1e6 for kind in "amc"}
    return {name: getattr(found, f"st_{name}") for name in ("dev", "ino", "mode", "nlink", "size")} | times


def _entries(path: str) -> list[tuple[str, int]]:
    def kind(entry: os.DirEntry[str]) -> int:
        return stat.S_IFLNK if entry.is_symlink() else stat.S_IFDIR if entry.is_dir() else stat.S_IFREG

    with os.scandir(path) as entries:
        return sorted((entry.name, kind(entry)) for entry in entries)


def _access(path: str, mode: int) -> None:
    os.stat(path)
    if not os.access(path, mode):
        raise PermissionError(errno.EACCES, path)


CALLS: dict[str, Callable[..., Any]] = {
    "open": _open,
    "close": lambda fd: os.close(fd),
    "read": lambda fd, size, position=None: _at(fd, position, lambda: os.read(fd, size)),
    "readAll": _read_all,
    "write": lambda fd, content, position=None: _at(fd, position, lambda: _write_all(fd, content)),
    "ftruncate": lambda fd, size: os.ftruncate(fd, size),
    "stat": _stat,
    "scandir": _entries,
    "access": _access,
    "realpath": lambda path: os.path.realpath(path, strict=True),
    "utime": lambda path, accessed, modified: os.utime(path, (accessed, modified)),
    "copyfile": lambda source, target: shutil.copy(source, target),
    **{
        # Looked up at each call, since the guest library replaces them when the command starts.
        name: lambda *arguments, name=name: getattr(os, name)(*arguments)
        for name in (
            "chdir",
            "chmod",
            "getcwd",
            "link",
            "mkdir",
            "readlink",
            "rename",
            "rmdir",
            "symlink",
            "unlink",
        )
    },
}
