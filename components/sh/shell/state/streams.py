"""What a script's descriptors refer to.

Captured output and here-documents stay in memory, and become pipes of the host only when a child
process needs them. So `$(echo a)` and `read x <<< "$y"` never leave the component.
"""

import errno
import os
import re
import stat
from contextlib import suppress

from witbox_guest import process

BLOCK_SIZE = 1 << 18
MAX_DESCRIPTOR = 1023

_RECORDS_BEFORE_READING_AHEAD = 32
_STANDARD_PATHS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
_DESCRIPTOR_PATH = re.compile(r"/(?:dev|proc/self)/fd/([0-9]{1,9})")


class Stream:
    """A descriptor of the host, which is closed when the last of the script's numbers for it is."""

    def __init__(self, fd: int = -1, users: int = 0) -> None:
        self.fd = fd
        self.users = users
        self.is_inherited = False
        """Whether the shell started with it."""

    def fileno(self) -> int:
        return self.fd

    def release(self) -> None:
        self.users -= 1
        if not self.users and self.fd >= 0:
            os.close(self.fd)

    def write(self, data: bytes) -> None:
        fd = self.fileno()
        written = os.write(fd, data)
        while written < len(data):
            written += os.write(fd, data[written : written + BLOCK_SIZE])

    def read_until(self, delimiter: int, limit: int = BLOCK_SIZE) -> bytes:
        """Some bytes, and none past the delimiter. An empty result is the end."""
        return process.read_until(self.fileno(), delimiter, limit)

    def read_all(self) -> bytes:
        fd = self.fileno()
        return b"".join(iter(lambda: os.read(fd, BLOCK_SIZE), b""))

    def is_ready(self, timeout: float) -> bool:
        return process.readable(self.fileno(), timeout)


class Capture(Stream):
    """Collects what is written to it."""

    def __init__(self) -> None:
        super().__init__()
        self._data = bytearray()
        self._reader = -1

    def fileno(self) -> int:
        if self.fd < 0:
            self._reader, self.fd = process.pipe(unbounded=True)
        return self.fd

    def write(self, data: bytes) -> None:
        if self.fd < 0:
            self._data += data
        else:
            super().write(data)

    def collect(self) -> bytes:
        """All that was written, once every writer has closed it."""
        if self._reader >= 0:
            try:
                self._data += Stream(self._reader).read_all()
            finally:
                os.close(self._reader)
        return bytes(self._data)


class Prepared(Stream):
    """Input that is already whole."""

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self._data = data
        self._position = 0

    def fileno(self) -> int:
        if self.fd < 0:
            self.fd, writer = process.pipe(unbounded=True)
            try:
                Stream(writer).write(self._data[self._position :])
            finally:
                os.close(writer)
        return self.fd

    def read_until(self, delimiter: int, limit: int = BLOCK_SIZE) -> bytes:
        if self.fd >= 0:
            return super().read_until(delimiter, limit)
        start = self._position
        end = self._data.find(delimiter, start, start + limit) + 1
        self._position = end or min(start + limit, len(self._data))
        return self._data[start : self._position]

    def read_all(self) -> bytes:
        if self.fd >= 0:
            return super().read_all()
        start, self._position = self._position, len(self._data)
        return self._data[start:]


class InputFile(Stream):
    """Opened for reading. A long `while read` takes it in blocks, until a child shares its position."""

    def __init__(self, fd: int) -> None:
        super().__init__(fd)
        self._ahead: Prepared | None = None
        self._records = 0
        self._is_shared = False

    def fileno(self) -> int:
        if self._ahead is not None:
            os.lseek(self.fd, -len(self._ahead.read_all()), os.SEEK_CUR)
        self._ahead, self._is_shared = None, True
        return self.fd

    def read_until(self, delimiter: int, limit: int = BLOCK_SIZE) -> bytes:
        if self._ahead is not None:
            if data := self._ahead.read_until(delimiter, limit):
                return data
        elif not self._starts_reading_ahead():
            return process.read_until(self.fd, delimiter, limit)
        self._ahead = Prepared(os.read(self.fd, BLOCK_SIZE))
        return self._ahead.read_until(delimiter, limit)

    def _starts_reading_ahead(self) -> bool:
        self._records += 1
        is_due = self._records == _RECORDS_BEFORE_READING_AHEAD and not self._is_shared
        return is_due and stat.S_ISREG(os.fstat(self.fd).st_mode)


class Descriptors:
    """A shell's own numbering of its streams."""

    def __init__(self, streams: dict[int, Stream] | None = None) -> None:
        self.streams = streams or {}
        for stream in self.streams.values():
            stream.users += 1

    def copy(self) -> "Descriptors":
        return Descriptors(self.streams.copy())

    def get(self, number: int) -> Stream:
        try:
            return self.streams[number]
        except KeyError:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF), str(number)) from None

    def bind(self, number: int, stream: Stream | None) -> None:
        """Point a number at a stream, or close it."""
        previous = self.streams.pop(number, None)
        if stream is not None:
            stream.users += 1
            self.streams[number] = stream
        if previous is not None:
            previous.release()

    def close(self) -> None:
        for number in list(self.streams):
            with suppress(OSError):
                self.bind(number, None)

    def free_number(self, start: int = 10, step: int = 1) -> int:
        while start in self.streams:
            start += step
        if not 2 < start <= MAX_DESCRIPTOR:
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
        return start

    def for_child(self) -> dict[int, int]:
        return {number: stream.fileno() for number, stream in self.streams.items()}

    def open(self, path: str, flags: int) -> Stream:
        """Open a file. Paths like `/dev/stdout` name this table's streams, not the host's."""
        number = descriptor_named(path)
        if number is None:
            return (InputFile if flags == os.O_RDONLY else Stream)(os.open(path, flags, 0o666))
        if number not in self.streams:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return self.streams[number]

    def read_file(self, path: str) -> bytes:
        stream = self.open(path, os.O_RDONLY)
        stream.users += 1
        try:
            return stream.read_all()
        finally:
            stream.release()


def descriptor_named(path: str) -> int | None:
    numbered = _DESCRIPTOR_PATH.fullmatch(path)
    return int(numbered[1]) if numbered else _STANDARD_PATHS.get(path)
