"""Reviewing what guests did to the copy of a folder, and carrying that over to the folder itself."""

import json
import os
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import dirname
from typing import Literal

from witbox._errors import Conflict, FileError
from witbox._files.diff import hunks
from witbox._files.filesystem import Copy
from witbox._files.fingerprints import DIRECTORY, fingerprint, fingerprints_of, mode_in
from witbox._files.git_folder import steers_git
from witbox._files.ignoring import Exclusions
from witbox._files.project import fingerprint_at, opened, parents
from witbox._files.scratch import DRAFT_NAME
from witbox._files.transaction import Step, Transaction, exclusively, recover
from witbox._files.walk import walk
from witbox_registry.errors import WitboxError

MAX_DIFFED = 1 << 20
"""A larger file is only said to differ."""


@dataclass(frozen=True)
class Change:
    """One file, link or empty folder of a copy mount that is no longer as it was."""

    path: str
    """As the sandbox sees it."""
    kind: Literal["added", "modified", "deleted"]
    diff: str = field(repr=False)
    """What applying it would do to the folder, in git's format, with paths from the top of the mount."""
    conflict: str | None
    """Why it cannot be applied."""
    _review: "Review" = field(repr=False, compare=False)
    _within: str = field(repr=False)
    _after: str | None = field(repr=False)


class Review:
    """Compares one copy with its folder. Paths start at the top of both."""

    def __init__(self, start: bytes, copy: Copy, protected: Sequence[Path]) -> None:
        self._start, self.copy = os.fsdecode(start), copy
        self._protected = {str(file.resolve()).casefold() for file in protected}
        self._kept_folders: set[str] = set()

    def changes(self) -> list[Change]:
        with _reported(f"compare {self._start} with its folder"):
            recover(self.copy.source)
            before, left_out = self.copy.original, self.copy.mount and Exclusions(self.copy.mount)
            skipped: list[str] = []

            def skip(path: str, is_folder: bool) -> bool:
                if matches := bool(left_out and left_out.matches(path, is_folder)):
                    skipped.append(path)
                return matches

            after = fingerprints_of(self.copy.folder, skip)
            self._kept_folders = {path for path, found in after.items() if found == DIRECTORY}
            filled = set(map(dirname, [*before, *after, *skipped]))
            batch = {
                path: after.get(path)
                for path in sorted({*before, *after})
                if before.get(path) != after.get(path)
                and not (left_out and left_out.covers(path, (after.get(path) or before[path]) == DIRECTORY))
                # A folder comes and goes with what is in it.
                and not (path in filled and {before.get(path), after.get(path)} == {None, DIRECTORY})
            }
            return [self._describe(path, batch) for path in batch]

    def conflict(self, path: str, batch: Mapping[str, str | None]) -> str | None:
        """`batch` has what each path is to become, for all that would be applied together."""
        now, wanted = self._now(path), batch[path]
        if (os.fsdecode(self.copy.source) + path).casefold() in self._protected:
            return "it is one of the sandbox's own files"
        if any(map(DRAFT_NAME.fullmatch, os.fsencode(path).split(b"/"))) and wanted:
            return "witbox keeps that name for its own drafts"
        if now not in (self.copy.original.get(path), wanted):
            return "it has also changed outside the sandbox"
        if wanted is None:
            return None
        if self.copy.mount and now != wanted and self._steers_git(path, wanted):
            return "it could make git run a program"
        if stat.S_ISLNK(mode_in(wanted)) and leads_out(path, self._reviewed(path, wanted)):
            return "it is a link that could lead out of the folder"
        for parent in parents(path):
            if self._now(parent) not in (None, DIRECTORY) and batch.get(parent) != DIRECTORY:
                return f"{self._start}{parent} is not a folder outside the sandbox"
        if now == DIRECTORY != wanted and not self._is_emptied(path, batch):
            return "it would replace a folder that has files in it"
        return None

    def plan(self, batch: Mapping[str, str | None]) -> list[Step]:
        """The steps that make the folder match a batch that has no conflict."""
        source, steps = self.copy.source, []
        folders = {path for path, wanted in batch.items() if wanted == DIRECTORY}
        folders |= {parent for path, wanted in batch.items() if wanted for parent in parents(path)}
        found = {path: self._now(path) for path in sorted({*batch, *folders, *self._emptied(batch)})}
        for path, now in reversed(found.items()):
            if now == DIRECTORY and path not in folders:
                mode = stat.S_IMODE(os.lstat(source + os.fsencode(path)).st_mode)
                steps.append(Step("rmdir", path, f"{mode:o}"))
            elif now not in (None, DIRECTORY) and batch.get(path, now) in (None, DIRECTORY):
                steps.append(Step("remove", path))
        for path, now in found.items():
            if path in folders:
                steps += [Step("mkdir", path)] * (now != DIRECTORY)
            elif (wanted := batch.get(path)) and wanted != now:
                steps.append(Step("add" if now in (None, DIRECTORY) else "replace", path, wanted))
        return steps

    def stage(self, steps: Sequence[Step], transaction: Transaction) -> None:
        """Give the transaction each new file, which must still be as it was reviewed."""
        for number, step in enumerate(steps):
            if step.action in ("add", "replace"):
                with ExitStack() as reading:
                    try:
                        mode, content = reading.enter_context(opened(self.copy.folder, step.path))
                    except (FileNotFoundError, NotADirectoryError):
                        raise self._stale(step.path) from None
                    same_kind = stat.S_IFMT(mode) == stat.S_IFMT(mode_in(step.detail))
                    if not (same_kind and transaction.stage(number, step, content)):
                        raise self._stale(step.path)

    def note_applied(self, batch: Mapping[str, str | None]) -> None:
        for path in self._emptied(batch):
            self.copy.original.pop(path, None)
        for path, wanted in batch.items():
            if wanted:
                self.copy.original.update({**dict.fromkeys(parents(path), DIRECTORY), path: wanted})
            else:
                self.copy.original.pop(path, None)

    def _emptied(self, batch: Mapping[str, str | None]) -> set[str]:
        """The folders that went from the copy along with the batch's deleted files."""
        deleted = (path for path, wanted in batch.items() if wanted is None)
        return {parent for path in deleted for parent in parents(path)} - self._kept_folders

    def _describe(self, path: str, batch: Mapping[str, str | None]) -> Change:
        now, after = self._now(path), batch[path]
        old, new = _excerpt(self.copy.source, path, ours=False), self._reviewed(path, after)
        return Change(
            self._start + path,
            "deleted" if after is None else "modified" if path in self.copy.original else "added",
            "" if now == after else _diff(path, now, after, old, new),
            self.conflict(path, batch),
            self,
            path,
            after,
        )

    def _reviewed(self, path: str, wanted: str | None) -> bytes:
        """Its content in the copy. A running job must not get one thing shown, and another applied."""
        data = _excerpt(self.copy.folder, path) if wanted else b""
        if wanted and len(data) <= MAX_DIFFED and fingerprint(mode_in(wanted), [data]) != wanted:
            raise self._stale(path)
        return data

    def _steers_git(self, path: str, wanted: str) -> bool:
        def contents() -> tuple[bytes, bytes]:
            return _excerpt(self.copy.source, path, ours=False), self._reviewed(path, wanted)

        return wanted != DIRECTORY and steers_git(path, stat.S_ISLNK(mode_in(wanted)), contents)

    def _stale(self, path: str) -> Conflict:
        name = _quoted(self._start + path)
        return Conflict(f"{name} has changed in the sandbox since it was reviewed. Call changes() again.")

    def _now(self, path: str) -> str | None:
        return fingerprint_at(self.copy.source, path, ours=False)

    def _is_emptied(self, path: str, batch: Collection[str]) -> bool:
        for _, above, name, status in walk(self.copy.source + os.fsencode(path)):
            inner = f"{path}/{os.fsdecode(b'/'.join([*above, name]))}"
            goes_with_its_files = stat.S_ISDIR(status.st_mode) and inner in self.copy.original
            if inner not in batch and not goes_with_its_files:
                return False
        return True


def apply(changes: Sequence[Change], copies: Collection[Copy]) -> None:
    """Make all of these changes, or raise and make none."""
    if not all(isinstance(change, Change) and change._review.copy in copies for change in changes):
        raise WitboxError("apply takes a list of changes from this sandbox's own changes().")
    batches: dict[Review, dict[str, str | None]] = {}
    for change in sorted(changes, key=lambda change: change.path):
        batches.setdefault(change._review, {})[change._within] = change._after
    with _reported("apply the changes", " Nothing was applied."), ExitStack() as cleanup:
        for source in sorted({review.copy.source for review in batches}):
            cleanup.enter_context(exclusively(source))
        _refuse_conflicts(changes, batches)
        work = []
        for review, batch in batches.items():
            transaction = cleanup.enter_context(closing(Transaction(review.copy.source)))
            review.stage(steps := review.plan(batch), transaction)
            work.append((transaction, steps))
        _refuse_conflicts(changes, batches)  # Writing the new files may have taken a while.
        for transaction, steps in work:
            transaction.run(steps)
        for transaction, _ in work:
            transaction.commit()
    for review, batch in batches.items():
        review.note_applied(batch)


def _refuse_conflicts(changes: Sequence[Change], batches: Mapping[Review, Mapping[str, str | None]]) -> None:
    conflicts = [
        f"\n  {_quoted(change.path)}: {reason}"
        for change in changes
        if (reason := change._review.conflict(change._within, batches[change._review]))
    ]
    if conflicts:
        raise Conflict(f"Nothing was applied. Settle these, or leave them out:{''.join(conflicts[:20])}")


def leads_out(path: str, target: bytes) -> bool:
    """A `..` after a name could climb out by way of another link, so only leading ones are allowed."""
    names = [name for name in target.split(b"/") if name not in (b"", b".")]
    climbs = names.count(b"..")
    return target.startswith(b"/") or b".." in names[climbs:] or climbs > len(parents(path))


def _excerpt(top: bytes, path: str, *, ours: bool = True) -> bytes:
    """Enough of its content to tell whether it is too large for a diff."""
    data = b""
    with suppress(FileNotFoundError, NotADirectoryError), opened(top, path, ours=ours) as (_, content):
        while len(data) <= MAX_DIFFED and (chunk := next(content, b"")):
            data += chunk
    return data


def _diff(path: str, before: str | None, after: str | None, old: bytes, new: bytes) -> str:
    left, right = _quoted(f"a{path}"), _quoted(f"b{path}")
    old_mode, new_mode = (found and f"{mode_in(found):06o}" for found in (before, after))
    lines = [f"diff --git {left} {right}\n"]
    if not before:
        left = "/dev/null"
        lines.append(f"new file mode {new_mode}\n")
    elif not after:
        right = "/dev/null"
        lines.append(f"deleted file mode {old_mode}\n")
    elif old_mode != new_mode:
        lines += [f"old mode {old_mode}\n", f"new mode {new_mode}\n"]
    if max(len(old), len(new)) > MAX_DIFFED or b"\0" in old + new:
        return "".join([*lines, f"Binary files {left} and {right} differ\n"])
    if old != new:
        lines += [f"--- {left}\n", f"+++ {right}\n", *hunks(old, new)]
    return "".join(lines)


def _quoted(name: str) -> str:
    """A guest chose it, so it must not be able to pass for a line of the diff."""
    return name if name.isprintable() and '"' not in name else json.dumps(name)


@contextmanager
def _reported(action: str, outcome: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = f"{_quoted(os.fsdecode(error.filename))}: " if isinstance(error.filename, bytes) else ""
        raise FileError(f"Cannot {action}: {name}{error.strerror}.{outcome}") from error
