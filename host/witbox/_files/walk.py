"""Walking a tree that a guest may have made: of any depth, and with links that must not be followed."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW

_GONE_OR_CLOSED = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EACCES, errno.EPERM)


class Found(NamedTuple):
    """One entry that a walk has reached."""

    folder: int
    """A descriptor of the folder that holds it, good until the next step."""
    parents: list[bytes]
    """The names of the folders from the top down to that one. The walk goes on to change this list."""
    name: bytes
    status: os.stat_result


def walk(
    top: str | bytes, *, folders_last: bool = False, skip: Callable[[Found], bool] | None = None
) -> Iterator[Found]:
    """Everything beneath `top`, by name, with one descriptor open at a time.

    It passes over what is removed meanwhile, and what the user may not read. Any other failure raises
    `OSError`, as does a folder that is moved from under it, since `..` then leads somewhere else.
    """
    fd = os.open(top, FOLDER)
    parents: list[bytes] = []
    above: list[tuple[list[bytes], os.stat_result, os.stat_result]] = []
    try:
        names, here = _names(fd), os.fstat(fd)
        while names or above:
            if not names:
                names, here, left = above.pop()
                fd = step(fd, b"..")
                if not os.path.samestat(here, os.fstat(fd)):
                    raise OSError(errno.EBUSY, "A folder was moved while it was being read")
                name = parents.pop()
                if folders_last:
                    yield Found(fd, parents, name, left)
                continue
            name = names.pop()
            try:
                status = os.stat(name, dir_fd=fd, follow_symlinks=False)
            except OSError as error:
                if error.errno not in _GONE_OR_CLOSED:
                    raise
                continue
            if skip and skip(Found(fd, parents, name, status)):
                continue
            if not (folders_last and stat.S_ISDIR(status.st_mode)):
                yield Found(fd, parents, name, status)
            if stat.S_ISDIR(status.st_mode):
                try:
                    fd = step(fd, name)
                    above.append((names, here, status))
                    parents.append(name)
                    names, here = [], os.fstat(fd)
                    names = _names(fd)
                except OSError as error:
                    if error.errno not in _GONE_OR_CLOSED:
                        raise
    finally:
        os.close(fd)


def remove_tree(top: str | bytes) -> None:
    """Remove what can be removed. What is left is cleared by a later process."""
    with suppress(OSError):
        for folder, _, name, status in walk(top, folders_last=True):
            (os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink)(name, dir_fd=folder)
        os.rmdir(top)


def _names(fd: int) -> list[bytes]:
    return sorted(map(os.fsencode, os.listdir(fd)), reverse=True)


def step(fd: int, name: bytes) -> int:
    """Trade a folder's descriptor for that of the next."""
    following = os.open(name, FOLDER, dir_fd=fd)
    os.close(fd)
    return following
