"""Marking objects in a Python component's memory snapshot as immortal.

CPython then leaves their reference counts alone, so using one no longer copies its page. That spares a short
command half of its page faults. Python 3.14 has no function for it, so we set the count ourselves.
"""

import struct
from bisect import bisect_right
from collections.abc import Iterator

from witbox_registry.binary.core import CoreSectionId
from witbox_registry.binary.reader import Reader
from witbox_registry.binary.sections import MODULE_HEADER, SectionId, read_sections

_COUNT = struct.Struct("<I")
"""An object starts with its reference count."""
_IMMORTAL = 5 << 28
"""`_Py_IMMORTAL_INITIAL_REFCNT` on a 32-bit machine."""
_ACTIVE_AT_CONSTANT = b"\x00\x41"


def with_immortals(component: bytes, addresses: bytes) -> bytes:
    """`addresses` are 32-bit numbers, as the guest wrote them."""
    segments = sorted(_snapshot_segments(component), key=lambda segment: segment[0])
    starts = [start for start, _ in segments]
    marked = bytearray(component)
    for (address,) in _COUNT.iter_unpack(addresses):
        start, content = segments[bisect_right(starts, address) - 1]
        position = content.position + address - start
        if content.position <= position <= content.end - _COUNT.size:
            _COUNT.pack_into(marked, position, _IMMORTAL)
    return bytes(marked)


def snapshot_position(component: bytes, address: int, size: int) -> int | None:
    """Where in the file this part of the saved memory is, if it is there in one piece."""
    for start, content in _snapshot_segments(component):
        if start <= address and address + size <= start + content.end - content.position:
            return content.position + address - start
    return None


def _snapshot_segments(component: bytes) -> Iterator[tuple[int, Reader]]:
    """Each piece of the saved memory, after its address. They are the largest data section of any module."""
    modules = (one.body for one in read_sections(Reader(component)) if one.id == SectionId.CORE_MODULE)
    sections = (section for module in modules for section in read_sections(module, MODULE_HEADER))
    reader = max(
        (section.body for section in sections if section.id == CoreSectionId.DATA),
        key=lambda body: body.end - body.position,
    )
    for _ in range(reader.number()):
        if bytes([reader.byte(), reader.byte()]) != _ACTIVE_AT_CONSTANT:
            raise reader.error("its memory snapshot has a segment of an unknown kind")
        address = reader.number()
        reader.byte()
        yield address, reader.sized()
