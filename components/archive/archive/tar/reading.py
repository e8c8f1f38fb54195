"""Reading an archive once from start to end, so that it may be a pipe of any length."""

import tarfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, cast

from unixkit.errors import BadData
from unixkit.gzip_format import TrailingGarbage
from unixkit.streams import BLOCK_SIZE, Input, peek

from archive.tar.filters import Filter, unpacked


class _Stream:
    """Blocks as a file that can only move forwards."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block, self._used = blocks, b"", 0
        self._position = 0
        self.latest = b""

    def read(self, size: int) -> bytes:
        pieces = []
        while size > 0:
            if self._used == len(self._block):
                self._block, self._used = next(self._blocks, b""), 0
                if not self._block:
                    break
            pieces.append(piece := self._block[self._used : self._used + size])
            self._used, size = self._used + len(piece), size - len(piece)
        self.latest = b"".join(pieces)
        self._position += len(self.latest)
        return self.latest

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.ReadError("a member has a negative size")
        while self._position < position and self.read(min(position - self._position, BLOCK_SIZE)):
            pass

    def seekable(self) -> bool:
        return False


class Reader:
    def __init__(self, source: Input, asked: Filter | None = None, *, ignore_zeros: bool = False) -> None:
        blocks, self.is_compressed = unpacked(source, asked)
        start, self._blocks = peek(blocks, 1)
        self._stream = _Stream(self._blocks)
        self._archive = None
        try:
            if start:
                stream = cast(IO[bytes], self._stream)
                self._archive = tarfile.TarFile(fileobj=stream, encoding="utf-8", ignore_zeros=ignore_zeros)
        except (tarfile.TarError, ValueError):
            raise BadData("This does not look like a tar archive") from None

    @property
    def end(self) -> int:
        """Where the members that have been read so far end."""
        return self._archive.offset if self._archive else 0

    def members(self) -> Iterator[tarfile.TarInfo]:
        try:
            while self._archive and (member := self._archive.next()):
                self._archive.members.clear()  # type: ignore[attr-defined]  # or it remembers them all
                yield member
        except (tarfile.TarError, ValueError):
            raise BadData("Unexpected EOF or damage in archive") from None
        if self._stream.latest.strip(b"\0"):  # `tarfile` takes a bad header for the end
            raise BadData("Unexpected EOF or damage in archive")
        with suppress(TrailingGarbage):
            for _ in self._blocks:  # a compressor's checksum comes last
                pass

    def contents(self, member: tarfile.TarInfo) -> Iterator[bytes]:
        assert self._archive is not None
        try:
            if member.issparse():
                file = self._archive.extractfile(member)
                while file and (block := file.read(BLOCK_SIZE)):
                    yield block
                return
        except tarfile.TarError:
            raise BadData("Unexpected EOF in archive") from None
        left = member.size if member.isreg() else 0
        while left:
            if not (block := self._stream.read(min(left, BLOCK_SIZE))):
                raise BadData("Unexpected EOF in archive")
            left -= len(block)
            yield block
