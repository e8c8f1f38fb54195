"""A count that may not pass a limit, and one holder's share of it."""

import threading

from witbox._limits import Exceeded


class Quota:
    """How much of one limit is in use. Any thread may use it."""

    def __init__(self, name: str, limit: int) -> None:
        self.name, self.limit = name, limit
        self.used = self.peak = 0
        self._lock = threading.Lock()

    def take(self, amount: int = 1, *, force: bool = False) -> None:
        """Raise `Exceeded` if it doesn't fit. `force` is for what is in use already, and can't be refused."""
        with self._lock:
            if amount > 0 and self.used + amount > self.limit and not force:
                raise Exceeded(self.name)
            self.used += amount
            if self.used > self.peak:
                self.peak = self.used

    def give_back(self, amount: int = 1) -> None:
        with self._lock:
            self.used -= amount


class Reservation:
    """What one holder has taken from a quota, so that all of it is given back when the holder ends."""

    def __init__(self, quota: Quota) -> None:
        self._quota = quota
        self.size = 0

    def add(self, amount: int) -> None:
        self._quota.take(amount)
        self.size += amount

    def resize(self, size: int) -> None:
        if size != self.size:
            self._quota.take(size - self.size)
            self.size = size
