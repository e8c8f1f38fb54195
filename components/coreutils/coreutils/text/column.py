"""column."""

import json
import os
import re
from itertools import zip_longest

from unixkit.display import screen_width
from unixkit.errors import CommandError
from unixkit.main import command, for_each_input
from unixkit.options import Arguments
from unixkit.streams import decode, stdout

_COLOR = re.compile(r"\x1b\[[0-9;]*m")


@command()
def column(args: Arguments) -> None:
    """Usage: column [OPTION]... [FILE]...
    Lay out a list in columns, or with -t, line up a table.

      -c, --output-width=WIDTH       how wide the list may be, or the table with -T or -W
      -x, --fillrows                 fill rows before columns
      -t, --table                    each line is a row of cells
      -s, --separator=CHARS          what separates cells, if not runs of blanks
      -o, --output-separator=TEXT    what to put between them, if not two spaces
      -l, --table-columns-limit=N    leave the rest of each line in column N
      -N, --table-columns=NAMES      print these headings, given with commas between them
      -d, --table-noheadings         don't print them
      -R, --table-right=COLUMNS      align these columns, by name or number, to the right
      -H, --table-hide=COLUMNS       leave these out; - is all that have no name
      -T, --table-truncate=COLUMNS   cut these short if the table is too wide
      -W, --table-wrap=COLUMNS       wrap these if it is
      -O, --table-order=COLUMNS      put these first
      -J, --json                     print the table as JSON
      -n, --table-name=NAME          its name there
      -L, --keep-empty-lines         don't skip empty lines
      -V, --version                  print the version
    """
    lines: list[str] = []
    for_each_input(args.files, lambda source: lines.extend(map(decode, source.lines())))
    lines = [line if line.strip() else "" for line in lines if line.strip() or "-L" in args]
    if lines and ("-t" in args or "-J" in args):
        _print_table([_cells(line, args) for line in lines], args)
    elif lines:
        _print_list(lines, _output_width(args), "-x" in args)


def _print_list(entries: list[str], width: int, rows_first: bool) -> None:
    stride = max(map(_width, entries)) // 8 * 8 + 8
    across = max(1, width // stride)
    down = -(-len(entries) // across)
    for index in range(down):
        *leading, last = (
            entries[index * across : (index + 1) * across] if rows_first else entries[index::down]
        )
        stdout.print("".join(entry + "\t" * (stride // 8 - _width(entry) // 8) for entry in leading) + last)


def _cells(line: str, args: Arguments) -> list[str]:
    limit = args.integer("-l", 0, "columns limit argument", minimum=1)
    if limit == 1:
        return [line]
    if separators := args.get("-s"):
        return re.split(f"[{re.escape(separators)}]", line, maxsplit=max(0, limit - 1))
    return line.split(None, limit - 1)


def _print_table(rows: list[list[str]], args: Arguments) -> None:
    names = args.get("-N", "").split(",") if "-N" in args else []
    count = max(len(names), *map(len, rows))
    hidden, first, right, cut, wrapped = (
        _chosen(args.get(option, ""), names, count) for option in ("-H", "-O", "-R", "-T", "-W")
    )
    order = [index for index in dict.fromkeys([*first, *range(count)]) if index not in hidden]
    if names and "-d" not in args and "-J" not in args:
        rows.insert(0, names.copy())
    rows = [row + [""] * (count - len(row)) for row in rows]
    if "-J" in args:
        if any(index >= len(names) for index in order):
            raise CommandError("option --table-columns must name every column for --json")
        records = [{names[index].lower(): row[index] or None for index in order} for row in rows]
        text = json.dumps({args.get("-n", "table"): records}, indent=3, ensure_ascii=False)
        return stdout.print(text.replace("},\n      {", "},{"))
    gap = args.get("-o", "  ")
    widths = {index: max(_width(row[index]) for row in rows) for index in order}
    if flexible := [index for index in order if index in cut or index in wrapped]:
        _shrink(widths, flexible, _output_width(args) - _width(gap) * (len(order) - 1))
        rows = [line for row in rows for line in _fitted(row, widths, flexible, wrapped)]
    for row in rows:
        cells = []
        for index in order:
            padding = " " * (widths[index] - _width(row[index]))
            if index in right and row[index]:
                cells.append(padding + row[index])
            else:
                cells.append(row[index] + padding * (index != order[-1]))
        stdout.print(gap.join(cells))
    return None


def _chosen(text: str, names: list[str], count: int) -> list[int]:
    known = {str(index + 1): [index] for index in range(count)}
    known |= {"0": list(range(count)), "-1": [count - 1], "-": list(range(len(names), count))}
    known |= {name: [index] for index, name in enumerate(names)}
    try:
        return [index for word in text.split(",") if word for index in known[word]]
    except KeyError as error:
        raise CommandError(f"undefined column name '{error.args[0]}'") from None


def _shrink(widths: dict[int, int], flexible: list[int], room: int) -> None:
    for _ in range(sum(widths.values()) - room):
        widest = max(flexible, key=widths.__getitem__)
        if widths[widest] <= 1:
            break
        widths[widest] -= 1


def _fitted(
    row: list[str], widths: dict[int, int], flexible: list[int], wrapped: list[int]
) -> list[list[str]]:
    """The lines of a row whose flexible cells are cut or wrapped to their widths."""
    pieces = [[cell] for cell in row]
    for index in flexible:
        cell, size = row[index], max(1, widths[index])
        starts = range(0, len(cell) or 1, size) if index in wrapped else [0]
        pieces[index] = [cell[start : start + size] for start in starts]
    return list(map(list, zip_longest(*pieces, fillvalue="")))


def _output_width(args: Arguments) -> int:
    terminal = os.environ.get("COLUMNS", "")
    return args.integer("-c", int(terminal) if terminal.isdecimal() else 80, "columns argument")


def _width(text: str) -> int:
    return screen_width(_COLOR.sub("", text) if "\x1b" in text else text)
