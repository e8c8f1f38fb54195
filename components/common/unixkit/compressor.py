"""The command line that gzip, xz, bzip2 and zstd have in common: each file becomes another beside it."""

import os
import stat
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from unixkit.attempts import replacing, reporting
from unixkit.errors import BadData, CommandError, reason
from unixkit.main import has_failed, report, warn
from unixkit.options import Arguments
from unixkit.streams import Input, Output, Tally, peek, stdout
from unixkit.walk import Follow, Node, base_name, walk

_HEADER_SIZE = 1024
_MAGIC_SIZE = 6


class Skipped(Exception):
    """A file is left as it is. That is a warning, and not an error."""

    affects_status = True


@dataclass
class Source:
    """A file that is being converted, or standard input, which has no `node`."""

    node: Node | None
    start: bytes
    """Its first bytes."""
    tally: Tally = field(default_factory=Tally)

    @property
    def name(self) -> str:
        return self.node.path if self.node else "stdin"


class Compressor(ABC):
    """One run of such a command, which must declare the options -c, -d, -f, -q and -t."""

    warning_status = 2
    bad_data_status = 1

    def __init__(self, args: Arguments, suffixes: Mapping[str, str], *, decompresses: bool) -> None:
        """`suffixes` maps each ending of a compressed file to its original's. New files get the first."""
        self.args, self.suffixes, self.decompresses = args, suffixes, decompresses
        self.suffix = next(iter(suffixes))
        self.only_reads = "-t" in args
        self.to_stdout = "-c" in args
        self.keeps_input = False
        self.recursive = False
        self._warned = self._met_bad_data = False

    @abstractmethod
    def convert(self, source: Source, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Compress or decompress. Raises `BadData`."""

    @abstractmethod
    def describe(self, source: Source, target: str | None) -> None:
        """Say what became of a file, if the options ask for that."""

    def target(self, node: Node, start: bytes) -> tuple[str, int]:
        """The path and the modification time of what a file becomes."""
        plain = self.plain_name(node.path)
        if self.decompresses and not plain:
            raise Skipped(f"{node.path}: unknown suffix -- ignored")
        if plain and not self.decompresses and "-f" not in self.args:
            raise Skipped(f"{node.path} already has {os.path.splitext(node.path)[1]} suffix -- unchanged")
        return plain if plain and self.decompresses else node.path + self.suffix, node.status.st_mtime_ns

    def refusal_to_overwrite(self, path: str) -> Exception:
        return CommandError(f"{path} already exists; not overwritten")

    def run(self) -> int:
        follow = Follow.NEVER if self._replaces and "-f" not in self.args else Follow.ROOTS
        for name in self.operands():
            if name == "-":
                self._attempt(None)
                continue
            for node in walk(name, lambda path, error: report(f"{path}: {reason(error)}"), follow=follow):
                node.pruned = not self.recursive
                if node.pruned or not node.is_directory:
                    self._attempt(node)
        if self._met_bad_data:
            return self.bad_data_status
        return 1 if has_failed() else self.warning_status * self._warned

    def operands(self) -> list[str]:
        return self.args.files

    def plain_name(self, path: str) -> str | None:
        """The name of a compressed file's original."""
        for suffix, replacement in self.suffixes.items():
            if base_name(path)[1:].lower().endswith(suffix.lower()):
                return path[: -len(suffix)] + replacement
        return None

    def warn(self, message: str, *, affects_status: bool = True) -> None:
        self._warned |= affects_status
        if "-q" not in self.args:
            warn(message)

    def save(self, path: str, blocks: Iterator[bytes]) -> None:
        """Write a file, which appears only once it is whole."""
        if os.path.lexists(path) and "-f" not in self.args:
            raise self.refusal_to_overwrite(path)
        with replacing(path) as draft, Output.create(draft) as output:
            for block in blocks:
                output.write(block)

    def deliver(self, source: Source, blocks: Iterator[bytes]) -> str | None:
        """Put the converted data where it belongs, and return its path if that is a file."""
        node = source.node
        if self.only_reads:
            deque(blocks, maxlen=0)
        elif self.to_stdout or not node:
            for block in blocks:
                stdout.write(block)
        else:
            path, modified = self.target(node, source.start)
            self.save(path, blocks)
            os.chmod(path, stat.S_IMODE(node.status.st_mode))
            os.utime(path, ns=(node.status.st_atime_ns, modified))
            if not self.keeps_input:
                os.unlink(node.path)
            return path
        return None

    @property
    def minds_links(self) -> bool:
        """Whether to skip a file that has other names."""
        return not self.keeps_input

    @property
    def _replaces(self) -> bool:
        return not (self.only_reads or self.to_stdout)

    def _attempt(self, node: Node | None) -> None:
        if node and node.parent and self.decompresses != bool(self.plain_name(node.path)):
            return
        with reporting():
            try:
                if node:
                    self.check(node)
                with Input(node.path if node else "-") as file:
                    start, blocks = peek(file.blocks(), _HEADER_SIZE if node else _MAGIC_SIZE)
                    source = Source(node, start)
                    converted = source.tally.written(self.convert(source, source.tally.read(blocks)))
                    self.describe(source, self.deliver(source, converted))
            except Skipped as skipped:
                self.warn(str(skipped), affects_status=skipped.affects_status)
            except BadData as error:
                self._met_bad_data = True
                report(f"{node.path if node else 'stdin'}: {error}")

    def check(self, node: Node) -> None:
        """Refuse what isn't safe to replace."""
        if node.is_directory:
            raise Skipped(f"{node.path} is a directory -- ignored")
        if self._replaces:
            if stat.S_ISLNK(node.kind):
                raise CommandError(f"{node.path}: Too many levels of symbolic links")
            if not stat.S_ISREG(node.kind):
                raise Skipped(f"{node.path} is not a directory or a regular file - ignored")
            if (others := node.status.st_nlink - 1) and "-f" not in self.args and self.minds_links:
                raise Skipped(f"{node.path} has {others} other link{'s' * (others > 1)} -- file ignored")
