import os
import stat
from collections.abc import Iterator
from typing import cast

from compression.zstd import (
    CompressionParameter,
    DecompressionParameter,
    ZstdCompressor,
    ZstdDecompressor,
    ZstdError,
)
from unixkit.compressor import Source
from unixkit.errors import UsageError
from unixkit.main import command
from unixkit.options import Arguments, parse_integer
from unixkit.streams import Output
from unixkit.walk import Node

from compressors.codec import Codec, Decoder, Encoder

_SUFFIXES = {".zst": "", ".tzst": ".tar", ".zstd": ""}
_SKIPPABLE_FRAMES = tuple(bytes([first]) + b"\x2a\x4d\x18" for first in range(0x50, 0x60))
_TOP_USUAL_LEVEL = 19
_WINDOW_LOGS = range(10, 31)
_LONG_WINDOW_LOG = 27


@command()
def zstd(args: Arguments) -> int:
    """Usage: zstd [OPTION]... [FILE]...
    Write a compressed FILE.zst beside each file, or compress standard input. unzstd is zstd -d, and zstdcat
    is zstd -dcf.

      -z, --compress                  compress, as by default
      -d, --decompress, --uncompress  decompress
      -t, --test                      only check that the files are sound
      -c, --stdout                    write to standard output
      -o FILE                         write to FILE
      -k, --keep                      keep the files, as by default
      --rm                            remove them
      -f, --force                     replace files and follow links; with -dc, copy what isn't compressed
      -r                              do all the files in directories
      -NUM                            from -1, the fastest, to -19, the smallest; the default is -3
      --ultra                         allow up to -22, which takes much memory
      --fast[=NUM]                    faster still
      --long[=BITS]                   look for repeats up to 2^BITS bytes back; the default is 27
      -C, --check                     add a checksum, as by default
      --no-check                      don't
      -T, --threads=NUM               has no effect, since there is one thread
      --no-progress                   has no effect, since there is no meter
      -q, --quiet                     print no warnings
      -v, --verbose                   print each file's sizes
      -h, --help                      print this
      -V, --version                   print the version
    """
    return _Zstd(args).run()


class _Zstd(Codec):
    name, signatures, library_error = "zstd", (b"\x28\xb5\x2f\xfd", *_SKIPPABLE_FRAMES), ZstdError
    warning_status = 1

    def __init__(self, args: Arguments) -> None:
        super().__init__(args, _SUFFIXES)
        self.keeps_input, self.recursive = args.last_of("-k", "--rm") != "--rm", "-r" in args
        self._output = args.get("-o") if args.last_of("-c", "-o") == "-o" else None
        self.to_stdout &= self._output is None
        if self._output is not None and (len(args.operands) > 1 or self.recursive):
            raise UsageError("-o takes one input; for several, use -c and a redirection")
        args.integer("-T", 1, "number of threads")
        self._level = min(self.level(3, range(23)), 22 if "--ultra" in args else _TOP_USUAL_LEVEL)
        if args.last_of("-NUM", "--fast") == "--fast":
            self._level = -min(parse_integer(args.get("--fast") or "1", "level", minimum=1), 1 << 17)
        self._window_log = parse_integer(args.get("--long") or str(_LONG_WINDOW_LOG), "window")
        if self._window_log not in _WINDOW_LOGS:
            raise UsageError(f"--long takes {_WINDOW_LOGS[0]} to {_WINDOW_LOGS[-1]} bits")

    def encoder(self, source: Source) -> Encoder:
        options = {
            CompressionParameter.compression_level: self._level,
            CompressionParameter.checksum_flag: int(self.args.last_of("-C", "--no-check") != "--no-check"),
        }
        if "--long" in self.args:
            options[CompressionParameter.enable_long_distance_matching] = 1
            options[CompressionParameter.window_log] = self._window_log
        encoder = ZstdCompressor(options=options)
        if source.node and stat.S_ISREG(source.node.kind):  # A known size saves memory, here and for readers.
            encoder.set_pledged_input_size(source.node.status.st_size)
        return cast(Encoder, encoder)

    def decoder(self) -> Decoder:
        window_log = max(self._window_log, _LONG_WINDOW_LOG)
        return cast(Decoder, ZstdDecompressor(options={DecompressionParameter.window_log_max: window_log}))

    def target(self, node: Node, start: bytes) -> tuple[str, int]:
        if self._output is not None:
            if os.path.exists(self._output) and os.path.samefile(self._output, node.path):
                raise UsageError(f"{self._output}: the output would overwrite the input")
            return self._output, node.status.st_mtime_ns
        return (
            super().target(node, start)
            if self.decompresses
            else (node.path + self.suffix, node.status.st_mtime_ns)
        )

    def deliver(self, source: Source, blocks: Iterator[bytes]) -> str | None:
        path = self._output
        if path is None or self.only_reads:
            return super().deliver(source, blocks)
        if path.startswith("/dev/"):
            with Output.create(path) as output:
                for block in blocks:
                    output.write(block)
        elif source.node:
            super().deliver(source, blocks)
        else:
            self.save(path, blocks)
        return path
