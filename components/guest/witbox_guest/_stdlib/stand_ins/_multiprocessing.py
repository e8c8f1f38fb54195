"""Lets `multiprocessing`'s modules load. Its queues and locks are those of threads, and need no more."""

import errno
from typing import NoReturn


def sem_unlink(name: str, /) -> NoReturn:
    raise OSError(errno.ENOSYS, "this sandbox has no semaphores between processes")


class SemLock:
    SEM_VALUE_MAX = 0x7FFFFFFF

    def __init__(self, *_: object) -> None:
        sem_unlink("")
