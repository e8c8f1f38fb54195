"""Marks on what a process is using in a store, so that `witbox store clean` leaves it alone.

A mark is a shared lock on one byte of the store's `.lock`, at a place that the item's digest gives. That
takes no writing, so it works for a user who can only read the store, and the system lifts it when the process
ends. These locks belong to the whole process, which therefore keeps one descriptor a store, and counts.
"""

import fcntl
import os
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

_mutex = threading.RLock()  # The collector may release some holds while this thread is taking others.
_open: dict[Path, tuple[int, Counter[int]]] = {}
os.register_at_fork(before=_mutex.acquire, after_in_parent=_mutex.release, after_in_child=_mutex.release)


class Holds:
    """One owner's marks. They last until `release`, or until it is collected."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._places: set[int] = set()

    def add(self, sha256: str) -> None:
        """Call it before looking for the item. It waits if a clean is deciding about that item."""
        with suppress(OSError):  # A store that is absent, or that can't be locked, can't be cleaned either.
            self._lock(_place(sha256), fcntl.LOCK_SH)

    def claim(self, sha256: str) -> bool:
        """Keep all others from the item, unless one of them is using it."""
        place = _place(sha256)
        with _mutex, suppress(BlockingIOError):
            if place in self._places or not (self._store in _open and _open[self._store][1][place]):
                self._lock(place, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
        return False

    def release(self) -> None:
        with _mutex:
            while self._places:
                self._unlock(self._places.pop())

    def _lock(self, place: int, mode: int) -> None:
        with _mutex:
            if place in self._places:
                return
            if self._store not in _open:
                _open[self._store] = _open_lock_file(self._store / ".lock"), Counter()
            descriptor, counts = _open[self._store]
            counts[place] += 1
            try:
                if counts[place] == 1:
                    fcntl.lockf(descriptor, mode, 1, place)
            except BaseException:
                self._unlock(place)
                raise
            self._places.add(place)

    def _unlock(self, place: int) -> None:
        descriptor, counts = _open[self._store]
        counts[place] -= 1
        if not counts[place]:
            del counts[place]
            with suppress(OSError):
                fcntl.lockf(descriptor, fcntl.LOCK_UN, 1, place)
        if not counts:
            os.close(_open.pop(self._store)[0])

    def __reduce__(self) -> tuple[object, ...]:
        """A copy starts with no marks, since it took none."""
        return Holds, (self._store,)

    def __del__(self) -> None:
        self.release()


def _place(sha256: str) -> int:
    return int(sha256[:15], 16)


def _open_lock_file(path: Path) -> int:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError:
        return os.open(path, os.O_RDONLY)
