"""A count that may not pass a limit."""

import threading

from witbox._limits import Exceeded


class Quota:
    def __init__(self, name: str, limit: int) -> None:
        self.name, self.limit = name, limit
        self.used = self.peak = 0
        self._lock = threading.Lock()

    def take(self, amount: int = 1) -> None:
        with self._lock:
            if amount > 0 and self.used + amount > self.limit:
                raise Exceeded(self.name)
            self.used += amount
            self.peak = max(self.peak, self.used)

    def give_back(self, amount: int = 1) -> None:
        self.take(-amount)
