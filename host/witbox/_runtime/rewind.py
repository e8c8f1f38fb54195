"""Putting a linear memory back to how it was when it was instantiated. It needs Linux.

A fresh memory is a private mapping of the component's snapshot, and most of a short command's time goes
to faulting in copies of the pages that it writes to. Rewinding keeps those copies and overwrites them.

It rests on three invariants. A memory that fails either of the first two is simply not reused.

- wasmtime maps the snapshot privately from a file. `MemoryImage.of` checks that no fresh page is anonymous.
- /proc/self/pagemap tells which pages have been written to. `is_enabled` tries that on a page of its own.
- The guest has no state outside this one memory. Its build vouches for that, with a custom section.
"""

import ctypes
import mmap
import os
import re
from functools import cache

from witbox._runtime.internals import MEMORY, madvise
from witbox._runtime.switches import is_on

_PAGE = mmap.PAGESIZE
_ENTRY = 8
_MAX_KEPT_PAGES = 2048

# The top byte of an entry in /proc/self/pagemap has the bits "present", "swapped" and "backed by a file".
_WRITTEN = bytes(bool(bits & 0xC0) and not bits & 0x20 for bits in range(256))

_pread = ctypes.PyDLL(None).pread  # Like `madvise`, it keeps the interpreter lock.
_pread.argtypes = (ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int64)


def is_enabled() -> bool:
    """Say whether instances may be rewound. `WITBOX_REWIND=0` turns that off."""
    return is_on("WITBOX_REWIND") and _kernel_cooperates()


class MemoryImage:
    """The original content of the pages that a program's instances tend to write to."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._pages: dict[int, bytes] = {}

    @classmethod
    def of(cls, start: int, size: int) -> "MemoryImage | None":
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
    """Rewinds one memory. A command soon writes to the same pages each time, so it remembers those."""

    def __init__(self, image: MemoryImage, start: int) -> None:
        self._image, self._start = image, start
        self._written = b""
        self._copies: list[tuple[slice, bytes]] = []

    def rewind(self, size: int) -> bool:
        start, first_size = self._start, self._image.size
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
            if (original := self._image.original(self._start, offset)) is None:
                return False
            self._copies.append((slice(self._start + offset, self._start + offset + _PAGE), original))
        self._written = written
        return True


@cache
def _kernel_cooperates() -> bool:
    """Whether a page shows as written once it is, and is as new once it has been discarded."""
    with mmap.mmap(-1, _PAGE, flags=mmap.MAP_PRIVATE) as page:
        start = ctypes.addressof(ctypes.c_char.from_buffer(page))
        before, page[0] = _written_pages(start, _PAGE), 1
        return (
            (before, _written_pages(start, _PAGE)) == (b"\0", b"\1")
            and _discard(start, _PAGE)
            and not page[0]
        )


def _discard(start: int, size: int) -> bool:
    """Let the snapshot show through again, or past its end, zeros."""
    return not madvise(start, size, mmap.MADV_DONTNEED)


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
