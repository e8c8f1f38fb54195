"""Putting a linear memory back to how it was when it was instantiated. It needs Linux.

A fresh memory is a private mapping of the component's snapshot, and most of a short command's time goes
to faulting in copies of the pages that it writes to. Rewinding keeps those copies and overwrites them.
"""

import ctypes
import mmap
import os
import re

from witbox._runtime.capi import MEMORY

_PAGE = mmap.PAGESIZE
_ENTRY = 8
# The top byte of an entry in /proc/self/pagemap has the bits "present", "swapped" and "backed by a file".
_WRITTEN = re.compile(rb"[\x40-\x5f\x80-\x9f]")
_MAX_KEPT_PAGES = 2048

_madvise = ctypes.PyDLL(None).madvise
_madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


class Snapshot:
    """The original content of the pages that a program's instances tend to write to."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._pages: dict[int, bytes] = {}

    @classmethod
    def of(cls, start: int, size: int) -> "Snapshot | None":
        """For a fresh memory. None unless all of it still comes from the snapshot."""
        return cls(size) if _written_pages(start, size) == [] else None

    def restore(self, start: int, size: int) -> bool:
        written = _written_pages(start, self._size)
        if written is None or len(written) > _MAX_KEPT_PAGES:
            return False
        for offset in written:
            page = start + offset
            if original := self._pages.get(offset):
                MEMORY[page : page + _PAGE] = original
            elif _madvise(page, _PAGE, mmap.MADV_DONTNEED) != 0:  # The snapshot then shows through again.
                return False
            elif len(self._pages) < _MAX_KEPT_PAGES:
                self._pages[offset] = MEMORY[page : page + _PAGE].tobytes()
        grown = size - self._size
        return grown == 0 or _madvise(start + self._size, grown, mmap.MADV_DONTNEED) == 0


def _written_pages(start: int, size: int) -> list[int] | None:
    length = size // _PAGE * _ENTRY
    try:
        fd = os.open("/proc/self/pagemap", os.O_RDONLY)
        try:
            entries = os.pread(fd, length, start // _PAGE * _ENTRY)
        finally:
            os.close(fd)
    except OSError:
        return None
    if len(entries) != length:
        return None
    return [found.start() * _PAGE for found in _WRITTEN.finditer(entries[_ENTRY - 1 :: _ENTRY])]
