"""column."""

import json
import os
import re

from unixkit.display import screen_width
from unixkit.errors import CommandError
from unixkit.main import command, for_each_input
from unixkit.options import Arguments
from unixkit.streams import decode, stdout


@command()
def column(args: Arguments) -> None:
    """Usage: column [OPTION]... [FILE]...
    Lay out a list in columns, or with -t, line up a table.

      -c, --output-width=WIDTH       how wide the list may be
      -x, --fillrows                 fill rows before columns
      -t, --table                    each line is a row of cells
      -s, --separator=CHARS          what separates cells, if not runs of blanks
      -o, --output-separator=TEXT    what to put between them, if not two spaces
      -l, --table-columns-limit=N    leave the rest of each line in column N
      -N, --table-columns=NAMES      print these headings, given with commas between them
      -d, --table-noheadings         don't print them
      -R, --table-right=COLUMNS      align these columns, by name or number, to the right
      -H, --table-hide=COLUMNS       leave these out
      -O, --table-order=COLUMNS      put these first
      -J, --json                     print the table as JSON
      -n, --table-name=NAME          its name there
      -L, --keep-empty-lines         don't skip empty lines
    """
    lines: list[str] = []
    for_each_input(args.files, lambda source: lines.extend(map(decode, source.lines())))
    lines = [line if line.strip() else "" for line in lines if line.strip() or "-L" in args]
    if lines and ("-t" in args or "-J" in args):
        _print_table([_cells(line, args) for line in lines], args)
    elif lines:
        terminal = os.environ.get("COLUMNS", "")
        _print_list(
            lines,
            args.integer("-c", int(terminal) if terminal.isdecimal() else 80, "columns argument"),
            "-x" in args,
        )


def _print_list(entries: list[str], width: int, rows_first: bool) -> None:
    stride = max(map(screen_width, entries)) // 8 * 8 + 8
    across = max(1, width // stride)
    down = -(-len(entries) // across)
    for index in range(down):
        *leading, last = (
            entries[index * across : (index + 1) * across] if rows_first else entries[index::down]
        )
        stdout.print(
            "".join(entry + "\t" * (stride // 8 - screen_width(entry) // 8) for entry in leading) + last
        )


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

    def chosen(option: str) -> list[int]:
        known = {str(index + 1): index for index in range(count)} | {"-1": count - 1}
        known |= {name: index for index, name in enumerate(names)}
        words = [word for word in args.get(option, "").split(",") if word]
        if unknown := [word for word in words if word not in known and word != "0"]:
            raise CommandError(f"undefined column name '{unknown[0]}'")
        return list(range(count)) if "0" in words else [known[word] for word in words]

    hidden, right = chosen("-H"), chosen("-R")
    order = [index for index in dict.fromkeys([*chosen("-O"), *range(count)]) if index not in hidden]
    if names and "-d" not in args and "-J" not in args:
        rows.insert(0, names.copy())
    rows = [row + [""] * (count - len(row)) for row in rows]
    if "-J" in args:
        if len(names) < count:
            raise CommandError("option --table-columns must name every column for --json")
        records = [{names[index].lower(): row[index] or None for index in order} for row in rows]
        text = json.dumps({args.get("-n", "table"): records}, indent=3, ensure_ascii=False)
        return stdout.print(text.replace("},\n      {", "},{"))
    widths = [max(map(screen_width, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        cells = []
        for index in order:
            padding = " " * (widths[index] - screen_width(row[index]))
            cells.append(
                padding + row[index] if index in right else row[index] + padding * (index != order[-1])
            )
        stdout.print(args.get("-o", "  ").join(cells))
    return None
