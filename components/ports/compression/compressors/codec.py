"""What the three commands share, since Python gives their libraries the same interface."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Protocol

from unixkit.compressor import Compressor, Source
from unixkit.errors import BadData, UsageError
from unixkit.options import Arguments
from unixkit.streams import BLOCK_SIZE, encode, write_all


class Encoder(Protocol):
    def compress(self, data: bytes, /) -> bytes: ...
    def flush(self) -> bytes: ...


class Decoder(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class Codec(Compressor):
    """A command whose options also include -z, -k, -v and -NUM."""

    name: str
    signatures: tuple[bytes, ...]
    """What its streams may start with."""
    library_error: type[Exception]
    padding = b""
    """Bytes that may follow a stream."""

    def __init__(self, args: Arguments, suffixes: Mapping[str, str]) -> None:
        mode = args.last_of("-z", "-d", "-t")
        super().__init__(args, suffixes, decompresses=mode in ("-d", "-t"))
        self.only_reads, self.keeps_input = mode == "-t", "-k" in args

    @abstractmethod
    def encoder(self, source: Source) -> Encoder: ...

    @abstractmethod
    def decoder(self) -> Decoder: ...

    def on_trailing_garbage(self, source: Source) -> None:
        raise BadData(f"what follows the compressed data is not in {self.name} format")

    def level(self, default: int, allowed: range) -> int:
        level = self.args.integer("-NUM", default, "level")
        if level not in allowed:
            raise UsageError(f"the level must be from {allowed[0]} to {allowed[-1]}")
        return level

    def convert(self, source: Source, blocks: Iterator[bytes]) -> Iterator[bytes]:
        if not self.decompresses:
            encoder = self.encoder(source)
            yield from map(encoder.compress, blocks)
            yield encoder.flush()
        elif source.start.startswith(self.signatures):
            yield from self._decompress(source, blocks)
        elif "-f" in self.args and self.to_stdout:
            yield from blocks
        else:
            raise BadData(f"not in {self.name} format")

    def describe(self, source: Source, target: str | None) -> None:
        if "-v" in self.args:
            sizes = f"{source.tally.size_in} in, {source.tally.size_out} out"
            write_all(2, encode(f"{source.name}: {'ok' if self.only_reads else sizes}\n"))

    def _decompress(self, source: Source, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """The data of all the streams, in blocks that stay small however well it was compressed."""
        pending = b""
        while True:
            decoder = self.decoder()
            while not decoder.eof:
                if decoder.needs_input and not (pending := pending or next(blocks, b"")):
                    raise BadData("unexpected end of input")
                try:
                    data, pending = decoder.decompress(pending, BLOCK_SIZE), b""
                except self.library_error as error:
                    raise BadData(f"compressed data is corrupt: {error}") from None
                yield data
            pending = decoder.unused_data.lstrip(self.padding)
            while len(pending) < max(map(len, self.signatures)) and (block := next(blocks, b"")):
                pending = (pending + block).lstrip(self.padding)
            if not pending.startswith(self.signatures):
                break
        if pending:
            self.on_trailing_garbage(source)
