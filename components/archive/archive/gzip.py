"""`gzip`, which is also `gunzip` and `zcat`."""

import os
from collections.abc import Iterator

from unixkit import gzip_format
from unixkit.compressor import Compressor, Skipped, Source
from unixkit.dates import SECOND
from unixkit.errors import BadData, UsageError
from unixkit.gzip_format import TrailingGarbage
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import encode, stdout, write_all
from unixkit.walk import Node, base_name

_SUFFIXES = {".gz": "", ".z": "", "-gz": "", "-z": "", "_z": "", ".tgz": ".tar", ".taz": ".tar"}
_FRAMING = 18  # the bytes of a header without a name, and of the trailer


@command()
def gzip(args: Arguments) -> int:
    """Usage: gzip [OPTION]... [FILE]...
    Replace each file with a compressed FILE.gz, or compress standard input. gunzip is gzip -d, and zcat is
    gzip -dc. The status is 1 for an error and 2 for a warning.

      -d, --decompress, --uncompress  decompress
      -c, --stdout, --to-stdout       write to standard output, and keep the files
      -k, --keep                      keep the files
      -f, --force                     replace files and follow links; with -dc, copy what isn't compressed
      -r, --recursive                 do all the files in directories
      -t, --test                      only check that the files are sound
      -l, --list                      only list their sizes
      -n, --no-name                   don't store the name and time
      -N, --name                      restore them when decompressing
      -S, --suffix=SUFFIX             use this, not .gz
      -NUM                            from -1, the fastest, to -9, the smallest; the default is -6
      --fast                          the same as -1
      --best                          the same as -9
      -q, --quiet                     print no warnings
      -v, --verbose                   print how much each file shrank
    """
    job = _Gzip(args)
    status = job.run()
    if len(job.listed) > 1:
        packed, unpacked, framing = map(sum, zip(*job.listed, strict=True))
        job.list_row(packed, unpacked, framing, "(totals)")
    return status


class _Gzip(Compressor):
    def __init__(self, args: Arguments) -> None:
        suffixes = {args.get("-S", ".gz"): ""} | _SUFFIXES
        super().__init__(args, suffixes, decompresses=bool(args.last_of("-d", "-t", "-l")))
        self.only_reads |= "-l" in args
        self.keeps_input, self.recursive = "-k" in args, "-r" in args
        flag = args.last_of("-NUM", "--fast", "--best")
        self.level = {"--fast": 1, "--best": 9}.get(flag or "") or int(args.get("-NUM", "6")[-1])
        if not self.suffix or not self.level:
            raise UsageError("invalid suffix ''" if self.level else "invalid option -- '0'")
        self.listed: list[tuple[int, int, int]] = []

    def operands(self) -> list[str]:
        """A compressed file may be named without its suffix."""

        def lacks_suffix(name: str) -> bool:
            return (
                self.decompresses and name != "-" and not os.path.lexists(name) and not self.plain_name(name)
            )

        return [name + self.suffix if lacks_suffix(name) else name for name in self.args.files]

    def convert(self, source: Source, blocks: Iterator[bytes]) -> Iterator[bytes]:
        if not self.decompresses:
            stored = source.node if self.args.last_of("-n", "-N") != "-n" else None
            name, time = (encode(stored.name), stored.status.st_mtime_ns // SECOND) if stored else (b"", 0)
            yield from gzip_format.compress(blocks, self.level, name, time)
        elif source.start.startswith(gzip_format.MAGIC):
            try:
                yield from gzip_format.decompress(blocks)
            except TrailingGarbage as garbage:
                self.warn(f"{source.name}: {garbage}")
        elif "-f" in self.args and (self.to_stdout or not source.node):
            yield from blocks
        else:
            raise BadData("not in gzip format" if len(source.start) > 1 else "unexpected end of file")

    def target(self, node: Node, start: bytes) -> tuple[str, int]:
        try:
            path, modified = super().target(node, start)
        except Skipped as skipped:
            skipped.affects_status = self.decompresses and "-q" not in self.args
            raise
        if self.decompresses and self.args.last_of("-n", "-N") == "-N":
            name, time = gzip_format.stored_name_and_time(start)
            if name and base_name(os.fsdecode(name)) != node.name:
                path = os.path.join(os.path.dirname(node.path), base_name(os.fsdecode(name)).strip("/"))
            modified = time * SECOND or modified
        return path, modified

    @property
    def minds_links(self) -> bool:
        return True

    def refusal_to_overwrite(self, path: str) -> Exception:
        return Skipped(f"{path} already exists; not overwritten")

    def describe(self, source: Source, target: str | None) -> None:
        node, tally = source.node, source.tally
        if self.decompresses:
            packed, unpacked = tally.size_in, tally.size_out
            name = gzip_format.stored_name_and_time(source.start)[0]
        else:
            packed, unpacked, name = tally.size_out, tally.size_in, encode(node.name if node else "")
        framing = _FRAMING + len(name) + bool(name)
        if "-l" in self.args:
            if not self.listed and "-q" not in self.args:
                stdout.print(f"{'compressed':>19} {'uncompressed':>19}  ratio uncompressed_name")
            self.listed.append((packed, unpacked, framing))
            self.list_row(
                packed, unpacked, framing, (self.plain_name(node.path) or node.path) if node else "stdout"
            )
        elif "-v" in self.args:
            outcome = f" -- {'created' if self.keeps_input else 'replaced with'} {target}" if target else ""
            verdict = " OK" if "-t" in self.args else _saving(packed - framing, unpacked) + outcome
            write_all(2, encode(f"{node.path}:\t{verdict}\n" if node else f"{verdict}\n"))

    def list_row(self, packed: int, unpacked: int, framing: int, name: str) -> None:
        stdout.print(f"{packed:19} {unpacked:19} {_saving(packed - framing, unpacked)} {name}")


def _saving(packed: int, unpacked: int) -> str:
    return f"{100 * (unpacked - packed) / unpacked if unpacked else 0:5.1f}%"
