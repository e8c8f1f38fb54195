"""Mounting one file.

WASI can be given only whole folders, and the real one holds other files. So the file is copied into the
sandbox's private folder, where `View` refuses to change it.
"""

import os
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path

from witbox._errors import FileError, LimitExceeded
from witbox._files.nodes import create
from witbox._files.project import locate
from witbox._streams.base import CHUNK


def copy_in(private: bytes, start: bytes, source: Path, room: int) -> None:
    """It takes the place of any file that a snapshot had there."""
    try:
        with source.open("rb") as file, locate(private, os.fsdecode(start)) as place:
            assert place.folder is not None
            status = os.fstat(file.fileno())
            if status.st_size > room:
                raise LimitExceeded(
                    f"Cannot mount {source}, which is over the disk limit. Raise it, or mount its folder.",
                    "disk",
                )
            with suppress(FileNotFoundError):
                os.unlink(place.name, dir_fd=place.folder)
            mode = stat.S_IFREG | 0o444 | status.st_mode & 0o111
            create(place.folder, place.name, mode, iter(partial(file.read, CHUNK), b""))
            os.utime(place.name, ns=(status.st_atime_ns, status.st_mtime_ns), dir_fd=place.folder)
    except OSError as error:
        raise FileError(f"Cannot mount {source} at {os.fsdecode(start)}: {error.strerror}.") from error
