"""Resource usage. The sandbox's limits are its owner's, and can't be read or changed from inside."""

import errno
import time
from typing import NamedTuple, NoReturn

error = OSError
RLIM_INFINITY = -1
RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_STACK, RLIMIT_CORE = range(5)
RLIMIT_RSS, RLIMIT_NPROC, RLIMIT_NOFILE, RLIMIT_MEMLOCK, RLIMIT_AS = range(5, 10)
RUSAGE_SELF, RUSAGE_CHILDREN, RUSAGE_THREAD = 0, -1, 1

_PAGE = 1 << 16
_LARGER_THAN_MOST_HOLES = 1 << 20
_FIXED = {RLIMIT_CORE: 0, RLIMIT_NOFILE: 1024}


class struct_rusage(NamedTuple):
    """As on Linux, a field that nothing counts is 0."""

    ru_utime: float = 0.0
    ru_stime: float = 0.0
    ru_maxrss: int = 0
    ru_ixrss: int = 0
    ru_idrss: int = 0
    ru_isrss: int = 0
    ru_minflt: int = 0
    ru_majflt: int = 0
    ru_nswap: int = 0
    ru_inblock: int = 0
    ru_oublock: int = 0
    ru_msgsnd: int = 0
    ru_msgrcv: int = 0
    ru_nsignals: int = 0
    ru_nvcsw: int = 0
    ru_nivcsw: int = 0


def getpagesize() -> int:
    return _PAGE


def getrusage(who: int, /) -> struct_rusage:
    if who == RUSAGE_CHILDREN:
        raise OSError(errno.ENOTSUP, "this sandbox does not measure child processes")
    if who not in (RUSAGE_SELF, RUSAGE_THREAD):
        raise ValueError("invalid who parameter")
    # Memory starts at address 0, so the address of a large new block estimates how much is in use.
    return struct_rusage(time.process_time(), ru_maxrss=id(bytes(_LARGER_THAN_MOST_HOLES)) >> 10)


def getrlimit(resource: int, /) -> tuple[int, int]:
    if resource not in range(RLIMIT_AS + 1):
        raise ValueError("invalid resource specified")
    limit = _FIXED.get(resource, RLIM_INFINITY)
    return limit, limit


def setrlimit(resource: int, limits: tuple[int, int], /) -> None:
    if tuple(limits) != getrlimit(resource):
        _refuse()


def _refuse() -> NoReturn:
    raise ValueError("only the sandbox's owner can change its limits")
