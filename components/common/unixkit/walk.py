"""Visiting a tree in name order, without recursion and with as few `stat` calls as possible."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from enum import Enum
from operator import attrgetter

_BATCH_SIZE = 64
"""As many names as the functions of `witbox_guest.batches` take."""


class Follow(Enum):
    """Which symbolic links stand for their targets. The values are the usual flags."""

    NEVER = "P"
    ROOTS = "H"
    ALWAYS = "L"


class Node:
    """A file met on a walk. Set `pruned` to stay out of a directory."""

    __slots__ = ("_status", "depth", "kind", "leaving", "name", "parent", "path", "pruned")

    def __init__(self, path: str, name: str, parent: "Node | None") -> None:
        self.path, self.name, self.parent = path, name, parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.kind = 0  # the type bits of the mode
        self.leaving = False
        self.pruned = False
        self._status: os.stat_result | None = None

    @property
    def status(self) -> os.stat_result:
        if self._status is None:
            self._status = os.lstat(self.path)
        return self._status

    @status.setter
    def status(self, status: os.stat_result) -> None:
        self._status = status

    @property
    def is_directory(self) -> bool:
        return self.kind == stat.S_IFDIR

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def _examine(self, follow: bool) -> None:
        try:
            self._status = os.stat(self.path, follow_symlinks=follow)
        except (FileNotFoundError, NotADirectoryError):
            self._status = os.lstat(self.path)  # a dangling link stands for itself
        self.kind = stat.S_IFMT(self._status.st_mode)


Batch = Callable[[Node, list[Node]], list[Node]]
"""Takes a directory and some of its regular files, and gives back those that are still to be visited."""


def walk(
    root: str,
    on_error: Callable[[str, OSError], None],
    *,
    follow: Follow = Follow.NEVER,
    revisit: bool = False,
    batch: Batch | None = None,
) -> Iterator[Node]:
    """Yield `root` and all beneath it, each directory before its contents.

    With `revisit`, a directory comes again after them, with `leaving` set, even if it was pruned.
    `on_error` gets the path of whatever can't be examined or listed, or leads back to an ancestor.
    `batch` gets each run of regular files just before their turn, to do its work on them all at once.
    """
    stack = [Node(root, base_name(root), None)]
    while stack:
        if batch and (parent := stack[-1].parent) and (files := _take_files(stack, parent)):
            yield from batch(parent, files)
            continue
        node = stack.pop()
        if node.leaving:
            yield node
            continue
        try:
            if not node.kind or (follow is Follow.ALWAYS and node.kind != stat.S_IFREG):
                node._examine(follow is Follow.ALWAYS or (follow is Follow.ROOTS and not node.parent))
            if follow is Follow.ALWAYS and node.is_directory:
                _refuse_cycle(node)
        except OSError as error:
            on_error(node.path, error)
            continue
        yield node
        if node.kind != stat.S_IFDIR:
            continue
        if revisit:
            node.leaving = True
            stack.append(node)
        if not node.pruned:
            try:
                stack += _children_last_first(node)
            except OSError as error:
                on_error(node.path, error)


def base_name(path: str) -> str:
    """The last part of a path, whatever slashes follow it."""
    return path.rstrip("/").rpartition("/")[2] or path[:1]


def directory_name(path: str) -> str:
    """All but the last part of a path, as `dirname` prints it."""
    return path.rstrip("/").rpartition("/")[0].rstrip("/") or ("/" if path.startswith("/") else ".")


def _take_files(stack: list[Node], parent: Node) -> list[Node]:
    files: list[Node] = []
    while (
        stack and stack[-1].kind == stat.S_IFREG and stack[-1].parent is parent and len(files) < _BATCH_SIZE
    ):
        files.append(stack.pop())
    return files


def _children_last_first(parent: Node) -> list[Node]:
    prefix = parent.path if parent.path.endswith("/") else parent.path + "/"
    children = []
    with os.scandir(parent.path) as entries:
        for entry in entries:
            child = Node(prefix + entry.name, entry.name, parent)
            if entry.is_file(follow_symlinks=False):
                child.kind = stat.S_IFREG
            elif entry.is_dir(follow_symlinks=False):
                child.kind = stat.S_IFDIR
            children.append(child)
    children.sort(key=attrgetter("name"), reverse=True)
    return children


def _refuse_cycle(node: Node) -> None:
    if any(os.path.samestat(node.status, ancestor.status) for ancestor in node.ancestors()):
        raise OSError(errno.ELOOP, "File system loop detected", node.path)
