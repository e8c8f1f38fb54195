"""Reading and writing whole files for the embedding program."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from witbox._errors import FileError, LimitExceeded
from witbox._files.file import File
from witbox._files.scratch import DRAFT_NAME, draft_name
from witbox._files.view import View
from witbox._limits import Exceeded
from witbox._streams.base import CHUNK, Waiter


def read_file(view: View, path: bytes, start: int = 0, limit: int | None = None) -> bytes:
    with reported("read", path):
        return b"".join(blocks(view, path, start, sys.maxsize if limit is None else limit))


def blocks(view: View, path: bytes, start: int, limit: int) -> Iterator[bytes]:
    file = view.open(path, ["read"])
    try:
        if stat.S_ISCHR(file.status().mode) and path != b"/dev/null":
            raise FileError(f"Cannot read {os.fsdecode(path)}: it is a device, which has no end.")
        if start:
            file.seek(start, os.SEEK_SET)
        while limit and (block := file.read(min(CHUNK, limit), Waiter())):
            yield block
            limit -= len(block)
    finally:
        file.release()


def write_file(view: View, path: bytes, data: bytes, *, executable: bool) -> None:
    """A failure, such as a full disk, leaves what was there."""
    with reported("write", path):
        make_folders(view, os.path.dirname(path))
        path = view.real_path(path)
        mode = 0o644
        with suppress(FileNotFoundError):
            mode = stat.S_IMODE(view.stat(path).mode)
        with _drafting(view, os.path.dirname(path)) as draft:
            file = view.open(draft, ["write", "create", "exclusive"], 0o600)
            try:
                file.write(data, Waiter())
            finally:
                file.release()
            view.set_mode(draft, mode | 0o111 if executable else mode)
            view.rename(draft, path)


@contextmanager
def _drafting(view: View, folder: bytes) -> Iterator[bytes]:
    """The path for a draft. Writers share a lock on a mount's folder, so one that is alone there knows that
    any other draft was left by a killed process.
    """
    draft = os.path.join(folder, draft_name())
    with ExitStack() as cleanup:
        with suppress(OSError):
            handle = view.open(folder, ["read"])
            cleanup.callback(handle.release)
            if isinstance(handle, File) and not handle.is_temporary:
                with suppress(OSError):
                    handle.locks.lock("exclusive")
                    for name, kind in view.entries(folder):
                        if kind == stat.S_IFREG and DRAFT_NAME.fullmatch(name):
                            view.unlink(os.path.join(folder, name))
                handle.locks.lock("shared")
        try:
            yield draft
        except BaseException:
            with suppress(OSError):
                view.unlink(draft)
            raise


def make_folders(view: View, path: bytes) -> None:
    with suppress(FileNotFoundError):
        view.stat(path + b"/")
        return
    names = path.split(b"/")
    for count in range(2, len(names) + 1):
        with suppress(FileExistsError):
            view.make_directory(b"/".join(names[:count]))


@contextmanager
def reported(action: str, path: bytes) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"Cannot {action} {os.fsdecode(path)} in the sandbox: {error.strerror}.") from error
    except Exceeded as exceeded:
        message = (
            f"Cannot {action} {os.fsdecode(path)}: that would pass the sandbox's {exceeded.limit} limit."
        )
        raise LimitExceeded(message, exceeded.limit) from None
