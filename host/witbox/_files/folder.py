"""A folder that is kept open, so that work on many of its files finds its path and checks its grant once."""

import errno
import os
import stat
from collections.abc import Collection

from witbox._files.disk import ENTRY_COST
from witbox._files.file import SAFELY
from witbox._files.filesystem import FileSystem
from witbox._files.tree import MAX_PATH
from witbox._streams.base import Status, failure


class Folder:
    """`View.folder` opens it. It follows no link, and every failure is an `OSError`."""

    def __init__(self, files: FileSystem, fd: int, path: bytes, mounted: Collection[bytes]) -> None:
        """`mounted` has the names in it that are a mount, or hold one."""
        self._files, self._fd = files, fd
        self._refused = {b"", b".", b"..", *mounted}
        self._longest_name = MAX_PATH - len(path) - 2

    def stat(self, name: bytes) -> Status:
        return Status.of(os.stat(self._checked(name), dir_fd=self._fd, follow_symlinks=False))

    def read(self, name: bytes, limit: int) -> tuple[bytes, int]:
        """Give the content and the mode of a regular file of at most `limit` bytes."""
        fd = self._open(name, os.O_RDONLY)
        try:
            status = os.fstat(fd)
            if not stat.S_ISREG(status.st_mode):
                raise failure(errno.EACCES)
            if status.st_size > limit:
                raise failure(errno.EFBIG)
            content = os.read(fd, status.st_size + 1)
        finally:
            self._close(fd)
        if len(content) != status.st_size:  # It is changing, or its size means nothing.
            raise failure(errno.EAGAIN)
        return content, status.st_mode

    def create(self, name: bytes, content: bytes, mode: int) -> None:
        """Make a file that isn't there yet."""
        disk = self._files.disk
        disk.reserve(ENTRY_COST)
        fd = self._open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode & 0o777)
        try:
            disk.reserve(len(content))
            if os.write(fd, content) < len(content):
                raise failure(errno.ENOSPC)
        except OSError:
            self.unlink(name)
            raise
        finally:
            self._close(fd)

    def unlink(self, name: bytes) -> None:
        os.unlink(self._checked(name), dir_fd=self._fd)

    def _checked(self, name: bytes) -> bytes:
        if name in self._refused or b"/" in name or b"\0" in name or len(name) > self._longest_name:
            raise failure(errno.EINVAL)
        return name

    def _open(self, name: bytes, flags: int, mode: int = 0) -> int:
        self._files.open_files.take()
        try:
            return os.open(self._checked(name), flags | SAFELY, mode, dir_fd=self._fd)
        except OSError:
            self._files.open_files.give_back()
            raise

    def _close(self, fd: int) -> None:
        self._files.open_files.give_back()
        os.close(fd)
