"""Standard streams, a working directory and /dev/null for a component that has only WASI.

componentize-py itself fills in `sys.argv` and `os.environ` before the first export runs.
"""

import builtins
import errno
import io
import os
import sys
from typing import Any

_BUFFER = 1 << 16
_open = io.open
_connected = False


class Null(io.RawIOBase):
    name = "/dev/null"

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return 0

    def write(self, data: Any) -> int:
        return memoryview(data).nbytes


class _Output(io.FileIO):
    """WASI takes only part of a large write. The buffer around this stream writes the rest."""

    def write(self, data: Any) -> int:
        if not _connected:
            return memoryview(data).nbytes  # The build has little room for output, and nobody to read it.
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EIO:  # That is all that WASI says of a reader that has gone.
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            raise


def prepare() -> None:
    """Set up the streams before the author's imports run, since those may keep references to them."""
    stdin = io.BufferedReader(io.FileIO(0, closefd=False), _BUFFER)
    stdout, stderr = (io.BufferedWriter(_Output(fd, "w", closefd=False), _BUFFER) for fd in (1, 2))
    streams = {
        "stdin": io.TextIOWrapper(stdin, "utf-8", "surrogateescape", "\n"),
        "stdout": io.TextIOWrapper(stdout, "utf-8", "surrogateescape", "\n"),
        "stderr": io.TextIOWrapper(stderr, "utf-8", "backslashreplace", "\n", line_buffering=True),
    }
    for name, stream in streams.items():
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


def start() -> None:
    global _connected
    _connected = True
    builtins.open = io.open = _open_or_null
    if os.isatty(1) and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    if directory := os.environ.get("PWD"):
        try:  # noqa: SIM105 (contextlib is not worth its place in every snapshot)
            os.chdir(directory)
        except OSError:
            pass  # A package with no files has no directory either.


def _open_or_null(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
    if isinstance(file, int) or os.fspath(file) != Null.name:
        return _open(file, mode, *arguments, **options)
    stream: Any = io.BufferedRWPair(Null(), Null())
    return stream if "b" in mode else io.TextIOWrapper(stream, "utf-8", "surrogateescape")
