"""What all streams share: counted references, and waits that can be cut short."""

import errno
import os
import stat
import threading
from collections.abc import Callable
from typing import NamedTuple, Self

CHUNK = 1 << 20
"""The most that one read returns."""

_EARLIEST, _LATEST = -(1 << 63), (1 << 63) - 1
_references = threading.Lock()


def failure(code: int) -> OSError:
    return OSError(code, os.strerror(code))


class Status(NamedTuple):
    """What `stat` tells a guest. Times are nanoseconds since 1970."""

    mode: int
    device: int = 0
    inode: int = 0
    links: int = 1
    size: int = 0
    accessed: int = 0
    modified: int = 0
    changed: int = 0

    @classmethod
    def of(cls, found: os.stat_result) -> Self:
        times = [found.st_atime_ns, found.st_mtime_ns, found.st_ctime_ns]
        if min(times) < _EARLIEST or max(times) > _LATEST:
            times = [min(max(time, _EARLIEST), _LATEST) for time in times]
        return cls(found.st_mode, abs(found.st_dev), found.st_ino, found.st_nlink, found.st_size, *times)


class Stopped(Exception):
    """Unwinds a thread whose waiter was stopped."""


class Waiter:
    """Whoever may block on a stream. Any other thread can stop it."""

    def __init__(self) -> None:
        self.stopped = False
        self._blocked_on: threading.Condition | None = None

    def stop(self) -> None:
        self.stopped = True
        if condition := self._blocked_on:
            with condition:
                condition.notify_all()

    def check(self) -> None:
        if self.stopped:
            raise Stopped

    def wait(
        self, condition: threading.Condition, ready: Callable[[], object], seconds: float | None = None
    ) -> bool:
        """Wait until `ready`, and say whether it is. The caller holds the condition."""
        if ready():
            return True
        if seconds is not None:
            seconds = min(seconds, threading.TIMEOUT_MAX) if seconds > 0 else 0
        self._blocked_on = condition
        try:
            condition.wait_for(lambda: self.stopped or ready(), seconds)
        finally:
            self._blocked_on = None
        self.check()
        return bool(ready())


class Stream:
    """An open file description. It starts with one reference, and can do nothing until a subclass says so."""

    mode = stat.S_IFIFO | 0o600
    is_outside = False
    """Whether what it gives depends on the world outside the sandbox."""
    _count = 1

    def share(self) -> Self:
        with _references:
            self._count += 1
        return self

    @property
    def shared(self) -> bool:
        return self._count > 1

    def release(self) -> None:
        with _references:
            self._count -= 1
            last = self._count == 0
        if last:
            self.close()

    def close(self) -> None:
        """Called when the last reference goes."""

    def read(self, limit: int, waiter: Waiter) -> bytes:
        raise failure(errno.EBADF)

    def unread(self, data: bytes) -> None:
        """Put back the end of what `read` gave."""

    def read_until(self, delimiter: int, limit: int, waiter: Waiter) -> bytes:
        data = self.read(min(limit, 4096), waiter)
        end = data.find(delimiter) + 1 or len(data)
        if end < len(data):
            self.unread(data[end:])
        return data[:end]

    def readable(self, seconds: float, waiter: Waiter) -> bool:
        return True

    def writable(self, seconds: float, waiter: Waiter) -> bool:
        return True

    def write(self, data: bytes, waiter: Waiter) -> None:
        raise failure(errno.EBADF)

    def seek(self, offset: int, whence: int) -> int:
        raise failure(errno.ESPIPE)

    def truncate(self, size: int) -> None:
        raise failure(errno.EINVAL)

    def status(self) -> Status:
        return Status(self.mode)
