"""The `GIT binary patch` form: compressed data in lines of base 85, each led by its length."""

import base64
import string
import zlib
from collections.abc import Iterable

_LENGTHS = (string.ascii_uppercase + string.ascii_lowercase).encode()


def encode_literal(data: bytes) -> bytes:
    packed = zlib.compress(data, 1)
    rows = [packed[at : at + len(_LENGTHS)] for at in range(0, len(packed), len(_LENGTHS))]
    lines = [b"%c%s\n" % (_LENGTHS[len(row) - 1], base64.b85encode(row, pad=True)) for row in rows]
    return b"literal %d\n%s\n" % (len(data), b"".join(lines))


def decode_lines(lines: Iterable[bytes]) -> bytes:
    rows = (base64.b85decode(line[1:].rstrip())[: _LENGTHS.index(line[0]) + 1] for line in lines)
    try:
        return zlib.decompress(b"".join(rows))
    except zlib.error as error:
        raise ValueError(error) from None
