"""Printing commits one after another, each with its diff and its part of the graph."""

from collections.abc import Iterable

from unixkit.streams import encode, stdout

from git_command.diffs.changes import Change, compare_commits
from git_command.diffs.combined import combined_patch
from git_command.diffs.lines import split_lines
from git_command.diffs.printing import Differ
from git_command.diffs.renames import find_renames
from git_command.files.pathspec import Pathspec
from git_command.history.graph import Graph
from git_command.history.pretty import Pretty, Visit
from git_command.history.walk import Walk
from git_command.storage.objects import Commit
from git_command.text import quote, say


class LogPrinter:
    """`merges` says what a merge is compared with, in the words of `--diff-merges`."""

    def __init__(self, pretty: Pretty, differ: Differ, pathspec: Pathspec, merges: str = "off") -> None:
        self._pretty, self._differ, self._pathspec, self._merges = pretty, differ, pathspec, merges
        self._objects = differ.objects
        self.walk: Walk | None = None
        self.graph: Graph | None = None
        self.marks_sides = False
        self.follows = False
        self.has_printed = False
        self._ended_line = True
        self._changes: dict[str, list[list[Change]]] = {}

    def keeps(self, commit: Commit) -> bool:
        """Whether the commit has a change that the diff's filters want. Ask in order, newest first."""
        options = self._differ.options
        if not (self.follows or options.letters or options.counted or options.changed_line):
            return True
        changes = self._compare(commit)
        if any(changes):
            self._changes[commit.id] = changes
        return any(changes)

    def _compare(self, commit: Commit) -> list[list[Change]]:
        """The changes from each parent that counts."""
        parents: list[str | None] = [*commit.parents] or [None]
        if len(parents) > 1:
            parents = parents[: {"off": 0, "first-parent": 1}.get(self._merges)]
        return [self._changes_from(parent, commit) for parent in parents]

    def _changes_from(self, parent: str | None, commit: Commit) -> list[Change]:
        changes = compare_commits(self._objects, parent, commit.id, self._pathspec)
        if self.follows and parent and [change.status for change in changes] == ["A"]:
            removed = [c for c in compare_commits(self._objects, parent, commit.id) if c.status == "D"]
            changes = [c for c in find_renames(self._objects, removed + changes) if c.new]
            self._pathspec = Pathspec.exactly(changes[0].old_path)
        return self._differ.select(changes)

    def print(self, commit: Commit, visit: Visit | None = None) -> None:
        formats = self._differ.options.formats
        sides = (self._changes.pop(commit.id, []) or self._compare(commit)) if formats else []
        if self.graph and self.walk:
            self.graph.add(commit.id, self.walk.edges(commit), self._side(commit) or "*")
        if len(sides) > 1 and self._merges == "separate" and any(sides):
            for parent, changes in zip(commit.parents, sides, strict=True):
                if changes:
                    self._message(commit, visit, parent)
                    self._diff(changes)
            return
        self._message(commit, visit)
        if len(sides) > 1 and self._merges != "separate":
            self._lines([b"\n" * (not self._pretty.is_empty), *self._combined(sides)])
        elif sides and sides[0]:
            self._diff(sides[0])

    def print_with(self, commit: Commit, patch: bytes) -> None:
        self._message(commit, None)
        self._lines([patch])

    def _side(self, commit: Commit) -> str:
        return ("<" if commit.id in self.walk.left else ">") if self.walk and self.marks_sides else ""

    def _message(self, commit: Commit, visit: Visit | None, against: str = "") -> None:
        pretty, graph, end = self._pretty, self.graph, "\0" if self._differ.options.zero else "\n"
        if self.has_printed and not pretty.is_terminated:
            say(graph.gap() if graph and self._ended_line else "", end)
        parents = self.walk.parents(commit) if self.walk else commit.parents
        text = pretty.text(commit, parents, "" if graph else self._side(commit), visit, against)
        self.has_printed, self._ended_line = True, text.endswith("\n")
        if graph:
            first, *rest = text.removesuffix("\n").split("\n")
            rows = [graph.opening() + first, *(graph.row() + line for line in rest), *graph.remainder()]
            text = "\n".join(rows) + "\n" * self._ended_line
        if pretty.is_terminated and not pretty.is_empty:
            text += (graph.row() if graph and self._ended_line else "") + end
        say(text, "")

    def _diff(self, changes: list[Change]) -> None:
        if self._pretty.name != "oneline" and not self._pretty.is_empty:
            self._lines([b"---\n" if self._differ.options.formats >= {"stat", "patch"} else b"\n"])
        self._lines(self._differ.render(changes))

    def _combined(self, sides: list[list[Change]]) -> Iterable[bytes]:
        differ, formats = self._differ, self._differ.options.formats
        by_path = [{change.path: change for change in changes} for changes in sides]
        merged = [
            [side[path] for side in by_path] for path in by_path[0] if all(path in side for side in by_path)
        ]
        if formats & {"name-only", "name-status", "raw"}:
            for changes in merged:
                letters = (
                    "" if "name-only" in formats else "".join(change.status for change in changes) + "\t"
                )
                yield encode(f"{letters}{quote(changes[0].path)}\n")
            return
        overview = encode("".join(differ.overview(sides[0])))
        yield overview
        if "patch" in formats and merged:
            yield b"\n" if overview else b""
            for changes in merged:
                yield from combined_patch(differ, changes, dense=self._merges == "dense-combined")

    def _lines(self, pieces: Iterable[bytes]) -> None:
        for piece in pieces:
            if graph := self.graph:
                piece = b"".join(graph.row().encode() + line for line in split_lines(piece))
            stdout.write(piece)
