"""All that the host assumes about CPython and wasmtime beyond what they document.

Each assumption is stated beside the code that relies on it, and is checked before a guest runs, so that an
upgrade which breaks one gives an error and not a corrupted memory. `rewind` has those about Linux.
"""

import ctypes
import mmap
import struct
import sys
import weakref

from witbox._runtime import capi
from witbox_registry.errors import WitboxError

MEMORY = memoryview((ctypes.c_char * (sys.maxsize // 2)).from_address(0)).cast("B")
"""The lower half of the address space, so that `struct` can read C values in place. That is several times
quicker than ctypes. Invariant: pointers have 64 bits, and all that is allocated lies in that half."""

BYTES_HEADER = bytes.__basicsize__ - 1
"""Invariant: `id` of a `bytes` is its address, it never moves, and its content follows a header this long."""

INSTANCE = struct.Struct("QQ")
"""wasmtime's handle of an instance. Invariant: it is the store's id, and then the instance's number.
Core instances are numbered from 0 in the order that they were made."""

_MEMORY_HANDLE = struct.Struct("QI4xI4x")
"""wasmtime's handle of a memory. Invariant: it is the store's id, the number of the instance that defines
the memory, and its index there. A memory that the host makes gets an instance of its own, the next."""

_EXTERN_MEMORY = 3

_RESERVED = 1 << 32
"""wasmtime reserves this much for a memory to grow into. It is used only for advice, so it needs no check."""
_SMALL_GROWTH = 2 << 20

madvise = ctypes.PyDLL(None).madvise  # It is quicker than getting the interpreter lock back would be.
madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


def check_interpreter() -> None:
    """Refuse an interpreter that lays out or frees its objects in another way."""
    sample = bytes(range(1, 33))
    start = ctypes.cast(ctypes.c_char_p(sample), ctypes.c_void_p).value
    _require(struct.calcsize("P") == 8, "pointers of 64 bits")
    _require(start == id(sample) + BYTES_HEADER, "CPython's layout of bytes")
    _require(start is not None and MEMORY[start : start + len(sample)] == sample, "a flat address space")
    # `ResourceHandle` frees wasmtime's handle in `__del__`, and must not wait for a collector to do so.
    _require(weakref.ref(set[int]())() is None, "objects to be freed with their last reference")


def prefer_huge_pages(start: int, size: int) -> None:
    """For what a fresh memory grows by, past a little. A large sort otherwise spends long on page faults."""
    if hasattr(mmap, "MADV_HUGEPAGE") and (usual := size + _SMALL_GROWTH) < _RESERVED:
        madvise(start + usual, _RESERVED - usual, mmap.MADV_HUGEPAGE)


def find_memories(context: int, store_id: int) -> list[tuple[int, int]]:
    """Give the places of a store's exported memories, which are the same in every fresh store of a program.

    The C API won't name a component's core instances. A memory made now gets the next number, so every
    smaller one is an instance that we may ask.
    """
    kind = capi.created(capi.memory_type_new, 0, True, 0, False, False, 16)
    marker = ctypes.create_string_buffer(_MEMORY_HANDLE.size)
    error = capi.memory_new(context, kind, marker)
    capi.memory_type_delete(kind)
    capi.check(error)
    marker_store, instances, index = _MEMORY_HANDLE.unpack(marker.raw)
    _require((marker_store, index) == (store_id, 0), "wasmtime 51's layout of handles")
    found, item = set(), ctypes.create_string_buffer(64)
    for number in range(instances):
        exported = capi.core_export(context, INSTANCE.pack(store_id, number), b"memory", 6, item)
        if exported and item.raw[0] == _EXTERN_MEMORY:
            owner, definer, index = _MEMORY_HANDLE.unpack_from(item, 8)
            _require(owner == store_id and definer <= number, "wasmtime 51's numbering of instances")
            found.add((definer, index))
    return sorted(found)


def memory_handle(store_id: int, place: tuple[int, int]) -> bytes:
    """Make the handle of the memory that `find_memories` found at this place in another store."""
    return _MEMORY_HANDLE.pack(store_id, *place)


def _require(holds: bool, assumption: str) -> None:
    if not holds:
        raise WitboxError(
            f"witbox relies on {assumption}, which is not so here. "
            "Use 64-bit CPython, with the version of wasmtime that witbox asks for."
        )
