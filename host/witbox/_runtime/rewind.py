"""Putting a linear memory back to how it was when it was instantiated. It needs Linux.

A fresh memory is a private mapping of the component's snapshot, and most of a short command's time goes
to faulting in copies of the pages that it writes to. Rewinding keeps those copies and overwrites them.
"""

import ctypes
import mmap
import os
import re
from functools import cache

from witbox._runtime.capi import MEMORY

_PAGE = mmap.PAGESIZE
_ENTRY = 8
_MAX_KEPT_PAGES = 2048

# The top byte of an entry in /proc/self/pagemap has the bits "present", "swapped" and "backed by a file".
_WRITTEN = bytes(bool(bits & 0xC0) and not bits & 0x20 for bits in range(256))

_libc = ctypes.PyDLL(None)  # These calls are quicker than getting the interpreter lock back would be.
_madvise, _pread = _libc.madvise, _libc.pread
_madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)
_pread.argtypes = (ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int64)


class Snapshot:
    """The original content of the pages that a program's instances tend to write to."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._pages: dict[int, bytes] = {}

    @classmethod
    def of(cls, start: int, size: int) -> "Snapshot | None":
        """For a fresh memory. None unless all of it still comes from the snapshot."""
        return cls(size) if _written_pages(start, size) == bytes(size // _PAGE) else None

    def original(self, start: int, offset: int) -> bytes | None:
        """What a page of this memory must go back to. None if there is no way to tell."""
        if original := self._pages.get(offset):
            return original
        page = start + offset
        if not _discard(page, _PAGE):
            return None
        original = MEMORY[page : page + _PAGE].tobytes()
        if len(self._pages) < _MAX_KEPT_PAGES:
            self._pages[offset] = original
        return original


class Rewinder:
    """For one memory. Its commands soon write to the same pages each time, so it remembers the last ones."""

    def __init__(self, snapshot: Snapshot, start: int) -> None:
        self._snapshot, self._start = snapshot, start
        self._written = b""
        self._copies: list[tuple[slice, bytes]] = []

    def rewind(self, size: int) -> bool:
        start, first_size = self._start, self._snapshot.size
        written = _written_pages(start, first_size)
        if written is None or (written != self._written and not self._plan(written)):
            return False
        for page, original in self._copies:
            MEMORY[page] = original
        return size == first_size or _discard(start + first_size, size - first_size)

    def _plan(self, written: bytes) -> bool:
        self._written, self._copies = b"", []
        if written.count(1) > _MAX_KEPT_PAGES:
            return False
        for found in re.finditer(b"\1", written):
            offset = found.start() * _PAGE
            if (original := self._snapshot.original(self._start, offset)) is None:
                return False
            self._copies.append((slice(self._start + offset, self._start + offset + _PAGE), original))
        self._written = written
        return True


def _discard(start: int, size: int) -> bool:
    """Let the snapshot show through again, or past its end, zeros."""
    return not _madvise(start, size, mmap.MADV_DONTNEED)


def _written_pages(start: int, size: int) -> bytes | None:
    """For each page, 1 if the memory has a copy of its own."""
    entries = ctypes.create_string_buffer(size // _PAGE * _ENTRY)
    if _pread(_pagemap(), entries, len(entries), start // _PAGE * _ENTRY) != len(entries):
        return None
    return entries.raw[_ENTRY - 1 :: _ENTRY].translate(_WRITTEN)


@cache
def _pagemap() -> int:
    try:
        return os.open("/proc/self/pagemap", os.O_RDONLY)
    except OSError:
        return -1
