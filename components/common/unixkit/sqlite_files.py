"""Opening SQLite databases under WASI, whose build has no write-ahead log and locks by making a folder."""

import os
import sqlite3
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

_connect: Callable[..., sqlite3.Connection] = sqlite3.connect
_MAGIC = b"SQLite format 3\0"
_VERSIONS = slice(18, 20)
_WITH_LOG, _WITHOUT_LOG = b"\2\2", b"\1\1"


def connect(database: Any, *arguments: Any, read_only: bool = False, **options: Any) -> sqlite3.Connection:
    """Like `sqlite3.connect`, but it also opens what is on a read-only mount or was left in WAL mode."""
    name = os.fsdecode(database)
    if name in ("", ":memory:") or (options.get("uri") and name.startswith("file:")):
        return _connect(name, *arguments, **options)
    path = os.path.realpath(name)  # WASI itself follows no absolute link.
    if _uses_log(path):
        connection = _connect(":memory:", *arguments, **options)
        _load_copy(connection, path)
        return connection
    settings = "mode=ro" if read_only else "mode=rwc"
    if os.path.exists(path) and not _can_lock(path):
        settings = "mode=ro&nolock=1"
    return _connect(f"file:{quote(os.fsencode(path))}?{settings}", *arguments, **options | {"uri": True})


def _can_lock(path: str) -> bool:
    probe = f"{path}.{os.urandom(4).hex()}"
    try:
        os.mkdir(probe)
    except OSError:
        return False
    os.rmdir(probe)
    return True


def _uses_log(path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as file:
            header = file.read(_VERSIONS.stop)
    except OSError:
        return False
    return header.startswith(_MAGIC) and header[_VERSIONS] == _WITH_LOG


def _load_copy(connection: sqlite3.Connection, path: str) -> None:
    """The file is left as it is, so changes are refused rather than lost."""
    if os.path.exists(f"{path}-wal") and os.path.getsize(f"{path}-wal"):
        raise sqlite3.OperationalError(
            f"{path}-wal holds changes that can't be read here: checkpoint the database outside the sandbox"
        )
    with open(path, "rb") as file:
        image = bytearray(file.read())
    image[_VERSIONS] = _WITHOUT_LOG
    connection.deserialize(image)
    connection.execute("PRAGMA query_only = ON")
