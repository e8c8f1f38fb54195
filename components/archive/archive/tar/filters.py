"""Compressing an archive. gzip is built in, and the other formats go through their own commands."""

import os
import re
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from unixkit import gzip_format
from unixkit.errors import BadData, CommandError, reason
from unixkit.options import Arguments
from unixkit.streams import BLOCK_SIZE, Input, Output, peek, stdout

from witbox_guest import process

_OPTIONS = {"-z": "gzip", "-j": "bzip2", "-J": "xz", "--zstd": "zstd"}
_SUFFIXES = {
    "gzip": (".gz", ".tgz", ".taz"),
    "bzip2": (".bz2", ".tbz", ".tbz2", ".tz2"),
    "xz": (".xz", ".txz"),
    "zstd": (".zst", ".tzst"),
}
_MAGIC = {"gzip": gzip_format.MAGIC, "bzip2": b"BZh", "xz": b"\xfd7zXZ\0", "zstd": b"\x28\xb5\x2f\xfd"}
_GZIP_OPTIONS = re.compile(r"(?:-([1-9]))?")


class Filter(NamedTuple):
    program: str
    options: tuple[str, ...] = ()

    def write(self, blocks: Iterable[bytes], fd: int) -> None:
        """Compress the blocks into `fd`."""
        if self.program == "gzip":
            return write(Output(fd), gzip_format.compress(blocks, self._gzip_level()))
        reading, writing = process.pipe()
        child = self._start([], reading, fd)
        os.close(reading)
        with suppress(BrokenPipeError), Output(writing) as pipe:  # The child's status tells why.
            write(pipe, blocks)
        return self._finish(child)

    def read(self, fd: int) -> Iterator[bytes]:
        """What a command makes of `fd` when it decompresses it."""
        reading, writing = process.pipe()
        child = self._start(["-d"], fd, writing)
        os.close(writing)
        while block := os.read(reading, BLOCK_SIZE):
            yield block
        os.close(reading)
        self._finish(child)

    def check(self) -> "Filter":
        """Fail now, before any file is touched, if it can't work."""
        if self.program == "gzip":
            self._gzip_level()
        elif self.program not in _MAGIC:
            raise CommandError(f"{self.program} is not one of tar's compressors: {', '.join(_MAGIC)}")
        elif self.program not in process.installed():
            raise CommandError(
                f"{self.program} is not available in the sandbox; use gzip, "
                f"or add it with `witbox install {self.program}`"
            )
        return self

    def _gzip_level(self) -> int:
        if not (match := _GZIP_OPTIONS.fullmatch(" ".join(self.options))):
            raise CommandError("with -I, gzip takes only a level, such as -9")
        return int(match[1] or gzip_format.USUAL_LEVEL)

    def _start(self, mode: list[str], source: int, sink: int) -> int:
        stdout.flush()
        try:
            argv = [self.program, *self.options, *mode]
            return process.spawn(argv, executable=f"/usr/bin/{self.program}", fds={0: source, 1: sink, 2: 2})
        except OSError as error:
            raise CommandError(f"{self.program}: Cannot exec: {reason(error)}") from None

    def _finish(self, child: int) -> None:
        if status := process.wait(child):
            raise BadData(f"Child returned status {status}")


def asked_for(args: Arguments, new_path: str = "") -> Filter | None:
    """The filter that the options name, or that -a takes from the name of a new archive."""
    named = {Filter(program) for option, program in _OPTIONS.items() if option in args}
    if words := args.get("-I", "").split():
        named.add(Filter("gzip" if words[0] == "pigz" else words[0], tuple(words[1:])))
    if len(named) > 1:
        raise CommandError("Conflicting compression options")
    if "-a" in args:
        named = {Filter(program) for program, ends in _SUFFIXES.items() if new_path.endswith(ends)} or named
    return named.pop().check() if named else None


def unpacked(source: Input, asked: Filter | None = None) -> tuple[Iterator[bytes], bool]:
    """The archive's blocks, and whether they were compressed."""
    if asked and asked.program != "gzip":
        return asked.read(source.fd), True
    start, blocks = peek(source.blocks(), tarfile.BLOCKSIZE)
    program = next((program for program, magic in _MAGIC.items() if start.startswith(magic)), None)
    if program == "gzip":
        return gzip_format.decompress(blocks), True
    if asked:
        raise BadData("the archive is not in gzip format")
    if program is None or _is_header(start):
        return blocks, False
    found = Filter(program).check()
    try:
        os.lseek(source.fd, -len(start), os.SEEK_CUR)
    except OSError:
        option = next(option for option, named in _OPTIONS.items() if named == program)
        raise BadData(f"Archive is compressed. Use {option} option") from None
    return found.read(source.fd), True


def _is_header(start: bytes) -> bool:
    """A plain archive may start with a name such as `BZh`."""
    try:
        tarfile.TarInfo.frombuf(start[: tarfile.BLOCKSIZE], "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    return True


def write(output: Output, blocks: Iterable[bytes]) -> None:
    for block in blocks:
        output.write(block)
    output.flush()
