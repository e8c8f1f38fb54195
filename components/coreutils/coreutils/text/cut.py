"""cut, and the lists of positions that it takes."""

import sys
from collections.abc import Callable
from itertools import chain, repeat
from operator import itemgetter

from unixkit.errors import UsageError
from unixkit.main import command, for_each_input
from unixkit.options import Arguments
from unixkit.streams import Input, encode, split_lines, stdout

from coreutils.text.common import line_end

ENDLESS = sys.maxsize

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

    def cut_file(source: Input) -> None:
        if delimiter == end:  # The lines are the fields.
            whole = split_lines(source.read_all(), end)
            return stdout.write_lines(cutter([end.join(whole)]) if whole else [], end)
        for lines in source.line_lists(end):
            stdout.write_lines(cutter(lines), end)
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

    cut_ragged = cut_range if len(ranges) == 1 else cut_any
    if splits > 1000 or (only_delimited and splits == 1) or not ranges[0].stop:
        return cut_ragged
    indexes = [index for part in ranges for index in range(part.start, part.stop)]
    pick_each = itemgetter(*indexes)

    def cut_regular(lines: list[bytes]) -> list[bytes]:
        """Runs no bytecode for each line, as long as they all have the chosen fields."""
        picked = map(pick_each, map(bytes.split, lines, repeat(delimiter), repeat(splits)))
        try:
            return list(picked if len(indexes) == 1 else map(glue.join, picked))
        except IndexError:
            return cut_ragged(lines)

    return cut_regular
