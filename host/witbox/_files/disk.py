"""The disk limit.

Writes through the host are counted before they happen. What a guest writes through WASI, and what
anyone deletes, shows only when the folders are measured.
"""

import os
import stat
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from witbox._files.walk import walk
from witbox._limits import Exceeded

ENTRY_COST = 256
"""What a name counts for, so that empty files aren't free."""

_CHECK_EVERY = 0.05
_WALKS = 3
"""How often to try a walk, which fails if a guest moves the folder that it is in."""
_FAILED_CHECKS = 3
"""After this many in a row, a sandbox that can't be measured is treated as over its limit."""


class Disk:
    """How much one sandbox has stored: its private folder, and the growth of its writable mounts."""

    def __init__(self, limit: int, private: bytes, mounted: Sequence[bytes]) -> None:
        self.limit = limit
        self.open_files: set[int] = set()
        """Descriptors that can write. Their files take space even once they have no name."""
        self.stored_elsewhere = 0
        """Bytes that count, and are in none of its folders."""
        self._marks = self._marks_checked = self._failures = 0
        self._folders = [private, *mounted]
        self._lock = threading.Lock()
        self._baseline = sum(map(_size, mounted))
        self._used = 0
        self._next_check = time.monotonic() + _CHECK_EVERY

    def reserve(self, amount: int) -> None:
        """Count bytes that are about to be written, or raise `Exceeded`."""
        if amount <= 0:
            return
        with self._lock:
            if self._used + amount > self.limit:
                with suppress(OSError):  # Then the count stands, and the write is refused.
                    self._used = self._measure()
            if self._used + amount > self.limit:
                raise Exceeded("disk")
            self._used += amount

    def recount(self) -> None:
        """Take what is there now as the starting point, even if it is over the limit."""
        self._used = self._measure()

    def usage(self) -> int:
        """The bytes that count against the limit. It leaves the count alone, so `check` still sees growth."""
        return max(self._measure(), 0)

    def mark_stale(self) -> None:
        """Note that a guest may have written without going through the host."""
        self._marks += 1

    @property
    def is_stale(self) -> bool:
        """It stays true until a check that began after the last mark has had its effect."""
        return self._marks != self._marks_checked

    @property
    def is_over(self) -> bool:
        return self._used > self.limit

    def claim_check(self) -> bool:
        """Whether it is time for `check`. The answer stays no until that has been called."""
        if time.monotonic() < self._next_check:
            return False
        self._next_check = float("inf")
        return True

    def check(self, on_excess: Callable[[], object]) -> None:
        """Measure the folders. Only growth is an excess, so that a sandbox over its limit can clean up."""
        started = time.monotonic()
        with self._lock:
            marks, before = self._marks, self._used
            try:
                self._used = self._measure()
            except OSError:
                self._failures += 1
                if self.is_stale or self._failures >= _FAILED_CHECKS:
                    on_excess()
            else:
                if self._used > max(before, self.limit):
                    on_excess()
                self._marks_checked, self._failures = marks, 0
        ended = time.monotonic()
        self._next_check = ended + max(_CHECK_EVERY, 10 * (ended - started))

    def _measure(self) -> int:
        total = sum(map(_size, self._folders)) - self._baseline + self.stored_elsewhere
        for fd in tuple(self.open_files):
            with suppress(OSError):  # It has just been closed.
                status = os.fstat(fd)
                total += 0 if status.st_nlink else status.st_size
        return total


def _size(folder: bytes, walks: int = _WALKS) -> int:
    try:
        return sum(_cost(found.status) for found in walk(folder))
    except OSError:
        if not os.path.lexists(folder):
            return 0
        if walks == 1:
            raise
        return _size(folder, walks - 1)


def _cost(status: os.stat_result) -> int:
    """The length and not the blocks: a sparse file is as large as it says once it is copied."""
    return ENTRY_COST + (status.st_size // max(status.st_nlink, 1) if stat.S_ISREG(status.st_mode) else 0)
