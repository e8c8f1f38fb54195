"""Describing what a database holds: `.tables`, `.indexes`, `.schema` and `.dump`."""

import re
import sqlite3
from collections.abc import Iterator
from typing import Any

from sqlite3_command.cells import as_sql, double_quoted, identifier
from sqlite3_command.modes import Style, render

_SCREEN_WIDTH = 80
_QUOTED_TABLE = re.compile("""^CREATE TABLE (?=['"])""")


def _objects(connection: sqlite3.Connection, condition: str, *values: str) -> Iterator[tuple[str, Any]]:
    """From each database, what to put before its names, and the schema's rows that meet `condition`."""
    for _, database, _ in connection.execute("PRAGMA database_list").fetchall():
        table = f"{double_quoted(database)}.sqlite_master"
        query = f"SELECT type, name, sql FROM {table} WHERE {condition} ORDER BY rowid"
        for row in connection.execute(query, values).fetchall():
            yield ("" if database == "main" else f"{database}."), row


def tables(connection: sqlite3.Connection, pattern: str = "%") -> Iterator[str]:
    condition = "type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' AND name LIKE ?"
    return _in_columns([prefix + row[1] for prefix, row in _objects(connection, condition, pattern)])


def indexes(connection: sqlite3.Connection, pattern: str = "%") -> Iterator[str]:
    found = _objects(connection, "type = 'index' AND tbl_name LIKE ?", pattern)
    return _in_columns([prefix + row[1] for prefix, row in found])


def _in_columns(names: list[str]) -> Iterator[str]:
    names.sort()
    width = max(map(len, names), default=0)
    height = -(-len(names) // max(1, _SCREEN_WIDTH // (width + 2)))
    for row in range(height):
        yield "  ".join(name.ljust(width) for name in names[row::height]) + "\n"


def schema(connection: sqlite3.Connection, pattern: str = "%") -> Iterator[str]:
    test = "GLOB lower(?)" if re.search(r"[*?[]", pattern) else "LIKE ?"
    for _, (kind, name, sql) in _objects(connection, f"sql NOT NULL AND lower(tbl_name) {test}", pattern):
        if kind == "view" or sql.startswith("CREATE VIRTUAL"):
            columns = ",".join(map(identifier, _columns(connection, name)))
            sql += f"\n/* {identifier(name)}({columns}) */" if columns else ""
        yield _statement(sql)


def _columns(connection: sqlite3.Connection, table: str) -> list[str]:
    """Those that aren't generated. A view of a table that is gone has none."""
    try:
        return [row[1] for row in connection.execute(f"PRAGMA table_info({double_quoted(table)})")]
    except sqlite3.OperationalError:
        return []


def _statement(sql: str) -> str:
    sql = _QUOTED_TABLE.sub("CREATE TABLE IF NOT EXISTS ", sql)
    return sql + (";\n" if sqlite3.complete_statement(sql + ";") else "\n;\n")


def dump(connection: sqlite3.Connection, patterns: list[str], *, data_only: bool) -> Iterator[str]:
    wanted = " OR ".join(["name LIKE ?"] * len(patterns)) or "1"
    objects = connection.execute(
        f"SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL AND ({wanted})"
        " ORDER BY type <> 'table', name = 'sqlite_sequence', rowid",
        patterns,
    ).fetchall()
    has_virtual = any(sql.startswith("CREATE VIRTUAL") for _, _, sql in objects)
    if not data_only:
        yield "PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n" + "PRAGMA writable_schema=ON;\n" * has_virtual
    for kind, name, sql in objects:
        if not data_only:
            yield _creation(name, sql)
        if kind == "table" and not sql.startswith("CREATE VIRTUAL"):
            columns = _columns(connection, name)
            query = f"SELECT {','.join(map(double_quoted, columns))} FROM {double_quoted(name)}"
            yield from render(Style("insert", table=name), columns, connection.execute(query))
    if not data_only:
        yield "PRAGMA writable_schema=OFF;\n" * has_virtual + "COMMIT;\n"


def _creation(name: str, sql: str) -> str:
    if name == "sqlite_sequence":
        return "DELETE FROM sqlite_sequence;\n"
    if name.startswith("sqlite_stat"):
        return "ANALYZE sqlite_schema;\n"
    if sql.startswith("CREATE VIRTUAL"):  # Running it would also make its own tables, which are dumped too.
        values = f"'table',{as_sql(name)},{as_sql(name)},0,{as_sql(sql)}"
        return f"INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES({values});\n"
    return _statement(sql)
