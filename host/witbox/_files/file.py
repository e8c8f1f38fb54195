"""An open file."""

import errno
import os
from functools import cached_property

from witbox._files.disk import Disk
from witbox._files.locks import Locks
from witbox._streams.base import Status, Stream, Waiter, failure
from witbox._streams.quota import Quota

SAFELY = os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
"""For opening a name that may turn out to be a link, a named pipe or a terminal."""


class File(Stream):
    """A file or a folder that a guest has open. What is written to it counts against the disk limit."""

    def __init__(self, fd: int, flags: int, disk: Disk, files: Quota, *, temporary: bool) -> None:
        self._fd, self._disk, self._files, self.is_temporary = fd, disk, files, temporary
        self._appends = bool(flags & os.O_APPEND)
        if flags & (os.O_WRONLY | os.O_RDWR):
            disk.open_files.add(fd)

    @cached_property
    def locks(self) -> Locks:
        return Locks(self._fd)

    def read(self, limit: int, waiter: Waiter) -> bytes:
        return os.read(self._fd, limit)

    def unread(self, data: bytes) -> None:
        self.seek(-len(data), os.SEEK_CUR)

    def write(self, data: bytes, waiter: Waiter) -> None:
        overlap = 0 if self._appends else os.fstat(self._fd).st_size - self.seek(0, os.SEEK_CUR)
        self._disk.reserve(len(data) - overlap)
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self._fd, rest) :]

    def seek(self, offset: int, whence: int) -> int:
        return os.lseek(self._fd, offset, whence)

    def truncate(self, size: int) -> None:
        self._disk.reserve(size - os.fstat(self._fd).st_size)
        os.ftruncate(self._fd, size)

    def set_times(self, accessed: int, modified: int) -> None:
        if self._fd not in self._disk.open_files:  # Only a writer has passed the grants and the mount.
            raise failure(errno.EACCES)
        os.utime(self._fd, ns=(accessed, modified))

    def sync(self) -> None:
        if not self.is_temporary:
            os.fsync(self._fd)

    def status(self) -> Status:
        return Status.of(os.fstat(self._fd))

    def close(self) -> None:
        if "locks" in vars(self):
            self.locks.release()
        self._disk.open_files.discard(self._fd)
        self._files.give_back()
        os.close(self._fd)
