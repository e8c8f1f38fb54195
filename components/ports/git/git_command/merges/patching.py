"""Applying patches to the working tree and the index."""

from collections.abc import Sequence
from typing import NamedTuple

from unixkit.streams import encode

from git_command.diffs.lines import WHITESPACE, split_lines
from git_command.diffs.patches import FilePatch, Fragment, fit
from git_command.errors import Failure
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.merges.text import merge_text
from git_command.merges.trees import make_rules
from git_command.storage import disk
from git_command.storage.index import Stages, check_path
from git_command.storage.objects import FILE, Entry, hash_object
from git_command.text import note, plural


class How(NamedTuple):
    uses_index: bool = True
    worktree: bool = True
    three_way: bool = False
    reject: bool = False
    loose: bool = False
    """Whether context matches in spite of its white space."""
    anchored: bool = True
    verbose: bool = False


class Patcher:
    """Works out every file's new content before it writes any."""

    def __init__(self, tree: Worktree, how: How) -> None:
        self._tree, self._how, self._objects = tree, how, tree.repo.objects
        self._key = WHITESPACE["ignore-space-change"] if how.loose else bytes
        self._results: dict[str, Entry | None] = {}
        self._conflicts: dict[str, Stages] = {}
        self._rejects: dict[str, list[Fragment]] = {}

    def check(self, patches: Sequence[FilePatch]) -> None:
        if problems := [text for patch in patches if (text := self._attempt(patch))]:
            raise Failure("\n".join(problems))

    def _attempt(self, patch: FilePatch) -> str | None:
        """Say why the patch doesn't apply, if it doesn't."""
        if self._how.verbose:
            note(f"Checking patch {patch.path}...")
        for path in filter(None, (patch.old_path, patch.new_path)):
            check_path(path)
            if any(
                (entry := self._current(folder)) and not entry.is_regular for folder in disk.parents(path)
            ):
                return f"error: affected file '{path}' is beyond a symbolic link"
        place = "index" if self._how.uses_index else "working directory"
        old = self._current(patch.old_path) if patch.old_path else None
        if not old and not patch.is_git and [fragment.old_start for fragment in patch.fragments] == [0]:
            patch.old_path = None
        if patch.old_path and not old:
            problem = "does not exist in index" if self._how.uses_index else "No such file or directory"
            return f"error: {patch.old_path}: {problem}"
        if (
            patch.old_path
            and self._how.uses_index
            and self._how.worktree
            and self._tree.is_dirty(patch.old_path)
        ):
            return f"error: {patch.old_path}: does not match index"
        if patch.new_path and patch.new_path != patch.old_path and self._is_taken(patch.new_path):
            return f"error: {patch.new_path}: already exists in {place}"
        try:
            data = self._merged(patch, old) if self._how.three_way else None
            data = self._patched(patch, self._objects.content(old)) if data is None else data
            if data and not patch.new_path:
                raise Failure("error: removal patch leaves file contents")
        except Failure as error:
            return f"{error}\nerror: {patch.old_path or patch.path}: patch does not apply"
        if patch.old_path and patch.mark != "C":
            self._results[patch.old_path] = None
        if patch.new_path:
            self._results[patch.new_path] = self._hold(patch.new_mode or (old.mode if old else FILE), data)
        return None

    def _hold(self, mode: int, data: bytes) -> Entry:
        entry = Entry(mode, hash_object("blob", data))
        self._objects.unsaved[entry.id] = lambda: data
        return entry

    def _current(self, path: str) -> Entry | None:
        if path in self._results:
            return self._results[path]
        return self._tree.index.entries.get(path) if self._how.uses_index else self._tree.entry(path)

    def _is_taken(self, path: str) -> bool:
        is_on_disk = path not in self._results and self._how.worktree and self._tree.status(path)
        return bool(self._current(path) or is_on_disk)

    def _patched(self, patch: FilePatch, data: bytes) -> bytes:
        if patch.is_binary:
            if not patch.binary:
                raise Failure(f"error: cannot apply binary patch to '{patch.path}' without full index line")
            if patch.old_path and hash_object("blob", data) != patch.old_id:
                raise Failure(
                    f"error: the patch applies to '{patch.path}' ({patch.old_id}), "
                    "which does not match the current contents."
                )
            return patch.apply_binary(data)
        lines = split_lines(data)
        for fragment in patch.fragments:
            if fit(lines, fragment, self._key, anchored=self._how.anchored) is None:
                if not self._how.reject:
                    raise Failure(f"error: patch failed: {patch.old_path}:{fragment.old_start}")
                self._rejects.setdefault(patch.path, []).append(fragment)
        return b"".join(lines)

    def _merged(self, patch: FilePatch, ours: Entry | None) -> bytes | None:
        repo = self._tree.repo
        if not (
            ours and patch.new_path and patch.fragments and (id := revisions.find(repo, patch.old_id, "blob"))
        ):
            return None
        base = self._objects.read(id)[1]
        theirs = self._patched(patch, base)
        text, conflicts = merge_text(
            base, self._objects.content(ours), theirs, make_rules(repo, "base", "ours", "theirs")
        )
        note(f"Applied patch to '{patch.path}' {'with conflicts' if conflicts else 'cleanly'}.")
        if conflicts:
            self._conflicts[patch.path] = (
                Entry(ours.mode, id),
                ours,
                Entry(ours.mode, self._objects.write("blob", theirs)),
            )
        return text

    def write(self) -> bool:
        """Make the changes that were checked, and say whether they left no conflict or reject."""
        tree, index = self._tree, self._tree.index
        for path, entry in sorted(self._results.items(), key=lambda result: bool(result[1])):
            if self._how.worktree and entry:
                tree.write(path, entry)
            elif self._how.worktree:
                tree.delete(path)
            if self._how.uses_index:
                index.put(
                    path,
                    entry and Entry(entry.mode, self._objects.write("blob", self._objects.content(entry))),
                )
            if entry and self._how.verbose and path not in self._rejects:
                note(f"Applied patch {path} cleanly.")
        for path, stages in self._conflicts.items():
            index.put_conflict(path, stages)
            note(f"U {path}")
        if self._how.uses_index:
            index.save()
        for path, fragments in self._rejects.items():
            note(f"Applying patch {path} with {plural(len(fragments), 'reject')}...")
            text = encode(f"diff a/{path} b/{path}\t(rejected hunks)\n") + b"".join(
                fragment.text for fragment in fragments
            )
            tree.write(f"{path}.rej", self._hold(FILE, text))
        return not (self._conflicts or self._rejects)
