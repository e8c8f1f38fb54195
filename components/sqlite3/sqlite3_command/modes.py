"""The output modes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import NamedTuple

from sqlite3_command import cells
from sqlite3_command.cells import Cell

Rows = Iterable[Sequence[Cell]]


@dataclass
class Style:
    mode: str = "list"
    headers: bool | None = None  # None until someone says.
    separator: str = "|"
    newline: str = "\n"
    null: str = ""
    widths: list[int] = field(default_factory=list)  # A negative one aligns to the right.
    wrap: int = 0
    table: str = "table"


def render(style: Style, names: list[str], rows: Rows) -> Iterator[str]:
    """Nothing at all for no rows, not even headers."""
    rest = iter(rows)
    for first in rest:
        yield from MODES[style.mode](style, names, chain([first], rest))


def _separated(convert: Callable[[Style], Callable[[Cell], str]]) -> "_Mode":
    def write(style: Style, names: list[str], rows: Rows) -> Iterator[str]:
        to_text = convert(style)
        for row in chain([names], rows) if style.headers else rows:
            yield style.separator.join(map(to_text, row)) + style.newline

    return write


def _json(_: Style, names: list[str], rows: Rows) -> Iterator[str]:
    keys, before = [cells.as_json(name) + ":" for name in names], "["
    for row in rows:
        yield before + "{" + ",".join(map(str.__add__, keys, map(cells.as_json, row))) + "}"
        before = ",\n"
    yield "]\n"


def _line(style: Style, names: list[str], rows: Rows) -> Iterator[str]:
    width = max(5, *map(len, names))
    for number, row in enumerate(rows):
        if number:
            yield style.newline
        for name, cell in zip(names, row, strict=True):
            yield f"{name:>{width}} = {cells.as_text(cell, style.null)}{style.newline}"


def _insert(style: Style, names: list[str], rows: Rows) -> Iterator[str]:
    columns = f"({','.join(map(cells.identifier, names))})" if style.headers else ""
    start = f"INSERT INTO {cells.identifier(style.table)}{columns} VALUES("
    for row in rows:
        yield start + ",".join(map(cells.as_one_line_sql, row)) + ");\n"


def _html(style: Style, names: list[str], rows: Rows) -> Iterator[str]:
    tagged = (("TD", row) for row in rows)
    for tag, row in chain([("TH", names)] if style.headers else [], tagged):
        yield (
            "<TR>"
            + "".join(f"<{tag}>{cells.as_html(cell, style.null)}</{tag}>\n" for cell in row)
            + "</TR>\n"
        )


class _Frame(NamedTuple):
    """Each is what goes on the left, between columns, and on the right. A rule also has its filling."""

    row: tuple[str, str, str]
    top: tuple[str, str, str, str] | None
    middle: tuple[str, str, str, str]
    bottom: tuple[str, str, str, str] | None


_PLUSES = ("+-", "-+-", "-+", "-")
_FRAMES = {
    "column": _Frame(("", "  ", ""), None, ("", "  ", "", "-"), None),
    "markdown": _Frame(("| ", " | ", " |"), None, ("|-", "-|-", "-|", "-"), None),
    "table": _Frame(("| ", " | ", " |"), _PLUSES, _PLUSES, _PLUSES),
    "box": _Frame(
        ("│ ", " │ ", " │"), ("┌─", "─┬─", "─┐", "─"), ("├─", "─┼─", "─┤", "─"), ("└─", "─┴─", "─┘", "─")
    ),
}
GRID_MODES = frozenset(_FRAMES)


def _cell_lines(text: str, limit: int) -> list[str]:
    lines = text.replace("\r\n", "\n").removesuffix("\n").expandtabs().split("\n")
    if not limit:
        return lines
    return [line[start : start + limit] for line in lines for start in range(0, len(line) or 1, limit)]


def _grid(style: Style, names: list[str], rows: Rows) -> Iterator[str]:
    frame, is_plain = _FRAMES[style.mode], style.mode == "column"
    wanted = [*style.widths, *[0] * len(names)][: len(names)]
    limits = [abs(width) or style.wrap for width in wanted]
    titles = [lines[0] for lines in map(_cell_lines, names, limits)]
    records = [
        list(
            zip_longest(
                *map(_cell_lines, [cells.as_text(cell, style.null) for cell in row], limits), fillvalue=""
            )
        )
        for row in rows
    ]
    columns = zip(titles, *chain.from_iterable(records), strict=True)
    widths = [max(abs(least), *map(len, column)) for least, column in zip(wanted, columns, strict=True)]
    aligned = [
        f"{{:{'>' if least < 0 else '<'}{width or ''}}}" for least, width in zip(wanted, widths, strict=True)
    ]

    def line(texts: Iterable[str], edges: Sequence[str] = frame.row) -> str:
        return edges[0] + edges[1].join(texts) + edges[2] + "\n"

    def rule(edges: Sequence[str] | None) -> str:
        return line((edges[3] * width for width in widths), edges) if edges else ""

    if style.headers or not is_plain:
        centered = (f"{title:^{width or ''}}" for title, width in zip(titles, widths, strict=True))
        yield (
            rule(frame.top)
            + line(map(str.format, aligned, titles) if is_plain else centered)
            + rule(frame.middle)
        )
    divider = "\n" if is_plain else rule(frame.top and frame.middle)
    has_tall_rows = any(len(record) > 1 for record in records)
    for number, record in enumerate(records):
        if number and has_tall_rows:
            yield divider
        yield from (line(map(str.format, aligned, texts)) for texts in record)
    yield rule(frame.bottom)


_Mode = Callable[[Style, list[str], Rows], Iterator[str]]
MODES: dict[str, _Mode] = {
    **dict.fromkeys(
        ["list", "tabs", "ascii"], _separated(lambda style: lambda cell: cells.as_text(cell, style.null))
    ),
    "csv": _separated(lambda style: lambda cell: cells.as_csv(cell, style.null, style.separator)),
    "quote": _separated(lambda _: cells.as_sql),
    "json": _json,
    "line": _line,
    "insert": _insert,
    "html": _html,
    **dict.fromkeys(_FRAMES, _grid),
}
# The column and row separators that choosing a mode sets.
SEPARATORS = {
    "list": ("|", "\n"),
    "tabs": ("\t", "\n"),
    "ascii": ("\x1f", "\x1e"),
    "csv": (",", "\r\n"),
    "quote": (",", "\n"),
}
