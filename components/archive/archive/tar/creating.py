"""Turning files into the blocks of an archive."""

import io
import os
import re
import stat
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Literal

from unixkit.date_input import parse_date
from unixkit.dates import SECOND
from unixkit.display import OWNER
from unixkit.errors import CommandError, reason
from unixkit.main import report, warn
from unixkit.modes import Mode, current_umask
from unixkit.options import Arguments
from unixkit.streams import BLOCK_SIZE
from unixkit.walk import Follow, Node, walk

from archive.tar.listing import Lister
from archive.tar.names import Name, Selection, Transforms

_FORMATS: dict[str, Literal[0, 1, 2]] = {
    "gnu": tarfile.GNU_FORMAT,
    "oldgnu": tarfile.GNU_FORMAT,
    "pax": tarfile.PAX_FORMAT,
    "posix": tarfile.PAX_FORMAT,
    "ustar": tarfile.USTAR_FORMAT,
}
_TYPES = {stat.S_IFREG: tarfile.REGTYPE, stat.S_IFDIR: tarfile.DIRTYPE, stat.S_IFLNK: tarfile.SYMTYPE}
_UNSAFE_PREFIX = re.compile(r"(?:(?:.*/)?\.\.(?:/|$))?/*", re.DOTALL)
# The ids that these names have on most systems. Any other name gets 0.
_USUAL_IDS = {"daemon": 1, "bin": 2, "sys": 3, "nobody": 65534, "nogroup": 65534}


class Packer:
    def __init__(self, args: Arguments, selection: Selection, lister: Lister) -> None:
        self.args, self.selection, self.lister = args, selection, lister
        self.format = _FORMATS["pax" if "--posix" in args else args.choice("-H", _FORMATS, "gnu")]
        self.transforms = Transforms(args.all("--transform"))
        self.user, self.group = _owner(args.get("--owner", OWNER)), _owner(args.get("--group", OWNER))
        self.mode = Mode(args.get("--mode", "+"))
        self.time = _time(args.get("--mtime"))
        self.newer_than = _time(args.get("-N") or args.get("--newer-mtime"))
        self.archive: os.stat_result | None = None
        self.known_times: dict[str, float] = {}
        """When each member already in the archive was modified, for `-u`."""
        self.packed: list[Node] = []
        """What `--remove-files` is to remove."""
        self._first_names: dict[tuple[int, int], str] = {}
        self._dropped_prefixes = {""}

    def blocks(self) -> Iterator[bytes]:
        follow = Follow.ALWAYS if "-h" in self.args else Follow.NEVER
        for operand in self.selection.operands:
            root = os.path.join(operand.directory, operand.text.rstrip("/") or operand.text)
            for node in walk(root, partial(self._complain, "stat"), follow=follow):
                try:
                    yield from self._pack(
                        node, operand, operand.text.rstrip("/") + node.path[len(root.rstrip("/")) :]
                    )
                except OSError as error:
                    if error.filename != node.path:
                        raise
                    self._complain("open", node.path, error)

    def header(self, member: tarfile.TarInfo) -> bytes:
        try:
            return member.tobuf(self.format, "utf-8")
        except ValueError as error:
            raise CommandError(f"{member.name}: {error} for this format") from None

    def _complain(self, action: str, path: str, error: OSError) -> None:
        (warn if "--ignore-failed-read" in self.args else report)(f"{path}: Cannot {action}: {reason(error)}")

    def _pack(self, node: Node, operand: Name, name: str) -> Iterator[bytes]:
        status = node.status
        is_mount = (
            "--one-file-system" in self.args and node.parent and node.parent.status.st_dev != status.st_dev
        )
        node.pruned = not operand.recursive or bool(is_mount)
        if self.selection.excludes(name):
            node.pruned = True
        elif self.archive and node.kind == stat.S_IFREG and os.path.samestat(status, self.archive):
            warn(f"{name}: file is the archive; not dumped")
        elif node.kind not in _TYPES:
            warn(f"{name}: special file ignored")
        elif member := self._member(node, name):
            with open(node.path, "rb", buffering=0) if member.size else nullcontext() as file:
                self.lister.show(member, member.name if "--show-transformed-names" in self.args else name)
                yield self.header(member)
                if file:
                    yield from padded(_exactly(file, member.size, name))
            if "--remove-files" in self.args:
                self.packed.append(node)

    def _member(self, node: Node, name: str) -> tarfile.TarInfo | None:
        status, modified = node.status, node.status.st_mtime_ns // SECOND
        safe_name = self._safe(name)
        member = tarfile.TarInfo(self.transforms.apply(safe_name) or ".")
        touched = max(modified, status.st_ctime_ns // SECOND) if "-N" in self.args else modified
        is_old = self.newer_than is not None and touched < self.newer_than and not node.is_directory
        if is_old or modified <= self.known_times.get(member.name, modified - 1):
            return None
        member.type = _TYPES[node.kind]
        member.mode = self.mode.apply(status.st_mode, directory=node.is_directory, umask=current_umask())
        (member.uname, member.uid), (member.gname, member.gid) = self.user, self.group
        if "--numeric-owner" in self.args:
            member.uname = member.gname = ""
        keeps_time = self.time is None or ("--clamp-mtime" in self.args and modified < self.time)
        member.mtime = modified if keeps_time else self.time or 0
        identity = (status.st_dev, status.st_ino)
        if identity in self._first_names and "--hard-dereference" not in self.args:
            member.type = tarfile.LNKTYPE
            member.linkname = self.transforms.apply(self._first_names[identity], "h")
        elif member.issym():
            member.linkname = self.transforms.apply(os.readlink(node.path), "s")
        elif member.isreg():
            member.size = status.st_size
        if status.st_nlink > 1 and not node.is_directory:
            self._first_names.setdefault(identity, safe_name)
        return member

    def _safe(self, name: str) -> str:
        """The name without a start that would lead outside the place where it is unpacked."""
        safe = name if "-P" in self.args else _UNSAFE_PREFIX.sub("", name, count=1)
        if (prefix := name[: len(name) - len(safe)]) not in self._dropped_prefixes:
            self._dropped_prefixes.add(prefix)
            warn(f"Removing leading `{prefix}' from member names")
        return safe or "."


def padded(blocks: Iterable[bytes], unit: int = tarfile.BLOCKSIZE, size: int = 0) -> Iterator[bytes]:
    """The blocks, and enough zeros to make a multiple of `unit`, counting `size` bytes that came before."""
    for block in blocks:
        size += len(block)
        yield block
    yield bytes(-size % unit)


def _exactly(file: io.FileIO, size: int, name: str) -> Iterator[bytes]:
    """The bytes that a header has promised, even if the file has changed since."""
    while size and (block := file.read(min(size, BLOCK_SIZE))):
        size -= len(block)
        yield block
    if size:
        report(f"{name}: File shrank by {size} bytes; padding with zeros")
        yield from (bytes(min(left, BLOCK_SIZE)) for left in range(size, 0, -BLOCK_SIZE))


def _owner(text: str) -> tuple[str, int]:
    """A name and an id, from either or from `NAME:ID`."""
    name, _, number = ("", "", text.lstrip("+")) if text.lstrip("+").isdecimal() else text.partition(":")
    if number and not number.isdecimal():
        raise CommandError(f"{text}: Invalid owner or group ID")
    identifier = int(number) if number else _USUAL_IDS.get(name, 0)
    return name or ("" if identifier else OWNER), identifier


def _time(text: str | None) -> int | None:
    """The seconds of a date, or of a file's modification if it starts with / or a dot."""
    if text is None:
        return None
    return (os.stat(text).st_mtime_ns if text.startswith(("/", ".")) else parse_date(text)) // SECOND
