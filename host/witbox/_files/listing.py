"""Listing the sandbox's files for the embedding program, and copying them out."""

import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from witbox._errors import FileError, LimitExceeded
from witbox._files.access import blocks, reported
from witbox._files.changes import leads_out
from witbox._files.filesystem import MADE_UP
from witbox._files.scratch import draft_name
from witbox._files.view import View
from witbox._files.walk import remove_tree
from witbox._streams.base import Status

MAX_LISTED = 1_000_000

_KINDS: dict[int, Literal["file", "folder", "link"]] = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "folder",
    stat.S_IFLNK: "link",
}


@dataclass(frozen=True)
class FileInfo:
    """One file, folder or link in a sandbox."""

    path: str
    """Absolute, as the sandbox sees it."""
    kind: Literal["file", "folder", "link"]
    size: int
    """A file's bytes. It is 0 for the other kinds."""
    modified: float
    """In seconds since 1970."""


def list_files(view: View, path: bytes, *, recursive: bool) -> list[FileInfo]:
    with reported("list", path):
        return [_describe(*found) for found in _beneath(view, view.real_path(path), recursive=recursive)]


def export(view: View, path: bytes, destination: Path, room: int) -> list[str]:
    """Give the paths of the links that were left out. `destination` appears whole or not at all."""
    if os.path.lexists(destination):
        raise FileError(f"Cannot export to {destination}, which already exists. Give a new name.")
    with reported("export", path):
        top = view.real_path(path)
        found = [(top, view.stat(top))]
        if stat.S_IFMT(found[0][1].mode) not in _KINDS:
            raise FileError(f"Cannot export {os.fsdecode(path)}: it is a device, which has no end.")
        if stat.S_ISDIR(found[0][1].mode):
            found += _beneath(view, top, recursive=True)
    if sum(status.size for _, status in found if stat.S_ISREG(status.mode)) > room:
        raise LimitExceeded(
            f"Cannot export {os.fsdecode(path)}, which is larger than the disk limit.", "disk"
        )
    draft = os.fsencode(destination.parent) + b"/" + draft_name()
    try:
        os.makedirs(draft, 0o700)
        within = {name: b"" if name == top else name.removeprefix(top.rstrip(b"/")) for name, _ in found}
        left_out = [
            os.fsdecode(name)
            for name, status in found
            if not _copy_out(view, name, status, draft + b"/new", within[name])
        ]
        os.rename(draft + b"/new", destination)
    except OSError as error:
        raise FileError(f"Cannot export {os.fsdecode(path)} to {destination}: {error.strerror}.") from error
    finally:
        remove_tree(draft)
    return left_out


def _beneath(view: View, top: bytes, *, recursive: bool) -> Iterator[tuple[bytes, Status]]:
    """By name, with each folder just before what is in it. No link is followed."""

    def children(folder: bytes) -> list[bytes]:
        return [posixpath.join(folder, name) for name, _ in reversed(view.entries(folder))]

    pending = children(top)
    for _ in range(MAX_LISTED + 1):
        if not pending:
            return
        path = pending.pop()
        with suppress(FileNotFoundError):  # A job has just removed it.
            status = view.stat(path, follow=False)
            if stat.S_IFMT(status.mode) in _KINDS and path not in MADE_UP:
                yield path, status
                if recursive and stat.S_ISDIR(status.mode):
                    pending += children(path)
    raise FileError(f"{os.fsdecode(top)} holds over {MAX_LISTED:,} names. Take a part of it at a time.")


def _describe(path: bytes, status: Status) -> FileInfo:
    kind = _KINDS[stat.S_IFMT(status.mode)]
    return FileInfo(os.fsdecode(path), kind, status.size if kind == "file" else 0, status.modified / 1e9)


def _copy_out(view: View, path: bytes, status: Status, top: bytes, within: bytes) -> bool:
    """Every name is made anew, so nothing is written through a link, even where names ignore case."""
    if stat.S_ISDIR(status.mode):
        os.mkdir(top + within)
    elif stat.S_ISLNK(status.mode):
        if leads_out(os.fsdecode(within), target := view.read_link(path)):
            return False
        os.symlink(target, top + within)
    else:
        mode = 0o777 if status.mode & 0o100 else 0o666
        with open(os.open(top + within, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.writelines(blocks(view, path, 0, status.size))
    return True
