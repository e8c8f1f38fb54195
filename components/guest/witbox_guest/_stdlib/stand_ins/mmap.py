"""Maps that hold a copy of their file, since WebAssembly has no virtual memory.

A change to a shared map reaches the file at once, or at `flush` or `close` if it is made through a buffer.
A map doesn't see later changes to its file.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

error = OSError
ACCESS_DEFAULT, ACCESS_READ, ACCESS_WRITE, ACCESS_COPY = range(4)
PROT_READ, PROT_WRITE, PROT_EXEC = 1, 2, 4
MAP_SHARED, MAP_PRIVATE, MAP_ANON, MAP_ANONYMOUS = 1, 2, 32, 32
MADV_NORMAL, MADV_RANDOM, MADV_SEQUENTIAL, MADV_WILLNEED = range(4)
PAGESIZE = ALLOCATIONGRANULARITY = 4096


class mmap:
    closed = True

    def __new__(
        cls,
        fileno: int,
        length: int,
        flags: int = MAP_SHARED,
        prot: int = PROT_READ | PROT_WRITE,
        access: int = ACCESS_DEFAULT,
        offset: int = 0,
        *,
        trackfd: bool = True,
    ) -> Self:
        self = super().__new__(cls)
        if length < 0 or offset < 0:
            raise OverflowError("memory mapped length and offset must be positive")
        if access == ACCESS_DEFAULT:
            writing = ACCESS_COPY if flags & MAP_PRIVATE else ACCESS_WRITE
            access = writing if prot & PROT_WRITE else ACCESS_READ
        elif (flags, prot) != (MAP_SHARED, PROT_READ | PROT_WRITE):
            raise ValueError("mmap can't specify both access and flags, prot.")
        self._open(fileno, length if fileno == -1 else _length_in(fileno, length, offset), access, offset)
        return self

    def _open(self, fd: int, length: int, access: int, offset: int) -> None:
        if not length or offset % ALLOCATIONGRANULARITY:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._data, self._access, self._offset, self._fd = bytearray(length), access, offset, fd
        self._position = self._exports = 0
        self._lent = False
        if fd != -1:
            with self._file_at(0), memoryview(self._data) as view:
                filled = 0
                while filled < length and (count := os.readinto(fd, view[filled:])):  # type: ignore[attr-defined]
                    filled += count
            try:
                self._save(0, 1)  # It finds out whether the file is open for writing.
            except OSError:
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES)) from None
            self._fd = os.dup(fd)
        self.closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self._exports = 0
        self.close()

    def __len__(self) -> int:
        return len(self._bytes)

    def __iter__(self) -> Iterator[bytes]:
        return (bytes([byte]) for byte in self._bytes)

    def __getitem__(self, index: Any) -> Any:
        return memoryview(self._bytes)[index].tobytes() if isinstance(index, slice) else self._bytes[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        data = self._writable()
        places = range(len(data))[index]
        if isinstance(places, int):
            places = range(places, places + 1)
        elif len(places) != len(value := bytes(memoryview(value))):
            raise IndexError("mmap slice assignment is wrong size")
        data[index] = value
        if places:
            self._save(min(places[0], places[-1]), max(places[0], places[-1]) + 1)

    def __buffer__(self, flags: int) -> memoryview:
        view = memoryview(self._bytes)
        self._exports += 1
        self._lent = True
        return view.toreadonly() if self._access == ACCESS_READ else view

    def __release_buffer__(self, view: memoryview) -> None:
        self._exports -= 1

    def close(self) -> None:
        if self.closed:
            return
        if self._exports:
            raise BufferError("cannot close exported pointers exist")
        self.flush()
        self.closed, self._data = True, bytearray()
        if self._fd != -1:
            os.close(self._fd)

    def flush(self, offset: int = 0, size: int | None = None, /) -> None:
        length = len(self)
        if self._lent:
            self._save(0, length)
            self._lent = self._exports > 0

    def madvise(self, option: int, start: int = 0, length: int | None = None, /) -> None:
        """All of the map is in memory, so advice on paging changes nothing."""
        if option not in range(MADV_WILLNEED + 1):
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))

    def size(self) -> int:
        return len(self) if self.closed or self._fd == -1 else os.fstat(self._fd).st_size

    def resize(self, newsize: int, /) -> None:
        if self._access != ACCESS_WRITE:
            raise TypeError("mmap can't resize a readonly or copy-on-write memory map.")
        if newsize <= 0:
            raise ValueError("new size out of range")
        self._bytes.resize(newsize)  # type: ignore[attr-defined]
        if self._fd != -1:
            os.ftruncate(self._fd, self._offset + newsize)

    def tell(self) -> int:
        return min(self._position, len(self))

    def seekable(self) -> bool:
        return True

    def seek(self, pos: int, whence: int = os.SEEK_SET, /) -> int:
        if whence not in range(3):
            raise ValueError("unknown seek type")
        position = pos + (0, self._position, len(self))[whence]
        if not 0 <= position <= len(self):
            raise ValueError("seek out of range")
        self._position = position
        return position

    def read(self, n: int | None = None, /) -> bytes:
        data: bytes = self[self._position : None if n is None or n < 0 else self._position + n]
        self._position += len(data)
        return data

    def read_byte(self) -> int:
        if not (data := self.read(1)):
            raise ValueError("read byte out of range")
        return data[0]

    def readline(self) -> bytes:
        end = self.find(b"\n")
        return self.read(None if end < 0 else end + 1 - self._position)

    def write(self, data: Any, /) -> int:
        size = memoryview(data).nbytes
        if self._position + size > len(self._writable()):
            raise ValueError("data out of range")
        self[self._position : self._position + size] = data
        self._position += size
        return size

    def write_byte(self, byte: int, /) -> None:
        self.write(bytes([byte]))

    def move(self, dest: int, src: int, count: int, /) -> None:
        if min(dest, src, count) < 0 or max(dest, src) + count > len(self):
            raise ValueError("source, destination, or count out of range")
        self[dest : dest + count] = self[src : src + count]

    def find(self, sub: Any, start: int | None = None, end: int | None = None, /) -> int:
        return self._bytes.find(sub, self._position if start is None else start, end)

    def rfind(self, sub: Any, start: int | None = None, end: int | None = None, /) -> int:
        return self._bytes.rfind(sub, self._position if start is None else start, end)

    @property
    def _bytes(self) -> bytearray:
        if self.closed:
            raise ValueError("mmap closed or invalid")
        return self._data

    def _writable(self) -> bytearray:
        if self._access == ACCESS_READ:
            raise TypeError("mmap can't modify a readonly memory map.")
        return self._bytes

    def _save(self, start: int, end: int) -> None:
        if self._access == ACCESS_WRITE and self._fd != -1:
            with self._file_at(start), memoryview(self._data) as view:
                while start < end:
                    start += os.write(self._fd, view[start:end])

    @contextmanager
    def _file_at(self, place: int) -> Iterator[None]:
        """The file's position is shared with whoever opened it, so it is put back."""
        before = os.lseek(self._fd, 0, os.SEEK_CUR)
        os.lseek(self._fd, self._offset + place, os.SEEK_SET)
        try:
            yield
        finally:
            os.lseek(self._fd, before, os.SEEK_SET)


def _length_in(fd: int, length: int, offset: int) -> int:
    status = os.fstat(fd)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    if not length and not status.st_size:
        raise ValueError("cannot mmap an empty file")
    if not length and offset >= status.st_size:
        raise ValueError("mmap offset is greater than file size")
    if offset + length > status.st_size:
        raise ValueError("mmap length is greater than file size")
    return length or status.st_size - offset
