"""Which files differ between trees, the index and the working tree."""

import stat
from collections.abc import Iterator
from typing import NamedTuple

from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.storage.index import Index
from git_command.storage.objects import EMPTY_TREE, FOLDER, Entry, Objects, Snapshot, check_depth


class Change(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None
    source: str | None = None
    """The old path, if it was another."""
    similarity: int = 0
    mark: str = ""
    """R for a rename, C for a copy, and U for a file in conflict."""

    @property
    def old_path(self) -> str:
        return self.source or self.path

    @property
    def status(self) -> str:
        if self.mark or not (self.old and self.new):
            return self.mark or ("A" if self.new else "D")
        return "M" if stat.S_IFMT(self.old.mode) == stat.S_IFMT(self.new.mode) else "T"

    def reversed(self) -> "Change":
        return self._replace(path=self.old_path, source=self.source and self.path, old=self.new, new=self.old)


def compare(old: Snapshot, new: Snapshot, pathspec: Pathspec | None = None) -> list[Change]:
    paths = sorted({path for path, _ in old.items() ^ new.items()})
    return [Change(path, old.get(path), new.get(path)) for path in (pathspec or Pathspec()).select(paths)]


def compare_trees(
    objects: Objects, old: str, new: str, pathspec: Pathspec, *, recursive: bool = True, prefix: str = ""
) -> Iterator[Change]:
    """It reads no folder that is the same in both, or that the pathspec rules out."""
    check_depth(prefix)
    if old == new:
        return
    before, after = objects.tree(old), objects.tree(new)
    keys = {name + "/" * (entry.mode == FOLDER) for name, entry in before.items() ^ after.items()}
    for key in sorted(keys):
        name, is_folder = key.removesuffix("/"), key.endswith("/")
        a, b = (
            e if e and (e.mode == FOLDER) == is_folder else None for e in (before.get(name), after.get(name))
        )
        if not (pathspec.reaches if is_folder else pathspec.matches)(prefix + name):
            continue
        if is_folder and recursive:
            inner = (a.id if a else EMPTY_TREE, b.id if b else EMPTY_TREE)
            yield from compare_trees(objects, *inner, pathspec, prefix=prefix + key)
        else:
            yield Change(prefix + name, a, b)


def compare_commits(
    objects: Objects, old: str | None, new: str, pathspec: Pathspec | None = None
) -> list[Change]:
    return list(compare_trees(objects, objects.tree_of(old), objects.tree_of(new), pathspec or Pathspec()))


def staged_changes(index: Index, base: Snapshot, pathspec: Pathspec | None = None) -> list[Change]:
    """From a commit's files to the index."""
    merged = [
        change for change in compare(base, index.staged(), pathspec) if change.path not in index.conflicts
    ]
    unmerged = [
        Change(p, base.get(p), None, mark="U") for p in (pathspec or Pathspec()).select(index.conflicts)
    ]
    return sorted(merged + unmerged, key=lambda change: change.path)


def unstaged_changes(tree: Worktree, pathspec: Pathspec) -> list[Change]:
    """From the index to the working tree, less the files in conflict."""
    index, staged = tree.index, tree.index.staged()
    pairs = ((path, tree.entry(path)) for path in pathspec.select(sorted(index.entries)))
    return [
        Change(path, staged.get(path) if now else index.entries[path], now)
        for path, now in pairs
        if now != staged.get(path) or not now
    ]
