"""The compressed form in which stores and indexes keep the parts of a component.

A piece's file is a zstd stream: a skippable frame that says what it holds, then the content. The content may
be a patch, compressed against another piece, its base. Indexes and stores use the same bytes, so a download
is never compressed again.
"""

import hashlib
import struct
import threading
from collections.abc import Callable

from witbox_registry.binary.limits import MAX_COMPONENT_SIZE
from witbox_registry.errors import Tampered, WitboxError
from witbox_registry.frozen import frozen

MAX_PATCH_DEPTH = 4

_FORMAT = 1
_SKIPPABLE_FRAME = 0x184D2A57
_SEAL = struct.Struct("<II32s")  # The frame's magic and length, and the SHA-256 of all that follows.
_FACTS = struct.Struct("<BQ32s32s")  # The format, and the content's size, SHA-256 and base.
_FRAME_LENGTH = 32 + _FACTS.size
_NO_BASE = bytes(32)
_LEVEL = 7  # Level 19 saves another tenth, in thirty times as long.
_QUICK_LEVEL = 1  # For what nobody downloads, and an author waits for after each edit.
_PATCH_LEVEL = 12
_MAX_WINDOW_LOG = 27


class DamagedPiece(Tampered):
    """Callers say which package it belongs to, and what to do."""


@frozen
class Piece:
    """A part of a component, known by the SHA-256 of its content, in hex."""

    sha256: str
    size: int

    @classmethod
    def of(cls, content: bytes) -> "Piece":
        return cls(hashlib.sha256(content).hexdigest(), len(content))


@frozen
class PackedPiece:
    piece: Piece
    base: str | None
    file: bytes

    @classmethod
    def parse(cls, file: bytes, sha256: str) -> "PackedPiece":
        """Check a file's seal, and that it claims to hold `sha256`. Nothing is decompressed."""
        if len(file) < _SEAL.size + _FACTS.size:
            raise DamagedPiece(f"piece {sha256[:12]} is cut short")
        seal = hashlib.sha256(memoryview(file)[_SEAL.size :]).digest()
        if _SEAL.unpack_from(file) != (_SKIPPABLE_FRAME, _FRAME_LENGTH, seal):
            raise DamagedPiece(f"piece {sha256[:12]} does not match its checksum")
        version, size, digest, base = _FACTS.unpack_from(file, _SEAL.size)
        if version != _FORMAT:
            raise DamagedPiece(f"piece {sha256[:12]} has format {version}, which needs a newer witbox")
        if digest.hex() != sha256 or size > MAX_COMPONENT_SIZE:
            raise DamagedPiece(f"piece {sha256[:12]} holds other content")
        return cls(Piece(sha256, size), None if base == _NO_BASE else base.hex(), file)


def cut(component: bytes) -> list[tuple[Piece, bytes]]:
    """A component's pieces in order, each with its content."""
    from witbox_registry.binary.split import pieces

    if len(component) > MAX_COMPONENT_SIZE:
        raise WitboxError(f"The component is larger than the limit of {MAX_COMPONENT_SIZE >> 20} MiB.")
    return [(Piece.of(content), content) for content in pieces(component)]


def max_file_size(content_size: int) -> int:
    """The most that a piece's file can take, since zstd barely expands what it can't compress."""
    return content_size + content_size // 128 + 1024


def pack(
    piece: Piece, content: bytes, base: tuple[Piece, bytes] | None = None, *, quickly: bool = False
) -> PackedPiece:
    import zstandard

    if base is None:
        compressor = zstandard.ZstdCompressor(level=_QUICK_LEVEL if quickly else _LEVEL)
    else:
        # The window must reach back over the base, and the hash table must be able to index all of it.
        window_log = min(max((len(base[1]) + len(content)).bit_length(), 20), _MAX_WINDOW_LOG)
        compressor = zstandard.ZstdCompressor(
            dict_data=zstandard.ZstdCompressionDict(base[1], dict_type=zstandard.DICT_TYPE_RAWCONTENT),
            compression_params=zstandard.ZstdCompressionParameters.from_level(
                _PATCH_LEVEL, window_log=window_log, hash_log=24, min_match=6
            ),
        )
    base_digest = bytes.fromhex(base[0].sha256) if base else _NO_BASE
    body = _FACTS.pack(_FORMAT, piece.size, bytes.fromhex(piece.sha256), base_digest)
    body += compressor.compress(content)
    file = _SEAL.pack(_SKIPPABLE_FRAME, _FRAME_LENGTH, hashlib.sha256(body).digest()) + body
    return PackedPiece(piece, base[0].sha256 if base else None, file)


class Unpacker:
    """Gives verified content by digest. It keeps what is asked for often, such as a shared runtime."""

    _KEPT_BYTES = 64 << 20

    def __init__(self, load: Callable[[str], PackedPiece]) -> None:
        self._load = load
        self._recent: dict[str, bytes] = {}
        self._lock = threading.Lock()

    def whole(self, piece: Piece) -> bytes:
        content = self.content(piece.sha256)
        if len(content) != piece.size:
            raise DamagedPiece(f"piece {piece.sha256[:12]} does not have its listed size")
        return content

    def content(self, sha256: str, depth: int = 0) -> bytes:
        content = self._recent.get(sha256)
        if content is None:
            if depth > MAX_PATCH_DEPTH:
                raise DamagedPiece(f"piece {sha256[:12]} ends a chain of over {MAX_PATCH_DEPTH} patches")
            packed = self._load(sha256)
            content = _unpack(packed, self.content(packed.base, depth + 1) if packed.base else None)
        with self._lock:
            self._recent.pop(sha256, None)
            self._recent[sha256] = content
            while sum(map(len, self._recent.values())) > self._KEPT_BYTES:
                del self._recent[next(iter(self._recent))]
        return content


def _unpack(packed: PackedPiece, base: bytes | None) -> bytes:
    import zstandard

    frame = memoryview(packed.file)[_SEAL.size + _FACTS.size :]
    dictionary = base and zstandard.ZstdCompressionDict(base, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
    try:
        # The frame's own size is what gets allocated, so it must be checked first.
        if zstandard.frame_content_size(frame) == packed.piece.size:
            content = zstandard.ZstdDecompressor(dict_data=dictionary or None).decompress(frame)
            if Piece.of(content) == packed.piece:
                return content
    except zstandard.ZstdError:
        pass
    raise DamagedPiece(f"piece {packed.piece.sha256[:12]} does not match its digest")
