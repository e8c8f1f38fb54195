"""What time it is for a process, in nanoseconds."""

import time
from typing import Self

from witbox._streams.base import Status

START = 1_735_689_600 * 10**9
"""Where a seeded clock starts: 2025-01-01, 00:00 UTC."""
TICK = 10**6
"""How far a clock that isn't real moves at each reading, so that a loop that watches it ends."""


class Clock:
    """The real clock, which all processes share. The empty methods matter only to a `FixedClock`."""

    def __init__(self) -> None:
        self._offset = 0

    def wall(self) -> int:
        return time.time_ns()

    def steady(self) -> int:
        return time.monotonic_ns() + self._offset

    def continue_from(self, steady: int) -> None:
        """Take over from a recording, which another machine may have made."""
        self._offset = steady - time.monotonic_ns()

    def saw(self, kind: str, value: int) -> None:
        """The process was given this recorded reading."""

    def branch(self) -> Self:
        """The clock of a child."""
        return self

    def catch_up(self, child: "Clock") -> None:
        """The process has waited for this child."""

    def advance(self, duration: int) -> None:
        """The process has waited for this long."""

    def stamp(self, file: Status) -> None:
        """The process has changed this file."""

    def show(self, file: Status) -> Status:
        return file


class FixedClock(Clock):
    """A seeded clock. It moves only by what its own process does, however threads are scheduled."""

    def __init__(self, opened: int) -> None:
        """A file time between `opened` and now is real, and must not show."""
        self._opened, self._elapsed = opened, 0
        self._stamps: dict[tuple[int, int], int] = {}
        self._inodes: dict[tuple[int, int], int] = {}

    def wall(self) -> int:
        return START + self.steady()

    def steady(self) -> int:
        self._elapsed += TICK
        return self._elapsed

    def saw(self, kind: str, value: int) -> None:
        self._elapsed = value - START if kind == "wall" else value

    def branch(self) -> Self:
        child = type(self)(self._opened)
        child._elapsed, child._stamps, child._inodes = self._elapsed, self._stamps, self._inodes
        return child

    def catch_up(self, child: Clock) -> None:
        self._elapsed = max(self._elapsed, child.steady())

    def advance(self, duration: int) -> None:
        self._elapsed += duration

    def stamp(self, file: Status) -> None:
        self._stamps[file.device, file.inode] = START + self._elapsed

    def show(self, file: Status) -> Status:
        if not file.device:  # The host made it up.
            return file
        identity, real = (file.device, file.inode), range(self._opened, time.time_ns() + 10**9)
        stamp = self._stamps.get(identity, START)
        accessed, modified = (stamp if one in real else one for one in (file.accessed, file.modified))
        inode = self._inodes.setdefault(identity, len(self._inodes) + 1)
        return file._replace(device=1, inode=inode, accessed=accessed, modified=modified, changed=modified)
