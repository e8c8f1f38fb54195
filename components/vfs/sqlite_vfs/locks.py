"""SQLite's locks, on the very bytes that it uses on Unix, so that they also hold outside the sandbox.

The host owns them, and they end with their process. https://sqlite.org/lockingv3.html has the protocol.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from witbox_guest._posix.host import call, failure, files

NONE, SHARED, RESERVED, PENDING, EXCLUSIVE = range(5)

_PENDING_BYTE = 0x40000000, 1
_RESERVED_BYTE = 0x40000001, 1
_SHARED_BYTES = 0x40000002, 510
_EVERYTHING = 0, 0
_CHECKPOINT_BYTES = 123, 2
"""In a `-shm` file. A checkpoint needs the first, and starting the log again needs the second."""

_UNLOCK, _READ, _WRITE = files.LockKind.UNLOCKED, files.LockKind.SHARED, files.LockKind.EXCLUSIVE
_MARK = "sqlite-writer"


class Lock:
    """One connection's lock on a database. When another is in the way, it raises `BlockingIOError`.

    A Python tool has the stock SQLite, which locks by making the folder `NAME.lock`. So that folder keeps us
    out, and while we write, a link of that name keeps the tool out.
    """

    def __init__(self, fd: int, path: str) -> None:
        self.level = NONE
        self._fd, self._dot_lock = fd, f"{path}.lock"
        self._has_marked = False

    def move_to(self, fd: int) -> None:
        """Go on with another descriptor of the same file. The level is at most `SHARED`."""
        if self.level:
            _set(fd, _READ, _SHARED_BYTES)
        self._fd = fd

    def acquire(self, level: int) -> None:
        if level <= self.level:
            return
        if level == SHARED:
            _set(self._fd, _READ, _PENDING_BYTE)
            try:
                self._heed_dot_lock()
                _set(self._fd, _READ, _SHARED_BYTES)
            finally:
                _set(self._fd, _UNLOCK, _PENDING_BYTE)
        elif level == RESERVED:
            _set(self._fd, _WRITE, _RESERVED_BYTE)
            try:
                self._mark()
            except OSError:
                _set(self._fd, _UNLOCK, _RESERVED_BYTE)
                raise
        else:
            if self.level == RESERVED:
                _set(self._fd, _WRITE, _PENDING_BYTE)
                self.level = PENDING
            _set(self._fd, _WRITE, _SHARED_BYTES)
            self.level = EXCLUSIVE  # Even if marking fails, there is now this much to release.
            self._mark()
        self.level = level

    def release(self, level: int) -> None:
        """Go down to `SHARED` or `NONE`."""
        if level >= self.level:
            return
        if self._has_marked:
            self._has_marked = False
            with suppress(OSError):
                os.unlink(self._dot_lock)
        if level == SHARED:
            _set(self._fd, _READ, _SHARED_BYTES)
            _set(self._fd, _UNLOCK, (_PENDING_BYTE[0], 2))
        else:
            _set(self._fd, _UNLOCK, _EVERYTHING)
        self.level = level

    def is_reserved(self) -> bool:
        """Whether any connection is writing."""
        if self.level > SHARED:
            return True
        with suppress(BlockingIOError), self._keeping_writers_out():
            return False
        return True

    @contextmanager
    def _keeping_writers_out(self) -> Iterator[None]:
        _set(self._fd, _READ, _RESERVED_BYTE)
        try:
            yield
        finally:
            _set(self._fd, _UNLOCK, _RESERVED_BYTE)

    def _heed_dot_lock(self) -> None:
        kind = self._dot_lock_kind()
        if kind == stat.S_IFDIR:
            raise failure(errno.EAGAIN)
        if kind == stat.S_IFLNK:
            with suppress(OSError), self._keeping_writers_out():
                if os.readlink(self._dot_lock) == _MARK:  # Its writer was killed.
                    os.unlink(self._dot_lock)

    def _mark(self) -> None:
        if self._has_marked:
            return
        try:
            os.symlink(_MARK, self._dot_lock)
            self._has_marked = True
        except OSError:
            if self._dot_lock_kind() == stat.S_IFDIR:
                raise failure(errno.EAGAIN) from None

    def _dot_lock_kind(self) -> int:
        try:
            return stat.S_IFMT(os.lstat(self._dot_lock).st_mode)
        except OSError:
            return 0


def hold_off_checkpoints(fd: int) -> None:
    """Until this descriptor of a `-shm` file closes, other programs may only append to the log."""
    _set(fd, _READ, _CHECKPOINT_BYTES)


def _set(fd: int, kind: object, span: tuple[int, int]) -> None:
    call(files.lock_range, fd, kind, *span)
