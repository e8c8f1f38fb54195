"""`zip`."""

import os
import stat
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from typing import IO

from unixkit import patterns
from unixkit.attempts import replacing, status_of
from unixkit.dates import SECOND
from unixkit.display import hide_controls
from unixkit.errors import CommandError, UsageError
from unixkit.main import command, warn
from unixkit.options import Arguments
from unixkit.streams import Input, Output, decode, read_file, split_lines, stdout
from unixkit.walk import Follow, Node, walk

from archive import zips

_DAMAGED, _FAILED_TEST, _NOTHING_TO_DO, _UNREADABLE = 3, 8, 12, 18
_COMPRESSED_SUFFIXES = ".Z:.zip:.zoo:.arc:.lzh:.arj"
_TRIAL_SIZE = 4096
_TWO_LETTER_OPTIONS = {"FS": "--filesync", "sf": "--show-files"}


def zip(argv: list[str]) -> int:
    argv = [part for word in argv for part in _spelled_out(word)]
    return _zip(zips.spread_lists(argv, "-x", "--exclude", "-i", "--include"))


def _spelled_out(word: str) -> list[str]:
    """Take an option of two letters out of a cluster such as `-FSr`."""
    for letters, option in _TWO_LETTER_OPTIONS.items():
        if word[:1] == "-" and word[1:].isalnum() and letters in word:
            return [option] if word[1:] == letters else [option, word.replace(letters, "")]
    return [word]


@command(failure=15, usage=16)
def _zip(args: Arguments) -> int:
    """Usage: zip [OPTION]... ARCHIVE [FILE]... [-x PATTERN...] [-i PATTERN...]
    Add files to a zip archive, replacing members of the same names. ARCHIVE gets .zip if it has no extension.
    An ARCHIVE of - is standard output, and a FILE of - is standard input.

      -r, --recurse-paths     add all that directories hold
      -j, --junk-paths        store names without their directories
      -D, --no-dir-entries    store no entries for directories
      -y, --symlinks          store links as links
      -X, --no-extra          store times only in the old form, to two seconds
      -x, --exclude=PATTERN   leave out what matches; @FILE stands for the patterns in FILE
      -i, --include=PATTERN   take only what matches
      -@, --names-stdin       read more names from standard input, one a line
      -NUM                    from -0, no compression, to -9, the most; the default is -6
      -u, --update            replace only members that are older
      -f, --freshen           the same, and add none
      --filesync              make it hold just these files; also -FS
      -g, --grow              add to it, as is the default
      -n, --suffixes=LIST     don't compress the files that end like this, as in .gz:.png
      -Z, --compression-method=METHOD  store or deflate
      -T, --test              check the new archive before it replaces the old
      --show-files            only list the members; also -sf
      -v, --verbose           name each file, as is the default
      -d, --delete            remove the members that the operands match
      -m, --move              remove the files afterwards
      -q, --quiet             don't name each file
    """
    if not args.operands:
        raise UsageError("name an archive")
    path, *names = args.operands
    path += ".zip" * (path != "-" and "." not in os.path.basename(path))
    names += map(decode, split_lines(read_file("-"))) if "-@" in args else []
    with ExitStack() as opened:
        try:
            old = (
                opened.enter_context(zipfile.ZipFile(path)) if path != "-" and os.path.exists(path) else None
            )
        except zips.UNREADABLE:
            raise CommandError(f"Zip file structure invalid ({path})", _DAMAGED) from None
        job = _Job(args, path, old)
        if "--show-files" in args:
            job.show_members()
            return 0
        job.plan(names)
        if not job.additions and not job.deletions:
            raise CommandError(f"Nothing to do! ({path})", _NOTHING_TO_DO)
        draft = None if path == "-" else opened.enter_context(replacing(path))
        with open(draft or 1, "wb", closefd=bool(draft)) as file:
            job.write(file)
        if draft and "-T" in args:
            job.test(draft)
    if "-m" in args:
        job.remove_sources()
    return job.status


class _Job:
    def __init__(self, args: Arguments, path: str, old: zipfile.ZipFile | None) -> None:
        self.args, self.path, self.old = args, path, old
        self.level = (
            0 if args.choice("-Z", ("store", "deflate")) == "store" else int(args.get("-NUM", "6")[-1])
        )
        self.stored_suffixes = tuple(filter(None, args.get("-n", _COMPRESSED_SUFFIXES).split(":")))
        self.included, self.excluded = _patterns(args.all("-i")), _patterns(args.all("-x"))
        self.members = {zips.name_of(member): member for member in old.infolist()} if old else {}
        self.additions: dict[str, Node | None] = {}  # None is standard input
        self.deletions: set[str] = set()
        self.progress = Output(2) if path == "-" else stdout
        self.status = 0

    def plan(self, operands: list[str]) -> None:
        if "-d" in self.args:
            self.deletions = {
                name for name in self.members if _matches(operands, name) and self._is_chosen(name)
            }
            return
        only_newer = self.args.last_of("-u", "-f")
        if only_newer and not operands:
            operands = list(filter(os.path.lexists, self.members))
        for name, node in self._files(operands):
            member, other = self.members.get(name), self.additions.get(name)
            if only_newer and node and member and not _is_newer(node, member):
                continue
            if other and node and not os.path.samestat(other.status, node.status):
                raise UsageError(f"cannot repeat names in zip file: {other.path} and {node.path}")
            if member or "-f" not in self.args:
                self.additions[name] = node
        if "--filesync" in self.args and self.additions:
            self.deletions = self.members.keys() - self.additions.keys()

    def _is_chosen(self, name: str) -> bool:
        return not _matches(self.excluded, name) and ("-i" not in self.args or _matches(self.included, name))

    def show_members(self) -> None:
        size = sum(member.file_size for member in self.members.values())
        stdout.print("\n  ".join(["Archive contains:", *map(hide_controls, self.members)]))
        stdout.print(f"Total {len(self.members)} entries ({size} bytes)")

    def test(self, draft: str) -> None:
        with zipfile.ZipFile(draft) as archive:
            if damaged := archive.testzip():
                raise CommandError(f"test of {self.path} FAILED at {damaged}", _FAILED_TEST)
        self._tell(f"test of {self.path} OK")

    def _files(self, operands: list[str]) -> Iterator[tuple[str, Node | None]]:
        args, itself = self.args, status_of(self.path, follow=True)
        follow = Follow.NEVER if "-y" in args else Follow.ALWAYS
        for operand in operands:
            if operand == "-":
                yield operand, None
                continue
            for node in walk(
                operand, lambda path, error: warn(f"warning: name not matched: {path}"), follow=follow
            ):
                node.pruned = "-r" not in args
                name = _stored_name(node)
                if (
                    not name
                    or not self._is_chosen(name)
                    or (itself and os.path.samestat(itself, node.status))
                ):
                    continue
                if stat.S_ISLNK(node.kind) and "-y" not in args:
                    warn(f"warning: name not matched: {node.path}")
                elif not _is_text(name):
                    warn(f"warning: name is not UTF-8, so it was left out: {node.path}")
                    self.status = _UNREADABLE
                elif not (node.is_directory and args.last_of("-D", "-j")):
                    yield node.name if "-j" in args else name, node

    def write(self, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            archive.comment = self.old.comment if self.old else b""
            for name in {**self.members, **self.additions}:
                if name in self.deletions:
                    self._tell(f"deleting: {name}")
                elif name in self.additions:
                    self._add(archive, name, self.additions[name])
                elif self.old:
                    kept = self.members[name]
                    copy = zips.new_member(name if _is_text(name) else kept.filename, 0, zips.time_of(kept))
                    copy.create_system, copy.external_attr = kept.create_system, kept.external_attr
                    copy.compress_type, copy.file_size = kept.compress_type, kept.file_size
                    copy.comment = kept.comment
                    _store(archive, copy, zips.contents(self.old, kept))
        self.progress.flush()

    def _add(self, archive: zipfile.ZipFile, name: str, node: Node | None) -> None:
        status = node.status if node else os.fstat(0)
        is_link = stat.S_ISLNK(status.st_mode)
        mode = (
            status.st_mode
            if is_link or stat.S_ISDIR(status.st_mode)
            else stat.S_IFREG | status.st_mode & 0o7777
        )
        member = zips.new_member(name, mode, status.st_mtime_ns, exact_time="-X" not in self.args)
        member.file_size = status.st_size
        if node and (is_link or node.is_directory):
            _store(archive, member, [os.fsencode(os.readlink(node.path))] if is_link else [])
        else:
            with Input(node.path if node else "-") as source:
                start = source.read()
                if self.level and not name.endswith(self.stored_suffixes) and _shrinks(start):
                    member.compress_type = zipfile.ZIP_DEFLATED
                    member._compresslevel = self.level  # type: ignore[attr-defined]  # public only from 3.13
                _store(archive, member, chain([start], source.blocks()))
        verb = "  adding" if name not in self.members else "freshening" if "-f" in self.args else "updating"
        method = "deflated" if member.compress_type else "stored"
        self._tell(f"{verb}: {name} ({method} {zips.saving(member.compress_size, member.file_size)}%)")

    def _tell(self, message: str) -> None:
        if "-q" not in self.args:
            self.progress.print(message)

    def remove_sources(self) -> None:
        for node in filter(None, reversed(self.additions.values())):
            if not node.is_directory:
                os.unlink(node.path)
            else:
                with suppress(OSError):  # it may hold files that were left out
                    os.rmdir(node.path)


def _store(archive: zipfile.ZipFile, member: zipfile.ZipInfo, blocks: Iterable[bytes]) -> None:
    with archive.open(member, "w") as file:
        for block in blocks:
            file.write(block)


def _shrinks(start: bytes) -> bool:
    """Whether compressing is worth it, which is in doubt only for a small file."""
    return len(start) > _TRIAL_SIZE or len(zlib.compress(start, wbits=-zlib.MAX_WBITS)) < len(start)


def _stored_name(node: Node) -> str:
    name = "/".join(part for part in node.path.split("/") if part not in ("", "."))
    return name + "/" if name and node.is_directory else name


def _is_text(name: str) -> bool:
    return name.isascii() or not any("\udc80" <= char <= "\udcff" for char in name)


def _is_newer(node: Node, member: zipfile.ZipInfo) -> bool:
    return node.status.st_mtime_ns // SECOND > zips.time_of(member) // SECOND


def _patterns(words: list[str]) -> list[str]:
    return [
        pattern
        for word in words
        for pattern in (decode(read_file(word[1:])).splitlines() if word.startswith("@") else [word])
    ]


def _matches(alternatives: list[str], name: str) -> bool:
    return any(patterns.matches(pattern.removeprefix("./"), name) for pattern in alternatives)
