"""Reading a copy mount's folder or its copy, by paths from its top, such as `/src/app.py`.

No link on the way is followed: a path that has one in it raises `NotADirectoryError`.
"""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from witbox._files.fingerprints import fingerprint
from witbox._files.nodes import read_content
from witbox._files.tree import Place, Tree, Zone
from witbox._streams.base import failure


def locate(top: bytes, path: str) -> Place:
    place = Tree({b"": Zone(top)}).locate(os.fsencode(path), follow=False)
    if place.path != os.fsencode(path):
        place.move_to(None)
        raise failure(errno.ENOTDIR)
    return place


@contextmanager
def opened(top: bytes, path: str, *, ours: bool = True) -> Iterator[tuple[int, Iterator[bytes]]]:
    """Its mode and its content. A file that is `ours` can be read whatever its mode."""
    with naming(top, path), locate(top, path) as place:
        assert place.folder is not None
        mode = os.lstat(place.name, dir_fd=place.folder).st_mode
        yield mode, read_content(place.folder, place.name, mode, ours)


def fingerprint_at(top: bytes, path: str, *, ours: bool) -> str | None:
    """None if nothing is there."""
    with suppress(FileNotFoundError, NotADirectoryError), opened(top, path, ours=ours) as (mode, content):
        return fingerprint(mode, content)
    return None


def parents(path: str) -> list[str]:
    """Nearest first, without the top."""
    return [path[:end] for end in range(len(path) - 1, 0, -1) if path[end] == "/"]


@contextmanager
def naming(top: bytes, path: str) -> Iterator[None]:
    """Give an `OSError` this whole path, in place of a bare name."""
    try:
        yield
    except OSError as error:
        if not (isinstance(error.filename, bytes) and error.filename.startswith(b"/")) or not path:
            error.filename = top + os.fsencode(path)
        raise
