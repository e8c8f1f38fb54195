"""`gzip`, which is also `gunzip` and `zcat`."""

import os
import stat
from collections import deque
from collections.abc import Iterator

from unixkit.attempts import replacing, reporting
from unixkit.dates import SECOND
from unixkit.errors import CommandError, UsageError, reason
from unixkit.main import command, has_failed, report, warn
from unixkit.options import Arguments
from unixkit.streams import Input, Output, encode, stdout, write_all
from unixkit.walk import Follow, Node, base_name, walk

from archive import compression
from archive.compression import BadData, Tally, TrailingGarbage

_SUFFIXES = {".gz": "", ".z": "", "-gz": "", "-z": "", "_z": "", ".tgz": ".tar", ".taz": ".tar"}
_HEADER_SAMPLE = 1024
_FRAMING = 18  # the bytes of a header without a name, and of the trailer


class _Skipped(Exception):
    """A file is left as it is. That is a warning, and not an error."""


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
    job = _Job(args)
    for name in args.files:
        if name == "-":
            job.attempt(None)
            continue
        if job.reads_gzip and not os.path.lexists(name) and not job.plain_name(name):
            name += job.suffix
        follow = Follow.ROOTS if job.keeps_place or "-f" in args else Follow.NEVER
        for node in walk(name, lambda path, error: report(f"{path}: {reason(error)}"), follow=follow):
            node.pruned = "-r" not in args
            if node.pruned or not node.is_directory:
                job.attempt(node)
    if len(job.listed) > 1:
        packed, unpacked, framing = map(sum, zip(*job.listed, strict=True))
        job.list_row(packed, unpacked, framing, "(totals)")
    return 1 if has_failed() else 2 * job.warned


class _Job:
    def __init__(self, args: Arguments) -> None:
        self.args = args
        self.suffix = args.get("-S", ".gz")
        flag = args.last_of("-NUM", "--fast", "--best")
        self.level = {"--fast": 1, "--best": 9}.get(flag or "") or int(args.get("-NUM", "6")[-1])
        if not self.suffix or not self.level:
            raise UsageError("invalid suffix ''" if self.level else "invalid option -- '0'")
        self.reads_gzip = bool(args.last_of("-d", "-t", "-l"))
        self.keeps_place = bool(args.last_of("-c", "-t", "-l"))
        self.warned = False
        self.listed: list[tuple[int, int, int]] = []

    def plain_name(self, path: str) -> str | None:
        """The name of a compressed file's original."""
        for suffix, replacement in {self.suffix: "", **_SUFFIXES}.items():
            if base_name(path)[1:].lower().endswith(suffix.lower()):
                return path[: -len(suffix)] + replacement
        return None

    def attempt(self, node: Node | None) -> None:
        """Do one file, or with None, standard input."""
        name = node.path if node else "stdin"
        with reporting():
            try:
                self._check(node)
                with Input(node.path if node else "-") as source:
                    self._process(source, node)
            except _Skipped as skipped:
                self._warn(str(skipped))
            except BadData as error:
                report(f"{name}: {error}")

    def _warn(self, message: str) -> None:
        self.warned = True
        if "-q" not in self.args:
            warn(message)

    def _check(self, node: Node | None) -> None:
        if node and node.is_directory:
            raise _Skipped(f"{node.path} is a directory -- ignored")
        if node and not self.keeps_place:
            if stat.S_ISLNK(node.kind):
                raise CommandError(f"{node.path}: Too many levels of symbolic links")
            if not stat.S_ISREG(node.kind):
                raise _Skipped(f"{node.path} is not a directory or a regular file - ignored")
            if (others := node.status.st_nlink - 1) and "-f" not in self.args:
                raise _Skipped(f"{node.path} has {others} other link{'s' * (others > 1)} -- file ignored")

    def _process(self, source: Input, node: Node | None) -> None:
        args, plain = self.args, self.plain_name(source.name)
        if node and node.parent and self.reads_gzip != bool(plain):
            return
        if node and not self.keeps_place and self.reads_gzip and not plain:
            if "-q" in args:
                return
            raise _Skipped(f"{node.path}: unknown suffix -- ignored")
        if node and not self.keeps_place and not self.reads_gzip and plain and "-f" not in args:
            warn(f"{node.path} already has {os.path.splitext(node.path)[1]} suffix -- unchanged")
            return
        start, blocks = compression.peek(source.blocks(), _HEADER_SAMPLE if node else len(compression.MAGIC))
        tally = Tally()
        converted = tally.written(self._convert(start, tally.read(blocks), node))
        outcome = ""
        if "-l" in args or "-t" in args:
            deque(converted, maxlen=0)
        elif node and not self.keeps_place:
            outcome = self._replace(node, converted, start, plain or "")
        else:
            for block in converted:
                stdout.write(block)
        self._describe(node, tally, start, outcome)

    def _convert(self, start: bytes, blocks: Iterator[bytes], node: Node | None) -> Iterator[bytes]:
        if not self.reads_gzip:
            stored = node if self.args.last_of("-n", "-N") != "-n" else None
            name, time = (encode(stored.name), stored.status.st_mtime_ns // SECOND) if stored else (b"", 0)
            yield from compression.compress(blocks, self.level, name, time)
        elif start.startswith(compression.MAGIC):
            try:
                yield from compression.decompress(blocks)
            except TrailingGarbage as garbage:
                self._warn(f"{node.path if node else 'stdin'}: {garbage}")
        elif "-f" in self.args and ("-c" in self.args or not node):
            yield from blocks
        else:
            compression.refuse_foreign(start)
            raise BadData("not in gzip format" if len(start) > 1 else "unexpected end of file")

    def _replace(self, node: Node, blocks: Iterator[bytes], start: bytes, plain: str) -> str:
        target, modified = plain if self.reads_gzip else node.path + self.suffix, node.status.st_mtime_ns
        if self.reads_gzip and self.args.last_of("-n", "-N") == "-N":
            name, time = compression.stored_name_and_time(start)
            if name and base_name(os.fsdecode(name)) != node.name:
                target = os.path.join(os.path.dirname(node.path), base_name(os.fsdecode(name)).strip("/"))
            modified = time * SECOND or modified
        if os.path.lexists(target) and "-f" not in self.args:
            raise _Skipped(f"{target} already exists; not overwritten")
        with replacing(target) as draft, Output.create(draft) as output:
            for block in blocks:
                output.write(block)
        os.chmod(target, stat.S_IMODE(node.status.st_mode))
        os.utime(target, ns=(node.status.st_atime_ns, modified))
        if "-k" not in self.args:
            os.unlink(node.path)
        return f" -- {'created' if '-k' in self.args else 'replaced with'} {target}"

    def _describe(self, node: Node | None, tally: Tally, start: bytes, outcome: str) -> None:
        packed, unpacked = (
            (tally.size_in, tally.size_out) if self.reads_gzip else (tally.size_out, tally.size_in)
        )
        name = (
            compression.stored_name_and_time(start)[0]
            if self.reads_gzip
            else encode(node.name if node else "")
        )
        framing = _FRAMING + len(name) + bool(name)
        if "-l" in self.args:
            if not self.listed and "-q" not in self.args:
                stdout.print(f"{'compressed':>19} {'uncompressed':>19}  ratio uncompressed_name")
            self.listed.append((packed, unpacked, framing))
            self.list_row(
                packed, unpacked, framing, (self.plain_name(node.path) or node.path) if node else "stdout"
            )
        elif "-v" in self.args:
            verdict = " OK" if "-t" in self.args else _saving(packed - framing, unpacked) + outcome
            write_all(2, encode(f"{node.path}:\t{verdict}\n" if node else f"{verdict}\n"))

    def list_row(self, packed: int, unpacked: int, framing: int, name: str) -> None:
        stdout.print(f"{packed:19} {unpacked:19} {_saving(packed - framing, unpacked)} {name}")


def _saving(packed: int, unpacked: int) -> str:
    return f"{100 * (unpacked - packed) / unpacked if unpacked else 0:5.1f}%"
