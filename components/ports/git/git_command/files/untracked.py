"""Finding the files that the index doesn't know."""

from typing import NamedTuple

from git_command.files.ignore import Ignores
from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.storage import disk
from git_command.storage.objects import SUBMODULE, check_depth


class Found(NamedTuple):
    """Paths in order. A folder that stands for all that is in it ends with a slash."""

    untracked: list[str]
    ignored: list[str]


def find_untracked(
    tree: Worktree,
    pathspec: Pathspec,
    ignores: Ignores | None = None,
    *,
    folders: bool = False,
    empty: bool = False,
    ignored: bool = False,
) -> Found:
    """List what is untracked, and with `ignored` also what is ignored.

    With `folders`, one that has nothing tracked is listed in place of its files, and with `empty` even if it
    has none. Another repository is always listed as a folder.
    """
    rules, index = ignores or tree.ignores, tree.index
    tracked_folders = {folder for path in index.paths() for folder in disk.parents(path)}

    def search(folder: str) -> Found:
        check_depth(folder)
        found = Found([], [])
        for path, is_folder in tree.listing(folder):
            if not is_folder:
                if path not in index and pathspec.matches(path):
                    (found.ignored if rules.ignores(path) else found.untracked).append(path)
            elif pathspec.reaches(path) and not (
                path in index.entries and index.entries[path].mode == SUBMODULE
            ):
                inner = search(path) if path in tracked_folders else search_untracked(path)
                found.untracked.extend(inner.untracked)
                found.ignored.extend(inner.ignored)
        return found

    def search_untracked(folder: str) -> Found:
        is_ignored, whole = (
            rules.ignores(folder, True),
            [f"{folder}/"] if pathspec.matches(f"{folder}/") else [],
        )
        if is_ignored and not ignored:
            return Found([], [])
        if tree.is_repository(folder):
            return Found([], whole) if is_ignored else Found(whole, [])
        if is_ignored and folders and whole and (empty or any(tree.listing(folder))):
            return Found([], whole)
        inner = search(folder)
        if not (folders and whole) or is_ignored:
            return inner
        if inner.untracked or (empty and not (ignored and inner.ignored)):
            return Found(whole, inner.ignored)
        return Found([], whole if inner.ignored else [])

    found = search("")
    return Found(sorted(found.untracked), sorted(found.ignored) if ignored else [])
