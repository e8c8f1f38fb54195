"""`cmp`."""

import os
import re
import stat
from collections.abc import Iterator

from unixkit.errors import UsageError
from unixkit.main import command, warn
from unixkit.options import Arguments, parse_size
from unixkit.streams import BLOCK_SIZE, Input, stdout

_NO_LIMIT = (1 << 63) - 1


@command(failure=2)
def cmp(args: Arguments) -> int:
    """Usage: cmp [OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]
    Compare two files byte by byte. The status is 0 if they are the same, 1 if not, and 2 for trouble.

      -s, --quiet, --silent      print nothing
      -l, --verbose              print the position and the octal values of every difference
      -b, --print-bytes          print the bytes that differ
      -i, --ignore-initial=SKIP  skip this many bytes of both files, or SKIP1:SKIP2
      -n, --bytes=LIMIT          compare at most this many
    """
    if "-l" in args and "-s" in args:
        raise UsageError("options -l and -s are incompatible")
    names = [*args.expect(1, 4), "-"][:2]
    first, _, second = args.get("-i", "0").partition(":")
    skips = [
        _number(text) for text in (*args.operands[2:], *(first, second or first)[len(args.operands[2:]) :])
    ]
    try:
        with Input(names[0]) as left, Input(names[1]) as right:
            if names[0] == names[1] and skips[0] == skips[1]:
                return 0
            return _compare(left, right, skips, _number(args.get("-n", str(_NO_LIMIT))), args)
    except OSError:
        if "-s" in args:
            return 2
        raise


def paired_blocks(left: Input, right: Input, limit: int = _NO_LIMIT) -> Iterator[tuple[bytes, bytes]]:
    """Both files in blocks of equal length. If one file ends first, the last pair has an empty block."""
    old = new = b""
    while limit:
        old, new = old or left.read(), new or right.read()
        size = min(len(old), len(new), limit)
        if not size:
            if old or new:
                yield old, new
            return
        yield old[:size], new[:size]
        old, new, limit = old[size:], new[size:], limit - size


def _number(text: str) -> int:
    return int(text, 16) if re.fullmatch(r"0[xX][0-9a-fA-F]+", text) else parse_size(text, "byte count")


def _compare(left: Input, right: Input, skips: list[int], limit: int, args: Arguments) -> int:
    longest = limit
    for source, skip in zip((left, right), skips, strict=True):
        if stat.S_ISREG((status := os.fstat(source.fd)).st_mode):
            longest = min(longest, status.st_size - skip)
        while skip and (skipped := source.read(min(skip, BLOCK_SIZE))):
            skip -= len(skipped)
    position, newlines, last, differ = 0, 0, b"", False
    for old, new in paired_blocks(left, right, limit):
        if old != new:
            if "-s" in args:
                return 1
            if not old or not new:
                warn(f"EOF on {(right if old else left).name} {_place(position, newlines, last, args)}")
                return 1
            for index in (index for index in range(len(old)) if old[index] != new[index]):
                if "-l" not in args:
                    place = f"byte {position + index + 1}, line {newlines + old.count(10, 0, index) + 1}"
                    values = f" is {_values(old[index], new[index], 0)}" if "-b" in args else ""
                    stdout.print(f"{left.name} {right.name} differ: {place}{values}")
                    return 1
                values = (
                    _values(old[index], new[index], 4) if "-b" in args else f"{old[index]:3o} {new[index]:3o}"
                )
                stdout.print(f"{position + index + 1:{len(str(longest))}} {values}")
            differ = True
        position, newlines, last = position + len(old), newlines + old.count(10), old[-1:]
    return int(differ)


def _place(position: int, newlines: int, last: bytes, args: Arguments) -> str:
    if not position:
        return "which is empty"
    line = f", line {newlines}" if last == b"\n" else f", in line {newlines + 1}"
    return f"after byte {position}{'' if '-l' in args else line}"


def _values(old: int, new: int, width: int) -> str:
    return f"{old:3o} {_visible(old).ljust(width)} {new:3o} {_visible(new)}"


def _visible(byte: int) -> str:
    low = byte & 0x7F
    return "M-" * (byte > 0x7F) + (chr(low) if 0x20 <= low < 0x7F else "^" + chr(low ^ 0x40))
