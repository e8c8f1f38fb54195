"""Moving the index and the working tree from one set of files to another."""

from collections.abc import Mapping

from git_command.errors import Failure
from git_command.files.pathspec import Pathspec
from git_command.files.untracked import find_untracked
from git_command.files.worktree import Worktree
from git_command.storage import disk
from git_command.storage.index import INTENT_TO_ADD, check_path
from git_command.storage.objects import SUBMODULE, Entry, Snapshot


class WouldOverwrite(Failure):
    def __init__(self, action: str, changed: list[str], untracked: list[str]) -> None:
        before = "switch branches" if action == "checkout" else action
        text = ""
        for paths, what, remedy in (
            (changed, "Your local changes to the following files", "commit your changes or stash them"),
            (untracked, "The following untracked working tree files", "move or remove them"),
        ):
            if paths:
                listed = "".join(f"\t{path}\n" for path in paths)
                text += f"error: {what} would be overwritten by {action}:\n{listed}"
                text += f"Please {remedy} before you {before}.\n"
        super().__init__(text + "Aborting")


def differing(old: Snapshot, new: Snapshot) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))


def apply(tree: Worktree, updates: Mapping[str, Entry | None]) -> None:
    """Check out these versions whatever is there. The caller saves the index."""
    for path in updates:
        check_path(path)
    # Removals make room, and attributes say how the other files are written.
    for path in sorted(updates, key=lambda path: (bool(updates[path]), not path.endswith(".gitattributes"))):
        tree.check_out(path, updates[path])


def switch(tree: Worktree, old: Snapshot, new: Snapshot, action: str) -> None:
    """Carry local changes over from `old` to `new`, or change nothing if any would be lost."""
    entries = tree.index.entries
    updates = {path: new.get(path) for path in differing(old, new) if entries.get(path) != new.get(path)}
    changed = [p for p in updates if entries.get(p) != old.get(p) or (p in entries and tree.is_dirty(p))]
    added = {path: entry for path, entry in updates.items() if entry and path not in tree.index}
    kept = entries.keys() - updates.keys()
    changed += [p for p in kept if not added.keys().isdisjoint(disk.parents(p))] if added else []
    changed += {folder for path in added for folder in disk.parents(path)} & kept
    untracked = {blocker for path, entry in added.items() for blocker in _in_the_way(tree, path, entry)}
    if changed or untracked:
        raise WouldOverwrite(action, sorted(changed), sorted(untracked))
    apply(tree, updates)


def _in_the_way(tree: Worktree, path: str, entry: Entry) -> list[str]:
    """The untracked files, other than ignored ones, that writing to `path` would destroy."""
    if tree.is_folder(path):
        return [] if entry.mode == SUBMODULE else find_untracked(tree, Pathspec.exactly(path)).untracked
    places = [place for place in (path, *disk.parents(path)) if place not in tree.index]
    return [p for p in places if not tree.is_folder(p) and tree.status(p) and not tree.ignores.ignores(p)]


def force(tree: Worktree, new: Snapshot) -> None:
    """Make the index and all tracked files equal to `new`, as `reset --hard` does."""
    index = tree.index
    updates = {
        path: new.get(path)
        for path in {*index.paths(), *new}
        if path not in index.entries
        or index.has_flag(path, INTENT_TO_ADD)
        or not (new.get(path) == index.entries[path] == tree.entry(path))
    }
    apply(tree, updates)


def abandon(tree: Worktree, new: Snapshot) -> None:
    """Drop what is staged or in conflict, and keep the other local changes, as `reset --merge` does."""
    index = tree.index
    paths = {*differing(index.entries, new), *index.conflicts}
    if dirty := sorted(path for path in paths if path in index.entries and tree.is_dirty(path)):
        raise Failure(
            f"error: Entry '{dirty[0]}' not uptodate. Cannot merge.\nfatal: Could not reset index file.", 128
        )
    if untracked := [b for p in sorted(paths) if p not in index for b in _in_the_way(tree, p, new[p])]:
        raise WouldOverwrite("reset", [], untracked)
    apply(tree, {path: new.get(path) for path in paths})
