"""Advisory locks on open files.

They are the operating system's own, of the two kinds that belong to an open file and not to a process. So
they end when a guest's last descriptor closes, and they also hold against other sandboxes and programs that
share a mount. Nothing here waits: a guest sleeps and tries again, which a time-out can interrupt.
"""

import errno
import fcntl
import struct
import sys
from contextlib import suppress

from witbox._streams.base import failure

MAX_RANGES = 256
"""How many different ranges one open file may lock, since each takes the operating system's memory."""

_WHOLE = {"unlocked": fcntl.LOCK_UN, "shared": fcntl.LOCK_SH, "exclusive": fcntl.LOCK_EX}
_RANGE = {"unlocked": fcntl.F_UNLCK, "shared": fcntl.F_RDLCK, "exclusive": fcntl.F_WRLCK}
KINDS = tuple(_WHOLE)

if sys.platform == "darwin":
    _SET_RANGE = 90  # F_OFD_SETLK

    def _request(kind: int, start: int, length: int) -> bytes:
        return struct.pack("qqihh", start, length, 0, kind, 0)

else:
    _SET_RANGE = fcntl.F_OFD_SETLK

    def _request(kind: int, start: int, length: int) -> bytes:
        return struct.pack("hhqqi4x", kind, 0, start, length, 0)


class Locks:
    """The locks of one open file. A lock that someone else is in the way of raises `BlockingIOError`."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._ranges: set[tuple[int, int]] = set()

    def lock(self, kind: str) -> None:
        fcntl.flock(self._fd, _WHOLE[kind] | fcntl.LOCK_NB)

    def lock_range(self, kind: str, start: int, length: int) -> None:
        """A length of 0 reaches past any end of the file."""
        if max(start, length) >= 1 << 63:
            raise failure(errno.EINVAL)
        if len(self._ranges) >= MAX_RANGES and (start, length) not in {*self._ranges, (0, 0)}:
            raise failure(errno.ENOMEM)
        fcntl.fcntl(self._fd, _SET_RANGE, _request(_RANGE[kind], start, length))
        if (start, length) == (0, 0):
            self._ranges.clear()
        else:
            self._ranges.add((start, length))

    def release(self) -> None:
        """Closing isn't enough, because a process that the host has forked shares the open file."""
        with suppress(OSError):
            self.lock("unlocked")
            self.lock_range("unlocked", 0, 0)
