"""xxd."""

import os
import re
from collections.abc import Callable, Iterable, Iterator

from unixkit.errors import CommandError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import Input, Output, stdout

from coreutils.text.common import regular_size
from coreutils.text.dumps.rows import PRINTABLE_OR_DOT, Window, parse_offset, rows

# xxd's long options have one dash.
_WORDS = {
    "-autoskip": "-a", "-bits": "-b", "-cols": "-c", "-groupsize": "-g", "-include": "-i", "-len": "-l",
    "-name": "-n", "-plain": "-p", "-postscript": "-p", "-ps": "-p", "-revert": "-r", "-seek": "-s",
}  # fmt: skip
_DUMP_LINE = re.compile(rb"[^0-9a-fA-F]*([0-9a-fA-F]{1,16})[^0-9a-fA-F]+((?:[0-9a-fA-F]{2}[^0-9a-fA-F]?)*)")
_HEX_PAIR = re.compile(rb"[0-9a-fA-F]{2}")
_BITS = [f"{byte:08b}" for byte in range(256)]
_MAX_COLUMNS = 256


@command(failure=2, usage=1, modernize=lambda words: [_WORDS.get(word, word) for word in words])
def xxd(args: Arguments) -> None:
    """Usage: xxd [OPTION]... [INPUT [OUTPUT]]
    Make a hex dump, or turn one back into bytes.

      -c COLUMNS  how many bytes to a line
      -g BYTES    how many to a group
      -l LENGTH   show only this many
      -s OFFSET   start there, counting from the end if it is negative
      -o OFFSET   add this to the offsets that are printed
      -d          print offsets in decimal
      -u          use capitals
      -a          print * for a run of lines of zeros
      -b          show bits
      -e          show little-endian words
      -p          print only the digits
      -i          print an array in C
      -n NAME     its name
      -C          put its name in capitals
      -r          read a dump, and write its bytes
    """
    name, *target = args.expect(0, 2) or ["-"]
    columns = _number(args, "-c") or (
        30 if "-p" in args else 12 if "-i" in args else 6 if "-b" in args else 16
    )
    if columns < 0 or (columns > _MAX_COLUMNS and "-p" not in args and "-i" not in args):
        raise CommandError(f"invalid number of columns (max. {_MAX_COLUMNS}).", 1)
    path = target[0] if target not in ([], ["-"]) else None
    if "-r" in args:
        with Input(name) as source:
            return _revert(source, path, columns, args)
    output = stdout if path is None else Output.create(path)
    skip = _number(args, "-s")
    if skip < 0 and (skip := skip + (regular_size(name) or 0)) < 0:
        raise CommandError("Sorry, cannot seek.", 4)
    window = Window([name], skip, _number(args, "-l") if "-l" in args else None)
    case = str.upper if "-u" in args else str
    if "-p" in args and args.get("-c") == "0":
        lines: Iterable[str] = [case(b"".join(window).hex())]
    elif "-p" in args:
        lines = map(case, map(bytes.hex, rows(window, columns)))
    elif "-i" in args:
        lines = _c_array(list(rows(window, columns)), args.get("-n", "" if name == "-" else name), args)
    else:
        lines = _dump(rows(window, columns), skip + _number(args, "-o"), columns, args)
    for line in lines:
        output.print(line)
    return output.flush()


def _number(args: Arguments, option: str) -> int:
    text = args.get(option, "0")
    return parse_offset(text.lstrip("+-"), f"{option} argument") * (-1 if "-" in text else 1)


def _dump(data: Iterator[bytes], offset: int, columns: int, args: Arguments) -> Iterator[str]:
    digits = _digit_printer(columns, args)
    width = len(digits(bytes(columns)))
    template = f"%08{'d' if '-d' in args else 'x'}: %-{width}s  %s"
    zeros = bytes(columns) if "-a" in args else None
    run, held = 0, ""  # How many lines of zeros have come in a row, and the last of them.
    for row in data:
        line = template % (offset, digits(row), row.translate(PRINTABLE_OR_DOT).decode())
        offset += len(row)
        if row != zeros and run > 1:
            yield held if run == 2 else "*"
        run = run + 1 if row == zeros else 0
        if run < 2:
            yield line
        before_held, held = held, line
    if run > 2:
        yield before_held if run == 3 else "*"
    if run > 1:
        yield held


def _digit_printer(columns: int, args: Arguments) -> Callable[[bytes], str]:
    group = (
        (_number(args, "-g") or columns) if "-g" in args else 1 if "-b" in args else 4 if "-e" in args else 2
    )
    case = str.upper if "-u" in args else str

    def groups(row: bytes) -> list[bytes]:
        return [row[start : start + group] for start in range(0, len(row), group)]

    if "-b" in args:
        return lambda row: " ".join(["".join(map(_BITS.__getitem__, part)) for part in groups(row)])
    if "-e" in args:
        return lambda row: case(" ".join([part[::-1].hex().rjust(2 * group) for part in groups(row)]))
    return lambda row: case(row.hex(" ", -min(group, columns)))


def _c_array(data: list[bytes], name: str, args: Arguments) -> Iterator[str]:
    name = ("__" if name[:1].isdigit() else "") + re.sub(r"[^0-9A-Za-z]", "_", name)
    case = str.upper if "-C" in args else str
    literal = "0X%02X" if "-u" in args else "0x%02x"
    if name:
        yield f"unsigned char {case(name)}[] = {{"
    if data:
        yield ",\n".join("  " + ", ".join(map(literal.__mod__, row)) for row in data)
    if name:
        yield f"}};\nunsigned int {case(name + '_len')} = {sum(map(len, data))};"


def _revert(source: Input, path: str | None, columns: int, args: Arguments) -> None:
    """An output file is patched, not emptied."""
    output = stdout if path is None else Output(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666))
    position = 0
    for offset, data in _plain_pieces(source) if "-p" in args else _dumped_pieces(source, columns):
        offset += _number(args, "-s")
        if offset != position and path is not None:
            output.flush()
            os.lseek(output.fd, offset, os.SEEK_SET)
        elif offset < position:
            raise CommandError("Sorry, cannot seek backwards.", 5)
        else:
            output.write(bytes(offset - position))
        output.write(data)
        position = offset + len(data)
    output.flush()


def _plain_pieces(source: Input) -> Iterator[tuple[int, bytes]]:
    offset, odd_digit = 0, b""
    for block in source.blocks():
        text = odd_digit + block.translate(None, b" \t\r\n")
        data = bytes.fromhex(b"".join(pairs := _HEX_PAIR.findall(text)).decode())
        run = len(text) - len(text.rstrip(b"0123456789abcdefABCDEF"))
        odd_digit = text[-1:] if run % 2 else b""
        yield offset, data
        offset += len(pairs)


def _dumped_pieces(source: Input, columns: int) -> Iterator[tuple[int, bytes]]:
    for line in source.lines():
        if match := _DUMP_LINE.match(line):
            yield int(match[1], 16), bytes.fromhex(b"".join(_HEX_PAIR.findall(match[2])[:columns]).decode())
