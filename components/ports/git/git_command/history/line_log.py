"""Ranges of lines, and following one back through history for `log -L`."""

import re
from collections.abc import Iterable, Iterator

from unixkit.errors import UsageError
from unixkit.streams import encode

from git_command.diffs.lines import Edit, Method, find_edits, split_lines
from git_command.errors import Fatal
from git_command.history.blame import Version, earlier_versions
from git_command.patterns import compile_regex
from git_command.storage.objects import Commit, Objects
from git_command.text import plural

_PLACE = r"(\^?/(?:[^/\\]|\\.)*/|[-+]?\d{0,9})"


def parse_lines(text: str, lines: list[str], path: str) -> range:
    """The lines, counted from 0, that `10,20`, `10,+5`, `/regex/,+3` or `:function` names."""

    def find(pattern: str, start: int, only: str = "") -> int:
        wanted = compile_regex(pattern, None)
        for at in range(start, len(lines)):
            if re.match(only, lines[at]) and wanted.search(lines[at]):
                return at + 1
        raise Fatal(f"-L parameter '{pattern}' starting at line {start + 1}: no match")

    if text.startswith(":"):
        first = find(text[1:], 0, "[A-Za-z_$]")
        return range(
            first - 1,
            next((n for n in range(first, len(lines)) if re.match("[A-Za-z_$]", lines[n])), len(lines)),
        )
    if (
        not (parts := re.fullmatch(f"{_PLACE}(?:,{_PLACE})?", text))
        or parts[1][:1] in ("+", "-")
        or parts[2] in ("+", "-")
    ):
        raise UsageError(f"invalid -L range '{text}'")
    start, end = parts[1], parts[2] or ""
    first = find(start.lstrip("^")[1:-1], 0) if "/" in start else int(start or 1)
    if not 0 < first <= len(lines):
        raise Fatal(
            f"file {path} has only {plural(len(lines), 'line')}" if first else "-L invalid line number: 0"
        )
    if end[:1] in ("+", "-"):
        last = first + int(end) - (1 if end[0] == "+" else -1)
    else:
        last = find(end[1:-1], first) if "/" in end else int(end or len(lines))
    return range(max(min(first, last), 1) - 1, min(max(first, last), len(lines)))


class LineLog:
    """Follows some lines of a file. It must be shown the commits in topological order."""

    def __init__(self, objects: Objects, start: Version, lines: range) -> None:
        self._objects = objects
        self._followed = {start.commit: (start, lines)}
        self.patches: dict[str, bytes] = {}

    def touching(self, commits: Iterable[Commit]) -> Iterator[Commit]:
        for commit in commits:
            if commit.id in self._followed and self._pass_on(commit, *self._followed.pop(commit.id)):
                yield commit
            if not self._followed:
                return

    def _pass_on(self, commit: Commit, version: Version, span: range) -> bool:
        new, steps = split_lines(self._objects.content(version.entry)), []
        for before in earlier_versions(self._objects, commit.parents, version):
            old = split_lines(self._objects.content(before.entry))
            edits = [] if before.entry == version.entry else find_edits(old, new, Method(by_indent=False))
            touched = [edit for edit in edits if edit.new_start < span.stop and span.start < edit.new_end]
            if not touched:
                self._follow(before, _old_span(span, edits))
                return False
            steps.append((before, _old_span(span, edits), _body(old, new, span, touched)))
        for before, old_span, _ in steps:
            self._follow(before, old_span)
        if len(commit.parents) < 2:
            added = [b"+" + line for line in new[span.start : span.stop]]
            source, old_span, body = (
                (f"a/{steps[0][0].path}", *steps[0][1:]) if steps else ("", range(0), added)
            )
            header = f"diff --git {source or 'a/' + version.path} b/{version.path}\n"
            header += f"--- {source or '/dev/null'}\n+++ b/{version.path}\n"
            first = old_span.start + bool(old_span.stop)
            header += f"@@ -{first},{len(old_span)} +{span.start + 1},{len(span)} @@\n"
            self.patches[commit.id] = encode(header) + b"".join(x.removesuffix(b"\n") + b"\n" for x in body)
        return True

    def _follow(self, version: Version, span: range) -> None:
        if span:
            other = self._followed.get(version.commit, (version, span))[1]
            self._followed[version.commit] = (
                version,
                range(min(span.start, other.start), max(span.stop, other.stop)),
            )


def _old_span(span: range, edits: list[Edit]) -> range:
    """Where the lines were before the edits. It takes in all of an edit that it touches."""
    start, stop = span.start, span.stop
    for edit in edits:
        if edit.new_start <= span.start:
            start = edit.start if span.start < edit.new_end else span.start + edit.end - edit.new_end
        if edit.new_start < span.stop:
            stop = edit.end + max(span.stop - edit.new_end, 0)
    return range(start, stop)


def _body(old: list[bytes], new: list[bytes], span: range, edits: list[Edit]) -> list[bytes]:
    lines, at = [], span.start
    for edit in edits:
        lines += [b" " + line for line in new[at : edit.new_start]]
        lines += [b"-" + line for line in old[edit.start : edit.end]]
        lines += [b"+" + line for line in new[max(at, edit.new_start) : min(edit.new_end, span.stop)]]
        at = edit.new_end
    return lines + [b" " + line for line in new[at : span.stop]]
