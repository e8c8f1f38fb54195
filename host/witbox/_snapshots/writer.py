"""Writing an AgentFS file."""

import errno
import fcntl
import json
import os
import sqlite3
import stat
import time
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from witbox._files.nodes import Node
from witbox._kernel.kernel import ForeignRows
from witbox._kernel.key_values import Row
from witbox._snapshots.reader import BILLION, KEY_VALUES, ROOT, SPEC
from witbox._streams.base import Status, failure
from witbox_registry.atomic import remove_drafts, replacing
from witbox_registry.errors import WitboxError

_CHUNK_SIZE = 4096


class Writer:
    """Fills an empty database with AgentFS's tables, and then with trees of files."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        database.executescript(f"BEGIN; {Path(__file__).with_name('schema.sql').read_text()}")
        settings = {"chunk_size": str(_CHUNK_SIZE), "schema_version": "{}.{}".format(*SPEC)}
        database.executemany("INSERT INTO fs_config VALUES (?, ?)", settings.items())
        self._add_inode(_new_folder())

    def add_foreign_rows(self, foreign_rows: ForeignRows) -> None:
        for (table, columns), rows in foreign_rows.items():
            marks = ", ".join("?" * len(columns))
            self.database.executemany(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", rows)

    def add_key_values(self, rows: Iterable[Row]) -> bool:
        """Save the packages' key-value stores, and say whether they hold anything."""
        self.database.execute(f"CREATE TABLE {KEY_VALUES} (package TEXT, bucket TEXT, key TEXT, value BLOB)")
        return self.database.executemany(f"INSERT INTO {KEY_VALUES} VALUES (?, ?, ?, ?)", rows).rowcount > 0

    def add_tree(self, start: bytes, nodes: Iterable[Node]) -> None:
        parents = [self._folder_at(start)]
        inodes: dict[Hashable, int] = {}
        for node in nodes:
            if inode := inodes.get(node.shared):
                self.database.execute("UPDATE fs_inode SET nlink = nlink + 1 WHERE ino = ?", (inode,))
            else:
                inode = self._add_inode(node.status)
                self._add_content(inode, node)
            if node.shared:
                inodes[node.shared] = inode
            self._add_name(parents[node.depth], node.name, inode)
            parents[node.depth + 1 :] = [inode]

    def _folder_at(self, path: bytes) -> int:
        inode = ROOT
        for name in path.split(b"/")[1:]:
            parent, query = inode, "SELECT ino, mode FROM fs_dentry JOIN fs_inode USING (ino)"
            found = self.database.execute(f"{query} WHERE parent_ino = ? AND name = ?", (parent, _text(name)))
            inode, mode = found.fetchone() or (0, stat.S_IFDIR)
            if not stat.S_ISDIR(mode):
                raise WitboxError(f"A file is in the way of the mount at {os.fsdecode(path)}. Remove it.")
            if not inode:
                inode = self._add_inode(_new_folder())
                self._add_name(parent, name, inode)
        return inode

    def _add_inode(self, status: Status) -> int:
        times = (divmod(moment, BILLION) for moment in (status.accessed, status.modified, status.changed))
        cursor = self.database.execute(
            "INSERT INTO fs_inode (mode, nlink, atime, atime_nsec, mtime, mtime_nsec, ctime, ctime_nsec)"
            " VALUES (?, 1, ?, ?, ?, ?, ?, ?)",
            (status.mode, *(part for pair in times for part in pair)),
        )
        assert cursor.lastrowid is not None
        return cursor.lastrowid

    def _add_name(self, parent: int, name: bytes, inode: int) -> None:
        self.database.execute(
            "INSERT INTO fs_dentry (name, parent_ino, ino) VALUES (?, ?, ?)", (_text(name), parent, inode)
        )

    def _add_content(self, inode: int, node: Node) -> None:
        size = 0
        for block in node.content:  # All but the last are whole chunks.
            if stat.S_ISLNK(node.status.mode):
                self.database.execute("INSERT INTO fs_symlink VALUES (?, ?)", (inode, _text(block)))
            else:
                starts = range(0, len(block), _CHUNK_SIZE)
                rows = [(inode, (size + at) // _CHUNK_SIZE, block[at : at + _CHUNK_SIZE]) for at in starts]
                self.database.executemany("INSERT INTO fs_data VALUES (?, ?, ?)", rows)
            size += len(block)
        if size:
            self.database.execute("UPDATE fs_inode SET size = ? WHERE ino = ?", (size, inode))


def put(database: sqlite3.Connection, key: str, value: object) -> None:
    now = int(time.time())
    database.execute("REPLACE INTO kv_store VALUES (?, ?, ?, ?)", (key, json.dumps(value), now, now))


@contextmanager
def drafting(path: Path) -> Iterator[sqlite3.Connection]:
    """An empty database that becomes `path` if the block succeeds. A new file is for its owner alone."""
    with (
        writing(path),
        _clearing_drafts(path.resolve()),
        replacing(path, None if path.exists() else 0o600) as draft,
    ):
        with closing(sqlite3.connect(draft, isolation_level=None)) as database:
            # Nobody sees the draft until it is whole, and `replacing` syncs it.
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            yield database
            database.commit()
        _retire_log(path.resolve())


def require_writable(path: Path) -> None:
    """For finding out before a run, and not after it."""
    with writing(path):
        if path.exists() and not path.is_file():
            raise WitboxError(f"Cannot write {path}, which is not a file. Choose another name.")
        folder = path.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise failure(errno.EACCES)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise WitboxError(f"Cannot write {path}: {error}.") from error
    except OSError as error:
        raise WitboxError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def _clearing_drafts(path: Path) -> Iterator[None]:
    """Writers share a lock on the folder, so one that is alone knows that any draft is a killed process's."""
    with ExitStack() as cleanup:
        with suppress(OSError):
            cleanup.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
            with suppress(OSError):
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove_drafts(path)
            _share_lock(folder)
        yield


def _share_lock(folder: int) -> None:
    """Another writer holds it alone only for a moment. Anyone who holds it longer is no writer."""
    for _ in range(100):
        with suppress(BlockingIOError):
            return fcntl.flock(folder, fcntl.LOCK_SH | fcntl.LOCK_NB)
        time.sleep(0.01)
    return None


def _retire_log(path: Path) -> None:
    """AgentFS's SDKs leave a write-ahead log beside a file, which SQLite would apply to its successor."""
    if os.path.exists(f"{path}-wal"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as old:
            old.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        for suffix in ("-wal", "-shm"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)


def _new_folder() -> Status:
    now = time.time_ns()
    return Status(stat.S_IFDIR | 0o755, accessed=now, modified=now, changed=now)


def _text(name: bytes) -> str | bytes:
    """A name that isn't UTF-8 is stored as a blob."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name
