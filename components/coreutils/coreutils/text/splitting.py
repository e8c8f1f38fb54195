"""split and csplit."""

import os
import re
import string
from collections.abc import Iterable, Iterator
from itertools import count, groupby, islice, product
from operator import itemgetter

from unixkit import regex
from unixkit.errors import CommandError, UsageError
from unixkit.main import command
from unixkit.options import Arguments, parse_integer, parse_size
from unixkit.streams import Input, Output, decode, encode, read_file, stdout

_CHUNKS = re.compile(r"(?:([lr])/)?(?:([0-9]{1,9})/)?([0-9]{1,9})")
_CSPLIT_PATTERN = re.compile(r"([/%])(.*)\1([-+]?[0-9]{1,9})?", re.DOTALL)
_SUFFIX_FORMAT = re.compile(r"(?:[^%]|%%)*%[-#0]*[0-9]{0,3}(?:\.[0-9]{0,3})?[diouxX](?:[^%]|%%)*")

_Piece = tuple[int, bytes]
"""The number of an output file, and some of what goes into it."""


@command()
def split(args: Arguments) -> None:
    """Usage: split [OPTION]... [FILE [PREFIX]]
    Cut a file into PREFIXaa, PREFIXab and so on. PREFIX is x by default.

      -l, --lines=NUM                put NUM lines in each, if not 1000
      -NUM                           the same
      -b, --bytes=SIZE               put SIZE bytes in each
      -C, --line-bytes=SIZE          put in each as many whole lines as fit in SIZE bytes
      -n, --number=CHUNKS            make N files: N by size, l/N of whole lines, or r/N by dealing lines;
                                     with K/N in place of N, only print part K
      -a, --suffix-length=N          how long the suffixes are
      -d                             use digits for them
          --numeric-suffixes[=FROM]  the same, starting at FROM
      -x                             use hexadecimal digits
          --hex-suffixes[=FROM]      the same, starting at FROM
          --additional-suffix=TEXT   add TEXT to each name
      -e, --elide-empty-files        with -n, make no empty files
      -t, --separator=CHAR           what ends a line
      -u, --unbuffered               has no effect
          --verbose                  name each file
    """
    ways = [option for option in ("-l", "-NUM", "-b", "-C", "-n") if option in args]
    if len(ways) > 1:
        raise UsageError("cannot split in more than one way")
    args.expect(0, 2)
    end = encode(args.get("-t", "\n").replace("\\0", "\0"))
    if len(end) != 1:
        raise CommandError(f"the separator must be one byte: '{args.get('-t')}'")
    with Input(args.files[0]) as source:
        if "-n" in args:
            return _split_into_chunks(source, end, args)
        way = ways[0] if ways else "-l"
        what = "number of bytes" if way in ("-b", "-C") else "number of lines"
        size = parse_size(args.get(way, "1000"), what)
        if not size:
            raise CommandError(f"invalid {what}: '0'")
        if way == "-C":
            return _write_pieces(_by_line_bytes(source, size, end), _names(args, 0), args)
        return _write_pieces(_by_count(source, size, None if way == "-b" else end), _names(args, 0), args)


def _by_count(source: Input, size: int, end: bytes | None) -> Iterator[_Piece]:
    done = 0
    for block in source.line_blocks(end) if end else source.blocks():
        lines = block.split(end) if end else []
        total, start = (len(lines) - 1 or 1) if end else len(block), 0
        while start < total:
            stop = min(total, start + size - done % size)
            yield (
                done // size,
                end.join(lines[start:stop]) + end * (len(lines) > 1) if end else block[start:stop],
            )
            done, start = done + stop - start, stop


def _by_line_bytes(source: Input, size: int, end: bytes) -> Iterator[_Piece]:
    number, room = 0, size
    for block in source.line_blocks(end):
        start = 0
        while start < len(block):
            stop = len(block) if len(block) - start <= room else block.rfind(end, start, start + room) + 1
            if not stop and room < size:
                number, room = number + 1, size
                continue
            stop = stop or start + size
            yield number, block[start:stop]
            room, start = room - (stop - start), stop


def _split_into_chunks(source: Input, end: bytes, args: Arguments) -> None:
    match = _CHUNKS.fullmatch(args.get("-n", ""))
    if not match or not 0 < int(match[2] or 1) <= int(match[3]):
        raise CommandError(f"invalid number of chunks: '{args.get('-n')}'")
    total = int(match[3])
    chunks = _chunks(source.read_all(), match[1], total, end)
    if match[2]:
        stdout.write(next(islice(chunks, int(match[2]) - 1, None)))
    else:
        _write_pieces(enumerate(filter(None, chunks) if "-e" in args else chunks), _names(args, total), args)


def _chunks(data: bytes, kind: str | None, total: int, end: bytes) -> Iterator[bytes]:
    if kind == "r":
        lines = _lines_with_ends(data, end)
        yield from (b"".join(lines[index::total]) for index in range(total))
        return
    size, start = max(1, len(data) // total), 0
    for number in range(1, total + 1):
        stop = number * size if number < total else len(data)
        if kind == "l":
            stop = max(start, data.find(end, stop - 1) + 1 or len(data))
        yield data[start:stop]
        start = stop


def _lines_with_ends(data: bytes, end: bytes) -> list[bytes]:
    *whole, last = data.split(end)
    return [line + end for line in whole] + ([last] if last else [])


def _names(args: Arguments, total: int) -> Iterator[str]:
    style = args.last_of("-d", "--numeric-suffixes", "-x", "--hex-suffixes")
    digits = (
        string.ascii_lowercase
        if not style
        else "0123456789abcdef"
        if style in ("-x", "--hex-suffixes")
        else string.digits
    )
    first = args.get(style, "") if style else ""
    if first.strip(digits):
        raise UsageError(f"'{first}': invalid start value for the suffix")
    skipped = int(first or "0", len(digits))
    needed = next(length for length in count(2) if len(digits) ** length >= total + skipped * bool(total))
    length = args.integer("-a", 0, "suffix length")
    widens = not (length or first or total)
    length = min(length, 255) or needed
    prefix = args.operands[1] if len(args.operands) > 1 else "x"
    while True:
        # A suffix that starts with the last digit is kept for longer ones, so that the names stay in order.
        suffixes = product(digits[:-1] if widens else digits, *[digits] * (length - 1))
        for suffix in islice(suffixes, skipped, None):
            yield prefix + "".join(suffix) + args.get("--additional-suffix", "")
        if not widens:
            raise CommandError("output file suffixes exhausted")
        prefix, length = prefix + digits[-1], length + 1


def _write_pieces(pieces: Iterable[_Piece], names: Iterator[str], args: Arguments) -> None:
    for _, group in groupby(pieces, itemgetter(0)):
        name = next(names)
        if os.path.exists(name) and args.files[0] != "-" and os.path.samefile(name, args.files[0]):
            raise CommandError(f"'{name}' would overwrite input; aborting")
        if "--verbose" in args:
            stdout.print(f"creating file '{name}'")
        with Output.create(name) as output:
            for _, data in group:
                output.write(data)


@command()
def csplit(args: Arguments) -> None:
    """Usage: csplit [OPTION]... FILE PATTERN...
    Cut a file into xx00, xx01 and so on before the lines that the patterns give, and print their sizes.

      -f, --prefix=PREFIX         use PREFIX and not xx
      -n, --digits=N              use N digits
      -b, --suffix-format=FORMAT  use printf's FORMAT for the number
      -k, --keep-files            keep the pieces even after an error
          --suppress-matched      leave out the lines that the patterns give
      -z, --elide-empty-files     make no empty files
      -s, -q, --quiet, --silent   don't print the sizes

    A pattern is a line's number, /REGEX/[OFFSET], or %REGEX%[OFFSET] to skip to there.
    {N} repeats the one before it N times, and {*} as often as it can.
    """
    name, *patterns = args.expect(2)
    suffix = args.get("-b", f"%0{args.integer('-n', 2, 'number')}d")
    if not _SUFFIX_FORMAT.fullmatch(suffix):
        raise CommandError(f"the suffix must have one conversion of an integer: '{suffix}'")
    cutter = _Cutter(_lines_with_ends(read_file(name), b"\n"), "--suppress-matched" in args)
    problem = cutter.apply(_with_repeats(patterns))
    for number, piece in enumerate(filter(None, cutter.pieces) if "-z" in args else cutter.pieces):
        if not problem or "-k" in args:
            with Output.create(args.get("-f", "xx") + suffix % number) as output:
                output.write(piece)
        if "-s" not in args:
            stdout.print(str(len(piece)))
    if problem:
        raise CommandError(problem)


def _with_repeats(words: list[str]) -> list[tuple[str, int | None]]:
    """Each pattern and how many times to apply it, or None for as many as it can."""
    patterns: list[tuple[str, int | None]] = []
    for word in words:
        if patterns and word[:1] + word[-1:] == "{}":
            patterns[-1] = (
                patterns[-1][0],
                None if word == "{*}" else parse_integer(word[1:-1], "repeat count") + 1,
            )
        elif _CSPLIT_PATTERN.fullmatch(word) or parse_integer(word, "pattern", minimum=1):
            patterns.append((word, 1))
    return patterns


class _Cutter:
    def __init__(self, lines: list[bytes], drops_matched: bool) -> None:
        self._lines = lines
        self._drops_matched = drops_matched
        self._start = self._searched = 0
        self.pieces: list[bytes] = []

    def apply(self, patterns: list[tuple[str, int | None]]) -> str | None:
        """Cut the pieces, and say what went wrong, if anything did."""
        for pattern, times in patterns:
            match = _CSPLIT_PATTERN.fullmatch(pattern)
            compiled = regex.compile(match[2]).pattern if match else None
            for turn in count(1) if times is None else range(1, times + 1):
                stop = self._find(compiled) if compiled else int(pattern) * turn - 1
                if stop is None:
                    self._cut(len(self._lines), keep=pattern[0] != "%")
                    return None if times is None else f"'{pattern}': match not found"
                stop += int(match[3] or 0) if match else 0
                if not self._start <= stop < len(self._lines) + bool(match):
                    self._cut(len(self._lines) if stop > self._start else self._start, keep=True)
                    return f"'{pattern}': line number out of range"
                self._cut(stop, keep=pattern[0] != "%")
                self._searched = max(self._searched, stop + bool(match and int(match[3] or 0) > 0))
                self._start += self._drops_matched
        self._cut(len(self._lines), keep=True)
        return None

    def _find(self, pattern: re.Pattern[str]) -> int | None:
        for index in range(max(self._searched, self._start), len(self._lines)):
            if pattern.search(decode(self._lines[index]).removesuffix("\n")):
                self._searched = index + 1
                return index
        return None

    def _cut(self, stop: int, *, keep: bool) -> None:
        if keep:
            self.pieces.append(b"".join(self._lines[self._start : stop]))
        self._start = stop
