"""The devices in /dev."""

import errno
import os
import stat

from witbox._streams.base import Stream, Waiter, failure


class Null(Stream):
    """/dev/null."""

    mode = stat.S_IFCHR | 0o666

    def read(self, limit: int, waiter: Waiter) -> bytes:
        return b""

    def write(self, data: bytes, waiter: Waiter) -> None:
        pass

    def seek(self, offset: int, whence: int) -> int:
        return 0


class Zero(Null):
    """/dev/zero."""

    def read(self, limit: int, waiter: Waiter) -> bytes:
        return bytes(limit)


class Full(Zero):
    """/dev/full."""

    def write(self, data: bytes, waiter: Waiter) -> None:
        raise failure(errno.ENOSPC)


class Random(Null):
    """/dev/random and /dev/urandom."""

    MAX_READ = 1 << 16

    def read(self, limit: int, waiter: Waiter) -> bytes:
        return os.urandom(min(limit, self.MAX_READ))


DEVICES = {b"full": Full, b"null": Null, b"random": Random, b"urandom": Random, b"zero": Zero}
