"""pr."""

import os
import re
import time
from itertools import zip_longest

from unixkit.errors import CommandError
from unixkit.main import command, for_each_input
from unixkit.options import Arguments, parse_integer
from unixkit.streams import decode, stdout

_NUMBERING = re.compile(r"([^0-9]?)([0-9]{0,3})")
_SPACES = re.compile(" {2,}")
_MARGIN = 5  # The lines of a header, and of a footer.


@command()
def pr(args: Arguments) -> None:
    """Usage: pr [OPTION]... [FILE]...
    Lay out text in pages and columns.

          --columns=NUM               use NUM columns, filled downwards
      -NUM                            the same
      -a, --across                    fill them across
      -m, --merge                     give each file a column
      -s, --separator[=CHAR]          put CHAR or a tab between columns, and don't pad them
      -S, --sep-string[=TEXT]         put TEXT between padded columns
      -J, --join-lines                don't cut or pad lines
      -w, --width=WIDTH               how wide a page of columns is, if not 72
      -W, --page-width=WIDTH          the same, and cut even a single column
      -l, --length=LINES              how long a page is, if not 66
      -t, --omit-header               print no headers or footers
      -T, --omit-pagination           the same
      -h, --header=TEXT               put TEXT in the header, and not the file's name
      -D, --date-format=FORMAT        how to print the header's date
      -F, -f, --form-feed             end pages with a form feed
      -d, --double-space              put an empty line after each line
      -n, --number-lines[=SEPDIGITS]  number the lines
      -N, --first-line-number=NUM     start at NUM
      -o, --indent=MARGIN             indent each line
    """
    layout = _Layout(args)
    files: list[tuple[str, list[str]]] = []
    for_each_input(args.files, lambda source: files.append((source.name, list(map(decode, source.lines())))))
    if "-m" in args:
        rows = [list(row) for row in zip_longest(*(lines for _, lines in files), fillvalue="")]
        for row, number in zip(
            rows, range(layout.first_number, layout.first_number + len(rows)), strict=True
        ):
            row[0] = layout.label(number) + row[0]
        layout.print_pages(
            "-", [rows[start : start + layout.rows] for start in range(0, len(rows), layout.rows)]
        )
        return
    for name, lines in files:
        numbered = [layout.label(number) + line for number, line in enumerate(lines, layout.first_number)]
        size = layout.rows * layout.columns
        layout.print_pages(
            name, [layout.arrange(numbered[start : start + size]) for start in range(0, len(lines), size)]
        )


class _Layout:
    def __init__(self, args: Arguments) -> None:
        self._args = args
        self.columns = args.integer(
            args.last_of("--columns", "-NUM") or "-NUM", 1, "number of columns", minimum=1
        )
        if "-m" in args:
            self.columns = len(args.files)
        length = args.integer("-l", 66, "number of lines", minimum=1)
        self._has_headers = "-t" not in args and "-T" not in args and length > 2 * _MARGIN
        self._body = length - 2 * _MARGIN * self._has_headers
        self.rows = max(1, self._body // 2 if "-d" in args else self._body)
        self.first_number = parse_integer(args.get("-N", "1"), "starting line number", minimum=None)
        self._width = args.integer(args.last_of("-w", "-W") or "-w", 72, "number of characters", minimum=1)
        self._indent = " " * args.integer("-o", 0, "line offset")
        self._pads = "-J" not in args and ("-s" not in args or "-w" in args or "-W" in args)
        self._glue = args.get("-S", args.get("-s") or (" " if self._pads and "-s" not in args else "\t"))
        self._cell = (self._width - (self.columns - 1) * len(self._glue)) // self.columns
        if self._cell < 1 and self._pads:
            raise CommandError("page width too narrow")

    def label(self, number: int) -> str:
        if "-n" not in self._args:
            return ""
        match = _NUMBERING.fullmatch(self._args.get("-n", ""))
        if not match:
            raise CommandError(f"invalid argument to -n: '{self._args.get('-n')}'")
        digits = int(match[2] or 5)
        return str(number).rjust(digits)[-digits:] + (match[1] or "\t")

    def arrange(self, lines: list[str]) -> list[list[str]]:
        if "-a" in self._args:
            return [lines[start : start + self.columns] for start in range(0, len(lines), self.columns)]
        height, taller = divmod(len(lines), self.columns)
        starts = [index * height + min(index, taller) for index in range(self.columns)]
        rows = [[lines[start + row] for start in starts] for row in range(height)]
        return [*rows, [lines[start + height] for start in starts[:taller]]] if taller else rows

    def print_pages(self, name: str, pages: list[list[list[str]]]) -> None:
        for number, rows in enumerate(pages, 1):
            text = "".join(self._line(row) + ("\n\n" if "-d" in self._args else "\n") for row in rows)
            if self._has_headers:
                footer = "\f" if "-F" in self._args else "\n" * (self._body - text.count("\n") + _MARGIN)
                text = f"{self._indent}\n\n{self._indent}{self._header(name, number)}\n\n\n{text}{footer}"
            stdout.print(text, end="")

    def _line(self, cells: list[str]) -> str:
        if not self._pads or (self.columns == 1 and "-W" not in self._args):
            return self._indent + self._glue.join(cells)
        *leading, last = (cell.expandtabs()[: self._cell] for cell in cells)
        line = self._indent + self._glue.join([*(cell.ljust(self._cell) for cell in leading), last])
        return _SPACES.sub(_tabs_for, line) if self.columns > 1 else line

    def _header(self, name: str, page: int) -> str:
        moment = time.localtime(None if name == "-" else os.stat(name).st_mtime)
        date = time.strftime(self._args.get("-D", "%Y-%m-%d %H:%M"), moment)
        title, number = self._args.get("-h", "" if name == "-" else name), f"Page {page}"
        room = self._width - len(date) - len(title) - len(number)
        return date + " " * max(1, room // 2) + title + " " * max(1, room - room // 2) + number


def _tabs_for(spaces: re.Match[str]) -> str:
    column, stop = spaces.span()
    tabs = ""
    while stop - column > 1 and column // 8 < stop // 8:
        tabs, column = tabs + "\t", column // 8 * 8 + 8
    return tabs + " " * (stop - column)
