"""`open` and `io.FileIO`."""

import errno
import io
import os
import stat
from _warnings import warn
from typing import Any

from witbox_guest._posix import descriptors
from witbox_guest._posix.host import failure, state

BUFFER = 1 << 16
_CREATION = {"r": 0, "w": os.O_CREAT | os.O_TRUNC, "a": os.O_CREAT | os.O_APPEND, "x": os.O_CREAT | os.O_EXCL}


class FileIO(io.RawIOBase):
    closefd = False

    def __init__(self, file: Any, mode: str = "r", closefd: bool = True, opener: Any = None) -> None:
        kind = mode.replace("b", "", 1).replace("+", "", 1)
        if kind not in _CREATION:
            raise ValueError(f"invalid mode: {mode!r}")
        self._reads, self._writes = kind == "r" or "+" in mode, kind != "r" or "+" in mode
        self._seekable: bool | None = None
        self.name = file if isinstance(file, int) else os.fspath(file)
        self.mode = f"{kind.replace('w', 'r')}b+" if "+" in mode else f"{kind}b"
        if isinstance(file, int):
            if file < 0:
                raise ValueError("negative file descriptor")
            if state.connected:
                descriptors.fstat(file)
            self._fd, self.closefd = file, closefd
            return
        if not closefd:
            raise ValueError("Cannot use closefd=False with file name")
        flags = _CREATION[kind] | (os.O_RDWR if "+" in mode else os.O_RDONLY if kind == "r" else os.O_WRONLY)
        self._fd = opener(self.name, flags) if opener else descriptors.open(file, flags, 0o666)
        self.closefd = True
        if kind == "r" and stat.S_ISDIR(descriptors.fstat(self._fd).st_mode):
            self.close()
            raise failure(errno.EISDIR, file)
        if kind == "a" and self.seekable():
            self.seek(0, os.SEEK_END)

    def __repr__(self) -> str:
        return (
            "<_io.FileIO [closed]>"
            if self.closed
            else f"<_io.FileIO name={self.name!r} mode={self.mode!r} closefd={self.closefd}>"
        )

    def __del__(self) -> None:
        self._dealloc_warn(self)
        self.close()

    def _dealloc_warn(self, source: object) -> None:
        """The buffer in front of this file calls it too."""
        if self.closefd and not self.closed:
            warn(f"unclosed file {source!r}", ResourceWarning, stacklevel=2, source=source)

    def fileno(self) -> int:
        if self.closed:
            raise ValueError("I/O operation on closed file")
        return self._fd

    def readable(self) -> bool:
        self.fileno()
        return self._reads

    def writable(self) -> bool:
        self.fileno()
        return self._writes

    def seekable(self) -> bool:
        if self._seekable is None:
            if not state.connected:
                return False
            try:
                self.tell()
                self._seekable = True
            except OSError:
                self._seekable = False
        return self._seekable

    def read(self, size: int | None = -1, /) -> Any:
        """None if the descriptor doesn't block, and nothing has arrived."""
        if size is None or size < 0:
            return self.readall()
        if not self._reads:
            raise io.UnsupportedOperation("File not open for reading")
        try:
            return descriptors.read(self.fileno(), size)
        except BlockingIOError:
            return None

    def readall(self) -> Any:
        chunks = []
        while chunk := self.read(descriptors.CHUNK):
            chunks.append(chunk)
        return b"".join(chunks) if chunks else chunk

    def readinto(self, buffer: Any, /) -> int | None:
        view = memoryview(buffer).cast("B")
        if (data := self.read(len(view))) is None:
            return None
        view[: len(data)] = data
        return len(data)

    def write(self, data: Any, /) -> int:
        if not self._writes:
            raise io.UnsupportedOperation("File not open for writing")
        # During the build, nobody is there to read it.
        return descriptors.write(self.fileno(), data) if state.connected else memoryview(data).nbytes

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if not state.connected:
            raise failure(errno.ESPIPE)
        return descriptors.lseek(self.fileno(), offset, whence)

    def truncate(self, size: int | None = None, /) -> int:
        size = self.tell() if size is None else size
        descriptors.ftruncate(self.fileno(), size)
        return size

    def close(self) -> None:
        if not self.closed:
            super().close()
            if self.closefd:
                descriptors.close(self._fd)


def open(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Any = None,
) -> Any:
    if not isinstance(mode, str):
        raise TypeError(f"open() argument 'mode' must be str, not {type(mode).__name__}")
    binary = "b" in mode
    if binary and ("t" in mode or (encoding, errors, newline) != (None, None, None)):
        raise ValueError("binary mode doesn't take an encoding, errors or newline argument")
    if buffering == 0 and not binary:
        raise ValueError("can't have unbuffered text I/O")
    raw = FileIO(file, mode.replace("t", "", 1), closefd, opener)
    if buffering == 0:
        return raw
    buffered: Any = (
        io.BufferedRandom if "+" in mode else io.BufferedReader if "r" in mode else io.BufferedWriter
    )
    stream = buffered(raw, buffering if buffering > 1 else BUFFER)
    if not binary:
        stream = io.TextIOWrapper(stream, encoding or "utf-8", errors, newline, buffering == 1)
        vars(stream)["mode"] = mode
    return stream
