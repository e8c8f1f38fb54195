"""Reading and writing whole files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from dulwich.file import GitFile
from unixkit.streams import decode, encode, write_all

_BLOCK = 4 << 20


def read_bytes(path: str, size: int | None = None) -> bytes:
    """Knowing the `size` saves a call to the host, which counts when there are thousands of files."""
    fd = os.open(path, os.O_RDONLY)
    try:
        first = os.read(fd, _BLOCK if size is None else min(size + 1, _BLOCK))
        return first if len(first) == size else b"".join([first, *iter(lambda: os.read(fd, _BLOCK), b"")])
    finally:
        os.close(fd)


def read_text(path: str) -> str | None:
    try:
        return decode(read_bytes(path))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


@contextmanager
def locked(path: str) -> Iterator[IO[bytes]]:
    """Write the file under git's lock, so that a reader finds all of it or none."""
    with GitFile(path, "wb", fsync=False) as file:
        yield file


def replace(path: str, content: str | bytes) -> None:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with locked(path) as file:
        file.write(encode(content) if isinstance(content, str) else content)


def create(path: str, data: bytes, mode: int) -> None:
    """Make a file where nothing is, not even a link."""
    fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        write_all(fd, data)
    finally:
        os.close(fd)


def remove(path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(path)


def parents(path: str) -> Iterator[str]:
    """The folders above a relative path, the nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def prune_folders(root: str, path: str) -> None:
    """Remove the folders above `path` that are empty, up to `root` or the working directory."""
    with suppress(OSError):
        for folder in parents(path):
            if f"{root}/{folder}" == os.getcwd():
                break
            os.rmdir(f"{root}/{folder}")
