"""Choosing and printing changes, in the formats that the options ask for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dulwich.object_store import MemoryObjectStore
from unixkit.streams import decode, encode, stdout

from git_command.diffs import binary, stats
from git_command.diffs.changes import Change
from git_command.diffs.lines import HEADINGS, Hunk, find_edits, hunks, split_lines
from git_command.diffs.options import DiffOptions
from git_command.diffs.renames import find_renames
from git_command.diffs.words import mark_words
from git_command.files.attributes import Attributes, is_binary
from git_command.storage.objects import ZERO, Entry, Objects
from git_command.storage.repository import Repository
from git_command.text import quote

_NO_NEWLINE = b"\n\\ No newline at end of file\n"
_FAULTS = {
    "trailing whitespace": re.compile(rb"[ \t\r]\n?\Z"),
    "space before tab in indent": re.compile(rb"\A\t* [ \t]*\t"),
}
_CONFLICT_MARKER = re.compile(rb"(?:<{7}|={7}|>{7}|\|{7})\s")


def whitespace_faults(line: bytes) -> list[str]:
    return [name for name, pattern in _FAULTS.items() if pattern.search(line)]


class Differ:
    """Without a repository, it can only compare blobs that were put among `objects.unsaved`."""

    def __init__(self, repo: Repository | None, options: DiffOptions) -> None:
        self.repo, self.options = repo, options
        self.objects = repo.objects if repo else Objects(MemoryObjectStore())
        self._attributes = repo and Attributes(repo)
        self.found_faults = False

    def select(self, changes: Iterable[Change]) -> list[Change]:
        """Apply the options that pair changes and filter them."""
        options = self.options
        chosen = [
            c.reversed() if options.reverse else c for c in changes if c.path.startswith(options.folder)
        ]
        if options.folder:
            chosen = [change._replace(path=change.path.removeprefix(options.folder)) for change in chosen]
        if options.renames is not None:
            chosen = find_renames(self.objects, chosen, options.renames, copies=options.copies)
        if wanted := re.sub("[a-z]", "", options.letters):
            chosen = [change for change in chosen if change.status in wanted]
        return [c for c in chosen if c.status.lower() not in options.letters and self._passes_pickaxe(c)]

    def _passes_pickaxe(self, change: Change) -> bool:
        if counted := self.options.counted:
            old, new = (
                len(counted.findall(decode(self.objects.content(e)))) for e in (change.old, change.new)
            )
            return old != new
        if wanted := self.options.changed_line:
            lines = (line for hunk in self.hunks(change) or [] for line in hunk.lines if line[:1] != b" ")
            return any(wanted.search(decode(line[1:].removesuffix(b"\n"))) for line in lines)
        return True

    def hunks(self, change: Change) -> list[Hunk] | None:
        """None for a binary file."""
        driver = self._attributes and self._attributes.of(self.options.folder + change.path).get("diff")
        contents = [self.objects.content(entry) for entry in (change.old, change.new)]
        if (
            not self.options.text
            and driver is not True
            and (driver is False or any(map(is_binary, contents)))
        ):
            return None
        old, new = map(split_lines, contents)
        context = self.options.context
        if driver in HEADINGS:
            context = replace(context, heading=HEADINGS[str(driver)])
        return list(hunks(old, new, find_edits(old, new, self.options.method), context))

    def differs(self, changes: Sequence[Change]) -> bool:
        """Whether anything is left once the white space that the options overlook is set aside."""
        if self.options.method.whitespace or self.options.context.ignore_blank:
            return any(any(self.patch(change)) for change in changes)
        return bool(changes)

    def print(self, changes: Iterable[Change]) -> None:
        for piece in self.render(self.select(changes)):
            stdout.write(piece)

    def render(self, changes: Sequence[Change]) -> Iterator[bytes]:
        formats = self.options.formats
        overview = "".join(self.overview(changes))
        yield encode(overview)
        if "check" in formats:
            yield from (line for change in changes for line in self._check(change))
        if "patch" in formats and changes:
            if overview:
                yield b"\0" if self.options.zero else b"\n"
            yield from (piece for change in changes for piece in self.patch(change))

    def overview(self, changes: Sequence[Change]) -> Iterator[str]:
        """All the formats that take a line for each file."""
        formats = self.options.formats
        if formats & {"raw", "name-only", "name-status"}:
            yield from map(self._listing, changes)
        if formats & {"numstat", "stat", "shortstat"} and (
            counts := list(filter(None, map(self._count, changes)))
        ):
            if "numstat" in formats:
                yield from stats.numstat(counts, zero=self.options.zero)
            if "stat" in formats:
                yield from stats.stat(counts, self.options.stat)
            if "shortstat" in formats:
                yield stats.shortstat(counts)
        if "summary" in formats:
            yield from stats.summary(changes)

    def short_id(self, entry: Entry | None, length: int | None = None) -> str:
        id, length = entry.id if entry else ZERO, length or self.options.abbreviation
        return self.repo.abbreviate(id, length) if self.repo else id[: length or 7]

    def _listing(self, change: Change) -> str:
        fields = [change.path]
        if "name-only" not in self.options.formats:
            status = change.status + (f"{change.similarity:03}" if change.mark in ("R", "C") else "")
            if "raw" in self.options.formats:
                sides = (change.old, change.new)
                modes = [f"{side.mode if side else 0:06o}" for side in sides]
                ids = [self.short_id(None if s and s.id in self.objects.unsaved else s) for s in sides]
                status = ":" + " ".join([*modes, *ids, status])
            fields = [status, *filter(None, [change.mark and change.source]), change.path]
        return "\0".join(fields) + "\0" if self.options.zero else "\t".join(map(quote, fields)) + "\n"

    def _count(self, change: Change) -> stats.Count | None:
        if change.mark == "U":
            return stats.Count(change, 0, 0)
        found = self.hunks(change)
        if found is None:
            old, new = self.objects.content(change.old), self.objects.content(change.new)
            return stats.Count(change, *((0, 0) if old == new else (len(new), len(old))), is_binary=True)
        if not found and _is_plain_edit(change):
            return None
        signs = bytes([line[0] for hunk in found for line in hunk.lines])
        return stats.Count(change, signs.count(b"+"), signs.count(b"-"))

    def patch(self, change: Change) -> Iterator[bytes]:
        if change.mark == "U":
            yield encode(f"* Unmerged path {change.path}\n")
            return
        if change.status == "T":
            yield from self.patch(change._replace(new=None))
            yield from self.patch(change._replace(old=None))
            return
        found, options = self.hunks(change), self.options
        if found == [] and _is_plain_edit(change):
            return
        prefixes = options.prefixes[::-1] if options.reverse else options.prefixes
        old, new = (
            quote(a + b.lstrip("/")) for a, b in zip(prefixes, (change.old_path, change.path), strict=True)
        )
        whole_ids = options.full_index or (options.binary and found is None)
        yield encode(f"diff --git {old} {new}\n" + "".join(self._header(change, whole_ids)))
        old, new = old if change.old else "/dev/null", new if change.new else "/dev/null"
        if found:
            old, new = (name + "\t" * (" " in name) for name in (old, new))
            yield encode(f"--- {old}\n+++ {new}\n")
            yield from map(self._hunk_text, found)
        elif found is None and not (change.old and change.new and change.old.id == change.new.id):
            if options.binary:
                sides = (binary.encode_literal(self.objects.content(e)) for e in (change.new, change.old))
                yield b"GIT binary patch\n" + b"".join(sides)
            else:
                yield encode(f"Binary files {old} and {new} differ\n")

    def _hunk_text(self, hunk: Hunk) -> bytes:
        if self.options.words:
            return hunk.header + mark_words(hunk.lines, self.options.words, self.options.word_pattern)
        return hunk.header + b"".join(
            [line if line[-1:] == b"\n" else line + _NO_NEWLINE for line in hunk.lines]
        )

    def _header(self, change: Change, whole_ids: bool) -> Iterator[str]:
        old, new = change.old, change.new
        if old and new and old.mode != new.mode:
            yield f"old mode {old.mode:06o}\nnew mode {new.mode:06o}\n"
        elif not (old and new) and (only := old or new):
            yield f"{'new' if new else 'deleted'} file mode {only.mode:06o}\n"
        if change.mark:
            verb = "rename" if change.mark == "R" else "copy"
            yield f"similarity index {change.similarity}%\n"
            yield f"{verb} from {quote(change.old_path)}\n{verb} to {quote(change.path)}\n"
        if not (old and new and old.id == new.id):
            ids = "..".join(self.short_id(entry, len(ZERO) if whole_ids else None) for entry in (old, new))
            yield (
                f"index {ids} {old.mode:06o}\n" if old and new and old.mode == new.mode else f"index {ids}\n"
            )

    def _check(self, change: Change) -> Iterator[bytes]:
        def complaint(number: int, text: str) -> bytes:
            self.found_faults = True
            return encode(f"{change.path}:{number}: {text}\n")

        for hunk in self.hunks(change) or []:
            for number, line in enumerate((x for x in hunk.lines if x[:1] != b"-"), hunk.span.new_start + 1):
                if line[:1] == b"+" and _CONFLICT_MARKER.match(line, 1):
                    yield complaint(number, "leftover conflict marker")
                if line[:1] == b"+" and (faults := whitespace_faults(line[1:])):
                    yield complaint(number, ", ".join(faults) + ".") + line.removesuffix(b"\n") + b"\n"
        old, new = (self.objects.content(entry) for entry in (change.old, change.new))
        blanks_before, blanks = (max(data[len(data.rstrip()) :].count(b"\n") - 1, 0) for data in (old, new))
        if blanks > blanks_before and not is_binary(new):
            yield complaint(new.count(b"\n") - blanks + 1, "new blank line at EOF.")


def _is_plain_edit(change: Change) -> bool:
    return bool(change.old and change.new and not change.mark and change.old.mode == change.new.mode)


def print_stat(repo: Repository, changes: Iterable[Change], *formats: str) -> None:
    """The summary that follows a commit or a merge."""
    Differ(repo, DiffOptions({*formats, "summary"})).print(changes)
