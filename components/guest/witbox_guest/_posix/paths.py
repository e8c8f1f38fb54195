"""`os`'s functions on paths."""

import errno
import os
import posix
import stat as modes
import time
from collections.abc import Callable
from contextlib import suppress
from operator import methodcaller
from typing import Any

from witbox_guest._listing import Listing
from witbox_guest._posix import descriptors
from witbox_guest._posix.host import absolute, call, failure, files, from_wire, state, to_wire


def stat(path: Any, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> os.stat_result:
    if isinstance(path, int):
        return descriptors.fstat(path)
    return descriptors.stat_result(call(files.stat, absolute(path, dir_fd), follow_symlinks, paths=(path,)))


def lstat(path: Any, *, dir_fd: int | None = None) -> os.stat_result:
    return stat(path, dir_fd=dir_fd, follow_symlinks=False)


def access(path: Any, mode: int, *, effective_ids: bool = False, **where: Any) -> bool:
    """As for root, to whom only the executable bits matter."""
    try:
        found = stat(path, **where).st_mode
    except OSError:
        return False
    return not mode & os.X_OK or bool(found & 0o111)


def listdir(path: Any = None) -> list[Any]:
    path = "." if path is None else path
    convert = _converter(path)
    return [convert(entry.name) for entry in call(files.entries, absolute(path), paths=(path,))]


class DirEntry:
    __slots__ = ("_absolute", "_kind", "_own_status", "name", "path")

    def __init__(self, name: Any, path: Any, whole_path: str, kind: int) -> None:
        self.name, self.path, self._absolute, self._kind = name, path, whole_path, kind
        self._own_status: os.stat_result | None = None

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        if follow_symlinks and self.is_symlink():
            return descriptors.stat_result(call(files.stat, self._absolute, True, paths=(self,)))
        if self._own_status is None:
            self._own_status = descriptors.stat_result(call(files.stat, self._absolute, False, paths=(self,)))
        return self._own_status

    def inode(self) -> int:
        return self.stat(follow_symlinks=False).st_ino

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(modes.S_IFDIR, follow_symlinks)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(modes.S_IFREG, follow_symlinks)

    def is_symlink(self) -> bool:
        return self._kind == modes.S_IFLNK

    def is_junction(self) -> bool:
        return False

    def _is(self, kind: int, follow_symlinks: bool) -> bool:
        if follow_symlinks and self.is_symlink():
            with suppress(OSError):
                return modes.S_IFMT(self.stat().st_mode) == kind
        return self._kind == kind


def scandir(path: Any = None) -> Listing:
    path = "." if path is None else path
    folder = absolute(path)
    prefix: Any = "" if isinstance(path, int) else os.path.join(path, os.fspath(path)[:0])
    convert = _converter(prefix)
    return Listing(
        DirEntry(name := convert(entry.name), prefix + name, f"{folder}/{entry.name}", entry.kind)
        for entry in call(files.entries, folder, paths=(path,))
    )


def mkdir(path: Any, mode: int = 0o777, *, dir_fd: int | None = None) -> None:
    call(files.make_directory, absolute(path, dir_fd), mode & 0o7777 & ~state.umask, paths=(path,))


def rmdir(path: Any, *, dir_fd: int | None = None) -> None:
    call(files.remove_directory, absolute(path, dir_fd), paths=(path,))


def unlink(path: Any, *, dir_fd: int | None = None) -> None:
    call(files.unlink, absolute(path, dir_fd), paths=(path,))


def rename(src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None) -> None:
    call(files.rename, absolute(src, src_dir_fd), absolute(dst, dst_dir_fd), paths=(src, dst))


def link(
    src: Any,
    dst: Any,
    *,
    src_dir_fd: int | None = None,
    dst_dir_fd: int | None = None,
    follow_symlinks: bool = True,
) -> None:
    source = absolute(src, src_dir_fd)
    if follow_symlinks:
        source = to_wire(os.path.realpath(from_wire(source)))
    call(files.link, source, absolute(dst, dst_dir_fd), paths=(src, dst))


def symlink(src: Any, dst: Any, target_is_directory: bool = False, *, dir_fd: int | None = None) -> None:
    call(files.symlink, to_wire(os.fsdecode(src)), absolute(dst, dir_fd), paths=(src, dst))


def readlink(path: Any, *, dir_fd: int | None = None) -> Any:
    return _converter(path)(call(files.read_link, absolute(path, dir_fd), paths=(path,)))


def chmod(path: Any, mode: int, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> None:
    if follow_symlinks or not modes.S_ISLNK(lstat(path, dir_fd=dir_fd).st_mode):
        call(files.set_mode, absolute(path, dir_fd), mode & 0o7777, paths=(path,))


def chown(path: Any, uid: int, gid: int, **where: Any) -> None:
    """There is one user, who owns everything."""
    stat(path, **where)


def utime(
    path: Any,
    times: tuple[float, float] | None = None,
    *,
    ns: tuple[int, int] | None = None,
    dir_fd: int | None = None,
    follow_symlinks: bool = True,
) -> None:
    if ns is None:
        ns = (int(times[0] * 10**9), int(times[1] * 10**9)) if times else (time.time_ns(),) * 2
    if max(map(abs, ns)) >= 1 << 63:
        raise failure(errno.EINVAL, path)
    call(files.set_times, absolute(path, dir_fd), *ns, follow_symlinks, paths=(path,))


def truncate(path: Any, length: int) -> None:
    fd = descriptors.dup(path) if isinstance(path, int) else descriptors.open(path, os.O_WRONLY)
    try:
        descriptors.ftruncate(fd, length)
    finally:
        descriptors.close(fd)


def getcwd() -> str:
    return state.directory


def getcwdb() -> bytes:
    return os.fsencode(state.directory)


def chdir(path: Any) -> None:
    if not modes.S_ISDIR(stat(path).st_mode):
        raise failure(errno.ENOTDIR, path)
    enter(os.path.realpath(from_wire(absolute(path))))


def enter(directory: str) -> None:
    state.directory = directory
    if state.uses_libc_files:
        with suppress(OSError, ValueError):
            posix.chdir(directory)


def umask(mask: int, /) -> int:
    before, state.umask = state.umask, mask & 0o777
    return before


def _converter(path: Any) -> Callable[[str], Any]:
    """What turns a name from the host into text, or into bytes if `path` is bytes."""
    wants_bytes = isinstance(os.fspath(path) if isinstance(path, os.PathLike) else path, bytes)
    return methodcaller("encode", "latin-1") if wants_bytes else from_wire
