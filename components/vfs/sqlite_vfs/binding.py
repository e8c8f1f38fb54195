"""SQLite's calls, turned into calls of our classes. https://sqlite.org/c3ref/vfs.html describes each.

libpython exports none of SQLite's functions, so we find the VFS through memory. `install` checks each thing
that it assumes about that, and it runs while a component is built: a wrong assumption fails the build.
"""

import errno
import os
import sqlite3
import stat
import struct
from collections.abc import Callable
from contextlib import closing

from sqlite_vfs import _bridge
from sqlite_vfs._bridge import view
from sqlite_vfs.database import Database
from sqlite_vfs.file import File, Journal, sync_folder_of

_OK = sqlite3.SQLITE_OK
_CODES = {
    errno.EAGAIN: sqlite3.SQLITE_BUSY,
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], sqlite3.SQLITE_FULL),
    **dict.fromkeys([errno.EACCES, errno.EROFS, errno.EPERM], sqlite3.SQLITE_READONLY),
}
_READ_WRITE, _CREATE, _DELETE_ON_CLOSE, _EXCLUSIVE = 0x2, 0x4, 0x8, 0x10
_MAIN_DATABASE, _MAIN_JOURNAL, _SUPER_JOURNAL = 0x100, 0x800, 0x4000
_PRAGMA = 14
_SECTOR_SIZE = 4096
_POWERSAFE_OVERWRITE = 0x1000

# Offsets in `sqlite3_vfs`: of the next one, of its name, and of the functions that we replace.
_NEXT, _NAME = 12, 16
_REPLACED = (24, 28, 32, 36, 56)

_files: dict[int, File] = {}
"""By the address of their `sqlite3_file`."""
_io_methods = _bridge.malloc(13 * 4)


def install() -> None:
    """Call it once, before any database is opened."""
    on_files: list[Callable[..., int | None]] = [_close, _read, _write, _truncate, _sync, _size, _lock]
    on_files += [
        _unlock,
        _is_reserved,
        _control,
        lambda file: _SECTOR_SIZE,
        lambda file: _POWERSAFE_OVERWRITE,
    ]
    _bridge.handlers += map(_with_codes, [*on_files, _open, _delete, _access, _full_path, _randomness])
    functions = range(_bridge.first_function, _bridge.first_function + len(_bridge.handlers))
    view(_io_methods, 13 * 4)[:] = struct.pack("13I", 1, *functions[: len(on_files)])
    vfs = _default_vfs()
    while vfs:
        if _text(_word(vfs + _NAME)).startswith("unix"):
            for offset, function in zip(_REPLACED, functions[len(on_files) :], strict=True):
                _set_word(vfs + offset, function)
        vfs = _word(vfs + _NEXT)


def _default_vfs() -> int:
    """A connection's `sqlite3*` comes right after its object's header, and starts with its VFS."""
    with closing(sqlite3.connect(":memory:")) as connection:
        handle = _word(id(connection) + object.__basicsize__)
        vfs, allocated = _word(handle), int.from_bytes(view(handle - 8, 8), "little")
    if _word(vfs) != 3 or not _text(_word(vfs + _NAME)).startswith("unix"):
        raise RuntimeError("SQLite's VFS is not where it used to be.")
    if allocated not in range(256, 4096, 8):
        raise RuntimeError("SQLite no longer keeps an allocation's size in the 8 bytes before it.")
    return vfs


def _with_codes(handler: Callable[..., int | None]) -> Callable[..., int]:
    def handle(*arguments: int) -> int:
        try:
            return handler(*arguments) or _OK
        except OSError as error:
            return _CODES.get(error.errno or 0, sqlite3.SQLITE_IOERR)
        except MemoryError:
            return sqlite3.SQLITE_IOERR_NOMEM

    return handle


def _open(vfs: int, name: int, file: int, flags: int, granted: int) -> int:
    _set_word(file, 0)
    path = _text(name) if name else f"{os.environ.get('TMPDIR') or '/tmp'}/sqlite-{os.urandom(8).hex()}"
    try:
        _files[file] = (_open_database if flags & _MAIN_DATABASE and name else _open_other)(path, flags)
    except OSError as error:
        is_refused = _CODES.get(error.errno or 0) == sqlite3.SQLITE_READONLY and flags & _MAIN_JOURNAL
        return sqlite3.SQLITE_READONLY_DIRECTORY if is_refused else sqlite3.SQLITE_CANTOPEN
    _set_word(file, _io_methods)
    if granted:
        _set_word(granted, flags)
    return _OK


def _open_database(path: str, flags: int) -> Database:
    if flags & _CREATE and not os.path.exists(path):
        return Database(os.open(path, os.O_RDWR | os.O_CREAT, 0o644), path, is_writable=True)
    if not os.path.isfile(path):
        raise OSError(f"{path} is not a file")
    return Database(os.open(path, os.O_RDONLY), path, is_writable=False, read_only=not flags & _READ_WRITE)


def _open_other(path: str, flags: int) -> File:
    File.flush()
    how = os.O_RDWR if flags & _READ_WRITE else os.O_RDONLY
    how |= (os.O_CREAT if flags & _CREATE else 0) | (os.O_EXCL if flags & _EXCLUSIVE else 0)
    if flags & _DELETE_ON_CLOSE:
        file = File(os.open(path, how, 0o600))
        os.unlink(path)
        return file
    # A journal holds a database's content, and whoever may write the database must be able to roll it back.
    mode = stat.S_IMODE(os.stat(path.removesuffix("-journal")).st_mode) if flags & _MAIN_JOURNAL else 0o644
    fd = os.open(path, how, mode)
    return Journal(fd, path) if flags & _CREATE and flags & (_MAIN_JOURNAL | _SUPER_JOURNAL) else File(fd)


def _delete(vfs: int, name: int, syncs_folder: int) -> int:
    File.flush()
    try:
        os.unlink(_text(name))
    except FileNotFoundError:
        return sqlite3.SQLITE_IOERR_DELETE_NOENT
    if syncs_folder:
        sync_folder_of(_text(name))
    return _OK


def _access(vfs: int, name: int, question: int, answer: int) -> None:
    """SQLite asks whether a journal exists, and an empty one doesn't count."""
    File.flush()
    try:
        status = os.stat(_text(name))
        _set_word(answer, status.st_size > 0 or not stat.S_ISREG(status.st_mode))
    except (FileNotFoundError, NotADirectoryError):
        _set_word(answer, False)


def _full_path(vfs: int, name: int, room: int, answer: int) -> int:
    path = os.fsencode(os.path.realpath(_text(name))) + b"\0"
    if len(path) > room:
        return sqlite3.SQLITE_CANTOPEN
    view(answer, len(path))[:] = path
    return _OK


def _randomness(vfs: int, size: int, answer: int) -> int:
    view(answer, size)[:] = os.urandom(size)
    return size


def _close(file: int) -> None:
    _files.pop(file).close()


def _read(file: int, buffer: int, size: int, offset: int) -> int:
    data = _files[file].read(offset, size)
    view(buffer, size)[:] = data.ljust(size, b"\0")
    return _OK if len(data) == size else sqlite3.SQLITE_IOERR_SHORT_READ


def _write(file: int, buffer: int, size: int, offset: int) -> None:
    _files[file].write(offset, view(buffer, size))


def _truncate(file: int, size: int) -> None:
    _files[file].truncate(size)


def _sync(file: int, flags: int) -> None:
    _files[file].sync()


def _size(file: int, answer: int) -> None:
    view(answer, 8)[:] = _files[file].size().to_bytes(8, "little")


def _lock(file: int, level: int) -> None:
    if isinstance(database := _files[file], Database):
        database.lock(level)


def _unlock(file: int, level: int) -> None:
    if isinstance(database := _files[file], Database):
        database.unlock(level)


def _is_reserved(file: int, answer: int) -> None:
    database = _files[file]
    _set_word(answer, isinstance(database, Database) and database.is_reserved())


def _control(file: int, operation: int, argument: int) -> int:
    File.flush()  # Every commit ends with one of these, whatever `synchronous` and `locking_mode` are.
    if operation != _PRAGMA or not isinstance(database := _files[file], Database):
        return sqlite3.SQLITE_NOTFOUND
    name, value = _word(argument + 4), _word(argument + 8)
    try:
        answer, code = database.pragma(_text(name).lower(), _text(value).lower() if value else None), _OK
    except sqlite3.Error as error:
        answer, code = str(error), sqlite3.SQLITE_ERROR
    if answer is None:
        return sqlite3.SQLITE_NOTFOUND
    _set_word(argument, _new_text(answer))
    return code


def _word(address: int) -> int:
    return int.from_bytes(view(address, 4), "little")


def _set_word(address: int, value: int) -> None:
    view(address, 4)[:] = value.to_bytes(4, "little")


def _text(address: int) -> str:
    return os.fsdecode(_bridge.text(address))


def _new_text(text: str) -> int:
    """A C string for SQLite to free, so it has its size before it, as SQLite's own allocations do."""
    data = text.encode() + b"\0"
    if not (block := _bridge.malloc(8 + len(data))):
        raise MemoryError
    view(block, 8 + len(data))[:] = struct.pack("q", len(data)) + data
    return block + 8
