"""The `localtime` and `utc` modifiers, which WASI's build of SQLite leaves out and answers with NULL."""

import re
import sqlite3
from datetime import datetime
from functools import partial

from unixkit.zones import local_zone

from sqlite3_command.cells import Cell

is_needed_by = re.compile("'(?:localtime|utc)'", re.IGNORECASE).search
# For each function, how many arguments come before the time.
_FUNCTIONS = {"date": 0, "time": 0, "datetime": 0, "julianday": 0, "unixepoch": 0, "strftime": 1}


def install(connection: sqlite3.Connection) -> None:
    """Wrap the date functions. That slows them, so wait until a statement needs it."""
    originals = sqlite3.connect(":memory:")
    for name in _FUNCTIONS:
        connection.create_function(name, -1, partial(_with_zone, originals, name), deterministic=True)


def _with_zone(originals: sqlite3.Connection, name: str, *given: Cell) -> Cell:
    arguments = list(given)
    for position, argument in enumerate(given):
        if position > _FUNCTIONS[name] and str(argument).lower() in ("localtime", "utc"):
            so_far = _call(originals, "datetime", arguments[_FUNCTIONS[name] : position])
            if not isinstance(so_far, str):
                return None
            arguments[position] = f"{_shift(so_far, to_local=str(argument).lower() == 'localtime')} seconds"
    return _call(originals, name, arguments)


def _shift(clock: str, *, to_local: bool) -> float:
    if to_local:
        offset = datetime.fromisoformat(clock + "Z").astimezone(local_zone()).utcoffset()
        return offset.total_seconds() if offset else 0
    offset = datetime.fromisoformat(clock).replace(tzinfo=local_zone()).utcoffset()
    return -offset.total_seconds() if offset else 0


def _call(originals: sqlite3.Connection, name: str, arguments: list[Cell]) -> Cell:
    result: Cell = originals.execute(
        f"SELECT {name}({','.join('?' * len(arguments))})", arguments
    ).fetchone()[0]
    return result
