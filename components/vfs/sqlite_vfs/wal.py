"""A database's write-ahead log, as https://sqlite.org/fileformat2.html#the_write_ahead_log describes it."""

import os
import struct
from array import array
from contextlib import closing, suppress

from sqlite_vfs import _bridge, locks
from sqlite_vfs.file import File, sync_folder_of

_HEADER = struct.Struct(">III4x8sII")
_FRAME = struct.Struct(">II8sII")
_LITTLE_ENDIAN, _BIG_ENDIAN = 0x377F0682, 0x377F0683
_VERSION = 3007000
_INDEX_HEADER = 96
PAGE_SIZES = [1 << bits for bits in range(9, 17)]


class Log:
    """The pages that committed transactions have left in `NAME-wal`, and not yet in the database."""

    def __init__(self, database: str) -> None:
        self._database = database
        self._path, self._index_path = f"{database}-wal", f"{database}-shm"
        self._file: File | None = None
        self._index: int | None = None
        self._start_over(b"")

    @property
    def state(self) -> tuple[bytes, int]:
        """It changes with each commit."""
        return self._header, self._end

    def open(self, *, hold: bool) -> None:
        """Catch up with the file. With `hold`, its pages then stay as they are until `close`."""
        with suppress(FileNotFoundError):
            self._index = os.open(self._index_path, os.O_RDONLY)
            if hold:
                locks.hold_off_checkpoints(self._index)
        try:
            self._file = File(os.open(self._path, os.O_RDONLY))
        except FileNotFoundError:
            self._start_over(b"")
            return
        if (header := self._file.read(0, _HEADER.size)) != self._header:
            self._start_over(header)
        if self._page_size:
            self._read_frames(self._file)

    def has_grown(self) -> bool:
        """Whether anyone has committed since `open`."""
        with closing(Log(self._database)) as now:
            now.open(hold=False)
            return now.state != self.state and bool(now.database_size)

    def close(self) -> None:
        file, index, self._file, self._index = self._file, self._index, None, None
        if index is not None:
            os.close(index)
        if file:
            file.close()

    def read(self, offset: int, size: int) -> bytes | None:
        """Bytes of one page of the database, or None if the log doesn't have that page."""
        if self._file and self._pages:
            number, within = divmod(offset, self._page_size)
            if place := self._pages.get(number + 1):
                return self._file.read(place + within, size)
        return None

    def checkpoint(self, database: File) -> None:
        """Move the pages into a database that nobody else is using."""
        if self._file is None or not self._pages:
            return
        for number, place in sorted(self._pages.items()):
            if (offset := (number - 1) * self._page_size) < self.database_size:
                database.write(offset, self._file.read(place, self._page_size))
        database.truncate(self.database_size)
        database.sync()
        if self._index is None:
            os.unlink(self._path)
            sync_folder_of(self._path)
        else:
            # A program loses its locks when any part of it closes the file, as the host does. So one may
            # still have these two mapped. With the index's header cleared, it reads everything again.
            with closing(File(os.open(self._index_path, os.O_WRONLY))) as index:
                index.write(0, bytes(_INDEX_HEADER))
            with closing(File(os.open(self._path, os.O_WRONLY))) as log:
                log.truncate(0)
                log.sync()
        self._start_over(b"")

    def remove(self) -> None:
        self.close()
        for path in (self._path, self._index_path):
            with suppress(FileNotFoundError):
                os.unlink(path)

    def _start_over(self, header: bytes) -> None:
        """Like SQLite, take a log with a damaged header for an empty one."""
        self._header, self._end = header, _HEADER.size
        self._pages: dict[int, int] = {}
        self._page_size = self.database_size = 0
        if len(header) == _HEADER.size:
            self._magic, version, page_size, self._salt, first, second = _HEADER.unpack(header)
            self._sums = self._checksum(header[:-8], (0, 0))
            is_known = self._magic in (_LITTLE_ENDIAN, _BIG_ENDIAN) and page_size in PAGE_SIZES
            if is_known and self._sums == (first, second):
                if version != _VERSION:
                    self._header = b""
                    raise OSError(f"{self._path} has the unknown version {version}")
                self._page_size = page_size

    def _read_frames(self, file: File) -> None:
        """The log ends at the first frame that is cut short, or is left from before it started again."""
        place, sums, size = self._end, self._sums, _FRAME.size + self._page_size
        uncommitted = {}
        while len(frame := file.read(place, size)) == size:
            number, pages_after_commit, salt, first, second = _FRAME.unpack_from(frame)
            sums = self._checksum(frame[:8] + frame[_FRAME.size :], sums)
            if not number or salt != self._salt or sums != (first, second):
                break
            uncommitted[number] = place + _FRAME.size
            place += size
            if pages_after_commit:
                self._pages |= uncommitted
                self._end, self._sums = place, sums
                self.database_size, uncommitted = pages_after_commit * self._page_size, {}

    def _checksum(self, data: bytes, sums: tuple[int, int]) -> tuple[int, int]:
        if self._magic == _BIG_ENDIAN:
            words = array("I", data)
            words.byteswap()
            data = words.tobytes()
        return _bridge.checksum(data, *sums)
