import bz2

from unixkit.compressor import Source
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.walk import Node

from compressors.codec import Codec, Decoder, Encoder

_SUFFIXES = {".bz2": "", ".bz": "", ".tbz2": ".tar", ".tbz": ".tar"}


@command()
def bzip2(args: Arguments) -> int:
    """Usage: bzip2 [OPTION]... [FILE]...
    Replace each file with a compressed FILE.bz2, or compress standard input. bunzip2 is bzip2 -d, and bzcat
    is bzip2 -dc. The status is 2 for damaged data, and 1 for another error.

      -z, --compress    compress, as by default
      -d, --decompress  decompress
      -t, --test        only check that the files are sound
      -c, --stdout      write to standard output, and keep the files
      -k, --keep        keep the files
      -f, --force       replace files and follow links; with -dc, copy what isn't compressed
      -NUM              blocks of -1, 100 kB, to -9, 900 kB, as by default
      --fast            the same as -1
      --best            the same as -9
      -q, --quiet       print no warnings
      -v, --verbose     print each file's sizes
      -h, --help        print this
      -V, --version     print the version
    """
    return _Bzip2(args).run()


class _Bzip2(Codec):
    name, signatures, library_error = "bzip2", (b"BZh",), OSError
    warning_status, bad_data_status = 1, 2

    def __init__(self, args: Arguments) -> None:
        super().__init__(args, _SUFFIXES)
        named = {"--fast": 1, "--best": 9}.get(args.last_of("-NUM", "--fast", "--best") or "")
        self._level = named or self.level(9, range(1, 10))

    def encoder(self, source: Source) -> Encoder:
        return bz2.BZ2Compressor(self._level)

    def decoder(self) -> Decoder:
        return bz2.BZ2Decompressor()

    def on_trailing_garbage(self, source: Source) -> None:
        self.warn(f"{source.name}: trailing garbage after EOF ignored", affects_status=False)

    def target(self, node: Node, start: bytes) -> tuple[str, int]:
        if not self.decompresses or self.plain_name(node.path):
            return super().target(node, start)
        guess = f"{node.path}.out"
        self.warn(f"Can't guess original name for {node.path} -- using {guess}", affects_status=False)
        return guess, node.status.st_mtime_ns
