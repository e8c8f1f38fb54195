"""The gzip format (RFC 1952) on streams of blocks."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

from unixkit.errors import BadData
from unixkit.streams import BLOCK_SIZE

MAGIC = b"\x1f\x8b"
USUAL_LEVEL = 6
_HAS_EXTRA, _HAS_NAME = 4, 8
_UNIX = 3


class TrailingGarbage(BadData):
    """All of the data was good, but something else came after it."""


def compress(blocks: Iterable[bytes], level: int, name: bytes = b"", time: int = 0) -> Iterator[bytes]:
    flags, effort = _HAS_NAME if name else 0, {9: 2, 1: 4}.get(level, 0)
    header = struct.pack(
        "<2sBBIBB", MAGIC, zlib.DEFLATED, flags, time if 0 <= time < 1 << 32 else 0, effort, _UNIX
    )
    yield header + name + b"\0" * bool(name)
    deflater, checksum, size = zlib.compressobj(level, wbits=-zlib.MAX_WBITS), 0, 0
    for block in blocks:
        checksum, size = zlib.crc32(block, checksum), size + len(block)
        yield deflater.compress(block)
    yield deflater.flush() + struct.pack("<II", checksum, size & 0xFFFFFFFF)


def decompress(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The data of all the members, in blocks that stay small however well it was compressed."""
    pending = b""
    while True:
        inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
        while not inflater.eof:
            pending = pending or next(blocks, b"")
            try:
                data = inflater.decompress(pending, BLOCK_SIZE)
            except zlib.error as error:
                problem = "crc error" if "check" in str(error) else "format violated"
                raise BadData(f"invalid compressed data--{problem}") from None
            if data:
                yield data
            elif not pending and not inflater.eof:
                raise BadData("unexpected end of file")
            pending = inflater.unconsumed_tail
        pending = inflater.unused_data
        if len(pending) < len(MAGIC):
            pending += next(blocks, b"")
        if not MAGIC.startswith(pending[: len(MAGIC)]) or not pending:
            break
    if any(block.strip(b"\0") for block in chain([pending], blocks)):
        raise TrailingGarbage("decompression OK, trailing garbage ignored")


def stored_name_and_time(start: bytes) -> tuple[bytes, int]:
    """What the header at `start` says about the original file."""
    flags, time, extra_size = struct.unpack_from("<3xBI2xH", start.ljust(12, b"\0"))
    name = start[12 + extra_size if flags & _HAS_EXTRA else 10 :].partition(b"\0")[0]
    return name if flags & _HAS_NAME else b"", time
