"""Reading an AgentFS file, which anyone may have made."""

import os
import re
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from witbox._files.nodes import KINDS, Node
from witbox._kernel.kernel import ForeignRows
from witbox._kernel.key_values import Row
from witbox._streams.base import CHUNK, Status
from witbox_registry.document import Entry, parse_json
from witbox_registry.errors import WitboxError

SPEC = (0, 4)
ROOT = 1
BILLION = 10**9
OUR_KEYS = "witbox:"
KEY_VALUES = "witbox_key_values"

_MAGIC = b"SQLite format 3\0"
_TABLES = {"fs_config", "fs_inode", "fs_dentry", "fs_data", "fs_symlink"}
_ANNEXED = {
    "kv_store": ("key value created_at updated_at", f"key NOT GLOB '{OUR_KEYS}*'"),
    "tool_calls": ("id name parameters result error status started_at completed_at duration_ms", "1"),
}


class Reader:
    """Reads the files and keys of an open snapshot, and refuses one that is damaged or too new."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self.database, self.path = database, path
        database.execute("PRAGMA trusted_schema = OFF")
        database.execute("BEGIN")
        # A view or a virtual table under one of these names could make a query run for ever.
        listing = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
        self.tables = {name for (name,) in listing}
        if "fs_config" not in self.tables:
            raise WitboxError(f"{path} is a SQLite file, but not a snapshot or a journal.")
        settings = dict(database.execute("SELECT key, CAST(value AS TEXT) FROM fs_config"))
        self._check_version(settings.get("schema_version") or "0.0")
        if missing := _TABLES - self.tables:
            raise self.damaged(f"it has no table {min(missing)}")
        if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise self.damaged("it fails SQLite's own check")
        if not re.fullmatch(r"[1-9][0-9]{0,8}", chunk_size := settings.get("chunk_size") or ""):
            raise self.damaged("it has no valid chunk_size")
        self._chunk_size = int(chunk_size)
        # Before 0.4, times had no fractions.
        fractions = "atime_nsec, mtime_nsec" if "mtime_nsec" in self._columns("fs_inode") else "0, 0"
        self._listing = (
            f"SELECT CAST(name AS BLOB), d.ino, mode, nlink, size, atime, mtime, {fractions}"
            " FROM fs_dentry d LEFT JOIN fs_inode USING (ino) WHERE parent_ino = ? ORDER BY 1 DESC"
        )

    def damaged(self, cause: str) -> WitboxError:
        return damaged(self.path, cause)

    def get(self, key: str) -> Entry | None:
        if "kv_store" not in self.tables:
            return None
        row = self.database.execute(
            "SELECT CAST(value AS TEXT) FROM kv_store WHERE key = ?", (key,)
        ).fetchone()
        return parse_json(row[0] or "", f"{self.path}: {key}") if row else None

    def foreign_rows(self) -> ForeignRows:
        foreign_rows = {}
        for table, (known, condition) in _ANNEXED.items():
            if table in self.tables and (columns := tuple(sorted({*known.split()} & self._columns(table)))):
                rows = self.database.execute(f"SELECT {', '.join(columns)} FROM {table} WHERE {condition}")
                foreign_rows[table, columns] = rows.fetchall()
        return foreign_rows

    def key_values(self) -> Iterator[Row]:
        if KEY_VALUES in self.tables:
            for row in self.database.execute(f"SELECT package, bucket, key, value FROM {KEY_VALUES}"):
                if tuple(map(type, row)) != (str, str, str, bytes):
                    raise self.damaged("its key-value store has an invalid entry")
                yield row

    def nodes(self, start: bytes) -> Iterator[Node]:
        """What lies beneath a path."""
        pending = [self._children(ROOT)]
        for wanted in start.split(b"/")[1:]:
            found = (status for name, status in pending.pop() if name == wanted and stat.S_ISDIR(status.mode))
            pending.append([child for status in found for child in self._children(status.inode)])
        folders = {ROOT}
        while pending:
            if not pending[-1]:
                pending.pop()
                continue
            name, status = pending[-1].pop()
            yield Node(len(pending) - 1, name, status, self._content(status))
            if stat.S_ISDIR(status.mode):
                if status.inode in folders:
                    raise self.damaged(f"the folder {os.fsdecode(name)!r} is in two places")
                folders.add(status.inode)
                pending.append(self._children(status.inode))

    def _children(self, parent: int) -> list[tuple[bytes, Status]]:
        """Last name first."""
        children: list[tuple[bytes, Status]] = []
        for name, *numbers in self.database.execute(self._listing, (parent,)).fetchall():
            is_repeated = children and children[-1][0] == name
            if not name or name in (b".", b"..") or b"/" in name or b"\0" in name or is_repeated:
                raise self.damaged(f"it has a file named {os.fsdecode(name or b'')[:100]!r}")
            if not all(type(number) is int for number in numbers) or min(numbers[:4]) < 0 or numbers[1] >> 16:
                raise self.damaged(f"the file {os.fsdecode(name)[:100]!r} has no valid inode")
            inode, mode, links, size, accessed, modified, accessed_part, modified_part = numbers
            if stat.S_IFMT(mode) in KINDS:
                times = _nanoseconds(accessed, accessed_part), _nanoseconds(modified, modified_part)
                children.append((name, Status(mode, 0, inode, links, size, *times)))
        return children

    def _content(self, status: Status) -> Iterator[bytes]:
        if stat.S_ISLNK(status.mode):
            query = "SELECT CAST(target AS BLOB) FROM fs_symlink WHERE ino = ?"
            (target,) = self.database.execute(query, (status.inode,)).fetchone() or (None,)
            if not target or b"\0" in target:
                raise self.damaged("a link has no valid target")
            yield target
        elif stat.S_ISREG(status.mode):
            position = 0
            query = "SELECT chunk_index, CAST(data AS BLOB) FROM fs_data WHERE ino = ? ORDER BY 1"
            for index, data in self.database.execute(query, (status.inode,)):
                start = index * self._chunk_size if type(index) is int else -1
                if data is None or not position <= start <= status.size - len(data):
                    raise self.damaged("a file's content does not fit its size")
                yield from _zeros(start - position)  # AgentFS stores nothing for a hole.
                yield data
                position = start + len(data)
            yield from _zeros(status.size - position)

    def _columns(self, table: str) -> set[str]:
        return {row[1] for row in self.database.execute(f"PRAGMA table_info({table})")}

    def _check_version(self, text: str) -> None:
        if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})*", text):
            raise self.damaged(f"its schema_version is {text[:20]!r}")
        if tuple(map(int, text.split(".")))[:2] > SPEC:
            raise WitboxError(
                f"{self.path} has the newer AgentFS version {text}, "
                f"and witbox reads up to {SPEC[0]}.{SPEC[1]}. Upgrade witbox."
            )


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    _check_length(path)
    try:
        # Only a writer can roll back a change that was cut short.
        mode = "rw" if os.path.exists(f"{path}-journal") else "ro"
        address = f"{path.resolve().as_uri()}?mode={mode}"
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as database:
            yield Reader(database, path)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise damaged(path, " ".join(str(error)[:200].split())) from error


def damaged(path: Path, cause: str) -> WitboxError:
    return WitboxError(f"{path} is damaged: {cause}. Use another copy of it.")


def _check_length(path: Path) -> None:
    """SQLite takes an empty file for an empty database, and fills up a short last page with zeros."""
    try:
        if not stat.S_ISREG((status := path.stat()).st_mode):
            raise WitboxError(f"Cannot read {path}, which is not a file.")
        with path.open("rb") as file:
            header = file.read(100)
    except OSError as error:
        raise WitboxError(f"Cannot read {path}: {error.strerror}.") from None
    if not _MAGIC.startswith(header[: len(_MAGIC)]):
        raise WitboxError(f"{path} is not a snapshot or a journal, which are SQLite files.")
    page_size = int.from_bytes(header[16:18])
    page_size = 1 << 16 if page_size == 1 else max(page_size, 512)
    pages = 1 if os.path.exists(f"{path}-wal") else max(int.from_bytes(header[28:32]), 1)
    if status.st_size % page_size or status.st_size < pages * page_size:
        raise damaged(path, "it is truncated")


def _nanoseconds(seconds: int, fraction: int) -> int:
    return min(max(seconds * BILLION + fraction, -(1 << 63)), (1 << 63) - 1)


def _zeros(count: int) -> Iterator[bytes]:
    return (bytes(min(CHUNK, left)) for left in range(count, 0, -CHUNK))
