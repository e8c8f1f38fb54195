"""expand, unexpand, fold and nl: the commands that lay out each line. As in GNU's, a byte is a column."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import pairwise

from unixkit import regex
from unixkit.errors import CommandError, UsageError
from unixkit.main import command, for_each_input
from unixkit.options import Arguments, parse_integer
from unixkit.streams import Input, decode, encode, stdout

_BLANKS_OR_OTHER = re.compile(rb"[ \t]+|\x08|[^ \t\x08]+")
_TAB_STOP = re.compile(r"([/+]?)([0-9]{1,7})")
_MOVES_CURSOR = re.compile(rb"[\t\x08\r]")
_TAB, _BACKSPACE, _RETURN = b"\t\b\r"
_NUMBER_FORMATS = {"ln": b"%-*d", "rn": b"%*d", "rz": b"%0*d"}


class _TabStops:
    def __init__(self, args: Arguments) -> None:
        words = (
            ",".join(value for name, value in args.given if name in ("-t", "-NUM")).replace(",", " ").split()
        )
        matches = [match for word in words if (match := _TAB_STOP.fullmatch(word))]
        if len(matches) < len(words) or any(match[1] for match in matches[:-1]):
            raise CommandError(f"tab size contains invalid character(s): '{','.join(words)}'")
        self.stops = [int(match[2]) for match in matches] or [8]
        if 0 in self.stops:
            raise CommandError("tab size cannot be 0")
        mark = matches[-1][1] if matches else ""
        self.interval = self.stops.pop() if mark or len(self.stops) == 1 else 0
        self._origin = self.stops[-1] if mark == "+" and self.stops else 0
        if any(left >= right for left, right in pairwise(self.stops)):
            raise CommandError("tab sizes must be ascending")

    def after(self, column: int) -> int | None:
        index = bisect_right(self.stops, column)
        if index < len(self.stops):
            return self.stops[index]
        return column + self.interval - (column - self._origin) % self.interval if self.interval else None

    def respace(self, line: bytes, fill: Callable[[bytes, int, int], bytes], *, only_leading: bool) -> bytes:
        """Replace each run of blanks with what `fill` makes of it and of the columns that it spans."""
        pieces: list[bytes] = []
        column = 0
        for match in _BLANKS_OR_OTHER.finditer(line):
            piece, start = match[0], column
            if piece[0] in b" \t":
                for byte in piece:
                    column = (byte == _TAB and self.after(column)) or column + 1
                piece = fill(piece, start, column)
            elif only_leading:
                return b"".join(pieces) + line[match.start() :]
            else:
                column = max(0, column - 1) if piece == b"\b" else column + len(piece)
            pieces.append(piece)
        return b"".join(pieces)


def _edit_lines(names: list[str], edit: Callable[[bytes], bytes]) -> None:
    def edit_file(source: Input) -> None:
        for block in source.line_blocks():
            stdout.write(b"\n".join(map(edit, block.split(b"\n"))))

    for_each_input(names, edit_file)


@command()
def expand(args: Arguments) -> None:
    """Usage: expand [OPTION]... [FILE]...
    Turn tabs into spaces.

      -i, --initial    only those that start a line
      -t, --tabs=LIST  the distance between tab stops, if not 8, or a list of their columns
      -NUM             the same as -t NUM
    """
    tabs, only_leading = _TabStops(args), "-i" in args

    def expand_line(line: bytes) -> bytes:
        if tabs.stops or only_leading or _BACKSPACE in line or _RETURN in line:
            return tabs.respace(line, lambda _, start, stop: b" " * (stop - start), only_leading=only_leading)
        return line.expandtabs(tabs.interval)

    _edit_lines(args.files, expand_line)


@command()
def unexpand(args: Arguments) -> None:
    """Usage: unexpand [OPTION]... [FILE]...
    Turn the spaces that start each line into tabs.

      -a, --all         turn the other runs of spaces too
          --first-only  don't, even with -t
      -t, --tabs=LIST   the distance between tab stops, if not 8, or a list of their columns; implies -a
      -NUM              the distance, without -a
    """
    tabs = _TabStops(args)
    only_leading = "--first-only" in args or not ("-a" in args or "-t" in args)

    def fill(blanks: bytes, column: int, stop: int) -> bytes:
        if blanks == b" " and column:
            return blanks
        count = 0
        while (following := tabs.after(column)) and following <= stop:
            count, column = count + 1, following
        rest = blanks[len(blanks) - (stop - column) :]
        return b"\t" * count + rest

    _edit_lines(args.files, lambda line: tabs.respace(line, fill, only_leading=only_leading))


@command()
def fold(args: Arguments) -> None:
    """Usage: fold [OPTION]... [FILE]...
    Break long lines.

      -w, --width=WIDTH  how long a line may be, if not 80
      -NUM               the same as -w NUM
      -b, --bytes        count tabs, backspaces and returns like any other byte
      -s, --spaces       break after a blank where there is one
    """
    width = args.integer(args.last_of("-w", "-NUM") or "-w", 80, "number of columns", minimum=1)
    counts_bytes, at_spaces = "-b" in args, "-s" in args

    def pieces(line: bytes) -> Iterator[bytes]:
        is_plain = counts_bytes or not _MOVES_CURSOR.search(line)
        start = 0
        while (stop := start + width if is_plain else _last_fitting(line, start, width)) < len(line):
            if at_spaces:
                stop = max(line.rfind(b" ", start, stop), line.rfind(b"\t", start, stop)) + 1 or stop
            yield line[start:stop]
            start = stop
        yield line[start:]

    _edit_lines(args.files, lambda line: b"\n".join(pieces(line)))


def _last_fitting(line: bytes, start: int, width: int) -> int:
    column = 0
    for index in range(start, len(line)):
        if line[index] == _TAB:
            column += 8 - column % 8
        elif line[index] == _RETURN:
            column = 0
        elif line[index] == _BACKSPACE:
            column = max(0, column - 1)
        else:
            column += 1
        if column > width and index > start:
            return index
    return len(line)


@command()
def nl(args: Arguments) -> None:
    r"""Usage: nl [OPTION]... [FILE]...
    Number lines.

      -b, --body-numbering=STYLE     which lines: a for all, t for those with text, n for none, or pREGEX
      -h, --header-numbering=STYLE   the same in headers, which start at a line \:\:\:
      -f, --footer-numbering=STYLE   the same in footers, which start at a line \:
      -d, --section-delimiter=TEXT   what marks sections, if not \:
      -p, --no-renumber              don't start again in each section
      -v, --starting-line-number=N   the first number
      -i, --line-increment=N         the step between numbers
      -l, --join-blank-lines=N       count N empty lines as one
      -n, --number-format=FORMAT     ln for left, rn for right, or rz for right with zeros
      -w, --number-width=N           how wide a number is
      -s, --number-separator=TEXT    what to put after it, if not a tab
    """
    mark = encode(args.get("-d", "\\:"))
    mark += b":" if len(mark) == 1 else b""
    styles = [
        _line_chooser(args.get(option, default), args)
        for option, default in (("-f", "n"), ("-b", "t"), ("-h", "n"))
    ]
    sections = {mark * times: style for times, style in enumerate(styles, 1) if mark}
    number = first = parse_integer(args.get("-v", "1"), "starting line number", minimum=None)
    step = parse_integer(args.get("-i", "1"), "line number increment", minimum=None)
    width = args.integer("-w", 6, "line number field width", minimum=1)
    template = _NUMBER_FORMATS[args.choice("-n", _NUMBER_FORMATS, "rn")] + b"%b%b\n"
    separator = encode(args.get("-s", "\t"))
    is_numbered = styles[1]

    def number_file(source: Input) -> None:
        nonlocal number, is_numbered
        for line in source.lines():
            if line in sections:
                is_numbered, number = sections[line], number if "-p" in args else first
                stdout.write(b"\n")
            elif is_numbered(line):
                stdout.write(template % (width, number, separator, line))
                number += step
            else:
                stdout.write(b" " * (width + len(separator)) + line + b"\n")

    for_each_input(args.files, number_file)


def _line_chooser(style: str, args: Arguments) -> Callable[[bytes], object]:
    group = args.integer("-l", 1, "line number of blank lines", minimum=1)
    blanks = 0

    def all_but_joined_blanks(line: bytes) -> bool:
        nonlocal blanks
        blanks = 0 if line else (blanks + 1) % group
        return not blanks

    if style.startswith("p"):
        search = regex.compile(style[1:]).pattern.search
        return lambda line: search(decode(line))
    choosers: dict[str, Callable[[bytes], object]] = {
        "a": all_but_joined_blanks,
        "t": len,
        "n": lambda line: False,
    }
    if style not in choosers:
        raise UsageError(f"invalid numbering style: '{style}'")
    return choosers[style]
