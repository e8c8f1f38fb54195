"""cut, and the lists of positions that it takes."""

import re
import sys
from collections.abc import Callable
from functools import cached_property
from itertools import chain, repeat
from operator import itemgetter

from unixkit.errors import UsageError
from unixkit.main import command, for_each_input
from unixkit.options import Arguments
from unixkit.streams import Input, encode, split_lines, stdout

from coreutils.text.common import line_end

ENDLESS = sys.maxsize
_WORTH_COMPILING = 16 << 10
_MAX_PATTERN_FIELDS = 100

_Cutter = Callable[[list[bytes]], list[bytes]]


@command()
def cut(args: Arguments) -> None:
    """Usage: cut OPTION... [FILE]...
    Print the chosen parts of each line.

      -b, --bytes=LIST               choose these bytes
      -c, --characters=LIST          the same as -b
      -f, --fields=LIST              choose these fields
      -d, --delimiter=CHAR           what separates fields, if not a tab
      -s, --only-delimited           leave out the lines that have no delimiter
          --complement               choose all that LIST doesn't
          --output-delimiter=STRING  what to put between the parts
      -n                             has no effect
      -z, --zero-terminated          lines end with NUL

    LIST has ranges with commas between them: N, N-M, N- or -M, counted from 1.
    """
    lists = [value for name, value in args.given if name in ("-b", "-c", "-f")]
    if len(lists) != 1:
        raise UsageError(
            "only one list may be specified"
            if lists
            else "you must specify a list of bytes, characters, or fields"
        )
    ranges = parse_ranges(lists[0], "field" if "-f" in args else "byte/character position")
    if "--complement" in args:
        ranges = _complement(ranges)
    end = line_end(args)
    delimiter = encode(args.get("-d", "\t")) or b"\0"
    joiner = args.get("--output-delimiter")
    glue = None if joiner is None else encode(joiner) or b"\0"
    if "-f" in args:
        if len(delimiter) > 1:
            raise UsageError("the delimiter must be a single character")
        cutter = _field_cutter(ranges, delimiter, glue or delimiter, "-s" in args)
    elif "-d" in args:
        raise UsageError("an input delimiter may be specified only when operating on fields")
    elif "-s" in args:
        raise UsageError("suppressing non-delimited lines makes sense\n\tonly when operating on fields")
    else:
        cutter = _byte_cutter(ranges, glue or b"")

    can_use_pattern = "-f" in args and "-s" not in args and glue in (None, delimiter) and delimiter != end
    quick = _RegularCutter(ranges, delimiter, end) if can_use_pattern else None

    def cut_file(source: Input) -> None:
        if delimiter == end:  # The lines are the fields.
            whole = split_lines(source.read_all(), end)
            return stdout.write_lines(cutter([end.join(whole)]) if whole else [], end)
        for block in source.line_blocks(end, terminate=True):
            stdout.write_lines((quick and quick.cut(block)) or cutter(split_lines(block, end)), end)
        return None

    for_each_input(args.files, cut_file)


def parse_ranges(text: str, what: str) -> list[slice]:
    """A list such as `1,3-5,7-` as slices that are in order and don't overlap."""
    bounds = []
    for part in text.replace(" ", ",").split(","):
        first, dash, last = part.partition("-")
        if part == "-":
            raise UsageError("invalid range with no endpoint: -")
        if part and not ((first + last).isascii() and (first + last).isdigit() and len(part) < 40):
            raise UsageError(f"invalid {what} value '{part}'")
        low = int(first or bool(dash))
        high = int(last or ENDLESS) if dash else low
        if low == 0:
            raise UsageError(f"{what}s are numbered from 1")
        if high < low:
            raise UsageError("invalid decreasing range")
        bounds.append((min(low, ENDLESS) - 1, min(high, ENDLESS)))
    ranges: list[slice] = []
    for start, stop in sorted(bounds):
        if ranges and start < ranges[-1].stop:
            ranges[-1] = slice(ranges[-1].start, max(stop, ranges[-1].stop))
        else:
            ranges.append(slice(start, stop))
    return ranges


def _complement(ranges: list[slice]) -> list[slice]:
    gaps = zip([0, *(part.stop for part in ranges)], [*(part.start for part in ranges), ENDLESS], strict=True)
    return [slice(start, stop) for start, stop in gaps if start < stop] or [slice(0, 0)]


def _byte_cutter(ranges: list[slice], glue: bytes) -> _Cutter:
    pick = itemgetter(*ranges)
    if len(ranges) == 1:
        return lambda lines: list(map(pick, lines))
    return lambda lines: list(map(glue.join, map(filter, repeat(None), map(pick, lines))))


def _field_cutter(ranges: list[slice], delimiter: bytes, glue: bytes, only_delimited: bool) -> _Cutter:
    pick = itemgetter(*ranges)
    splits = ranges[-1].stop or 1

    def cut_any(lines: list[bytes]) -> list[bytes]:
        return [
            glue.join(chain.from_iterable([fields[part] for part in ranges]))
            if len(fields) > 1
            else fields[0]
            for fields in map(bytes.split, lines, repeat(delimiter), repeat(splits))
            if len(fields) > 1 or not only_delimited
        ]

    def cut_range(lines: list[bytes]) -> list[bytes]:
        return [
            glue.join(pick(fields)) if len(fields) > 1 else fields[0]
            for fields in map(bytes.split, lines, repeat(delimiter), repeat(splits))
            if len(fields) > 1 or not only_delimited
        ]

    return cut_range if len(ranges) == 1 else cut_any


class _RegularCutter:
    """Cuts a large block with one `findall`, for as long as every line has all the chosen fields."""

    def __init__(self, ranges: list[slice], delimiter: bytes, end: bytes) -> None:
        self._ranges, self._delimiter, self._end = ranges, delimiter, end
        self._needed = ranges[-1].start + 1 if ranges[-1].stop == ENDLESS else ranges[-1].stop
        self._is_usable = 0 < self._needed <= _MAX_PATTERN_FIELDS

    def cut(self, block: bytes) -> list[bytes] | None:
        if not self._is_usable or len(block) < _WORTH_COMPILING:
            return None
        # A line with too few fields runs into the next, and the count shows it. One more line ends that.
        found = self._pattern.findall(block + self._delimiter * self._needed + self._end)[:-1]
        self._is_usable = len(found) == block.count(self._end)
        if not self._is_usable:
            return None
        return found if len(self._ranges) == 1 else list(map(self._delimiter.join, found))

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        """`re` is several times faster on a set that lacks only one byte."""
        delimiter, rest = re.escape(self._delimiter), b"[^%b]*+" % self._end
        fields = [b"[^%b]*+" % delimiter] * self._needed
        fields[-1] = rest if self._ranges[-1].stop == ENDLESS else b"[^%b%b]*+" % (delimiter, self._end)
        for part in self._ranges:
            fields[part.start] = b"(" + fields[part.start]
            fields[min(part.stop, self._needed) - 1] += b")"
        return re.compile(delimiter.join(fields) + rest + self._end)
