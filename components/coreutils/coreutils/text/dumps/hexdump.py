"""hexdump. Its ready-made layouts are written in the same language that -e takes."""

import re
import struct
from dataclasses import dataclass

from unixkit import escapes
from unixkit.errors import CommandError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import decode, read_file, stdout

from coreutils.text.dumps.rows import (
    C_CHARACTERS,
    CONTROL_NAMES,
    PRINTABLE_OR_DOT,
    Window,
    parse_offset,
    rows,
)

_END = r'"%07.7_Ax\n"'
_DEFAULT = [_END, r'"%07.7_ax " 8/2 "%04x " "\n"']
_LAYOUTS = {
    "-b": [_END, r'"%07.7_ax " 16/1 "%03o " "\n"'],
    "-c": [_END, r'"%07.7_ax " 16/1 "%3_c " "\n"'],
    "-C": [r'"%08.8_Ax\n"', '"%08.8_ax  " 8/1 "%02x " "  " 8/1 "%02x "', r'"  |" 16/1 "%_p" "|\n"'],
    "-d": [_END, r'"%07.7_ax " 8/2 "  %05u " "\n"'],
    "-o": [_END, r'"%07.7_ax " 8/2 " %06o " "\n"'],
    "-x": [_END, r'"%07.7_ax " 8/2 "   %04x " "\n"'],
}
_UNIT = re.compile(r'\s*([0-9]{0,6})\s*(?:/\s*([0-9]{1,6}))?\s*"((?:[^"\\]|\\.)*)"\s*')
_CONVERSION = re.compile(r"%([-+ #0]*)([0-9]{0,4})(\.[0-9]{0,4})?(_[aA][dox]|_[cpu]|[cdiouxXeEfgGs])")
_NAMES = [*CONTROL_NAMES[:10], "lf", *CONTROL_NAMES[11:], *map(chr, range(32, 127)), "del"]
_CHARACTERS = {
    "c": [decode(bytes([byte])) for byte in range(256)],
    "_c": C_CHARACTERS,
    "_p": list(PRINTABLE_OR_DOT.decode()),
    "_u": [*_NAMES, *(f"{byte:x}" for byte in range(128, 256))],
}


@dataclass(frozen=True)
class _Conversion:
    kind: str
    template: str
    width: int
    size: int

    def show(self, data: bytes, offset: int) -> str:
        if self.kind[:2] in ("_a", "_A"):
            return self.template % offset
        if self.kind in _CHARACTERS:
            return self.template % _CHARACTERS[self.kind][data[0]]
        if self.kind == "s":
            return self.template % decode(data.partition(b"\0")[0])
        data = data.ljust(self.size, b"\0")
        if self.kind in "eEfgG":
            return self.template % struct.unpack("<f" if self.size == 4 else "<d", data)
        return self.template % int.from_bytes(data, "little", signed=self.kind in "di")


@dataclass
class _Unit:
    times: int | None
    parts: list[str | _Conversion]

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts if isinstance(part, _Conversion))

    @property
    def is_final(self) -> bool:
        return any(isinstance(part, _Conversion) and part.kind[:2] == "_A" for part in self.parts)


@command()
def hexdump(args: Arguments) -> None:
    """Usage: hexdump [OPTION]... [FILE]...
    Show the bytes of the files, by default as hexadecimal words.

      -C, --canonical          show bytes in hexadecimal and as text
      -b, --one-byte-octal     show bytes in octal
      -c, --one-byte-char      show characters
      -d, --two-bytes-decimal  show words in decimal
      -o, --two-bytes-octal    show words in octal
      -x, --two-bytes-hex      show words in hexadecimal
      -e, --format=FORMAT      show them by units of the form COUNT/BYTES "PRINTF"
      -f, --format-file=FILE   take a format from each line of FILE
      -s, --skip=OFFSET        skip this many bytes first
      -n, --length=LENGTH      show only this many
      -v, --no-squeezing       don't print * for lines that repeat
    """
    sources: list[str] = []
    for name, value in args.given:
        if name == "-f":
            sources += [line for line in decode(read_file(value)).splitlines() if line.strip()[:1] not in "#"]
        else:
            sources += [value] if name == "-e" else _LAYOUTS.get(name, [])
    formats = list(map(_parse, sources or _DEFAULT))
    finals = [unit for units in formats for unit in units if unit.is_final]
    size = max(1, *(sum(unit.size * (unit.times or 1) for unit in units) for units in formats))
    steps = [_unroll(units, size) for units in formats]
    offset = parse_offset(args.get("-s", "0"), "offset")
    window = Window(args.files, offset, parse_offset(args.get("-n", ""), "length") if "-n" in args else None)
    previous, starred, verbose = None, False, "-v" in args
    for row in rows(window, size):
        if row != previous or verbose:
            stdout.print("".join([_render(parts, row, offset) for parts in steps]), end="")
        elif not starred:
            stdout.print("*")
        previous, starred, offset = row, row == previous, offset + len(row)
    if finals and (offset := offset - window.unskipped):
        stdout.print(_render(finals[-1].parts, b"", offset), end="")


def hd(argv: list[str]) -> int:
    return hexdump([argv[0], "-C", *argv[1:]])


def _parse(source: str) -> list[_Unit]:
    if _UNIT.sub("", source):
        raise CommandError(f"bad format {{{source}}}")
    units = []
    for times, size, quoted in _UNIT.findall(source):
        text = escapes.decode(quoted, escapes.PRINTF_FORMAT)[0]
        parts: list[str | _Conversion] = []
        position = 0
        for match in _CONVERSION.finditer(text):
            parts += [text[position : match.start()], _conversion(match, int(size or 0))]
            position = match.end()
        parts.append(text[position:])
        if any(isinstance(part, str) and "%" in part for part in parts):
            raise CommandError(f"bad conversion character in {{{source}}}")
        units.append(_Unit(int(times) if times else None, parts))
    return units


def _conversion(match: re.Match[str], size: int) -> _Conversion:
    flags, width, precision, kind = match.groups("")
    if kind[:2] in ("_a", "_A"):
        size, allowed = 0, [0]
    elif kind == "s":
        allowed = [int(precision[1:] or 0) or size or -1]
    else:
        allowed = [1] if kind in _CHARACTERS else [8, 4] if kind in "eEfgG" else [4, 1, 2, 8]
    if (size and size not in allowed) or allowed == [-1]:
        raise CommandError(f"bad byte count for conversion character {kind}")
    template = f"%{flags}{width}{precision}{'s' if kind in _CHARACTERS else kind[-1]}"
    return _Conversion(kind, template, int(width or 0), size or allowed[0])


def _unroll(units: list[_Unit], row_size: int) -> list[str | _Conversion]:
    """What to print for one row. The last unit repeats to fill it, unless it has a count."""
    spare = row_size - sum(unit.size * (unit.times or 1) for unit in units)
    parts: list[str | _Conversion] = []
    for unit in units:
        if unit.is_final:
            break
        times = unit.times or (1 + spare // unit.size if unit is units[-1] and unit.size else 1)
        parts += unit.parts * times
        if times > 1 and isinstance(parts[-1], str) and parts[-1][-1:].isspace():
            parts[-1] = parts[-1][:-1]
    return [part for part in parts if part]


def _render(parts: list[str | _Conversion], row: bytes, offset: int) -> str:
    pieces, position = [], 0
    for part in parts:
        if isinstance(part, str):
            pieces.append(part)
        elif part.size and position >= len(row):
            pieces.append(" " * part.width)
        else:
            pieces.append(part.show(row[position : position + part.size], offset + position))
            position += part.size
    return "".join(pieces)
