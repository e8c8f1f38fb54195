"""Naming an open descriptor by a path, which is the only way that wasmtime takes a folder or a pipe.

Linux has /proc/self/fd, even where /dev/fd, which is only a link to it, is missing. macOS opens a pipe
through /dev/fd but not a folder, which it names by device and inode under /.vol. Neither way goes through
a name that a guest could swap for a link.
"""

import os
import stat
from contextlib import suppress
from functools import cache

from witbox_registry.errors import WitboxError

_PROC, _DEV, _VOLUMES = b"/proc/self/fd", b"/dev/fd", b"/.vol"


def path_of(fd: int) -> bytes:
    """Give a path that opens what `fd` has open, for as long as it stays open."""
    if _exists(_PROC):
        return b"%s/%d" % (_PROC, fd)
    status = os.fstat(fd)
    if stat.S_ISDIR(status.st_mode) and _exists(_VOLUMES):
        return b"%s/%d/%d" % (_VOLUMES, status.st_dev, status.st_ino)
    if _exists(_DEV):
        return b"%s/%d" % (_DEV, fd)
    raise WitboxError(
        "This system has neither /proc/self/fd nor /dev/fd, so tools cannot start. Mount /proc."
    )


def open_paths() -> list[bytes]:
    """Give the path of each file that this process has open. Only Linux tells, so elsewhere give none."""
    paths = []
    for name in os.listdir(_PROC) if _exists(_PROC) else ():
        with suppress(FileNotFoundError):  # It has been closed since.
            paths.append(os.readlink(b"%s/%s" % (_PROC, name)))
    return paths


@cache
def _exists(folder: bytes) -> bool:
    return os.path.isdir(folder)
