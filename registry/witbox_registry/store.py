"""The packages on this machine, by digest. They share their pieces, so a runtime is kept once.

pieces/HEX.zst      a compressed part of one or more components
packages/HEX.json   a component's manifest and its pieces. Written last: it makes the package exist
packages/HEX.world  its imports and exports
packages/HEX.stamp  how its files looked when they were last hashed
revoked/HEX.NAME    why it must not load
yanked/HEX.NAME     why it was yanked, when its index was last asked
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from witbox_registry.atomic import write_atomically
from witbox_registry.document import Entry
from witbox_registry.errors import Revoked, Tampered, WitboxError
from witbox_registry.frozen import frozen
from witbox_registry.holds import Holds
from witbox_registry.home import home_folder
from witbox_registry.manifest import Manifest, read_manifest
from witbox_registry.names import Digest, Name, Version
from witbox_registry.pieces import (
    MAX_PATCH_DEPTH,
    DamagedPiece,
    PackedPiece,
    Piece,
    Unpacker,
    cut,
    pack,
)

if TYPE_CHECKING:
    from witbox_registry.wit.types import World

FORMAT = 1
_CHECKED_AT_ONCE = 2
"""Hashing and unpacking use a core each, but hold a whole component in memory."""


@frozen
class ExpectedPackage:
    """A component that is to be put together from pieces, and what it must turn out to be."""

    digest: Digest
    pieces: tuple[Piece, ...]
    manifest: Manifest

    def check_manifest(self, embedded: Manifest | None) -> Manifest:
        """An index lists a manifest without its README. All the rest must be the component's own."""
        if embedded is None or replace(embedded, readme="") != replace(self.manifest, readme=""):
            raise Tampered(
                f"The manifest inside {self.manifest.key} is not the one that its index lists. "
                "Nothing was installed. Tell whoever runs the index."
            )
        return embedded


@frozen
class Package:
    digest: Digest
    manifest: Manifest = field(compare=False, repr=False)
    pieces: tuple[Piece, ...] = field(compare=False, repr=False)
    _store: "Store" = field(compare=False, repr=False)
    bare: bool = field(default=False, compare=False, repr=False)
    """The component has no manifest of its own, so the same bytes may go by several names."""

    def known_as(self, name: Name, version: Version) -> "Package":
        """A bare component takes the name. Any other keeps its own."""
        return (
            replace(self, manifest=replace(self.manifest, name=name, version=version)) if self.bare else self
        )

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

    @cached_property
    def world(self) -> "World":
        from witbox_registry.wit.codec import world_from_json

        with suppress(WitboxError):  # It may be from another version of witbox.
            if stored := _read_checksummed(self._file("world")):
                return world_from_json(stored["world"])
        stored = _describe_world(self.read())
        with suppress(OSError):
            _write_checksummed(self._file("world"), stored)
        return world_from_json(stored["world"])

    def read(self) -> bytes:
        """The component, checked against its digest."""
        try:
            return _join(self.digest, self.pieces, Unpacker(self._store.piece))
        except DamagedPiece as damage:
            raise self._damaged(damage) from None

    def verify(self) -> None:
        """Hash the stored bytes, and refuse a package that is damaged or known to be revoked."""
        self._refuse_if_revoked()
        stamps: dict[str, list[int]] = {}
        try:
            for piece in self.pieces:
                stamps |= self._store.verify_piece(piece.sha256)
        except DamagedPiece as damage:
            raise self._damaged(damage) from None
        with suppress(OSError):  # A read-only store still works. It is only hashed each time.
            write_atomically(Path(self._file("stamp")), json.dumps(stamps).encode())

    def check(self) -> None:
        """As `verify`, but files that haven't been touched since they were last hashed are left unread."""
        self._refuse_if_revoked()
        with suppress(OSError, ValueError):
            stamps = json.loads(_read_file(self._file("stamp")))
            wanted = {piece.sha256 for piece in self.pieces}
            if isinstance(stamps, dict) and wanted <= stamps.keys() and self._store.untouched(stamps):
                return
        self.verify()

    def _refuse_if_revoked(self) -> None:
        if reason := self._store.revocation(self.manifest.name, self.digest):
            raise Revoked(
                f"{self.manifest.key} is revoked: {reason.rstrip('.')}. "
                f"Move to another version with `witbox update {self.manifest.name}`, or remove it."
            )

    def _damaged(self, damage: DamagedPiece) -> WitboxError:
        return Tampered(
            f"The stored copy of {self.manifest.key} is damaged: {damage}. "
            "Run `witbox install` to fetch it again."
        )

    def _file(self, suffix: str) -> str:
        return self._store.package_file(self.digest, suffix)


class Store:
    """Any number of processes may use one store at once: every file is written whole, and pieces first.

    A clean spares whatever this object has looked for or written, while it or any of its packages lives.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or home_folder() / "store"
        self._verified: dict[str, dict[str, list[int]]] = {}
        self._holds = Holds(self.folder)

    def get(self, digest: Digest) -> Package | None:
        """The package, unless its record is missing or damaged. Its pieces are left to `Package.check`."""
        self._holds.add(digest.hex)
        path = self.package_file(digest, "json")
        record = _read_checksummed(path)
        if record is None or record["digest"] != str(digest):
            return None
        manifest = Manifest.read(Entry(record["manifest"], path))
        pieces = tuple(Piece(*piece) for piece in record["pieces"])
        return Package(digest, manifest, pieces, self, record.get("bare", False))

    def holds(self, digest: Digest) -> bool:
        """Whether the package is here and undamaged."""
        package = self.get(digest)
        return package is not None and all(self.has_piece(piece.sha256) for piece in package.pieces)

    def add(self, data: bytes, manifest: Manifest | None = None) -> Package:
        """Keep a component, or mend the copy that is here. `manifest` stands in if it has none of its own."""
        from witbox_registry.binary.sections import check_component

        check_component(data, manifest.key if manifest else "The file")
        own = read_manifest(data)
        manifest = own or manifest
        if manifest is None:
            raise WitboxError("The component has no manifest. Give it a name with `witbox publish --name`.")
        digest, world, parts = Digest.of(data), _describe_world(data), cut(data)
        for piece, content in parts:
            if not self.has_piece(piece.sha256):
                self._write_piece(pack(piece, content, quickly=True))
        return self._record(
            ExpectedPackage(digest, tuple(piece for piece, _ in parts), manifest), world, own is None
        )

    def add_packed(
        self, packages: Sequence[ExpectedPackage], packed: Mapping[str, PackedPiece]
    ) -> list[Package]:
        """Keep components that arrive as the pieces that the store lacked. If one is wrong, none is kept."""
        from concurrent.futures import ThreadPoolExecutor

        unpacker = Unpacker(lambda sha256: packed.get(sha256) or self.piece(sha256))
        with ThreadPoolExecutor(_CHECKED_AT_ONCE) as pool:
            opened = list(pool.map(lambda expected: _check_assembled(expected, unpacker), packages))
        for piece in sorted(packed.values(), key=lambda piece: piece.base is not None):
            self._write_piece(piece)
        return [self._record(expected, world) for expected, world in opened]

    def note_revoked(self, name: Name, digest: Digest, reason: str) -> None:
        """If the package is here, from now on it fails `check` and `verify`, even offline."""
        if os.path.exists(self.package_file(digest, "json")) and self.revocation(name, digest) is None:
            _write_checksummed(self._note_file("revoked", name, digest), {"reason": reason})

    def revocation(self, name: Name, digest: Digest) -> str | None:
        return _read_reason(self._note_file("revoked", name, digest))

    def note_yanked(self, name: Name, digest: Digest, reason: str | None) -> None:
        """None says that it is on offer. A read-only store goes without the note."""
        path = self._note_file("yanked", name, digest)
        with suppress(OSError):
            if reason is None:
                os.unlink(path)
            elif reason != _read_reason(path):
                _write_checksummed(path, {"reason": reason})

    def yank_reason(self, name: Name, digest: Digest) -> str | None:
        return _read_reason(self._note_file("yanked", name, digest))

    def piece(self, sha256: str) -> PackedPiece:
        try:
            return PackedPiece.parse(_read_file(self._piece_file(sha256)), sha256)
        except FileNotFoundError:
            raise DamagedPiece(f"piece {sha256[:12]} is missing") from None

    def base_of(self, sha256: str) -> str | None:
        """The piece that this one is a patch on."""
        with suppress(DamagedPiece):
            return self.piece(sha256).base
        return None

    def has_piece(self, sha256: str) -> bool:
        try:
            self.verify_piece(sha256)
        except DamagedPiece:
            return False
        return True

    def verify_piece(self, sha256: str, depth: int = 0) -> dict[str, list[int]]:
        """Hash a piece's file and its base's, once however many packages share them. Gives their stamps."""
        self._holds.add(sha256)
        stamps = self._verified.get(sha256)
        if stamps is None or not self.untouched(stamps):
            stamps = {sha256: self._stamp(sha256)}
            if base := self.piece(sha256).base:
                if depth == MAX_PATCH_DEPTH:
                    raise DamagedPiece(f"piece {sha256[:12]} ends a chain of over {depth} patches")
                stamps |= self.verify_piece(base, depth + 1)
            self._verified[sha256] = stamps
        return stamps

    def untouched(self, stamps: Mapping[str, list[int]]) -> bool:
        return all(self._stamp(sha256) == stamp for sha256, stamp in stamps.items())

    def package_file(self, digest: Digest, suffix: str) -> str:
        """The store's paths are strings: making a `Path` costs more than reading a small file."""
        return f"{self.folder}/packages/{digest.hex}.{suffix}"

    def _stamp(self, sha256: str) -> list[int]:
        try:
            status = os.stat(self._piece_file(sha256))
        except FileNotFoundError:
            return []
        return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]

    def _piece_file(self, sha256: str) -> str:
        return f"{self.folder}/pieces/{sha256}.zst"

    def _note_file(self, kind: str, name: Name, digest: Digest) -> str:
        # With the name in the key, an index can't revoke a package of a namespace that isn't bound to it.
        return f"{self.folder}/{kind}/{digest.hex}.{name.namespace}.{name.short}"

    def _write_piece(self, packed: PackedPiece) -> None:
        self._holds.add(packed.piece.sha256)
        write_atomically(Path(self._piece_file(packed.piece.sha256)), packed.file)

    def _record(self, expected: ExpectedPackage, world: dict[str, Any], bare: bool = False) -> Package:
        self._holds.add(expected.digest.hex)
        record = {
            "digest": str(expected.digest),
            "manifest": expected.manifest.to_json(),
            "pieces": [(piece.sha256, piece.size) for piece in expected.pieces],
            "bare": bare,
        }
        _write_checksummed(self.package_file(expected.digest, "world"), world)
        _write_checksummed(self.package_file(expected.digest, "json"), record)
        return Package(expected.digest, expected.manifest, expected.pieces, self, bare)


def _check_assembled(expected: ExpectedPackage, unpacker: Unpacker) -> tuple[ExpectedPackage, dict[str, Any]]:
    """Check it, and give it with its whole manifest, and its world."""
    from witbox_registry.binary.sections import check_component

    key = expected.manifest.key
    try:
        data = _join(expected.digest, expected.pieces, unpacker)
    except DamagedPiece as damage:
        raise Tampered(
            f"The index's copy of {key} is damaged: {damage}. Nothing was installed. Tell whoever runs it."
        ) from None
    check_component(data, key)
    return replace(expected, manifest=expected.check_manifest(read_manifest(data))), _describe_world(data)


def _join(digest: Digest, pieces: Iterable[Piece], unpacker: Unpacker) -> bytes:
    data = b"".join(unpacker.whole(piece) for piece in pieces)
    if Digest.of(data) != digest:
        raise DamagedPiece(f"its pieces do not add up to the digest {digest}")
    return data


def _describe_world(data: bytes) -> dict[str, Any]:
    from witbox_registry.binary.world import read_world
    from witbox_registry.wit.codec import world_to_json

    return {"world": world_to_json(read_world(data))}


def _write_checksummed(path: str, table: Mapping[str, Any]) -> None:
    """A line of JSON, and a line with its digest."""
    line = json.dumps({"format": FORMAT, **table}, separators=(",", ":")).encode()
    write_atomically(Path(path), line + f"\n{Digest.of(line)}\n".encode())


def _read_reason(path: str) -> str | None:
    if not os.path.exists(path):
        return None
    return str((_read_checksummed(path) or {"reason": "the reason was lost"})["reason"])


def _read_file(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def _read_checksummed(path: str) -> dict[str, Any] | None:
    try:
        line, _, checksum = _read_file(path).partition(b"\n")
    except FileNotFoundError:
        return None
    if checksum != f"{Digest.of(line)}\n".encode():
        return None
    table: dict[str, Any] = json.loads(line)
    Entry(table, path).check_format(FORMAT)
    return table
