"""A database's own file.

This SQLite has no code for write-ahead logs, so it is shown every database as one with a rollback journal.
It reads a database in WAL mode with the log's pages laid over the file. Before it writes, those pages move
into the file, which stays in WAL mode for every other program.
"""

import errno
import os
import sqlite3
import struct
import time

from sqlite_vfs.file import File
from sqlite_vfs.locks import EXCLUSIVE, NONE, RESERVED, SHARED, Lock
from sqlite_vfs.wal import PAGE_SIZES, Log
from witbox_guest._posix.host import failure

_HEADER_SIZE = 100
_MAGIC = b"SQLite format 3\0"
_FORMAT = slice(18, 20)
_WAL, _ROLLBACK = b"\2\2", b"\1\1"
_COUNTERS = (24, 92)
"""The change counter, and the copy of it that vouches for the header."""
_CACHE_CHECK = 24, 16
"""What SQLite reads to learn whether the pages that it has cached are still good."""
_ROLLBACK_MODES = ("delete", "truncate", "persist", "memory", "off")
_PATIENCE = 5


class Database(File):
    """It is opened for writing only when SQLite comes to write, so that reading needs no more than that."""

    def __init__(self, fd: int, path: str, *, is_writable: bool, read_only: bool = False) -> None:
        super().__init__(fd)
        self._path, self._is_writable, self._read_only = path, is_writable, read_only
        self._lock, self._log = Lock(fd, path), Log(path)
        self._is_wal = self._is_cache_stale = False
        self._seen: object = None
        self._new_page_size = 4096

    def read(self, offset: int, size: int) -> bytes:
        if offset < _HEADER_SIZE and self._lock.level == NONE:
            self._catch_up()
        if not self._is_wal:
            return super().read(offset, size)
        data = self._log.read(offset, size) or super().read(offset, size)
        if (offset, size) == _CACHE_CHECK and self._is_cache_stale:
            # A commit in WAL mode leaves the change counter alone.
            self._is_cache_stale = False
            return bytes(byte ^ 0xFF for byte in data)
        return _with_format(data, _ROLLBACK) if offset == 0 else data

    def size(self) -> int:
        return (self._is_wal and self._log.database_size) or super().size()

    def write(self, offset: int, data: bytes | memoryview) -> None:
        self._open_for_writing()
        if self._is_wal and self._log.database_size:  # It was opened with `nolock`.
            raise failure(errno.EROFS)
        super().write(offset, _with_format(data, _WAL) if self._is_wal and offset == 0 else data)

    def lock(self, level: int) -> None:
        before = self._lock.level
        if level > SHARED:
            self._open_for_writing()
        self._lock.acquire(level)
        try:
            if before == NONE:
                self._catch_up()
            elif level == EXCLUSIVE and self._is_wal:
                self._empty_log()
        except OSError:
            if before == NONE:
                self.unlock(NONE)
            raise

    def unlock(self, level: int) -> None:
        try:
            File.flush()
        finally:
            if level == NONE:
                self._log.close()
            self._lock.release(level)

    def is_reserved(self) -> bool:
        return self._lock.is_reserved()

    def close(self) -> None:
        try:
            self.unlock(NONE)
        finally:
            super().close()

    def pragma(self, name: str, value: str | None) -> str | None:
        """Do what SQLite can't, and give the answer. With None, SQLite goes on to run the pragma itself."""
        if name == "page_size" and value and value in list(map(str, PAGE_SIZES)):
            self._new_page_size = int(value)
        if name not in ("journal_mode", "wal_checkpoint"):
            return None
        self.forget()
        is_wal = _is_wal(super().read(0, _HEADER_SIZE))
        if name == "wal_checkpoint":
            if is_wal:
                self._checkpoint()
            return None
        if value in (_ROLLBACK_MODES if is_wal else ("wal",)):
            if self._lock.level == NONE:
                self._change_mode(to_wal=not is_wal)
                is_wal = not is_wal
            elif is_wal:
                raise sqlite3.OperationalError("cannot change out of wal mode from within a transaction")
        return "wal" if is_wal else None

    def _catch_up(self) -> None:
        """Find out what others have done since the last transaction."""
        self.forget()
        self._log.close()
        self._is_wal = _is_wal(super().read(0, _HEADER_SIZE))
        if self._is_wal:
            self._log.open(hold=self._lock.level != NONE)
            status = os.fstat(self.fd)
            seen, self._seen = self._seen, (self._log.state, status.st_mtime_ns, status.st_size)
            self._is_cache_stale |= seen not in (None, self._seen)

    def _empty_log(self) -> None:
        """In WAL mode, a program outside can commit while we read. Then what we read is out of date."""
        if self._log.has_grown():
            raise failure(errno.EAGAIN)
        self._log.checkpoint(File(self.fd))
        self.forget()

    def _open_for_writing(self) -> None:
        if self._is_writable:
            return
        if self._read_only:
            raise failure(errno.EROFS)
        fd = os.open(self._path, os.O_RDWR)
        try:
            if not os.path.sameopenfile(fd, self.fd):
                raise failure(errno.EROFS)
            self._lock.move_to(fd)
            fd, self.fd, self._is_writable = self.fd, fd, True
        finally:
            os.close(fd)

    def _checkpoint(self) -> None:
        if self._lock.level == NONE:
            self._catch_up()
        if self._log.database_size:
            if self._lock.level != NONE:
                raise sqlite3.OperationalError("database table is locked")
            self._lock_alone()
            self.unlock(NONE)

    def _change_mode(self, *, to_wal: bool) -> None:
        self._lock_alone()
        try:
            header = bytearray(super().read(0, _HEADER_SIZE) or _empty_database(self._new_page_size))
            if not header.startswith(_MAGIC) or len(header) < _HEADER_SIZE:
                raise sqlite3.DatabaseError("file is not a database")
            for place in _COUNTERS:
                struct.pack_into(">I", header, place, (int.from_bytes(header[place : place + 4]) + 1) % 2**32)
            self._log.remove()
            super().write(0, _with_format(header, _WAL if to_wal else _ROLLBACK))
            self.sync()
        finally:
            self.unlock(NONE)

    def _lock_alone(self) -> None:
        """Wait to have the database to ourselves, which also empties its log."""
        deadline = time.monotonic() + _PATIENCE
        while self._lock.level != EXCLUSIVE:
            try:
                for level in (SHARED, RESERVED, EXCLUSIVE):
                    self.lock(level)
            except OSError as error:
                self.unlock(NONE)
                if error.errno != errno.EAGAIN or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)


def _is_wal(header: bytes) -> bool:
    return header.startswith(_MAGIC) and header[_FORMAT] == _WAL


def _with_format(start: bytes | bytearray | memoryview, versions: bytes) -> bytes:
    return b"".join([start[: _FORMAT.start], versions, start[_FORMAT.stop :]])[: len(start)]


def _empty_database(page_size: int) -> bytes:
    """A header that says that there is one page, and in that page a table of contents with no rows."""
    header = struct.pack(">16sH2s4B2I", _MAGIC, page_size % 65535, _ROLLBACK, 0, 64, 32, 32, 0, 1)
    leaf = struct.pack(">B4xH", 0x0D, page_size % 65536)
    return (header.ljust(_HEADER_SIZE, b"\0") + leaf).ljust(page_size, b"\0")
