"""`dd`."""

import os
import re
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from unixkit.attempts import failing
from unixkit.errors import CommandError, UsageError
from unixkit.main import command
from unixkit.options import Arguments, parse_size
from unixkit.streams import BLOCK_SIZE, encode, write_all

_ENDLESS = 1 << 100
_NUMBERS = ("bs", "ibs", "obs", "count", "skip", "iseek", "seek", "oseek")
_FLAGS = {
    "conv": {"lcase", "ucase", "swab", "sync", "notrunc", "excl", "nocreat", "fsync", "fdatasync", "sparse"},
    "iflag": {"fullblock", "count_bytes", "skip_bytes"},
    "oflag": {"append", "seek_bytes", "sync", "dsync"},
    "status": {"none", "noxfer", "progress"},
}


@command()
def dd(args: Arguments) -> None:
    """Usage: dd [OPERAND]...
    Copy blocks of bytes. A number may have a unit (b, K, MB, ...) or be a product, as in 2x512.

      if=FILE of=FILE  read and write these, not the standard streams
      bs=N             read and write N bytes at a time, not 512; ibs=N and obs=N set each alone
      count=N          copy only N blocks
      skip=N seek=N    start N blocks into the input, and into the output
      conv=LIST        lcase, ucase, swab, sync, notrunc, excl, nocreat, fsync, fdatasync, sparse
      iflag=LIST       fullblock, count_bytes, skip_bytes
      oflag=LIST       append, seek_bytes, sync, dsync
      status=LEVEL     none, noxfer or progress
    """
    job, started = _Job(args.operands), time.monotonic()
    reader, writer = job.open_input(), job.open_output()
    read, written = _Records(), _Records()
    for block in job.blocks(reader):
        read.add(len(block), job.input_size)
        block = job.convert(block)
        written.add(len(block), job.output_size)
        write_all(writer, block)
    if job.regroups:
        size, written = written.size, _Records()
        written.add(size, job.output_size)
    if "none" not in job.flags["status"]:
        summary = f"{read} records in\n{written} records out\n"
        if "noxfer" not in job.flags["status"]:
            seconds = max(time.monotonic() - started, 1e-6)
            summary += (
                f"{written.size} bytes copied, {seconds:g} s, {written.size / seconds / 1e6:.1f} MB/s\n"
            )
        write_all(2, encode(summary))


@dataclass
class _Records:
    whole: int = 0
    partial: int = 0
    size: int = 0

    def add(self, length: int, block_size: int) -> None:
        self.size += length
        self.whole += length // block_size
        self.partial += length % block_size > 0

    def __str__(self) -> str:
        return f"{self.whole}+{self.partial}"


class _Job:
    def __init__(self, operands: list[str]) -> None:
        self.values: dict[str, str] = {}
        self.flags: dict[str, set[str]] = {name: set() for name in _FLAGS}
        for operand in operands:
            name, equals, value = operand.partition("=")
            if not equals or name not in ("if", "of", *_NUMBERS, *_FLAGS):
                raise UsageError(f"unrecognized operand '{operand}'")
            if name in _FLAGS:
                self.flags[name].update(value.split(","))
                if unknown := self.flags[name] - _FLAGS[name]:
                    raise UsageError(f"invalid {name}: '{unknown.pop()}'")
            self.values[{"iseek": "skip", "oseek": "seek"}.get(name, name)] = value
        self.input_size = self._number("bs", self._number("ibs", 512))
        self.output_size = self._number("bs", self._number("obs", 512))
        if not self.input_size or not self.output_size:
            raise CommandError("invalid number: '0'")
        self.regroups = "bs" not in self.values

    def _number(self, name: str, default: int = 0) -> int:
        factors = self.values[name].split("x") if name in self.values else [str(default)]
        return prod(parse_size(re.sub(r"(?<=\d)B$", "", factor), "number") for factor in factors)

    def _in_bytes(self, name: str) -> bool:
        flags = self.flags["iflag"] | self.flags["oflag"]
        return f"{name}_bytes" in flags or "B" in self.values.get(name, "")

    def _offset(self, name: str, block_size: int) -> int:
        return self._number(name) * (1 if self._in_bytes(name) else block_size)

    def open_input(self) -> int:
        with failing("failed to open {}", self.values.get("if", "")):
            fd = os.open(self.values["if"], os.O_RDONLY) if "if" in self.values else 0
        skip = self._offset("skip", self.input_size)
        if stat.S_ISREG(os.fstat(fd).st_mode):
            os.lseek(fd, skip, os.SEEK_CUR)
        else:
            while skip and (skipped := os.read(fd, min(skip, BLOCK_SIZE))):
                skip -= len(skipped)
        return fd

    def open_output(self) -> int:
        fd, conversions, seek = 1, self.flags["conv"], self._offset("seek", self.output_size)
        if "of" in self.values:
            how = (
                os.O_WRONLY
                | os.O_CREAT * ("nocreat" not in conversions)
                | os.O_EXCL * ("excl" in conversions)
            )
            with failing("failed to open {}", self.values["of"]):
                fd = os.open(self.values["of"], how | os.O_APPEND * ("append" in self.flags["oflag"]), 0o666)
            if "notrunc" not in conversions and stat.S_ISREG(os.fstat(fd).st_mode):
                os.ftruncate(fd, seek)
        if seek:
            with failing("cannot seek in {}", self.values.get("of", "standard output")):
                os.lseek(fd, seek, os.SEEK_CUR)
        return fd

    def blocks(self, fd: int) -> Iterator[bytes]:
        """The input, several blocks at a time. Only a pipe's short reads make `count` end it early."""
        is_pipe = stat.S_ISFIFO(os.fstat(fd).st_mode) and "fullblock" not in self.flags["iflag"]
        counts_reads = is_pipe and ("count" in self.values or "sync" in self.flags["conv"])
        step = self.input_size * (1 if counts_reads else max(BLOCK_SIZE // self.input_size, 1))
        left = self._offset("count", self.input_size) if "count" in self.values else _ENDLESS
        while size := min(step, left):
            left -= size
            parts = [os.read(fd, min(size, 4 * BLOCK_SIZE))]
            while not is_pipe and parts[-1] and (size := size - len(parts[-1])):
                parts.append(os.read(fd, min(size, 4 * BLOCK_SIZE)))
            if not parts[0]:
                return
            yield b"".join(parts)

    def convert(self, block: bytes) -> bytes:
        conversions = self.flags["conv"]
        if "sync" in conversions:
            block += bytes(-len(block) % self.input_size)
        if "swab" in conversions:
            swapped, even = bytearray(block), len(block) & ~1
            swapped[0:even:2], swapped[1:even:2] = block[1:even:2], block[0:even:2]
            block = bytes(swapped)
        return block.upper() if "ucase" in conversions else block.lower() if "lcase" in conversions else block
