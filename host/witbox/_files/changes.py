"""Reviewing what guests did to the copy of a folder, and carrying that over to the folder itself."""

import difflib
import errno
import itertools
import json
import os
import re
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import dirname
from typing import Literal

from witbox._errors import Conflict, FileError
from witbox._files.filesystem import Copy
from witbox._files.fingerprints import DIRECTORY, fingerprint, fingerprints_of, mode_in
from witbox._files.nodes import create, read_content
from witbox._files.tree import Place, Tree, Zone
from witbox._files.walk import FOLDER, remove_tree, walk
from witbox._streams.base import failure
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
    """One copy against its folder. Paths start at the top of both, and no link on the way is followed."""

    def __init__(self, start: bytes, copy: Copy, protected: Sequence[Path]) -> None:
        self._start, self.copy = os.fsdecode(start), copy
        self._protected = {str(file.resolve()).casefold() for file in protected}
        self._kept_folders: set[str] = set()

    def changes(self) -> list[Change]:
        with _reported(f"compare {self._start} with its folder"):
            before, after = self.copy.original, fingerprints_of(self.copy.folder)
            self._kept_folders = {path for path, found in after.items() if found == DIRECTORY}
            filled = set(map(dirname, [*before, *after]))
            batch = {
                path: after.get(path)
                for path in sorted({*before, *after})
                if before.get(path) != after.get(path)
                # A folder comes and goes with what is in it.
                and not (path in filled and {before.get(path), after.get(path)} == {None, DIRECTORY})
            }
            return [self._describe(path, batch) for path in batch]

    def conflict(self, path: str, batch: Mapping[str, str | None]) -> str | None:
        """`batch` has what each path is to become, for all that would be applied together."""
        now, wanted = self._now(path), batch[path]
        if (os.fsdecode(self.copy.source) + path).casefold() in self._protected:
            return "it is one of the sandbox's own files"
        if now not in (self.copy.original.get(path), wanted):
            return "it has also changed outside the sandbox"
        if wanted is None:
            return None
        if stat.S_ISLNK(mode_in(wanted)) and _leads_out(path, self._reviewed(path, wanted)):
            return "it is a link that could lead out of the folder"
        for parent in _parents(path):
            if self._now(parent) not in (None, DIRECTORY) and batch.get(parent) != DIRECTORY:
                return f"{self._start}{parent} is not a folder outside the sandbox"
        if now == DIRECTORY != wanted and not self._is_emptied(path, batch):
            return "it would replace a folder that has files in it"
        return None

    def stage(self, batch: Mapping[str, str | None], cleanup: ExitStack) -> int:
        """Put each new file beside the folder's own, named by its place in the batch, ready to be moved."""
        drafts = self.copy.source + b"/.witbox-" + os.urandom(6).hex().encode()
        os.mkdir(drafts, 0o700)
        cleanup.callback(remove_tree, drafts)
        fd = os.open(drafts, FOLDER)
        cleanup.callback(os.close, fd)
        for number, (path, wanted) in enumerate(batch.items()):
            if wanted is None or wanted == DIRECTORY:
                continue
            name, mode = b"%d" % number, mode_in(wanted)
            with suppress(FileNotFoundError, NotADirectoryError), _opened(self.copy.folder, path) as found:
                create(fd, name, mode, found[1])
            if _fingerprint(drafts, f"/{number}", ours=True) != wanted:
                raise self._stale(path)
        return fd

    def commit(self, batch: Mapping[str, str | None], drafts: int) -> None:
        for path in sorted((path for path in batch if batch[path] is None), reverse=True):
            self._remove(path)
            for parent in itertools.takewhile(lambda one: one not in self._kept_folders, _parents(path)):
                self._remove(parent, only_folder=True)
        for number, (path, wanted) in enumerate(batch.items()):
            if wanted is None:
                continue
            for parent in reversed(_parents(path)):
                self._make_folder(parent)
            if wanted == DIRECTORY:
                self._make_folder(path)
                continue
            self._remove(path, only_folder=True)
            with _locate(self.copy.source, path) as place:
                os.rename(b"%d" % number, place.name, src_dir_fd=drafts, dst_dir_fd=place.folder)
            self.copy.original[path] = wanted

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

    def _stale(self, path: str) -> Conflict:
        name = _quoted(self._start + path)
        return Conflict(f"{name} has changed in the sandbox since it was reviewed. Call changes() again.")

    def _now(self, path: str) -> str | None:
        return _fingerprint(self.copy.source, path, ours=False)

    def _is_emptied(self, path: str, batch: Collection[str]) -> bool:
        for _, parents, name, status in walk(self.copy.source + os.fsencode(path)):
            inner = f"{path}/{os.fsdecode(b'/'.join([*parents, name]))}"
            goes_with_its_files = stat.S_ISDIR(status.st_mode) and inner in self.copy.original
            if inner not in batch and not goes_with_its_files:
                return False
        return True

    def _remove(self, path: str, *, only_folder: bool = False) -> None:
        """A folder stays if someone has put something in it."""
        with suppress(FileNotFoundError, NotADirectoryError), _locate(self.copy.source, path) as place:
            if stat.S_ISDIR(os.lstat(place.name, dir_fd=place.folder).st_mode):
                with suppress(OSError):
                    os.rmdir(place.name, dir_fd=place.folder)
            elif only_folder:
                return
            else:
                os.unlink(place.name, dir_fd=place.folder)
        self.copy.original.pop(path, None)

    def _make_folder(self, path: str) -> None:
        if (now := self._now(path)) != DIRECTORY:
            with _locate(self.copy.source, path) as place:
                if now:
                    os.unlink(place.name, dir_fd=place.folder)
                os.mkdir(place.name, dir_fd=place.folder)
        self.copy.original[path] = DIRECTORY


def apply(changes: Sequence[Change], copies: Collection[Copy]) -> None:
    """Check all of them and write every new file first, so that a refusal or a full disk changes nothing."""
    if not all(isinstance(change, Change) and change._review.copy in copies for change in changes):
        raise WitboxError("apply takes a list of changes from this sandbox's own changes().")
    batches: dict[Review, dict[str, str | None]] = {}
    for change in sorted(changes, key=lambda change: change.path):
        batches.setdefault(change._review, {})[change._within] = change._after
    with _reported("apply the changes"), ExitStack() as cleanup:
        drafts = {review: review.stage(batch, cleanup) for review, batch in batches.items()}
        conflicts = [
            f"\n  {_quoted(change.path)}: {reason}"
            for change in changes
            if (reason := change._review.conflict(change._within, batches[change._review]))
        ]
        if conflicts:
            raise Conflict(f"Nothing was applied. Settle these, or leave them out:{''.join(conflicts[:20])}")
        for review, batch in batches.items():
            review.commit(batch, drafts[review])


def _parents(path: str) -> list[str]:
    """Nearest first, without the top."""
    return [path[:end] for end in range(len(path) - 1, 0, -1) if path[end] == "/"]


def _leads_out(path: str, target: bytes) -> bool:
    """A `..` after a name could climb out by way of another link, so only leading ones are allowed."""
    names = [name for name in target.split(b"/") if name not in (b"", b".")]
    climbs = names.count(b"..")
    return target.startswith(b"/") or b".." in names[climbs:] or climbs > len(_parents(path))


def _locate(top: bytes, path: str) -> Place:
    place = Tree({b"": Zone(top)}).locate(os.fsencode(path), follow=False)
    if place.path != os.fsencode(path):
        place.move_to(None)
        raise failure(errno.ENOTDIR)
    return place


@contextmanager
def _opened(top: bytes, path: str, *, ours: bool = True) -> Iterator[tuple[int, Iterator[bytes]]]:
    """Its mode and its content."""
    with _locate(top, path) as place:
        assert place.folder is not None
        mode = os.lstat(place.name, dir_fd=place.folder).st_mode
        yield mode, read_content(place.folder, place.name, mode, ours)


def _fingerprint(top: bytes, path: str, *, ours: bool) -> str | None:
    with suppress(FileNotFoundError, NotADirectoryError), _opened(top, path, ours=ours) as (mode, content):
        return fingerprint(mode, content)
    return None


def _excerpt(top: bytes, path: str, *, ours: bool = True) -> bytes:
    """Enough of its content to tell whether it is too large for a diff."""
    data = b""
    with suppress(FileNotFoundError, NotADirectoryError), _opened(top, path, ours=ours) as (_, content):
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
    for line in difflib.unified_diff(_lines(old), _lines(new), left, right):
        lines.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(lines)


def _lines(content: bytes) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode(errors="surrogateescape"))


def _quoted(name: str) -> str:
    """A guest chose it, so it must not be able to pass for a line of the diff."""
    return name if name.isprintable() and '"' not in name else json.dumps(name)


@contextmanager
def _reported(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = f" ({os.fsdecode(error.filename)!r})" if isinstance(error.filename, bytes) else ""
        raise FileError(f"Cannot {action}: {error.strerror}{name}.") from error
