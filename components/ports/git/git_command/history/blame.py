"""Tracing each line of a file back to the commit that brought it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from git_command.diffs.changes import Change, compare_commits
from git_command.diffs.lines import Method, find_edits, split_lines
from git_command.diffs.renames import find_renames
from git_command.history.ancestry import Queue
from git_command.storage.objects import FOLDER, Commit, Entry, Objects


class Version(NamedTuple):
    commit: str
    path: str
    entry: Entry


class Origin(NamedTuple):
    version: Version
    line: int
    """Its number in that version, from 0."""
    previous: Version | None


def find_version(objects: Objects, commit: str, path: str) -> Version | None:
    entry = objects.find(objects.tree_of(commit), path)
    return Version(commit, path, entry) if entry and entry.mode != FOLDER else None


def earlier_versions(objects: Objects, parents: list[str], version: Version) -> list[Version]:
    """The file in each parent that has it, under this name or another."""
    found = []
    for parent in parents:
        if same := find_version(objects, parent, version.path):
            found.append(same)
            continue
        removed = [c for c in compare_commits(objects, parent, version.commit) if c.status == "D"]
        changes = find_renames(objects, [*removed, Change(version.path, None, version.entry)])
        found += [Version(parent, c.source, c.old) for c in changes if c.source and c.old]
    return found


class Blame:
    """The search stops at the commits in `boundary`."""

    def __init__(
        self, objects: Objects, method: Method, boundary: Collection[str], *, first_parent: bool
    ) -> None:
        self._objects, self._method, self._boundary, self._first_parent = (
            objects,
            method,
            boundary,
            first_parent,
        )
        self._queue = Queue(objects)
        self._suspects: dict[str, dict[Version, list[tuple[int, int]]]] = {}
        self._origins: dict[int, Origin] = {}

    def trace(
        self, start: Version, lines: Iterable[int], parents: list[str] | None = None
    ) -> dict[int, Origin]:
        """Each line's origin. A version that isn't committed comes with the `parents` that it would have."""
        pairs = [(line, line) for line in lines]
        if parents is None:
            self._suspect(start, pairs)
        else:
            self._pass_on(
                start, pairs, [v for id in parents if (v := find_version(self._objects, id, start.path))]
            )
        for commit in self._queue:
            self._queue.seen.remove(commit.id)  # With clocks that were wrong, it may be reached again.
            for version, pairs in self._suspects.pop(commit.id).items():
                self._pass_on(version, pairs, self._earlier(commit, version))
        return self._origins

    def _suspect(self, version: Version, pairs: list[tuple[int, int]]) -> None:
        """Each pair is a line's number in this version, and in the one that is being blamed."""
        if pairs:
            self._suspects.setdefault(version.commit, {}).setdefault(version, []).extend(pairs)
            self._queue.add([version.commit])

    def _earlier(self, commit: Commit, version: Version) -> list[Version]:
        parents = commit.parents[: 1 if self._first_parent else None]
        return [] if commit.id in self._boundary else earlier_versions(self._objects, parents, version)

    def _pass_on(self, version: Version, pairs: list[tuple[int, int]], earlier: list[Version]) -> None:
        if same := next((other for other in earlier if other.entry.id == version.entry.id), None):
            self._suspect(same, pairs)
            return
        for other in earlier:
            old, new = (split_lines(self._objects.content(each.entry)) for each in (other, version))
            places: list[int | None] = []
            offset = 0
            for edit in find_edits(old, new, self._method):
                places += [
                    *range(len(places) + offset, edit.start),
                    *[None] * (edit.new_end - edit.new_start),
                ]
                offset = edit.end - edit.new_end
            places += range(len(places) + offset, len(old))
            self._suspect(other, [(place, final) for at, final in pairs if (place := places[at]) is not None])
            pairs = [pair for pair in pairs if places[pair[0]] is None]
        self._origins.update({final: Origin(version, at, next(iter(earlier), None)) for at, final in pairs})
