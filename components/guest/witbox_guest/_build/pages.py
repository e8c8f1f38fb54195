"""Arranging the heap so that a short command writes to few of its pages.

All instances share the snapshot until they write to it, and each page written to is a page copied.
"""

import gc
import sys
from array import array
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    ModuleType,
    WrapperDescriptorType,
)

_NEVER_MISSED = {
    *(BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType, classmethod, property, staticmethod),
    *(GetSetDescriptorType, MemberDescriptorType, MethodDescriptorType, WrapperDescriptorType),
    *(bytes, dict, float, frozenset, int, str, tuple),
}
"""Nobody waits for one of these to be freed, nor for a class."""

_LARGER_THAN_ANY_HOLE = 6 << 20
_ROOMY = 1 << 16
_SMALLEST_OBJECT = 16

_kept: list[object] = []


def nominate_immortals(path: str) -> None:
    """List the addresses of objects whose references need no counting. Only the builder can mark them so."""
    gc.collect()
    seen = bytearray(_heap_end() // _SMALLEST_OBJECT)
    for tracked in gc.get_objects():
        pending = [tracked]
        while pending:
            found = pending.pop()
            place = id(found) // _SMALLEST_OBJECT
            if place >= len(seen) or seen[place] or found is _kept:
                continue
            seen[place] = True
            pending += gc.get_referents(found)
            if type(found) is CodeType:  # The collector doesn't look inside code, nor at keys that are text.
                pending += (found.co_consts, found.co_names)
            elif type(found) is dict:
                pending += found
            lasting = type(found) in _NEVER_MISSED or issubclass(type(found), type)
            if lasting and not sys._is_immortal(found):  # type: ignore[attr-defined]
                _kept.append(found)  # Or something else could have the address by the time it is marked.
    _kept.sort(key=id)  # It compresses better.
    with open(path, "wb") as file:
        file.write(array("I", map(id, _kept)))


def fill_holes() -> None:
    """Zero the heap's holes, or the remains of compiling would be published too.

    The small ones stay plugged, so that an instance's new objects lie side by side.
    """
    end, roomy = _heap_end(), []
    while id(filler := bytes(_ROOMY)) < end:
        roomy.append(filler)
    plugs: object = None  # A chain, since a list would leave new holes as it grew.
    for size in (1 << 12, 1 << 10, 1 << 8, 64, 16, 2, None):
        while id(plug := bytes(size) if size else object()) < end:
            plugs = (plug, plugs)
    _kept.append(plugs)
    gc.freeze()  # Or every collection would walk the chain.


def _heap_end() -> int:
    """A block this large comes from the heap's end, which it also zeroes. Any lower one fills a hole."""
    return id(bytes(_LARGER_THAN_ANY_HOLE))
