"""`.import`: rows from a text file into a table."""

import csv
import io
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from unixkit.errors import CommandError

from sqlite3_command.cells import double_quoted

csv.field_size_limit(1_000_000_000)  # SQLite's own limit on a value.


class Import:
    def __init__(self, path: str, separator: str, newline: str, warn: Callable[[str], None]) -> None:
        if len(separator) != 1:
            raise CommandError("import needs a column separator of one character")
        self._path, self._separator, self._newline, self._warn = path, separator, newline, warn
        self._line = 0

    def into(self, connection: sqlite3.Connection, schema: str | None, table: str, skip: int) -> None:
        try:
            file = open(self._path, encoding="utf-8-sig", errors="replace", newline="")  # noqa: SIM115
        except OSError:
            raise CommandError(f'cannot open "{self._path}"') from None
        prefix = f"{double_quoted(schema)}." if schema else ""
        with file:
            rows = islice(self._rows(file), skip, None)
            count = len(connection.execute(f"PRAGMA {prefix}table_info({double_quoted(table)})").fetchall())
            connection.execute("SAVEPOINT import")
            try:
                count = count or self._create(connection, prefix + double_quoted(table), next(rows, None))
                self._insert(connection, prefix + double_quoted(table), self._fitted(rows, count), count)
            finally:
                connection.execute("RELEASE import")

    def _rows(self, file: io.TextIOWrapper) -> Iterator[list[str]]:
        rows: Iterator[list[str]]
        if self._newline in ("\n", "\r\n"):
            rows = csv.reader(file, delimiter=self._separator)
        else:
            lines = file.read().removesuffix(self._newline).split(self._newline)
            rows = (line.split(self._separator) for line in lines)
        for self._line, row in enumerate(rows, 1):
            yield row or [""]

    def _create(self, connection: sqlite3.Connection, table: str, header: list[str] | None) -> int:
        if header is None:
            raise CommandError(f"{self._path}: empty file")
        header = [name or "?" for name in header]
        uses = Counter(name.lower() for name in header)
        names = [f"{name}_{n}" if uses[name.lower()] > 1 else name for n, name in enumerate(header, 1)]
        columns = [f"{double_quoted(name)} TEXT" for name in names]
        lines = [", ".join(columns[start : start + 4]) for start in range(0, len(columns), 4)]
        connection.execute(f"CREATE TABLE {table}(\n" + ",\n ".join(lines) + ")")
        return len(names)

    def _fitted(self, rows: Iterator[list[str]], count: int) -> Iterator[Sequence[str | None]]:
        for row in rows:
            if len(row) == count:
                yield row
                continue
            remedy = "extras ignored" if len(row) > count else "filling the rest with NULL"
            self._warn(f"{self._path}:{self._line}: expected {count} columns but found {len(row)} - {remedy}")
            yield [*row, *[None] * count][:count]

    def _insert(
        self, connection: sqlite3.Connection, table: str, rows: Iterator[Sequence[str | None]], count: int
    ) -> None:
        while True:
            try:
                connection.executemany(f"INSERT INTO {table} VALUES({','.join('?' * count)})", rows)
            except sqlite3.IntegrityError as error:
                self._warn(f"{self._path}:{self._line}: INSERT failed: {error}")
            else:
                return
