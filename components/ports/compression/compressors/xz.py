import lzma
import stat

from unixkit.compressor import Skipped, Source
from unixkit.errors import UsageError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.walk import Node

from compressors.codec import Codec, Decoder, Encoder

_SUFFIXES = {".xz": "", ".txz": ".tar", ".lzma": "", ".tlz": ".tar"}
_CHECKS = {
    "none": lzma.CHECK_NONE,
    "crc32": lzma.CHECK_CRC32,
    "crc64": lzma.CHECK_CRC64,
    "sha256": lzma.CHECK_SHA256,
}
# Higher levels only enlarge the dictionary, and -9 would take more memory than most sandboxes have.
_TOP_LEVEL = 6


@command()
def xz(args: Arguments) -> int:
    """Usage: xz [OPTION]... [FILE]...
    Replace each file with a compressed FILE.xz, or compress standard input. unxz is xz -d, and xzcat is
    xz -dc. The status is 1 for an error and 2 for a warning.

      -z, --compress                  compress, as by default
      -d, --decompress, --uncompress  decompress
      -t, --test                      only check that the files are sound
      -c, --stdout, --to-stdout       write to standard output, and keep the files
      -k, --keep                      keep the files
      -f, --force                     replace files and follow links; with -dc, copy what isn't compressed
      -S, --suffix=SUFFIX             use this, not .xz
      -F, --format=FORMAT             write xz, or the older lzma; both are always read
      -C, --check=KIND                none, crc32, sha256, or crc64 as by default
      -NUM                            from -0, the fastest, to the default -6; -7 to -9 are the same as -6
      --fast                          the same as -0
      --best                          the same as -9
      -e, --extreme                   take longer, for a little less
      -T, --threads=NUM               has no effect, since there is one thread
      -q, --quiet                     print no warnings
      -v, --verbose                   print each file's sizes
      -h, --help                      print this
      -V, --version                   print the version
    """
    return _Xz(args).run()


class _Xz(Codec):
    name, signatures, library_error, padding = "xz", (b"\xfd7zXZ\0", b"\x5d\0\0"), lzma.LZMAError, b"\0"

    def __init__(self, args: Arguments) -> None:
        self._is_old_format = args.choice("-F", ("auto", "xz", "lzma", "alone")) in ("lzma", "alone")
        suffix = args.get("-S", ".lzma" if self._is_old_format else ".xz")
        if not suffix or "/" in suffix:
            raise UsageError(f"{suffix}: Invalid filename suffix")
        super().__init__(args, {suffix: ""} | _SUFFIXES)
        args.integer("-T", 1, "number of threads")
        named = {"--fast": 0, "--best": 9}.get(args.last_of("-NUM", "--fast", "--best") or "")
        level = self.level(_TOP_LEVEL, range(10)) if named is None else named
        self._preset = min(level, _TOP_LEVEL) | lzma.PRESET_EXTREME * ("-e" in args)
        self._check = _CHECKS[args.choice("-C", _CHECKS, "crc64")]

    def encoder(self, source: Source) -> Encoder:
        if self._is_old_format:
            return lzma.LZMACompressor(lzma.FORMAT_ALONE, preset=self._preset)
        return lzma.LZMACompressor(check=self._check, preset=self._preset)

    def decoder(self) -> Decoder:
        return lzma.LZMADecompressor()

    def check(self, node: Node) -> None:
        if stat.S_ISLNK(node.kind) and "-f" not in self.args:
            raise Skipped(f"{node.path}: Is a symbolic link, skipping")
        super().check(node)
