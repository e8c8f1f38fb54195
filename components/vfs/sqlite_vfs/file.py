"""An open file, with reads and writes in larger pieces than SQLite's, since each is a call to the host."""

import os
from typing import ClassVar

from witbox_guest._posix.host import call, files

_BLOCK = 128 << 10


class File:
    """Only one file at a time has unwritten bytes, so the host gets all writes in the order that SQLite made
    them. That order is what lets a database recover when its writer is killed.
    """

    _unwritten: ClassVar[tuple["File", int, bytearray] | None] = None

    def __init__(self, fd: int) -> None:
        self.fd = fd
        self._ahead, self._ahead_start = b"", 0
        self._last_end = -1

    @staticmethod
    def flush() -> None:
        if File._unwritten:
            (file, offset, data), File._unwritten = File._unwritten, None
            os.lseek(file.fd, offset, os.SEEK_SET)
            os.write(file.fd, data)

    def read(self, offset: int, size: int) -> bytes:
        """Fewer bytes if the file ends. A read that follows on from the last one also reads ahead."""
        start = offset - self._ahead_start
        if not 0 <= start <= len(self._ahead) - size:
            File.flush()
            os.lseek(self.fd, offset, os.SEEK_SET)
            self._ahead = os.read(self.fd, max(size, _BLOCK) if offset == self._last_end else size)
            self._ahead_start, start = offset, 0
        self._last_end = offset + size
        return self._ahead[start : start + size]

    def forget(self) -> None:
        """Drop what was read, since the file may have changed."""
        self._ahead = b""

    def write(self, offset: int, data: bytes | memoryview) -> None:
        self.forget()
        if File._unwritten:
            file, start, pending = File._unwritten
            if file is self and start + len(pending) == offset and len(pending) < _BLOCK:
                pending += data
                return
            File.flush()
        File._unwritten = self, offset, bytearray(data)

    def size(self) -> int:
        File.flush()
        return os.lseek(self.fd, 0, os.SEEK_END)

    def truncate(self, size: int) -> None:
        File.flush()
        self.forget()
        os.ftruncate(self.fd, size)

    def sync(self) -> None:
        File.flush()
        call(files.sync, self.fd)

    def close(self) -> None:
        try:
            File.flush()
        finally:
            os.close(self.fd)


class Journal(File):
    """A file that must still be in its folder after a power cut."""

    def __init__(self, fd: int, path: str) -> None:
        super().__init__(fd)
        self._unsynced_name: str | None = path

    def sync(self) -> None:
        super().sync()
        if path := self._unsynced_name:
            self._unsynced_name = None
            sync_folder_of(path)


def sync_folder_of(path: str) -> None:
    folder = File(os.open(os.path.dirname(path), os.O_RDONLY))
    try:
        folder.sync()
    finally:
        folder.close()
