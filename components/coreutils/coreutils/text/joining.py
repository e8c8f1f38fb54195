"""paste, comm, join and tsort: the commands that relate lines to one another."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, cycle, groupby, islice, zip_longest
from operator import add

from unixkit.errors import CommandError, UsageError
from unixkit.main import command, for_each_input, has_failed, report, warn
from unixkit.options import Arguments, parse_integer
from unixkit.streams import Input, decode, encode, read_file, stdout

from coreutils.text.common import line_end

_DELIMITER = re.compile(rb"\\.|.", re.DOTALL)
_DELIMITER_ESCAPES = {
    b"\\0": b"",
    rb"\b": b"\b",
    rb"\f": b"\f",
    rb"\n": b"\n",
    rb"\r": b"\r",
    rb"\t": b"\t",
    rb"\v": b"\v",
}
_OUTPUT_FIELD = re.compile(r"0|([12])\.([1-9][0-9]{0,8})")

_Row = list[bytes]


@command()
def paste(args: Arguments) -> None:
    """Usage: paste [OPTION]... [FILE]...
    Print the files side by side.

      -d, --delimiters=LIST  use these bytes in turn between the columns, and not tabs
      -s, --serial           make one line of each file
      -z, --zero-terminated  lines end with NUL
    """
    end = line_end(args)
    spellings = _DELIMITER.findall(encode(args.get("-d", "\t")))
    if b"\\" in spellings:
        raise CommandError(f"delimiter list ends with an unescaped backslash: {args.get('-d')}")
    delimiters = [_DELIMITER_ESCAPES.get(text, text[-1:]) for text in spellings] or [b""]

    def paste_serially(source: Input) -> None:
        leads = chain([b""], cycle(delimiters))
        for lines in source.line_lists(end):
            stdout.write(b"".join(map(add, islice(leads, len(lines)), lines)))
        stdout.write(end)

    if "-s" in args:
        return for_each_input(args.files, paste_serially)
    standard_input = Input("-").lines(end)
    columns = [standard_input if name == "-" else Input(name).lines(end) for name in args.files]
    gaps = [delimiter.replace(b"%", b"%%") for _, delimiter in zip(columns[1:], cycle(delimiters))]
    template = b"%b".join([b"", *gaps, end])
    for row in zip_longest(*columns, fillvalue=b""):
        stdout.write(template % row)
    return None


class _OrderCheck:
    """Unless asked, disorder is reported only once some line has gone without a partner."""

    def __init__(self, args: Arguments) -> None:
        self._choice = args.last_of("--check-order", "--nocheck-order")
        self._reported: set[int] = set()
        self.has_unpaired = False

    def found_disorder(self, side: int, message: str) -> None:
        if self._choice == "--check-order":
            raise CommandError(message)
        if self._choice is None and self.has_unpaired and side not in self._reported:
            self._reported.add(side)
            report(message)

    def finish(self) -> None:
        if has_failed():
            warn("input is not in sorted order")


@command()
def comm(args: Arguments) -> None:
    """Usage: comm [OPTION]... FILE1 FILE2
    Compare two sorted files. The columns are the lines only in the first, only in the second, and in both.

      -1                           leave out the first column
      -2                           leave out the second
      -3                           leave out the third
          --check-order            stop if a file isn't sorted
          --nocheck-order          don't check
          --output-delimiter=TEXT  what to put between the columns, if not a tab
          --total                  count each column's lines
      -z, --zero-terminated        lines end with NUL
    """
    end = line_end(args)
    delimiter = encode(args.get("--output-delimiter", "\t")) or b"\0"
    shown = [option not in args for option in ("-1", "-2", "-3")]
    indents = [delimiter * sum(shown[:column]) for column in range(3)]
    check = _OrderCheck(args)

    def checked_lines(source: Input, side: int) -> Iterator[bytes]:
        earlier = previous = b""
        for line in source.lines(end):
            if line < previous:
                check.found_disorder(side, f"file {side} is not in sorted order")
            yield line
            earlier, previous = previous, line
        if previous < earlier:
            check.found_disorder(side, f"file {side} is not in sorted order")

    first, second = (checked_lines(Input(name), side) for side, name in enumerate(args.expect(2, 2), 1))
    left, right = next(first, None), next(second, None)
    totals = [0, 0, 0]
    while left is not None or right is not None:
        column = 2 if left == right else 0 if right is None or (left is not None and left < right) else 1
        totals[column] += 1
        check.has_unpaired |= column != 2
        if shown[column]:
            stdout.write(b"%b%b%b" % (indents[column], (right if column else left) or b"", end))
        if column != 1:
            left = next(first, None)
        if column != 0:
            right = next(second, None)
    if "--total" in args:
        stdout.write(delimiter.join([*(b"%d" % total for total in totals), b"total"]) + end)
    check.finish()


def _modernize_join(words: list[str]) -> list[str]:
    """Once `-j1 N` was `-1 N`, and the list after `-o` could be several words."""
    modern: list[str] = []
    for index, word in enumerate(words):
        is_followed_by_files = len(words) - index > 2
        if modern[-2:-1] == ["-o"] and _OUTPUT_FIELD.fullmatch(word) and is_followed_by_files:
            modern[-1] += f",{word}"
        elif modern[-1:] in (["-j1"], ["-j2"]) and word.isdecimal() and is_followed_by_files:
            modern[-1:] = [modern[-1].replace("j", ""), word]
        else:
            modern.append(word)
    return modern


@command(modernize=_modernize_join)
def join(args: Arguments) -> None:
    """Usage: join [OPTION]... FILE1 FILE2
    Print a line for each pair of lines whose join fields are equal. Both files are sorted by that field.

      -1 FIELD               the join field of the first file, if not field 1
      -2 FIELD               that of the second
      -j FIELD               both
      -a FILENUM             also print the lines of file 1 or 2 that have no partner
      -v FILENUM             print only those
      -o FORMAT              the fields to print: 0 for the join field and FILENUM.FIELD, or auto
      -e TEXT                what to print for a field that is missing
      -t CHAR                what separates fields, if not blanks
      -i, --ignore-case      take upper and lower case as equal
          --header           the first lines are headings
          --check-order      stop if a file isn't sorted
          --nocheck-order    don't check
      -z, --zero-terminated  lines end with NUL
    """
    if not {*args.all("-a"), *args.all("-v")} <= {"1", "2"}:
        raise CommandError("invalid file number: use 1 or 2")
    unpaired = [side in args.all("-a") + args.all("-v") for side in "12"]
    check = _OrderCheck(args)
    first, second = (_Table(name, side, args, check) for side, name in enumerate(args.expect(2, 2), 1))
    show = _row_printer(first, second, args)
    if "--header" in args and (first.heading or second.heading):
        show(first.heading, second.heading)
    first.advance()
    second.advance()
    while first.group or second.group:
        if first.group and second.group and first.key == second.key:
            for left in first.group if "-v" not in args else ():
                for right in second.group:
                    show(left, right)
            first.advance()
            second.advance()
            continue
        behind = first if not second.group or (first.group and first.key < second.key) else second
        for row in behind.group if unpaired[behind is second] else ():
            show(*((row, None) if behind is first else (None, row)))
        check.has_unpaired |= bool(first.group and second.group)
        behind.advance()
    check.finish()


class _Table:
    """One of join's files. `group` is its next run of rows with one key, and is empty at the end."""

    def __init__(self, name: str, side: int, args: Arguments, check: _OrderCheck) -> None:
        self._name, self._side, self._check = name, side, check
        self.field = parse_integer(args.get(f"-{side}", args.get("-j", "1")), "field number", minimum=1) - 1
        self._folds = "-i" in args
        separator = _separator(args)
        lines = Input(name).lines(line_end(args))
        rows = (
            _split_on_blanks(line) if separator is None else line.split(separator) if line else []
            for line in lines
        )
        self.heading = next(rows, None)
        self._groups = groupby(
            rows if "--header" in args or self.heading is None else chain([self.heading], rows), self._key_of
        )
        self._seen = int("--header" in args)
        self.key = b""
        self.group: list[_Row] = []

    def advance(self) -> None:
        previous = self.key
        self._seen += len(self.group)
        self.key, rows = next(self._groups, (previous, iter(())))
        self.group = list(rows)
        if self.key < previous:
            line = decode(b" ".join(self.group[0]))
            self._check.found_disorder(self._side, f"{self._name}:{self._seen + 1}: is not sorted: {line}")

    def _key_of(self, row: _Row) -> bytes:
        key = row[self.field] if self.field < len(row) else b""
        return key.upper() if self._folds else key


def _split_on_blanks(line: bytes) -> _Row:
    fields = [field for field in line.replace(b"\t", b" ").split(b" ") if field]
    return [*fields, b""] if fields and line[-1] in b" \t" else fields


def _separator(args: Arguments) -> bytes | None:
    text = args.get("-t")
    if text is None:
        return None
    separator = b"\0" if text == "\\0" else encode(text) or b"\n"
    if len(separator) > 1:
        raise CommandError(f"multi-character tab '{text}'")
    return separator


def _row_printer(
    first: _Table, second: _Table, args: Arguments
) -> Callable[[_Row | None, _Row | None], None]:
    glue, filler, end = _separator(args) or b" ", encode(args.get("-e", "")), line_end(args)
    tables = (first, second)
    chosen: list[tuple[int, int] | None] = []  # None is the join field.
    for word in " ".join(args.all("-o")).replace(",", " ").split():
        if match := _OUTPUT_FIELD.fullmatch(word):
            chosen.append((int(match[1]) - 1, int(match[2]) - 1) if match[1] else None)
        elif word == "auto":
            chosen = [None, *_other_fields(tables, (first.heading, second.heading))]
        else:
            raise UsageError(f"invalid field specifier: '{word}'")

    def show(*rows: _Row | None) -> None:
        key = (1, second.field) if rows[0] is None else (0, first.field)
        places = [place or key for place in chosen] or [key, *_other_fields(tables, rows)]
        values = [row[index] if (row := rows[side]) and index < len(row) else b"" for side, index in places]
        stdout.write(glue.join([value or filler for value in values]) + end)

    return show


def _other_fields(tables: tuple[_Table, _Table], rows: tuple[_Row | None, ...]) -> list[tuple[int, int]]:
    return [
        (side, index)
        for side, row in enumerate(rows)
        for index in range(len(row or ()))
        if index != tables[side].field
    ]


@command()
def tsort(args: Arguments) -> None:
    """Usage: tsort [FILE]
    Read pairs of words, and print the words so that the first of each pair comes before the second.
    """
    args.expect(0, 1)
    name = args.files[0]
    words = read_file(name).split()
    if len(words) % 2:
        raise CommandError(f"{name}: input contains an odd number of tokens")
    successors: dict[bytes, list[bytes]] = {word: [] for word in sorted(set(words))}
    waiting = dict.fromkeys(successors, 0)  # How many words must still come before each.
    for before, after in zip(words[::2], words[1::2], strict=True):
        if before != after:
            successors[before].append(after)
            waiting[after] += 1
    while waiting:
        ready = deque(word for word, count in waiting.items() if not count)
        if not ready:
            loop = _find_loop(successors)
            report(f"{name}: input contains a loop:")
            for word in loop:
                warn(decode(word))
            successors[loop[-1]].remove(loop[0])
            waiting[loop[0]] -= 1
        while ready:
            stdout.write((word := ready.popleft()) + b"\n")
            del waiting[word]
            for after in reversed(successors.pop(word)):
                waiting[after] -= 1
                if not waiting[after]:
                    ready.append(after)


def _find_loop(successors: dict[bytes, list[bytes]]) -> list[bytes]:
    """Every word has a predecessor, so walking backwards must come round."""
    predecessor = {after: before for before, afters in successors.items() for after in afters}
    path: dict[bytes, int] = {}
    word = next(iter(successors))
    while word not in path:
        path[word] = len(path)
        word = predecessor[word]
    return [word, *reversed(list(path)[path[word] + 1 :])]
