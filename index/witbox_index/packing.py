"""Putting a component's pieces into an index, so that whoever has a similar one downloads little.

Components that share a large piece, such as a language's runtime, are alike in their other large piece too,
which holds that runtime's memory. So the index notes what it first saw beside each large piece, and stores
later companions as patches on that.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from witbox_registry.binary.limits import MAX_COMPONENT_SIZE
from witbox_registry.indexes.records import piece_path
from witbox_registry.indexes.storage import Storage
from witbox_registry.pieces import (
    DamagedPiece,
    PackedPiece,
    Piece,
    Unpacker,
    max_file_size,
    pack,
)

LARGE = 1 << 20
WORTHWHILE = 0.75
"""A patch makes a first download larger, so it must be at most this fraction of the whole piece."""


def companion_path(sha256: str) -> str:
    return f"pieces/{sha256}.beside"


class Packer:
    def __init__(self, storage: Storage, worthwhile: float = WORTHWHILE) -> None:
        self._storage = storage
        self._worthwhile = worthwhile
        self._unpacker = Unpacker(self._stored)
        self.bases: dict[str, str | None] = {}
        """Each piece that is known to be in the index, and what it is a patch on."""

    def add(self, parts: Sequence[tuple[Piece, bytes]]) -> None:
        large = [piece for piece, _ in parts if piece.size >= LARGE]
        for piece, content in parts:
            if not self._has(piece.sha256):
                self._write(self._smallest(piece, content, large))
        whole = [piece for piece in large if self.bases[piece.sha256] is None]
        for piece in whole:
            if others := [other for other in whole if other != piece]:
                companion = max(others, key=lambda other: other.size)
                self._storage.create(companion_path(piece.sha256), companion.sha256.encode())

    def _has(self, sha256: str) -> bool:
        if sha256 not in self.bases:
            with suppress(DamagedPiece):
                base = self._stored(sha256).base
                if base is None or self.bases.get(base, "") is None or self._stored(base).base is None:
                    self.bases[sha256] = base
        return sha256 in self.bases

    def _smallest(self, piece: Piece, content: bytes, large: Sequence[Piece]) -> PackedPiece:
        whole = pack(piece, content)
        base = self._base_beside([other for other in large if other != piece]) if piece in large else None
        if base is None or base[0] in large:
            return whole
        patch = pack(piece, content, base)
        return patch if len(patch.file) <= self._worthwhile * len(whole.file) else whole

    def _base_beside(self, pieces: Sequence[Piece]) -> tuple[Piece, bytes] | None:
        for piece in pieces:
            sha256 = (self._storage.read(companion_path(piece.sha256), 1024) or b"").decode(errors="replace")
            if re.fullmatch(r"[0-9a-f]{64}", sha256) and self._has(sha256) and self.bases[sha256] is None:
                with suppress(DamagedPiece):
                    content = self._unpacker.content(sha256)
                    return Piece(sha256, len(content)), content
        return None

    def _write(self, packed: PackedPiece) -> None:
        sha256 = packed.piece.sha256
        if self._storage.create(piece_path(sha256), packed.file):
            self.bases[sha256] = packed.base
        elif not self._has(sha256):  # What is there is damaged, and not another publisher's good copy.
            self._storage.swap(piece_path(sha256), self._file(sha256) or b"", packed.file)
            self.bases[sha256] = packed.base

    def _stored(self, sha256: str) -> PackedPiece:
        return PackedPiece.parse(self._file(sha256) or b"", sha256)

    def _file(self, sha256: str) -> bytes | None:
        return self._storage.read(piece_path(sha256), max_file_size(MAX_COMPONENT_SIZE))
