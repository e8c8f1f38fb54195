"""A tree as a stream of nodes, which is how files travel between folders and snapshots."""

import errno
import os
import stat
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple

from witbox._files import scratch
from witbox._files.disk import ENTRY_COST
from witbox._files.walk import FOLDER, Found, step, walk
from witbox._limits import Exceeded
from witbox._streams.base import CHUNK, Status, failure

KINDS = (stat.S_IFDIR, stat.S_IFREG, stat.S_IFLNK)

Skip = Callable[[str, bool], bool]
"""Says whether to leave something out, given its path from the top and whether it is a folder."""


class Node(NamedTuple):
    """A file, link or folder in a stream of them, where a folder comes just before what is in it."""

    depth: int
    """0 for what is directly in the top folder."""
    name: bytes
    status: Status
    content: Iterable[bytes]
    """A file's bytes or a link's target. It can be read once, and only until the next node is asked for."""

    @property
    def shared(self) -> Hashable | None:
        """What it has in common with its other names, if it has any."""
        status = self.status
        return (status.device, status.inode) if status.links > 1 and not stat.S_ISDIR(status.mode) else None


def read_tree(top: bytes, *, ours: bool, skip: Skip | None = None) -> Iterator[Node]:
    """Devices, sockets and named pipes are left out. In a tree that is `ours`, every file can be read."""

    def is_skipped(found: Found) -> bool:
        path = os.fsdecode(b"/".join([b"", *found.parents, found.name]))
        return skip is not None and skip(path, stat.S_ISDIR(found.status.st_mode))

    for folder, parents, name, found in walk(top, skip=skip and is_skipped):
        if stat.S_IFMT(found.st_mode) in KINDS:
            yield Node(len(parents), name, Status.of(found), read_content(folder, name, found.st_mode, ours))


def read_content(folder: int, name: bytes, mode: int, ours: bool) -> Iterator[bytes]:
    if stat.S_ISLNK(mode):
        yield os.readlink(name, dir_fd=folder)
    elif stat.S_ISREG(mode):
        with open(_open_to_read(folder, name, mode, ours), "rb") as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise failure(errno.EBUSY)
            while len(block := file.read(CHUNK)) == CHUNK:
                yield block
            yield block


def without(nodes: Iterable[Node], start: bytes, mounts: Collection[bytes]) -> Iterator[Node]:
    """The tree that lies at `start`, less whatever these mounts hide of it."""
    deepest = max((mount.count(b"/") for mount in mounts), default=0)
    names: list[bytes] = []
    hidden_below: int | None = None
    for node in nodes:
        if hidden_below is not None and node.depth > hidden_below:
            continue
        hidden_below = None
        if node.depth < deepest:
            names[node.depth :] = [node.name]
            if b"/".join([start, *names]) in mounts:
                hidden_below = node.depth
        if hidden_below is None or stat.S_ISDIR(node.status.mode):
            yield node


def at_most(nodes: Iterable[Node], room: int) -> Iterator[Node]:
    """Raise `Exceeded` before the node that would take the tree past `room` bytes."""
    counted: set[Hashable] = set()
    for node in nodes:
        is_new_file = stat.S_ISREG(node.status.mode) and node.shared not in counted
        room -= ENTRY_COST + node.status.size * is_new_file
        if room < 0:
            raise Exceeded("disk")
        if node.shared:
            counted.add(node.shared)
        yield node


def build_tree(top: bytes, nodes: Iterable[Node]) -> None:
    """Fill an empty folder that nobody else is using."""
    with ExitStack() as cleanup:
        builder = _Builder(top, cleanup)
        for node in nodes:
            builder.climb_to(node.depth)
            builder.add(node)
        builder.climb_to(0)


class _Builder:
    def __init__(self, top: bytes, cleanup: ExitStack) -> None:
        self._fd = os.open(top, FOLDER)
        cleanup.callback(lambda: os.close(self._fd))
        self._open_folders: list[Node] = []
        # A first name may lie deeper than any path can reach, so each such file gets a short one too.
        self._spare_names: dict[Hashable, str] = {}
        self._cleanup = cleanup

    @cached_property
    def _spares(self) -> str:
        folder = scratch.make_folder()
        self._cleanup.callback(scratch.remove_folder, folder)
        return folder

    def climb_to(self, depth: int) -> None:
        while len(self._open_folders) > depth:
            self._fd = step(self._fd, b"..")
            self._set_times(self._open_folders.pop())

    def add(self, node: Node) -> None:
        name, mode = node.name, node.status.mode
        if stat.S_ISDIR(mode):
            os.mkdir(name, 0o700, dir_fd=self._fd)
            self._fd = step(self._fd, name)
            os.fchmod(self._fd, mode & 0o1777 | 0o700)
            self._open_folders.append(node)
        elif spare := self._spare_names.get(node.shared):
            os.link(spare, name, dst_dir_fd=self._fd, follow_symlinks=False)
        else:
            create(self._fd, name, mode, node.content)
            self._set_times(node)
            if node.shared:
                spare = self._spare_names[node.shared] = f"{self._spares}/{len(self._spare_names)}"
                os.link(name, spare, src_dir_fd=self._fd, follow_symlinks=False)

    def _set_times(self, node: Node) -> None:
        times = (node.status.accessed, node.status.modified)
        os.utime(node.name, ns=times, dir_fd=self._fd, follow_symlinks=False)


def create(folder: int, name: bytes, mode: int, content: Iterable[bytes]) -> None:
    """Make a file or a link where there is nothing yet."""
    if stat.S_ISLNK(mode):
        os.symlink(b"".join(content), name, dir_fd=folder)
        return
    with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
        file.writelines(content)
        os.fchmod(file.fileno(), mode & 0o1777)


def _open_to_read(folder: int, name: bytes, mode: int, ours: bool) -> int:
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
    try:
        return os.open(name, flags, dir_fd=folder)
    except PermissionError:
        if not ours:
            raise
    os.chmod(name, 0o400, dir_fd=folder, follow_symlinks=False)
    try:
        return os.open(name, flags, dir_fd=folder)
    finally:
        os.chmod(name, stat.S_IMODE(mode), dir_fd=folder, follow_symlinks=False)
