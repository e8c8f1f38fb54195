"""A run's time-out, which leaves out the time in which the run can only wait for the host or a person."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_CHECK_INS = 0.03
"""A guest that computes or sleeps checks in this often. One that waits for a pipe or a child doesn't."""


class Deadline:
    """Time stands still while a process is paused, but only as long as no other process is at work."""

    def __init__(self, seconds: float) -> None:
        self._lock = threading.Lock()
        self.calling_out: set[object] = set()
        """The processes that are waiting for one of the embedder's functions, which is work too."""
        self._pauses = 0
        self._busy_until = 0.0
        self.restart(seconds)

    def restart(self, seconds: float) -> None:
        with self._lock:
            self._settled = time.monotonic()
            self._end = self._settled + seconds

    def has_passed(self) -> bool:
        with self._lock:
            return self._settle() > self._end

    def note_work(self) -> None:
        """Note that a guest has checked in."""
        self._busy_until = time.monotonic() + _SECONDS_BETWEEN_CHECK_INS

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Mark a wait that is not the script's doing, such as for an approval or the compiler."""
        with self._lock:
            self._settle()
            if not self._pauses:
                self._busy_until = 0
            self._pauses += 1
        try:
            yield
        finally:
            with self._lock:
                self._settle()
                self._pauses -= 1

    def _settle(self) -> float:
        """Move the end back by the idle part of the time since the last call, and give the time now."""
        now = time.monotonic()
        if self._pauses and not self.calling_out:
            self._end += max(0, now - max(self._settled, self._busy_until))
        self._settled = now
        return now
