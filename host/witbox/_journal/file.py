"""A journal on disk: a snapshot of where the run started, with one more table and a few more keys."""

import os
import sqlite3
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any, NamedTuple

from witbox._journal.steps import Ending, Step, decode, encode
from witbox._kernel.kernel import Kernel
from witbox._limits import Limits
from witbox._result import Denial
from witbox._rules import Budgets, Call
from witbox._snapshots.reader import OUR_KEYS, Reader
from witbox._snapshots.writer import put, writing
from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.needs import parse_guest_path

FORMAT = 1
_OPENING, _ENDING = f"{OUR_KEYS}journal", f"{OUR_KEYS}ending"
_INSTALLER = f"{OUR_KEYS}installer"
"""This key is there if the run had the commands `witbox` and `pip`, which witbox 0.1.0 lacked."""
_NO_GRANTS = {"files": "none", "http": [], "secrets": {}, "spawn": [], "calls": []}


class Opening(NamedTuple):
    """What the run was given."""

    script: bytes
    stdin: bytes | None
    """None if it came from a descriptor, in which case the steps have what was read."""
    key: bytes
    """All of its randomness is drawn from this."""
    limits: Limits
    mounts: dict[bytes, bool]
    """Whether each is writable."""
    grants: dict[str, Any]
    names: dict[str, tuple[str, ...]]
    """Of its `functions`, `secrets`, linked `objects`, the tools to `keep`, and any mounted `files`."""

    @classmethod
    def of(cls, kernel: Kernel, script: bytes, stdin: bytes | None, key: bytes, limits: Limits) -> "Opening":
        setup, zones = kernel.setup, kernel.files.tree.zones
        files = tuple(map(os.fsdecode, kernel.files.single_files))
        return cls(
            script,
            stdin,
            key,
            limits,
            {start: zone.writable for start, zone in zones.items() if start and zone.host},
            {str(one.name): _NO_GRANTS | one.grants.to_json() for one in setup.plan.packages.values()},
            {
                "functions": tuple(setup.functions),
                "secrets": tuple(setup.secrets),
                "objects": tuple(setup.provided),
                "keep": tuple(sorted(setup.keep)),
                **({"files": files} if files else {}),
            },
        )


class Journal(NamedTuple):
    """A recorded run, as read from its file."""

    opening: Opening
    steps: list[Step]
    ending: Ending
    budgets: Budgets
    """As the run left them."""
    claimed: bool
    """Whether a resumption has started, and not finished."""


def write_opening(database: sqlite3.Connection, opening: Opening) -> None:
    database.execute(
        "CREATE TABLE witbox_steps"
        " (number INTEGER PRIMARY KEY, place TEXT NOT NULL, action TEXT NOT NULL, outcome TEXT, notes TEXT)"
    )
    table = {
        "format": FORMAT,
        "script": os.fsdecode(opening.script),
        "stdin": None if opening.stdin is None else os.fsdecode(opening.stdin),
        "key": opening.key.hex(),
        "limits": asdict(opening.limits),
        "mounts": {os.fsdecode(start): writable for start, writable in opening.mounts.items()},
        "grants": opening.grants,
        "names": opening.names,
    }
    put(database, _OPENING, table)


def note_installer(database: sqlite3.Connection) -> None:
    put(database, _INSTALLER, {"format": FORMAT})


def had_installer(reader: Reader) -> bool:
    return reader.get(_INSTALLER) is not None


def write_ending(
    database: sqlite3.Connection, steps: Sequence[Step], ending: Ending, budgets: Budgets
) -> None:
    database.execute("DELETE FROM witbox_steps")
    database.executemany("INSERT INTO witbox_steps VALUES (NULL, ?, ?, ?, ?)", steps)
    table = {
        **ending._asdict(),
        "suspended": ending.suspended and [ending.suspended.target, encode(ending.suspended.arguments)],
        "denials": list(map(astuple, ending.denials)),
        "budgets": budgets.to_json(),
        "checksum": _checksum(steps),
        "claimed": False,
    }
    put(database, _ENDING, table)


def claim(path: Path) -> None:
    with amending(path) as database:
        change = "UPDATE kv_store SET value = json_set(value, '$.claimed', json('true')) WHERE key = ?"
        database.execute(change, (_ENDING,))


@contextmanager
def amending(path: Path) -> Iterator[sqlite3.Connection]:
    address = f"{path.resolve().as_uri()}?mode=rw"
    with writing(path), closing(sqlite3.connect(address, uri=True)) as database, database:
        yield database


def read_journal(reader: Reader) -> Journal:
    if (opening := reader.get(_OPENING)) is None:
        raise WitboxError(
            f"{reader.path} is a snapshot and not a journal. Make one with `witbox run --record`."
        )
    opening.check_format(FORMAT)
    if (ending := reader.get(_ENDING)) is None or "witbox_steps" not in reader.tables:
        raise reader.damaged("it has no steps")
    table = ending.fields(*Ending._fields, "budgets", "checksum", "claimed")
    columns = ", ".join(f"CAST({name} AS TEXT)" for name in Step._fields)
    rows = reader.database.execute(f"SELECT {columns} FROM witbox_steps ORDER BY number")
    steps = list(map(Step._make, rows))
    if _checksum(steps) != table["checksum"].integer():
        raise reader.damaged("some of its steps are missing or altered")
    return Journal(
        _read_opening(opening),
        steps,
        Ending(
            table["stopped"].boolean(),
            table["limit"].value and table["limit"].choice(*(field.name for field in fields(Limits))),
            None if table["suspended"].value is None else _read_call(table["suspended"]),
            table["exit_code"].integer(most=255),
            [Denial(*_row(denial, 3)) for denial in table["denials"].elements()],
            table["calls"].integer(),
            {place: notes.text(sys.maxsize) for place, notes in table["loose_notes"].table().items()},
        ),
        Budgets.from_json(table["budgets"].value, f"{reader.path}: budgets"),
        table["claimed"].boolean(),
    )


def _read_opening(entry: Entry) -> Opening:
    table = entry.fields("format", *Opening._fields)
    limits = table["limits"]
    kinds: tuple[str, ...] = ("functions", "secrets", "objects", "keep")
    limits.fields(*(field.name for field in fields(Limits)))
    mounts, names = table["mounts"].keyed(parse_guest_path), table["names"].fields(*kinds, "files")
    kinds += ("files",) if "files" in names else ()
    try:
        return Opening(
            os.fsencode(table["script"].text(sys.maxsize)),
            None if table["stdin"].value is None else os.fsencode(table["stdin"].text(sys.maxsize)),
            bytes.fromhex(table["key"].text()),
            Limits(**limits.value),
            {os.fsencode(start): writable.boolean() for start, writable in mounts.items()},
            {name: grants.value for name, grants in table["grants"].table().items()},
            {kind: names[kind].each(str) for kind in kinds},
        )
    except ValueError as error:
        raise entry.error(f"{error}.") from None


def _read_call(entry: Entry) -> Call:
    target, arguments = _row(entry, 2)
    return Call(target, decode(arguments))


def _row(entry: Entry, length: int) -> list[Any]:
    if len(cells := entry.elements()) != length:
        raise entry.expected(f"a list of {length} strings")
    return [cell.value and cell.text(sys.maxsize) for cell in cells]


def _checksum(steps: Sequence[Step]) -> int:
    checksum = 0
    for step in steps:
        checksum = zlib.crc32("\0".join([part or "" for part in step]).encode(), checksum)
    return checksum
