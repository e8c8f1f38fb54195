"""The index: the files of the next commit, and what each looked like on disk when it was last read."""

import hashlib
import io
import os
import re
import struct
from collections.abc import Mapping
from typing import NamedTuple, Self

from dulwich import index as format
from unixkit.streams import decode, encode

from git_command.errors import Failure, Fatal, Unsupported
from git_command.storage import disk
from git_command.storage.objects import Entry, Snapshot, check_depth, raw_id

ASSUME_UNCHANGED, SKIP_WORKTREE, INTENT_TO_ADD = 1 << 15, 1 << 30, 1 << 29
"""An entry's flags, with the extended ones in the upper half."""

_WORD = 0xFFFFFFFF
_CHECKSUM = 20
# Also the spellings that mean `.git` on Windows and macOS, where a mounted folder may really be.
_FORBIDDEN = re.compile(r"(?i)(?:^|[/\\])(?:\.git|git~1)[. ]*(?:[/\\:]|$)|(?:^|/)\.{0,2}(?:/|$)")
_INVISIBLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")

Stages = tuple[Entry | None, Entry | None, Entry | None]
"""The common ancestor's version of a file in conflict, ours and theirs."""


class Stamp(NamedTuple):
    """While these stay the same, a file is taken to be unchanged."""

    modified: tuple[int, int]
    size: int
    changed: tuple[int, int]
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        modified, changed = divmod(max(status.st_mtime_ns, 0), 10**9), divmod(status.st_ctime_ns, 10**9)
        return cls((modified[0] & _WORD, modified[1]), status.st_size & _WORD, changed, status.st_ino & _WORD)


_NO_STAMP = Stamp((0, 0), 0, (0, 0), 0)


def check_path(path: str) -> None:
    """Refuse a path that could lead out of the working tree or into the repository."""
    check_depth(path)
    if _FORBIDDEN.search(_INVISIBLE.sub("", path)):
        raise Failure(f"error: invalid path '{path}'", 128)


class Index:
    def __init__(self, file: str) -> None:
        self.file = file
        self.entries: Snapshot = {}
        self.conflicts: dict[str, Stages] = {}
        self.stamps: dict[str, Stamp] = {}
        self.flags: dict[str, int] = {}
        self._checksum = b""
        self.written = (0, 0)
        try:
            self.written = Stamp.of(os.stat(file)).modified
        except FileNotFoundError:
            return
        self._read(disk.read_bytes(file))

    def _read(self, data: bytes) -> None:
        self._checksum = data[-_CHECKSUM:]
        if self._checksum not in (hashlib.sha1(data[:-_CHECKSUM]).digest(), bytes(_CHECKSUM)):
            raise Fatal("index file corrupt")
        source, name = io.BytesIO(data), b""
        version, count = format.read_index_header(source)
        for _ in range(count):
            raw = format.read_cache_entry(source, version, name)
            name = raw.name
            path, entry = decode(name), Entry(raw.mode, raw.sha.decode())
            if stage := raw.flags >> 12 & 3:
                stages = list(self.conflicts.get(path, (None, None, None)))
                stages[stage - 1] = entry
                self.conflicts[path] = (stages[0], stages[1], stages[2])
                continue
            self.entries[path] = entry
            # A file written in the same tick as the index may have changed again within that tick.
            if isinstance(raw.mtime, tuple) and isinstance(raw.ctime, tuple) and raw.mtime < self.written:
                self.stamps[path] = Stamp(raw.mtime, raw.size, raw.ctime, raw.ino)
            if flags := raw.extended_flags << 16 | raw.flags & ASSUME_UNCHANGED:
                self.flags[path] = flags
        while source.tell() < len(data) - _CHECKSUM:
            signature, size = struct.unpack(">4sI", source.read(8))
            if not signature[:1].isupper():  # The others are caches, which may be dropped.
                raise Unsupported("a split or sparse index")
            source.seek(size, os.SEEK_CUR)

    def __contains__(self, path: str) -> bool:
        return path in self.entries or path in self.conflicts

    def paths(self) -> list[str]:
        return sorted([*self.entries, *self.conflicts])

    def has_flag(self, path: str, flag: int) -> bool:
        return bool(self.flags.get(path, 0) & flag)

    def staged(self) -> Snapshot:
        """The files that a commit would have."""
        if not self.flags:
            return dict(self.entries)
        return {path: entry for path, entry in self.entries.items() if not self.has_flag(path, INTENT_TO_ADD)}

    def rows(self) -> list[tuple[str, int, Entry]]:
        """Each path, stage and entry, in git's order."""
        rows = [(path, 0, entry) for path, entry in self.entries.items()]
        for path, stages in self.conflicts.items():
            rows += [(path, stage, entry) for stage, entry in enumerate(stages, 1) if entry]
        return sorted(rows, key=lambda row: (encode(row[0]), row[1]))

    def put(self, path: str, entry: Entry | None, stamp: Stamp | None = None) -> None:
        """Stage a version of a file, or with None its absence. That resolves any conflict over it."""
        self.conflicts.pop(path, None)
        if self.has_flag(path, INTENT_TO_ADD) or entry is None:
            self.flags.pop(path, None)
        if self.entries.get(path) != entry:
            self.stamps.pop(path, None)
        if entry is None:
            self.entries.pop(path, None)
            return
        if path not in self.entries:
            check_path(path)
        self.entries[path] = entry
        if stamp:
            self.stamps[path] = stamp

    def put_conflict(self, path: str, stages: Stages) -> None:
        self.put(path, None)
        self.conflicts[path] = stages

    def reset(self, files: Mapping[str, Entry]) -> None:
        for path in [*self.paths(), *files]:
            self.put(path, files.get(path))

    def save(self) -> None:
        self._drop_covered_files()
        entries = []
        for path, stage, entry in self.rows():
            stamp, flags = self.stamps.get(path, _NO_STAMP), self.flags.get(path, 0)
            status = (stamp.changed, stamp.modified, 0, stamp.inode, entry.mode, 0, 0, stamp.size)
            rest = (raw_id(entry.id), stage << 12 | flags & ASSUME_UNCHANGED, flags >> 16)
            entries.append(format.SerializedIndexEntry(encode(path), *status, *rest))
        buffer = io.BytesIO()
        format.write_index(buffer, entries, 2)
        checksum = hashlib.sha1(buffer.getvalue()).digest()
        with disk.locked(self.file) as file:
            if os.path.exists(self.file) and disk.read_bytes(self.file)[-_CHECKSUM:] != self._checksum:
                raise Fatal("another process has just changed the index; run the command again")
            file.write(buffer.getvalue() + checksum)
        self._checksum = checksum

    def _drop_covered_files(self) -> None:
        """Where a path is staged both as a file and as a folder, keep whichever was staged later."""
        folders: set[str] = set()
        files: set[str] = set()
        for path in reversed(list(self.entries)):
            parents = list(disk.parents(path))
            if path in folders or not files.isdisjoint(parents):
                self.put(path, None)
            else:
                files.add(path)
                folders.update(parents)
