"""Opening a database, with the functions that the SQLite shell adds."""

import os
import re
import sqlite3
from functools import partial
from urllib.parse import quote

from unixkit.errors import CommandError
from unixkit.streams import Output, encode, read_file

from sqlite3_command.cells import Cell, as_text


def connect(name: str, *, read_only: bool = False) -> sqlite3.Connection:
    address = name
    if read_only and name not in ("", ":memory:"):
        address = name if name.startswith("file:") else f"file:{quote(os.fsencode(os.path.abspath(name)))}"
        address += "&mode=ro" if "?" in address else "?mode=ro"
    try:
        connection = sqlite3.connect(address, isolation_level=None, uri=True)
    except sqlite3.Error as error:
        raise CommandError(f'unable to open database "{name}": {error}') from None
    connection.text_factory = partial(str, encoding="utf-8", errors="surrogateescape")
    connection.create_function("regexp", 2, _regexp, deterministic=True)
    connection.create_function("readfile", 1, _read_file)
    connection.create_function("writefile", 2, _write_file)
    return connection


def _regexp(pattern: Cell, text: Cell) -> bool | None:
    return None if pattern is None or text is None else bool(re.search(as_text(pattern), as_text(text)))


def _read_file(path: Cell) -> bytes | None:
    try:
        return read_file(as_text(path))
    except OSError:
        return None


def _write_file(path: Cell, content: Cell) -> int:
    data = content if isinstance(content, bytes) else encode(as_text(content))
    with Output.create(as_text(path)) as file:
        file.write(data)
    return len(data)
