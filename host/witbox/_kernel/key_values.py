"""The sandbox's key-value store, which packages reach through `wasi:keyvalue`."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from witbox._errors import FileError, LimitExceeded
from witbox._files.disk import ENTRY_COST, Disk

if TYPE_CHECKING:
    import sqlite3

_SCHEMA = "CREATE TABLE entries (package, bucket, key, value, UNIQUE (package, bucket, key))"
_ONE_KEY = "package = ? AND bucket = ? AND key = ?"


class Bucket(NamedTuple):
    package: str
    """Its owner's `namespace:name`, so that the next version finds what this one stored."""
    name: str


Row = tuple[str, str, str, bytes]
"""A package, a bucket, a key and its value."""


class KeyValues:
    """All packages' buckets, in a temporary database that is made at the first use.

    What they hold counts against the disk limit.
    """

    def __init__(self, disk: Disk) -> None:
        self.lock = threading.RLock()
        """Hold it to make several calls one step."""
        self._disk = disk
        self._database: sqlite3.Connection | None = None

    def fill(self, rows: Iterable[Row]) -> None:
        """Start from saved rows. Like files, they may be somewhat over the limit."""
        for row in rows:
            self._disk.stored_elsewhere += _cost(*row)
            if self._disk.stored_elsewhere > 2 * self._disk.limit:
                problem = "Cannot restore the key-value store: that would pass the disk limit. Raise it."
                raise LimitExceeded(problem, "disk")
            self._query("REPLACE INTO entries VALUES (?, ?, ?, ?)", *row)
        if self._database:
            self._disk.recount()

    def rows(self) -> Iterator[Row]:
        """All of it, a few rows at a time, so that a slow or failed reader never holds up the guests."""
        query = "SELECT * FROM entries WHERE (package, bucket, key) > (?, ?, ?) ORDER BY 1, 2, 3 LIMIT 16"
        last = ("", "", "")
        while self._database and (page := self._query(query, *last)):
            yield from page
            last = page[-1][:3]

    def get(self, bucket: Bucket, key: str) -> bytes | None:
        found = self._query(f"SELECT value FROM entries WHERE {_ONE_KEY}", *bucket, key)
        return found[0][0] if found else None

    def put(self, bucket: Bucket, key: str, value: bytes | None) -> None:
        """Set a key, or with None, delete it. Raises `Exceeded` at the disk limit."""
        with self.lock:
            growth = _cost(*bucket, key, value) - _cost(*bucket, key, self.get(bucket, key))
            self._disk.reserve(growth)
            if value is None:
                self._query(f"DELETE FROM entries WHERE {_ONE_KEY}", *bucket, key)
            else:
                self._query("REPLACE INTO entries VALUES (?, ?, ?, ?)", *bucket, key, value)
            self._disk.stored_elsewhere += growth

    def keys(self, bucket: Bucket, count: int, *, skip: int = 0, first: str = "") -> list[str]:
        """Some keys in order, from `first` on."""
        query = "SELECT key FROM entries WHERE package = ? AND bucket = ? AND key >= ? ORDER BY 1 LIMIT ?, ?"
        return [key for (key,) in self._query(query, *bucket, first, skip, count)]

    def close(self) -> None:
        if self._database:
            with self.lock:
                self._database.close()

    def _query(self, query: str, *values: object) -> list[Any]:
        import sqlite3

        try:
            with self.lock:
                if self._database is None:
                    self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
                    self._database.execute(_SCHEMA)
                return self._database.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise FileError(f"Cannot use the sandbox's key-value store: {error}.") from error


def _cost(package: str, bucket: str, key: str, value: bytes | None) -> int:
    return 0 if value is None else ENTRY_COST + len(f"{package}{bucket}{key}".encode()) + len(value)
