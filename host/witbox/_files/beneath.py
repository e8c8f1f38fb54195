"""Opening a deep folder in one system call, where the system can promise to follow no link on the way."""

import ctypes
import os
import struct
import sys

_OPENAT2 = ctypes.c_long(437)  # The same on every architecture.
_NO_SYMLINKS, _BENEATH = 0x04, 0x08


def open_beneath(path: bytes, flags: int, folder: int) -> int | None:
    """A descriptor, or None if there is a link in `path`, anything else is wrong, or this isn't Linux."""
    if sys.platform != "linux":
        return None
    how = struct.pack("3Q", flags | os.O_CLOEXEC, 0, _NO_SYMLINKS | _BENEATH)
    fd: int = ctypes.CDLL(None).syscall(_OPENAT2, ctypes.c_long(folder), path, how, ctypes.c_size_t(len(how)))
    return fd if fd >= 0 else None
