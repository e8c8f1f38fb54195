"""od."""

import math
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from unixkit.errors import CommandError
from unixkit.main import command, warn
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
_OLD_OFFSET = re.compile(r"\+(?:(?P<decimal>[0-9]{1,20})\.|(?P<octal>[0-7]{1,22}))(?P<blocks>b?)")
_PRINTABLE = bytes(range(32, 127))
_SIZES = {"C": 1, "S": 2, "I": 4, "L": 8, "F": 4, "D": 8, "1": 1, "2": 2, "4": 4, "8": 8}
_SHORTHANDS = {
    "-a": "a",
    "-b": "o1",
    "-c": "c",
    "-d": "u2",
    "-D": "u4",
    "-e": "fD",
    "-f": "fF",
    "-i": "dI",
    "-l": "dL",
    "-o": "o2",
    "-O": "o4",
    "-s": "d2",
    "-x": "x2",
    "-X": "x4",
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
      -S BYTES                   show only the strings that end with NUL and are at least this long
          --strings[=BYTES]      the same, by default with 3
      -v, --output-duplicates    don't print * for lines that repeat
          --endian=ORDER         big or little
      -a                         the same as -t a
      -b                         -t o1
      -c                         -t c
      -d                         -t u2
      -D                         -t u4
      -e, -F                     -t f8
      -f                         -t f4
      -i                         -t d4
      -l, -I, -L                 -t d8
      -o, -B                     -t o2
      -O                         -t o4
      -s                         -t d2
      -x, -h                     -t x2
      -X, -H                     -t x4

    A last operand +OFFSET is the same as -j, in octal unless it ends with a dot.
    """
    address = _ADDRESSES.get(args.get("-A", "o")[:1])
    if address is None:
        raise CommandError(
            f"invalid output address radix '{args.get('-A')}'; it must be one character from [doxn]"
        )
    offset = _take_old_offset(args) or parse_offset(args.get("-j", "0"), "-j argument")
    limit = parse_offset(args.get("-N", ""), "-N argument") if "-N" in args else None
    window = Window(args.files, offset, limit)
    if "-S" in args or "--strings" in args:
        least = parse_offset(args.get("-S") or args.get("--strings") or "3", "-S argument")
        _print_strings(window, least, offset, address)
    else:
        _print_rows(window, offset, address, args)
    if window.unskipped:
        raise CommandError("cannot skip past end of combined input")


def _take_old_offset(args: Arguments) -> int:
    old = _OLD_OFFSET.fullmatch(args.operands[-1]) if 0 < len(args.operands) <= 2 else None
    if not old or any(name not in _SHORTHANDS for name, _ in args.given):
        return 0
    args.operands.pop()
    return int(old["decimal"] or int(old["octal"], 8)) * (512 if old["blocks"] else 1)


def _print_strings(window: Window, least: int, offset: int, address: str) -> None:
    label, held = address and f"{address} ", b""
    for block in window:
        *finished, unfinished = (held + block).split(b"\0")
        for piece in finished:
            text = piece[len(piece.rstrip(_PRINTABLE)) :]
            if len(text) >= least:
                stdout.print(label.format(offset + len(piece) - len(text)) + text.decode())
            offset += len(piece) + 1
        passed = len(unfinished.rstrip(_PRINTABLE))
        held, offset = unfinished[passed:], offset + passed


def _print_rows(window: Window, offset: int, address: str, args: Arguments) -> None:
    specs = [
        _SHORTHANDS.get(name, value) for name, value in args.given if name == "-t" or name in _SHORTHANDS
    ]
    types = [kind for spec in specs or ["o2"] for kind in _parse_types(spec)]
    unit = max(kind.size for kind in types)
    size = parse_integer(args.get("-w") or "32", "-w argument", minimum=1) if "-w" in args else 16
    if size % unit:
        warn(f"warning: invalid width {size}; using {unit} instead")
        size = unit
    order = ">" if args.choice("--endian", ("big", "little")) == "big" else "<"
    printers = [
        _row_printer(kind, size, max(size // kind.size * (kind.width + 1) for kind in types), order)
        for kind in types
    ]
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
    if address and window.has_opened and not window.unskipped:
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
