"""One change to an index's TUF metadata, which takes effect wholly or not at all.

Every file but the timestamp is written once, under a name that nothing refers to yet. A commit ends by
swapping the timestamp, on condition that it is still the one that the draft started from. So a writer that
dies, or loses a race, leaves only files that no reader will ask for.
"""

from datetime import datetime
from typing import cast

from tuf.api.exceptions import RepositoryError
from tuf.api.metadata import (
    Delegations,
    Metadata,
    MetaFile,
    Root,
    Snapshot,
    SuccinctRoles,
    T,
    TargetFile,
    Targets,
    Timestamp,
)

from witbox_index.keyring import IndexKey
from witbox_index.roots import NEVER, now, signed_file, timestamp_lifetime, verifying
from witbox_registry.indexes.records import MAX_FILE_SIZE, TIMESTAMP, Blob, MissingFile, damaged, target_blob
from witbox_registry.indexes.storage import Storage
from witbox_registry.names import Digest

KEPT_VERSIONS = 100
"""Of each role, for the readers that are partway through an older view."""

_CLEANING = "x-witbox-cleaning"


class Draft:
    def __init__(self, storage: Storage, index: str, root: Root, key: IndexKey, base: bytes | None) -> None:
        """`base` is the timestamp's file. Follow with `load`, or for a new index, with `start_empty`."""
        self._storage, self._index, self._root, self._key, self._base = storage, index, root, key, base
        self._timestamp = Timestamp(expires=NEVER)
        self._snapshot = Snapshot(expires=NEVER, meta={})
        self._top = Targets(expires=NEVER)
        self._bins: dict[str, Targets] = {}
        self._changed_roles: set[str] = set()
        self._targets: dict[str, bytes] = {}
        self._blobs: dict[str, bytes] = {}
        self._is_new = False
        self.cleaning = False
        """Whether the commit is to tell other writers that files are being deleted."""
        self.timestamp_file = base

    @property
    def expires(self) -> datetime:
        return self._timestamp.expires

    @property
    def snapshot_version(self) -> int:
        return self._snapshot.version

    @property
    def found_cleaning(self) -> bool:
        return _CLEANING in self._timestamp.unrecognized_fields

    def skip_past(self, snapshot_version: int) -> None:
        """Number the next snapshot above this one."""
        self._snapshot.version = max(self._snapshot.version, snapshot_version)
        self._changed_roles.add("targets")

    def start_empty(self, bin_bits: int) -> None:
        self._is_new = True
        self._delegate(bin_bits)
        self._bins = {role: Targets(expires=NEVER) for role in self._bin_roles.get_roles()}
        self._changed_roles = {"targets", *self._bins}

    def load(self) -> None:
        """Verify what is there, since it is about to be signed again. That it has expired doesn't matter."""
        self._timestamp = self._verified(Timestamp, "timestamp", self._root, TIMESTAMP, self._base)
        self._snapshot = self._load_role(Snapshot, "snapshot", self._root, self._timestamp.snapshot_meta)
        self._top = self._load_role(Targets, "targets", self._root, self._snapshot.meta["targets.json"])
        if self._bin_roles.keyids != [self._key.public.keyid]:  # The online key has been rotated.
            self._changed_roles = {"targets", *self._bin_roles.get_roles()}
            for role in self._bin_roles.get_roles():
                self._bin(role)
            self._delegate(self._bin_roles.bit_length)

    def read(self, target: str) -> bytes | None:
        if target in self._targets:
            return self._targets[target]
        found = self._bin(self._bin_roles.get_role_for_target(target)).targets.get(target)
        return self.read_blob(target_blob(target, found.hashes["sha256"], found.length)) if found else None

    def write(self, target: str, data: bytes) -> None:
        self._targets[target] = data

    def read_blob(self, blob: Blob) -> bytes:
        return self._blobs.get(blob.path) or blob.load(self._storage, self._index)

    def write_blob(self, pattern: str, data: bytes) -> Blob:
        blob = Blob.of(pattern, data)
        self._blobs[blob.path] = data
        return blob

    def commit(self) -> bool:
        """False if another writer got there first."""
        for target, data in self._targets.items():
            role, sha256 = self._bin_roles.get_role_for_target(target), Digest.of(data).hex
            self._bin(role).targets[target] = TargetFile(len(data), {"sha256": sha256}, target)
            self._changed_roles.add(role)
            self._blobs[target_blob(target, sha256, len(data)).path] = data
        for path, data in self._blobs.items():
            self._storage.create(path, data)
        outdated = self._write_snapshot() if self._changed_roles else []
        if not self._swap_timestamp():
            return False
        for path in outdated:
            self._storage.delete(path)
        return True

    def _write_snapshot(self) -> list[str]:
        """Write the changed roles and a snapshot of them. Gives the files that this makes too old to keep."""
        outdated = []
        for role in sorted(self._changed_roles):
            targets = self._top if role == "targets" else self._bins[role]
            outdated += self._write_next_version(role, targets)[1]
            self._snapshot.meta[f"{role}.json"] = MetaFile(targets.version)
        file, old_snapshots = self._write_next_version("snapshot", self._snapshot)
        self._timestamp.snapshot_meta = MetaFile.from_data(self._snapshot.version, file, ["sha256"])
        return outdated + old_snapshots

    def _write_next_version(self, role: str, signed: Snapshot | Targets) -> tuple[bytes, list[str]]:
        """Take the first version that no other writer has, whether that one is alive or not."""
        first = signed.version = 1 if self._is_new else signed.version + 1
        while not self._storage.create(_path(role, signed.version), file := self._signed(signed)):
            signed.version += 1
        outdated = range(max(first - KEPT_VERSIONS, 1), signed.version - KEPT_VERSIONS + 1)
        return file, [_path(role, version) for version in outdated]

    def _swap_timestamp(self) -> bool:
        lifetime = timestamp_lifetime(self._root)
        self._timestamp.version += 0 if self._is_new else 1
        self._timestamp.expires = now() + lifetime if lifetime else NEVER
        self._timestamp.unrecognized_fields = {_CLEANING: True} if self.cleaning else {}
        file = self.timestamp_file = signed_file(self._timestamp, self._key)
        if self._base is None:
            return self._storage.create(TIMESTAMP, file)
        return self._storage.swap(TIMESTAMP, self._base, file)

    def _signed(self, signed: Snapshot | Targets) -> bytes:
        return signed_file(cast(Targets, signed), self._key)

    @property
    def _bin_roles(self) -> SuccinctRoles:
        assert self._top.delegations and self._top.delegations.succinct_roles
        return self._top.delegations.succinct_roles

    def _delegate(self, bin_bits: int) -> None:
        public = self._key.public
        bins = SuccinctRoles([public.keyid], 1, bin_bits, "bin")
        self._top.delegations = Delegations({public.keyid: public}, succinct_roles=bins)

    def _bin(self, role: str) -> Targets:
        if role not in self._bins:
            self._bins[role] = self._load_role(Targets, role, self._top, self._snapshot.meta[f"{role}.json"])
        return self._bins[role]

    def _load_role(self, kind: type[T], role: str, delegator: Root | Targets, listed: MetaFile) -> T:
        path = _path(role, listed.version)
        data = self._storage.read(path, MAX_FILE_SIZE)
        signed = self._verified(kind, role, delegator, path, data)
        with verifying(self._index, path):
            listed.verify_length_and_hashes(data or b"")
            if signed.version != listed.version:
                raise RepositoryError(f"it holds version {signed.version}")
        return signed

    def _verified(
        self, kind: type[T], role: str, delegator: Root | Targets, path: str, data: bytes | None
    ) -> T:
        if data is None:
            raise damaged(self._index, f"{path} is missing", MissingFile)
        with verifying(self._index, path):
            metadata = Metadata[T].from_bytes(data)
            delegator.verify_delegate(role, metadata.signed_bytes, metadata.signatures)
            if not isinstance(metadata.signed, kind):
                raise RepositoryError(f"it is not a {kind.type}")
        return metadata.signed


def _path(role: str, version: int) -> str:
    return f"metadata/{version}.{role}.json"
