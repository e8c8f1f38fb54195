"""wc."""

import codecs
import os
import re

import kernels
from unixkit.display import screen_width
from unixkit.errors import UsageError
from unixkit.main import command, for_each_input, report
from unixkit.options import Arguments
from unixkit.streams import Input, decode, read_file, split_lines, stdout

from coreutils.text.common import regular_size

_COUNTS = ("-l", "-w", "-m", "-c", "-L")
_SPACES = b" \t\n\v\f\r"
_CONTROLS = bytes(byte for byte in (*range(32), 127) if byte not in _SPACES)
_WORD_SHAPES = bytes(ord(" " if byte in _SPACES else "x") for byte in range(256))
_WIDE_SPACE = re.compile("[\xa0\u1680\u2000-\u200a\u202f\u205f\u2060\u3000]")
_LINE_BREAKS = bytes.maketrans(b"\r\f", b"\n\n")


@command()
def wc(args: Arguments) -> None:
    """Usage: wc [OPTION]... [FILE]...
    Count the lines, words and bytes of each file.

      -l, --lines             count newlines
      -w, --words             count words
      -m, --chars             count characters
      -c, --bytes             count bytes
      -L, --max-line-length   measure the widest line
          --files0-from=FILE  read the files' names from FILE, each ended by NUL
          --total=WHEN        when to print the sum: auto, always, only or never
    """
    wanted = [option for option in _COUNTS if option in args] or ["-l", "-w", "-c"]
    when = args.choice("--total", ("auto", "always", "only", "never"), "auto")
    names, listing = args.files, args.get("--files0-from")
    if listing is not None:
        if args.operands:
            raise UsageError("file operands cannot be combined with --files0-from")
        names = list(map(decode, split_lines(read_file(listing), b"\0")))
    lone_number = len(wanted) == len(names) == 1
    unknown_names = listing is not None and regular_size(listing) is None
    width = 1 if lone_number or unknown_names or when == "only" else _column_width(names)
    total = dict.fromkeys(_COUNTS, 0)

    def show(counts: dict[str, int], *label: str) -> None:
        stdout.print(" ".join([*(str(counts[option]).rjust(width) for option in wanted), *label]))

    def count_file(source: Input) -> None:
        counts = _count(source, wanted)
        for option, value in counts.items():
            total[option] = max(total[option], value) if option == "-L" else total[option] + value
        if when != "only":
            show(counts, *([source.name] if args.operands or listing else []))

    for_each_input(names, count_file)
    if when == "only":
        show(total)
    elif when == "always" or (when == "auto" and len(names) > 1):
        show(total, "total")


def _column_width(names: list[str]) -> int:
    sizes = [regular_size(name) for name in names if name == "-" or os.path.exists(name)]
    return max(len(str(sum(filter(None, sizes)))), 7 if None in sizes else 1)


def _count(source: Input, wanted: list[str]) -> dict[str, int]:
    counts = dict.fromkeys(_COUNTS, 0)
    last_shape = b" "
    unfinished = b""  # The start of a character that the block's end cut through.
    try:
        for block in source.line_blocks() if "-L" in wanted else source.blocks():
            counts["-c"] += len(block)
            if "-l" in wanted:
                counts["-l"] += kernels.count(block, b"\n")
            if "-L" in wanted:
                counts["-L"] = max(counts["-L"], _widest_line(block))
            if "-m" not in wanted and "-w" not in wanted:
                continue
            if not block.isascii():
                text, used = codecs.utf_8_decode(block := unfinished + block, "ignore")
                unfinished = block[used:]
                block = _WIDE_SPACE.sub(" ", text).encode("ascii", "replace")
            counts["-m"] += len(block)
            if "-w" in wanted:
                shapes = last_shape + block.translate(_WORD_SHAPES, _CONTROLS)
                counts["-w"] += shapes.count(b" x")
                last_shape = shapes[-1:]
    except OSError as error:
        if error.filename != source.name:
            raise
        report(error)
    return counts


def _widest_line(block: bytes) -> int:
    block = block.translate(_LINE_BREAKS, _CONTROLS + b"\v")
    if block.isascii():
        return max(map(len, block.expandtabs().split(b"\n")))
    return max(map(_line_width, block.decode(errors="ignore").split("\n")))


def _line_width(line: str) -> int:
    *tabbed, last = line.split("\t")
    return sum(screen_width(cell) // 8 * 8 + 8 for cell in tabbed) + screen_width(last)
