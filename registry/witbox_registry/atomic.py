"""Writing files so that a crash leaves the old content or the new, and a failure names the file."""

import errno
import glob
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from witbox_registry.errors import CannotWrite
from witbox_registry.home import cache_folder, home_folder
from witbox_registry.progress import QUIET, Progress

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NOT_ALLOWED = (errno.EROFS, errno.EACCES, errno.EPERM)


@contextmanager
def writing(path: Path, *, private: bool = False) -> Iterator[None]:
    """Make `path`'s folder, and raise `CannotWrite` if the block meets a full or read-only disk."""
    try:
        path.parent.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
        yield
    except OSError as error:
        if isinstance(error, CannotWrite) or error.errno not in _NO_ROOM + _NOT_ALLOWED:
            raise
        remedy = "Free some space" if error.errno in _NO_ROOM else "Make its folder writable"
        for variable, folder in (("WITBOX_CACHE", cache_folder()), ("WITBOX_HOME", home_folder())):
            if path.resolve().is_relative_to(folder.resolve()):
                remedy += f", or set {variable} to another folder"
                break
        raise CannotWrite(error.errno, f"{error.strerror}. {remedy}.", str(path)) from None


@contextmanager
def locked(path: Path, *, private: bool = False, progress: Progress = QUIET) -> Iterator[None]:
    """Hold the lock file `path` against other threads and processes. `progress` hears of a wait."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        with writing(path, private=private):
            make = partial(FileLock, path, thread_local=False)  # Async code may leave on another thread.
            lock = make(mode=0o600) if private else make()
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except Timeout:
                with progress.step(f"Waiting for another witbox ({path.name})"):
                    stack.enter_context(lock.acquire())
        yield


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[Path]:
    """Yield an empty file that becomes `path` if the block succeeds. It keeps `path`'s mode by default."""
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    with writing(path):
        fd = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else mode)
        try:
            yield draft
            if mode is None:
                with suppress(FileNotFoundError):
                    os.fchmod(fd, path.stat().st_mode & 0o777)
            os.fsync(fd)
            os.replace(draft, path)
        finally:
            os.close(fd)
            draft.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Delete what killed writers of `path` left. Only for a caller that knows that none is writing now."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 12}.tmp"):
        draft.unlink()


def write_atomically(path: Path, data: bytes | bytearray, mode: int | None = None) -> None:
    with replacing(path, mode) as draft:
        draft.write_bytes(data)
