"""Deleting the files that an index no longer needs, while it is read and written.

Readers: the files of the last few states stay, and a reader that is further behind takes a newer view.

Writers: one may be about to use a file that looks unused, since files are named by their content. So the
cleaner deletes only in a turn, which it takes by committing a marked timestamp. Every writer that was under
way then loses its race and starts again, and a writer that finds the mark waits for the turn to end.
"""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache

from tuf.api.metadata import Metadata, Snapshot, Targets

from witbox_index.draft import Draft
from witbox_index.repository import CLEANING_TURN, Repository
from witbox_index.roots import verifying
from witbox_registry.backends.parallel import in_parallel
from witbox_registry.indexes import catalog, records
from witbox_registry.indexes.records import MAX_FILE_SIZE, Blob, MissingFile, damaged
from witbox_registry.names import Name

KEPT_STATES = 3
DELETING_SECONDS = CLEANING_TURN / 3
"""Of each turn. The rest is a margin for a slow store."""

_FOLDERS = ("metadata", "targets", "catalog", "bundles", "details", "pieces")
_ROLE_FILE = re.compile(r"metadata/(\d+)\.(snapshot|targets|bin-[0-9a-f]+)\.json")
_CONTENT_FILE = re.compile(r"(.*/)[0-9a-f]{64}\.(zst|([a-z0-9-]+\.)?json)")
_PACKAGE = re.compile(r"packages/(.+)/(.+)\.json")


def clean(repository: Repository) -> dict[str, int]:
    """Delete what is unused, and give each deleted file's size."""
    storage, usage = repository.storage, _Usage(repository)
    listed = {path: size for folder in _FOLDERS for path, size in storage.sizes(folder).items()}
    # The long first reading takes no turn. It also refuses a damaged index, before anything is deleted.
    waiting = repository.read(lambda draft: usage.unused(listed, draft))
    deleted: dict[str, int] = {}

    def delete(path: str) -> None:
        if time.monotonic() < deadline:
            storage.delete(path)
            deleted[path] = listed[path]

    while waiting:
        with _turn(repository) as (draft, deadline):
            waiting &= usage.unused(listed, draft)
            in_parallel(delete, waiting)
        waiting -= deleted.keys()
    return deleted


@contextmanager
def _turn(repository: Repository) -> Iterator[tuple[Draft, float]]:
    """The state, which no writer changes before the deadline that comes with it."""
    deadline = 0.0

    def mark(draft: Draft) -> None:
        nonlocal deadline
        draft.cleaning, deadline = True, time.monotonic() + DELETING_SECONDS

    draft = repository.change(mark)
    try:
        yield draft, deadline
    finally:
        repository.change(lambda draft: None, own_turn=draft.timestamp_file)


class _Usage:
    """Which files an index's states use. No file ever changes, so each is read only once."""

    def __init__(self, repository: Repository) -> None:
        self._storage, self._index = repository.storage, repository.location
        self._files_of_role = cache(self._read_role)
        self._files_of_target = cache(self._read_target)
        self._base = cache(self._read_base)

    def unused(self, listed: Mapping[str, int], draft: Draft) -> set[str]:
        current = draft.snapshot_version
        used = self._files_of_state(current)
        newest = dict(filter(None, map(_role_version, used)))
        for earlier in range(max(current - KEPT_STATES + 1, 1), current):
            with suppress(MissingFile):  # A writer that lost a race may have left this one.
                used |= self._files_of_state(earlier)
        used.update(self._base(path) for path in listed if path.endswith(".beside"))

        def is_ours(path: str) -> bool:
            if found := _role_version(path):  # Later versions stay, so that no number is used twice.
                return found[1] < newest.get(found[0], 0)
            return bool(_CONTENT_FILE.fullmatch(path))

        return set(filter(is_ours, listed.keys() - used))

    def _files_of_state(self, version: int) -> set[str]:
        path = f"metadata/{version}.snapshot.json"
        with verifying(self._index, path):
            snapshot = Metadata[Snapshot].from_bytes(self._read(path)).signed
        roles = [f"metadata/{listed.version}.{file}" for file, listed in snapshot.meta.items()]
        return {path, *roles}.union(*in_parallel(self._files_of_role, roles))

    def _read_role(self, path: str) -> set[str]:
        with verifying(self._index, path):
            targets = Metadata[Targets].from_bytes(self._read(path)).signed.targets
        blobs = {
            name: records.target_blob(name, one.hashes["sha256"], one.length) for name, one in targets.items()
        }
        return {file for name, blob in blobs.items() for file in self._files_of_target(name, blob)}

    def _read_target(self, target: str, blob: Blob) -> set[str]:
        files, data = {blob.path}, blob.load(self._storage, self._index)
        if target == records.CATALOG:
            files.update(shard.path for shard in catalog.decode_shard_table(data).values())
        elif package := _PACKAGE.fullmatch(target):
            for record in records.decode_records(Name.parse(":".join(package.groups())), data):
                files.update(each.path for each in (record.bundle, record.details, *record.notices))
                files.update(records.piece_path(piece.sha256) for piece in record.pieces)
        return files

    def _read_base(self, path: str) -> str:
        """A piece that others may be patches on, even if its own release never came to be."""
        return records.piece_path(self._read(path).decode(errors="replace"))

    def _read(self, path: str) -> bytes:
        data = self._storage.read(path, MAX_FILE_SIZE)
        if data is None:
            raise damaged(self._index, f"{path} is missing", MissingFile)
        return data


def _role_version(path: str) -> tuple[str, int] | None:
    found = _ROLE_FILE.fullmatch(path)
    return (found[2], int(found[1])) if found else None
