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

_MEASURE_EVERY = 0.05


class Disk:
    def __init__(self, limit: int, private: bytes, mounted: Sequence[bytes]) -> None:
        self.open_files: set[int] = set()
        """Descriptors that can write. Their files take space even once they have no name."""
        self._doubts = self._settled = 0
        self._limit = limit
        self._folders = [private, *mounted]
        self._lock = threading.Lock()
        self._baseline = sum(map(_size, mounted))
        self._used = 0
        self._next_measure = time.monotonic() + _MEASURE_EVERY

    def reserve(self, amount: int) -> None:
        if amount <= 0:
            return
        with self._lock:
            if self._used + amount > self._limit:
                self._used = self._measure()
            if self._used + amount > self._limit:
                raise Exceeded("disk")
            self._used += amount

    def recount(self) -> None:
        """Take what is there now as the starting point, even if it is over the limit."""
        self._used = self._measure()

    def doubt(self) -> None:
        """Note that a guest may have written where we can't count."""
        self._doubts += 1

    @property
    def in_doubt(self) -> bool:
        """It stays true until an audit that began after the last doubt has had its effect."""
        return self._doubts != self._settled

    def claim_measurement(self) -> bool:
        """Whether it is time for `audit`. The answer stays no until that has been called."""
        if time.monotonic() < self._next_measure:
            return False
        self._next_measure = float("inf")
        return True

    def audit(self, on_excess: Callable[[], object]) -> None:
        """Only growth counts as an excess, so that a sandbox that is over its limit can clean up."""
        started = time.monotonic()
        with self._lock:
            doubts, before = self._doubts, self._used
            self._used = self._measure()
            if self._used > max(before, self._limit):
                on_excess()
            self._settled = doubts
        ended = time.monotonic()
        self._next_measure = ended + max(_MEASURE_EVERY, 10 * (ended - started))

    def _measure(self) -> int:
        total = sum(map(_size, self._folders)) - self._baseline
        for fd in tuple(self.open_files):
            with suppress(OSError):
                status = os.fstat(fd)
                total += 0 if status.st_nlink else status.st_size
        return total


def _size(folder: bytes) -> int:
    total = 0
    with suppress(OSError):
        for *_, status in walk(folder):
            # The length and not the blocks: a sparse file is as large as it says once it is copied.
            total += ENTRY_COST + (
                status.st_size // max(status.st_nlink, 1) if stat.S_ISREG(status.st_mode) else 0
            )
    return total
