"""cut, and the lists of positions that it takes."""

import sys
from functools import partial
from itertools import chain, repeat
from operator import itemgetter

import kernels
from unixkit.errors import UsageError
from unixkit.main import command, for_each_input
from unixkit.options import Arguments
from unixkit.streams import Input, encode, split_lines, stdout

from coreutils.text.common import line_end

ENDLESS = sys.maxsize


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
        cut_file = partial(_cut_fields, ranges, end, delimiter, glue or delimiter, "-s" in args)
    elif "-d" in args:
        raise UsageError("an input delimiter may be specified only when operating on fields")
    elif "-s" in args:
        raise UsageError("suppressing non-delimited lines makes sense\n\tonly when operating on fields")
    else:
        cut_file = partial(_cut_bytes, ranges, end, glue or b"")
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


def _cut_bytes(ranges: list[slice], end: bytes, glue: bytes, source: Input) -> None:
    pick = itemgetter(*ranges)
    for lines in source.line_lists(end):
        picked = map(pick, lines)
        stdout.write_lines(
            list(map(glue.join, map(filter, repeat(None), picked)) if ranges[1:] else picked), end
        )


def _cut_fields(
    ranges: list[slice], end: bytes, delimiter: bytes, glue: bytes, only_delimited: bool, source: Input
) -> None:
    if delimiter != end:
        bounds = [(part.start, part.stop) for part in ranges]
        for block in source.line_blocks(end, terminate=True):
            stdout.write(kernels.cut(block, end, delimiter, bounds, glue, only_delimited))
    elif len(fields := split_lines(source.read_all(), end)) > 1:  # The lines are the fields.
        stdout.write(glue.join(chain.from_iterable(fields[part] for part in ranges)) + end)
    elif not only_delimited:
        stdout.write_lines(fields, end)
