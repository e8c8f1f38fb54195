"""Reading the part of the input that is to be shown, a row at a time."""

import os
import re
from collections.abc import Iterable, Iterator

from unixkit.main import report
from unixkit.options import parse_size
from unixkit.streams import BLOCK_SIZE, Input, regroup

from coreutils.text.common import regular_size

PRINTABLE_OR_DOT = bytes(byte if 32 <= byte < 127 else ord(".") for byte in range(256))
CONTROL_NAMES = (
    "nul", "soh", "stx", "etx", "eot", "enq", "ack", "bel", "bs", "ht", "nl", "vt", "ff", "cr", "so", "si",
    "dle", "dc1", "dc2", "dc3", "dc4", "nak", "syn", "etb", "can", "em", "sub", "esc", "fs", "gs", "rs", "us",
)  # fmt: skip
_ESCAPES = dict(zip(b"\0\a\b\t\n\v\f\r", "0abtnvfr", strict=True))
C_CHARACTERS = [
    "\\" + _ESCAPES[byte] if byte in _ESCAPES else chr(byte) if 32 <= byte < 127 else f"{byte:03o}"
    for byte in range(256)
]
_NOT_DECIMAL = re.compile(r"0[xX][0-9a-fA-F]{1,16}|0[0-7]{1,22}")


def parse_offset(text: str, what: str) -> int:
    """A size, or a number in C's hexadecimal or octal."""
    if _NOT_DECIMAL.fullmatch(text):
        return int(text, 16 if text[1] in "xX" else 8)
    return parse_size(text, what)


class Window:
    """Up to `limit` bytes of the files, taken as one, after the first `skip`."""

    def __init__(self, names: list[str], skip: int, limit: int | None) -> None:
        self._names = names
        self._left = limit
        self.unskipped = skip
        self.has_opened = False

    def __iter__(self) -> Iterator[bytes]:
        for name in self._names:
            try:
                with Input(name) as source:
                    self.has_opened = True
                    yield from self._read(source)
            except OSError as error:
                if error.filename != name:
                    raise
                report(error)

    def _read(self, source: Input) -> Iterator[bytes]:
        if self.unskipped and (size := regular_size(source.name)):
            jump = max(0, min(self.unskipped, size - os.lseek(source.fd, 0, os.SEEK_CUR)))
            os.lseek(source.fd, jump, os.SEEK_CUR)
            self.unskipped -= jump
        while self.unskipped and (block := source.read(min(self.unskipped, BLOCK_SIZE))):
            self.unskipped -= len(block)
        while self._left != 0 and (block := source.read(min(self._left or BLOCK_SIZE, BLOCK_SIZE))):
            if self._left:
                self._left -= len(block)
            yield block


def rows(blocks: Iterable[bytes], size: int) -> Iterator[bytes]:
    for block in regroup(blocks, size):
        for start in range(0, len(block), size):
            yield block[start : start + size]
