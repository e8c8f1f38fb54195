"""od."""

import math
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from unixkit.errors import CommandError
from unixkit.main import command
from unixkit.options import Arguments, parse_integer
from unixkit.streams import stdout

from coreutils.text.dumps.rows import (
    C_CHARACTERS,
    CONTROL_NAMES,
    PRINTABLE_OR_DOT,
    Window,
    parse_offset,
    rows,
)

_TYPE = re.compile(r"(?:([ac])|([doux])([1248CSIL]?)|(f)([48FD]?))(z?)")
_SIZES = {"C": 1, "S": 2, "I": 4, "L": 8, "F": 4, "D": 8, "1": 1, "2": 2, "4": 4, "8": 8}
_SHORTHANDS = {
    "-a": "a",
    "-b": "o1",
    "-c": "c",
    "-d": "u2",
    "-f": "fF",
    "-i": "dI",
    "-l": "dL",
    "-o": "o2",
    "-s": "d2",
    "-x": "x2",
}
_ADDRESSES = {"d": "{:07d}", "o": "{:07o}", "x": "{:06x}", "n": ""}
_NAMES = [*CONTROL_NAMES, "sp", *map(chr, range(33, 127)), "del"] * 2
_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}


@dataclass(frozen=True)
class _Type:
    size: int
    code: str  # For `struct`.
    width: int
    show: Callable[..., str]
    has_text: bool


@command()
def od(args: Arguments) -> None:
    """Usage: od [OPTION]... [FILE]...
    Show the bytes of the files, by default as octal words.

      -t, --format=TYPE          a (names), c (characters), or d, u, o, x or f with a size; z adds the text
      -A, --address-radix=RADIX  print offsets in d, o or x, or n for not at all
      -j, --skip-bytes=BYTES     skip this many first
      -N, --read-bytes=BYTES     show only this many
      -w, --width[=BYTES]        how many to a line, if not 16
      -v, --output-duplicates    don't print * for lines that repeat
          --endian=ORDER         big or little
      -a                         the same as -t a
      -b                         -t o1
      -c                         -t c
      -d                         -t u2
      -f                         -t f4
      -i                         -t d4
      -l                         -t d8
      -o                         -t o2
      -s                         -t d2
      -x, -h                     -t x2
    """
    specs = [
        _SHORTHANDS.get(name, value) for name, value in args.given if name == "-t" or name in _SHORTHANDS
    ]
    types = [kind for spec in specs or ["o2"] for kind in _parse_types(spec)]
    address = _ADDRESSES.get(args.get("-A", "o")[:1])
    if address is None:
        raise CommandError(
            f"invalid output address radix '{args.get('-A')}'; it must be one character from [doxn]"
        )
    unit = max(kind.size for kind in types)
    size = parse_integer(args.get("-w") or "32", "-w argument", minimum=1) if "-w" in args else 16
    size = unit if size % unit else size
    order = ">" if args.choice("--endian", ("big", "little")) == "big" else "<"
    printers = [
        _row_printer(kind, size, max(size // kind.size * (kind.width + 1) for kind in types), order)
        for kind in types
    ]
    offset = parse_offset(args.get("-j", "0"), "-j argument")
    window = Window(
        args.files, offset, parse_offset(args.get("-N", ""), "-N argument") if "-N" in args else None
    )
    previous, starred, verbose = None, False, "-v" in args
    for row in rows(window, size):
        if row != previous or verbose:
            label = address.format(offset)
            for show in printers:
                stdout.print(label + show(row))
                label = " " * len(label)
        elif not starred:
            stdout.print("*")
        previous, starred, offset = row, row == previous, offset + len(row)
    if window.unskipped:
        raise CommandError("cannot skip past end of combined input")
    if address and window.has_opened:
        stdout.print(address.format(offset))


def _parse_types(spec: str) -> list[_Type]:
    if _TYPE.sub("", spec) or not spec:
        raise CommandError(f"invalid type string '{spec}'")
    types = []
    for character, integer, integer_size, real, real_size, text in _TYPE.findall(spec):
        if character:
            types.append(
                _Type(1, "B", 3, (_NAMES if character == "a" else C_CHARACTERS).__getitem__, bool(text))
            )
        elif real and real_size in ("4", "F"):
            types.append(_Type(4, "f", 15, lambda value: _shortest(value, "f", 6), bool(text)))
        elif real:
            types.append(_Type(8, "d", 24, lambda value: _shortest(value, "d", 15), bool(text)))
        else:
            size = _SIZES.get(integer_size, 4)
            radix = integer.replace("u", "d")
            width = len(format(-(1 << 8 * size - 1) if integer == "d" else (1 << 8 * size) - 1, radix))
            code = _CODES[size].lower() if integer == "d" else _CODES[size]
            types.append(
                _Type(size, code, width, (f"%0{width}{radix}" if radix != "d" else "%d").__mod__, bool(text))
            )
    return types


def _shortest(value: float, code: str, fewest: int) -> str:
    """The fewest digits that give the same number back."""
    if not math.isfinite(value):
        return "-nan" if math.isnan(value) and math.copysign(1, value) < 0 else str(value)
    is_subnormal = abs(value) < (2.0**-126 if code == "f" else 2.0**-1022)
    for digits in range(1 if is_subnormal else fewest, 18):
        text = f"{value:.{digits}g}"
        with suppress(OverflowError):
            if struct.pack(code, float(text)) == struct.pack(code, value):
                break
    return text


def _row_printer(kind: _Type, size: int, line_width: int, order: str) -> Callable[[bytes], str]:
    """Fields are padded so that those of all the types line up."""
    count = size // kind.size
    spare = line_width - count * kind.width
    widths = [
        kind.width + spare * left // count - spare * (left - 1) // count for left in range(count, 0, -1)
    ]

    def show(row: bytes) -> str:
        fields = -(-len(row) // kind.size)
        values = struct.unpack(f"{order}{fields}{kind.code}", row.ljust(fields * kind.size, b"\0"))
        line = "".join(map(str.rjust, map(kind.show, values), widths))
        return (
            f"{line.ljust(line_width)}  >{row.translate(PRINTABLE_OR_DOT).decode()}<"
            if kind.has_text
            else line
        )

    return show
