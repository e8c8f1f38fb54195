"""Reading and writing in big blocks, straight on descriptors.

`stdout` is buffered, and is flushed before a read that may wait, every warning and at exit, so a command
passes on what it has as soon as it would wait for more. Flush it yourself before starting a child or
sleeping.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Self

BLOCK_SIZE = 256 << 10


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decode(data: bytes) -> str:
    """UTF-8, with each stray byte kept as a lone surrogate so that `encode` restores it."""
    return data.decode("utf-8", "surrogateescape")


def locale_encoding() -> str:
    """UTF-8, unless `LC_ALL=C` asks for each byte to be a character. Use it with `surrogateescape`."""
    return "ascii" if os.environ.get("LC_ALL") in ("C", "POSIX") else "utf-8"


def recode(text: str) -> str:
    """The same bytes, divided into characters as the locale says."""
    return text if text.isascii() else encode(text).decode(locale_encoding(), "surrogateescape")


def write_all(fd: int, data: bytes) -> None:
    written = 0
    while written < len(data):
        written += os.write(fd, data[written : written + 4 * BLOCK_SIZE])


class Output:
    """A buffered writer on a descriptor. As a context manager, it closes the descriptor."""

    def __init__(self, fd: int) -> None:
        self.fd = fd
        self._pending: list[bytes] = []
        self._size = 0

    @classmethod
    def create(cls, path: str, *, append: bool = False) -> Self:
        return cls(os.open(path, os.O_WRONLY | os.O_CREAT | (os.O_APPEND if append else os.O_TRUNC), 0o666))

    def write(self, data: bytes) -> None:
        self._pending.append(data)
        self._size += len(data)
        if self._size >= BLOCK_SIZE // 4:
            self.flush()

    def print(self, text: str = "", end: str = "\n") -> None:
        self.write((text + end).encode("utf-8", "surrogateescape"))

    def write_lines(self, lines: list[bytes], end: bytes = b"\n") -> None:
        if lines:
            self.write(end.join(lines) + end)

    def flush(self) -> None:
        if self._pending:
            data = b"".join(self._pending)
            self._pending.clear()
            self._size = 0
            write_all(self.fd, data)

    def close(self) -> None:
        try:
            self.flush()
        finally:
            os.close(self.fd)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


stdout = Output(1)


class Input:
    """A file opened for reading, or standard input if its name is `-`. Its errors carry that name."""

    _is_midway = False
    """Within a large regular file, where the next read won't wait."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.fd = 0 if name == "-" else os.open(name, os.O_RDONLY)
        self._unfinished: list[bytes] = []

    def read(self, size: int = BLOCK_SIZE) -> bytes:
        """What is ready, up to `size` bytes. It is empty only at the end."""
        if not self._is_midway:
            stdout.flush()
        try:
            data = os.read(self.fd, size)
        except OSError as error:
            raise OSError(error.errno or errno.EIO, error.strerror, self.name) from None
        self._is_midway = len(data) == BLOCK_SIZE and self._is_regular
        if not data:
            stdout.flush()
        return data

    @cached_property
    def _is_regular(self) -> bool:
        return stat.S_ISREG(os.fstat(self.fd).st_mode)

    def read_all(self) -> bytes:
        return b"".join(self.blocks())

    def blocks(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def line_blocks(
        self, end: bytes = b"\n", *, terminate: bool = False, byte_by_byte: bool = False
    ) -> Iterator[bytes]:
        """Blocks of whole lines. If the last line lacks its `end`, it comes alone; `terminate` adds one."""
        while block := self.read(1 if byte_by_byte else BLOCK_SIZE):
            cut = block.rfind(end) + 1
            if not cut:
                self._unfinished.append(block)
                continue
            whole = b"".join([*self._unfinished, block if cut == len(block) else memoryview(block)[:cut]])
            self._unfinished = [block[cut:]] if cut < len(block) else []
            yield whole
        if self._unfinished:
            last, self._unfinished = b"".join(self._unfinished), []
            yield last + end if terminate else last

    def line_lists(self, end: bytes = b"\n") -> Iterator[list[bytes]]:
        """The lines without their ends, a block's worth at a time."""
        for block in self.line_blocks(end, terminate=True):
            lines = block.split(end)
            lines.pop()
            yield lines

    def lines(self, end: bytes = b"\n") -> Iterator[bytes]:
        """The lines without their ends."""
        for lines in self.line_lists(end):
            yield from lines

    def give_back(self, count: int) -> None:
        """Leave the last `count` bytes that were handed out for the next reader, if the file can seek."""
        count += sum(map(len, self._unfinished))
        if count and self.name == "-":
            with suppress(OSError):
                os.lseek(self.fd, -count, os.SEEK_CUR)

    def close(self) -> None:
        if self.name != "-":
            os.close(self.fd)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_file(name: str) -> bytes:
    """The whole of a file, or of standard input if `name` is `-`."""
    with Input(name) as source:
        return source.read_all()


def split_lines(data: bytes, end: bytes = b"\n") -> list[bytes]:
    """The lines without their ends, whether or not the last one has its own."""
    lines = data.split(end)
    if not lines[-1]:
        lines.pop()
    return lines


def regroup(blocks: Iterable[bytes], size: int) -> Iterator[bytes]:
    """The same bytes, in blocks whose lengths are multiples of `size`, but for the last."""
    held = b""
    for block in blocks:
        held += block
        if cut := len(held) - len(held) % size:
            yield held[:cut]
            held = held[cut:]
    if held:
        yield held


def peek(blocks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least the first `size` bytes if there are that many, and the whole stream again."""
    start = b""
    while len(start) < size and (block := next(blocks, b"")):
        start += block
    return start, chain([start], blocks) if start else blocks


class Tally:
    """Counts the bytes that go into a conversion, and those that come out."""

    size_in = size_out = 0

    def read(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.size_in += len(block)
            yield block

    def written(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.size_out += len(block)
            yield block


def output_detector() -> Callable[[Input], bool]:
    """A test of whether an input is the file that is being written, which would grow without end."""
    output = os.fstat(stdout.fd)
    return lambda source: stat.S_ISREG(output.st_mode) and os.path.samestat(output, os.fstat(source.fd))
