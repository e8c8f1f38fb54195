"""The client for an index of static files: in a folder, on a web server or in a bucket."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from witbox_registry.backends.parallel import download_title, in_parallel
from witbox_registry.backends.tuf_view import TufView, read_first_root
from witbox_registry.binary.limits import MAX_COMPONENT_SIZE
from witbox_registry.errors import Unavailable
from witbox_registry.indexes import records
from witbox_registry.indexes.catalog import Listing, decode_shard, decode_shard_table
from witbox_registry.indexes.client import IndexClient
from witbox_registry.indexes.records import Blob, MissingFile, Record, damaged
from witbox_registry.indexes.settings import IndexSettings, local_index
from witbox_registry.indexes.storage import Source
from witbox_registry.indexes.verification import check_signed, with_signer_status
from witbox_registry.names import Digest, Name
from witbox_registry.pieces import DamagedPiece, PackedPiece, max_file_size
from witbox_registry.progress import QUIET, Progress
from witbox_registry.releases import NO_PINS, Details, Pins, Release
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.owners import Owners, check_resets, verify_chain
from witbox_registry.signing.statements import Notice, Statement
from witbox_registry.store import ExpectedPackage, Package, Store

_VIEWS = 5
"""How many views of an index that is being cleaned a reader tries, before a missing file counts as damage."""

_Read = TypeVar("_Read")


class TufClient(IndexClient):
    def __init__(self, settings: IndexSettings, source: Source, pins: Pins = NO_PINS) -> None:
        super().__init__(settings, pins)
        self._source = source
        self._records: dict[Name, list[Record]] = {}
        self._owners: dict[str, Owners | None] = {}

    @property
    def root(self) -> Digest | None:
        return self._reading(lambda: self._view.root if self._view else None)

    @property
    def snapshot(self) -> int:
        return self._reading(lambda: self._view.snapshot if self._view else 0)

    def releases(self, name: Name) -> list[Release]:
        return list(self._records_of(name))

    def owner_lists(self, namespace: str) -> list[bytes]:
        return records.decode_owner_lists(namespace, self._target(records.owners_target(namespace)))

    def owners(self, namespace: str) -> Owners | None:
        if namespace not in self._owners:
            lists = self.owner_lists(namespace)
            root_keys = self._view.root_keys() if self._view and len(lists) > 1 else ()
            owners = verify_chain(namespace, lists, self.pins.owners.get(namespace), root_keys)
            if owners:
                check_resets(owners, self.pins)
            self._owners[namespace] = owners
        return self._owners[namespace]

    def verify(self, release: Release) -> Release:
        record = self._record(release)
        check_signed(record, self.bundle(record), self._owners_of(record), self.settings)
        return record

    def fetch(self, releases: Sequence[Release], store: Store, progress: Progress = QUIET) -> list[Package]:
        wanted = [self._record(release) for release in releases]
        for record, bundle in zip(wanted, in_parallel(self.bundle, wanted), strict=True):
            check_signed(record, bundle, self._owners_of(record), self.settings)
        held = {record.digest: store.get(record.digest) for record in wanted if store.holds(record.digest)}
        lacking = [record for record in wanted if not held.get(record.digest)]
        expected = [ExpectedPackage(record.digest, record.pieces, record.manifest) for record in lacking]
        for record in wanted:
            if package := held.get(record.digest):
                ExpectedPackage(record.digest, record.pieces, record.manifest).check_manifest(
                    package.manifest
                )
        added = store.add_packed(expected, self._download(lacking, store, progress))
        packages = {package.digest: package for package in (*held.values(), *added) if package}
        return [packages[record.digest] for record in wanted]

    def bundle(self, release: Release) -> bytes:
        return self._load(self._record(release).bundle)

    def details(self, release: Release) -> Details:
        return records.decode_details(self._load(self._record(release).details))

    def yank_reason(self, release: Release) -> str:
        record = self._record(release)
        if not (record.yanked and record.notices):
            return ""
        bundle = Bundle.parse(self._load(record.notices[-1]), f"A notice about {record.manifest.key}")
        notice = Notice.read(Statement.read(bundle))
        return notice.reason if notice.action == "yank" else ""

    def catalog(self, words: Sequence[str] = ()) -> list[Listing]:
        shards = self._reading(
            lambda: in_parallel(self._load, decode_shard_table(self._target(records.CATALOG)).values())
        )
        listings = [listing for shard in shards for listing in decode_shard(shard, words)]
        return sorted(listings, key=lambda listing: (listing.name.namespace, listing.name.short))

    def close(self) -> None:
        self._drop_view()
        self._source.close()

    @cached_property
    def _view(self) -> TufView | None:
        first_root = read_first_root(self._source)
        if first_root is not None:
            return TufView(self.settings, self._source, first_root, self.pins.snapshot)
        if self.settings.root is None and self.settings.location == local_index().location:
            return None
        raise Unavailable(
            f"There is no index at {self.settings.location}, where {self.settings.name} should be. "
            "Check the location, or make one with `witbox index init`."
        )

    def _target(self, path: str) -> bytes | None:
        return self._reading(lambda: self._view.target(path) if self._view else None)

    def _reading(self, read: Callable[[], _Read]) -> _Read:
        """`index clean` removes the files of old views, so a reader that misses one takes a newer view."""
        for _ in range(_VIEWS - 1):
            try:
                return read()
            except MissingFile:
                self._drop_view()
        return read()

    def _drop_view(self) -> None:
        self._owners.clear()  # A newer release may be by a newer member.
        if view := self.__dict__.pop("_view", None):
            view.close()

    def _load(self, blob: Blob) -> bytes:
        return blob.load(self._source, self.settings)

    def _records_of(self, name: Name) -> list[Record]:
        if name not in self._records:
            listed = records.decode_records(name, self._target(records.package_target(name)))
            self._records[name] = [with_signer_status(record, self._owners_of(record)) for record in listed]
        return self._records[name]

    def _owners_of(self, record: Record) -> Owners:
        owners = self.owners(record.name.namespace)
        if owners is None:
            raise damaged(self.settings, f"it lists {record.manifest.key}, but no owners of its namespace")
        return owners

    def _record(self, release: Release) -> Record:
        return self._find(release, self._records_of(release.name))

    def _download(self, wanted: Sequence[Record], store: Store, progress: Progress) -> dict[str, PackedPiece]:
        needed = {piece: record for record in wanted for piece in record.pieces}
        lacking = [piece for piece in needed if not store.has_piece(piece.sha256)]
        if not lacking:
            return {}
        with progress.step(download_title(wanted), sum(piece.size for piece in lacking)) as advance:

            def download(sha256: str, size: int, record: Record) -> PackedPiece:
                packed = self._piece(sha256, size, record)
                advance(size)
                return packed

            arrived = in_parallel(lambda piece: download(piece.sha256, piece.size, needed[piece]), lacking)
            packed = {each.piece.sha256: each for each in arrived}
            for piece, patch in zip(lacking, arrived, strict=True):
                if patch.base and patch.base not in packed and not store.has_piece(patch.base):
                    packed[patch.base] = self._piece(patch.base, MAX_COMPONENT_SIZE, needed[piece])
        return packed

    def _piece(self, sha256: str, size: int, record: Record) -> PackedPiece:
        file = self._source.read(records.piece_path(sha256), max_file_size(size))
        try:
            if file is None:
                raise DamagedPiece(f"piece {sha256[:12]} is missing")
            return PackedPiece.parse(file, sha256)
        except DamagedPiece as damage:
            raise damaged(self.settings, f"in the component {record.manifest.key}, {damage}") from None
