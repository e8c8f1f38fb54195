"""One value, as each output mode writes it."""

import html
import json
import math
import re

from unixkit.streams import decode

Cell = None | int | float | str | bytes

_NEEDS_CSV_QUOTES = re.compile(r"[^!#-&(-~]").search
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*").fullmatch
_KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        """abort action add after all alter always analyze and as asc attach autoincrement before begin
        between by cascade case cast check collate column commit conflict constraint create cross current
        current_date current_time current_timestamp database default deferrable deferred delete desc detach
        distinct do drop each else end escape except exclude exclusive exists explain fail filter first
        following for foreign from full generated glob group groups having if ignore immediate in index
        indexed initially inner insert instead intersect into is isnull join key last left like limit match
        materialized natural no not nothing notnull null nulls of offset on or order others outer over
        partition plan pragma preceding primary query raise range recursive references regexp reindex
        release rename replace restrict returning right rollback row rows savepoint select set table temp
        temporary then ties to transaction trigger unbounded union unique update using vacuum values view
        virtual when where window with without""",
    )
)


def as_text(cell: Cell, null: str = "") -> str:
    if type(cell) is str:
        return cell
    if type(cell) is float:
        return "Inf" if cell == math.inf else "-Inf" if cell == -math.inf else _with_point(f"{cell + 0:.15g}")
    if type(cell) is bytes:
        return decode(cell.partition(b"\0")[0])
    return null if cell is None else str(cell)


def _with_point(number: str) -> str:
    digits, marker, exponent = number.partition("e")
    return number if "." in digits else f"{digits}.0{marker}{exponent}"


def _exact(number: float) -> str:
    return repr(number).replace("inf", "1e999") if math.isinf(number) else _with_point(repr(number))


def as_csv(cell: Cell, null: str, separator: str) -> str:
    text = as_text(cell, null)
    if cell is not None and (not text or separator in text or _NEEDS_CSV_QUOTES(text)):
        return double_quoted(text)
    return text


def as_json(cell: Cell) -> str:
    if isinstance(cell, float):
        return _exact(cell)
    return json.dumps(decode(cell) if isinstance(cell, bytes) else cell, ensure_ascii=False)


def as_sql(cell: Cell) -> str:
    if isinstance(cell, str):
        return "'" + cell.replace("'", "''") + "'"
    if isinstance(cell, bytes):
        return f"X'{cell.hex()}'"
    return _exact(cell) if isinstance(cell, float) else as_text(cell, "NULL")


def as_one_line_sql(cell: Cell) -> str:
    """Line ends are spelled out, so that no tool that converts them can change the data."""
    literal = as_sql(cell)
    if not isinstance(cell, str):
        return literal
    for control, usual in (("\r", r"\r"), ("\n", r"\n")):
        if control in cell:
            stand_in = usual
            while stand_in in cell:
                stand_in += "~"
            literal = f"replace({literal.replace(control, stand_in)},'{stand_in}',char({ord(control)}))"
    return literal


def as_html(cell: Cell, null: str) -> str:
    return html.escape(as_text(cell, null)).replace("&#x27;", "&#39;")


def double_quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def identifier(name: str) -> str:
    return name if _PLAIN_NAME(name) and name.lower() not in _KEYWORDS else double_quoted(name)
