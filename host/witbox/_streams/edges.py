"""Where a run meets the embedding program: its input, and its output."""

import errno
import os
import select
import stat
import threading
import time
from collections.abc import Callable

from witbox._limits import Exceeded
from witbox._streams.base import Stream, Waiter, failure
from witbox._streams.quota import Quota


class BytesInput(Stream):
    """Input that is already whole in memory."""

    def __init__(self, data: bytes) -> None:
        self.data, self._position = data, 0
        self._lock = threading.Lock()

    def read(self, limit: int, waiter: Waiter) -> bytes:
        with self._lock:
            data = self.data[self._position : self._position + limit]
            self._position += len(data)
        return data

    def unread(self, data: bytes) -> None:
        with self._lock:
            self._position -= len(data)


class DescriptorInput(Stream):
    """One of the embedder's descriptors. Nothing is taken from it until a guest reads."""

    is_outside = True

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._pending = bytearray()
        if stat.S_ISCHR(os.fstat(fd).st_mode):  # Commands such as rg ask whether anything was piped in.
            self.mode = stat.S_IFCHR | 0o600

    def read(self, limit: int, waiter: Waiter) -> bytes:
        self.readable(float("inf"), waiter)
        if not self._pending:
            return os.read(self._fd, limit)
        data = bytes(self._pending[:limit])
        del self._pending[:limit]
        return data

    def unread(self, data: bytes) -> None:
        self._pending[:0] = data

    def readable(self, seconds: float, waiter: Waiter) -> bool:
        deadline, poller = time.monotonic() + seconds, select.poll()
        poller.register(self._fd, select.POLLIN)
        while not self._pending and not poller.poll(20 if seconds > 0 else 0):
            waiter.check()
            if not time.monotonic() < deadline:
                return False
        return True


class Output(Stream):
    """Collects stdout or stderr, and shows it to a listener as it arrives."""

    def __init__(self, room: Quota, listener: Callable[[bytes], object] | None = None) -> None:
        self._room, self._listener = room, listener
        self._data = bytearray()
        self._lock = threading.Lock()
        self._open = True

    def write(self, data: bytes, waiter: Waiter) -> None:
        with self._lock:
            if not self._open:
                raise failure(errno.EPIPE)
            fitting = data[: self._room.limit - self._room.used]
            self._room.take(len(fitting))
            self._keep(fitting)
        if len(fitting) < len(data):
            raise Exceeded(self._room.name)

    def finish(self, last_line: str = "") -> str:
        """All that was written. `last_line` is the host's own, and always fits."""
        with self._lock:
            self._open = False
            if last_line:
                separator = "\n" if self._data and not self._data.endswith(b"\n") else ""
                self._keep(f"{separator}{last_line}\n".encode())
            text, self._data = self._data.decode(errors="surrogateescape"), bytearray()
        return text

    def _keep(self, data: bytes) -> None:
        self._data += data
        if self._listener and data:
            self._listener(data)
