"""The files of the code cache, and whether they can be trusted.

They hold native code, which runs outside any sandbox. So a file is used only if nobody but this user and root
could have written it, or renamed any folder above it.

A file is wasmtime's compiled code followed by a trailer: some words, their length, and a checksum of all
before it.
"""

import fcntl
import mmap
import os
import stat
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from witbox._runtime.engine import Engine
from witbox_registry.atomic import replacing, writing
from witbox_registry.errors import WitboxError
from witbox_registry.home import cache_folder

_WORD = struct.Struct("<I")
_FILE_MODE, _FOLDER_MODE = 0o644, 0o755


class Untrusted(WitboxError):
    """Someone else could have put code in the cache."""


def folder_of(engine: Engine) -> Path:
    return quick_folder_of(engine) if engine.quick else cache_folder() / "code" / engine.fingerprint


def quick_folder_of(engine: Engine) -> Path:
    return cache_folder() / "code" / f"{engine.fingerprint}-quick"


def path_of(engine: Engine, key: str) -> Path:
    return folder_of(engine) / f"{key}.cwasm"


def read(path: Path) -> tuple[Path, list[str]] | None:
    """Give a file's real path and its words, or None if it is missing, unreadable or damaged."""
    with suppress(OSError, ValueError, struct.error):
        real = _trusted(path)
        with (
            open(real, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped,
            memoryview(mapped) as content,
        ):
            if zlib.crc32(content[:-4]) == _WORD.unpack(content[-4:])[0]:
                (length,) = _WORD.unpack(content[-8:-4])
                return real, bytes(content[-8 - length : -8]).decode().split()
    return None


def write(path: Path, code: bytes, words: Sequence[str]) -> None:
    names = "\n".join(words).encode()
    trailer = names + _WORD.pack(len(names))
    trailer += _WORD.pack(zlib.crc32(trailer, zlib.crc32(code)))
    make_folder(path.parent)
    if path.is_symlink():  # Otherwise the write would go wherever it points.
        path.unlink()
    with replacing(path, _FILE_MODE) as draft, open(draft, "wb") as file:
        file.writelines((code, trailer))


def share(path: Path) -> None:
    """Let other users read a file, whichever version of witbox wrote it."""
    status = path.stat()
    if status.st_uid == os.geteuid() and stat.S_IMODE(status.st_mode) != _FILE_MODE:
        with writing(path):
            path.chmod(_FILE_MODE)


@contextmanager
def compilers_turn(engine: Engine, lock: str = "lock") -> Iterator[None]:
    """One compiler uses every core, so let others wait for it: they often want the same code."""
    path = folder_of(engine) / lock
    with ExitStack() as stack:
        with suppress(OSError, Untrusted):
            make_folder(path.parent)
            fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
            stack.callback(os.close, fd)
            fcntl.flock(fd, fcntl.LOCK_EX)
        yield


def make_folder(folder: Path) -> None:
    """Make a folder that can be trusted, whatever the umask. One that is there already is checked."""
    for part in (*reversed(folder.parents), folder):
        if not part.is_dir():
            with writing(part):
                part.mkdir(_FOLDER_MODE, exist_ok=True)
    _trusted(folder)


def _trusted(path: Path) -> Path:
    """Give the real path, which from now on only this user and root can make mean something else."""
    real, user = Path(os.path.realpath(path)), os.geteuid()
    # In a sticky folder such as /tmp, others can add names but not replace ours. That will do above the code.
    holder = real if real.is_dir() else real.parent
    for part in (*reversed(real.parents), real):
        status = part.lstat()
        if status.st_uid not in (0, user):
            raise Untrusted(
                f"{part} belongs to another user, so no code in it is trusted. "
                "Give it to root, or set WITBOX_CACHE to another folder."
            )
        is_sticky = stat.S_ISDIR(status.st_mode) and status.st_mode & stat.S_ISVTX and part != holder
        if _is_open_to_others(status) and not is_sticky:
            raise Untrusted(
                f"Other users can write to {part}, so no code in it is trusted. "
                "Run `witbox cache clean` and `chmod go-w` on it, or set WITBOX_CACHE to another folder."
            )
    return real


def _is_open_to_others(status: os.stat_result) -> bool:
    if status.st_mode & stat.S_IWOTH:
        return True
    return bool(status.st_mode & stat.S_IWGRP) and not _has_private_group(status)


def _has_private_group(status: os.stat_result) -> bool:
    """Many systems give each user a group of their own, and a umask of 002. Root's group is not private."""
    import grp
    import pwd

    with suppress(KeyError):
        owner, group = pwd.getpwuid(status.st_uid), grp.getgrgid(status.st_gid)
        return owner.pw_uid != 0 and group.gr_name == owner.pw_name and set(group.gr_mem) <= {owner.pw_name}
    return False
