"""Copying a file or a tree, for `cp`, and for `mv` between mounts."""

import os
import stat
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import compress

from unixkit.attempts import failing, reporting, status_of
from unixkit.display import quote
from unixkit.errors import CommandError, reason
from unixkit.main import report, warn
from unixkit.streams import BLOCK_SIZE, write_all
from unixkit.walk import Follow, Node, walk

from coreutils import batching
from coreutils.files.targets import announce
from witbox_guest import batches


def copy_contents(source: str, target: str, mode: int) -> None:
    """Fill `target`, which gets `mode` less the umask if it is new."""
    with ExitStack() as opened:
        with failing("cannot open {} for reading", source):
            opened.callback(os.close, reader := os.open(source, os.O_RDONLY))
        with failing("cannot create regular file {}", target):
            opened.callback(os.close, writer := os.open(target, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode))
        with failing("error copying {} to {}", source, target):
            while block := os.read(reader, 4 * BLOCK_SIZE):
                write_all(writer, block)


def check_replaceable(source: str, status: os.stat_result, target: str, existing: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode) and not stat.S_ISDIR(existing.st_mode):
        raise CommandError(f"cannot overwrite non-directory {quote(target)} with directory {quote(source)}")
    if stat.S_ISDIR(existing.st_mode) and not stat.S_ISDIR(status.st_mode):
        raise CommandError(f"cannot overwrite directory {quote(target)} with non-directory")


def is_within(path: str, directory: str) -> bool:
    return (os.path.realpath(path) + "/").startswith(os.path.realpath(directory).rstrip("/") + "/")


@dataclass
class Copier:
    recursive: bool
    follow: Follow
    preserve: Collection[str]  # of mode, timestamps and links
    method: str = "copy"  # or link, symlink, or attributes for an empty file
    default_modes: bool = False
    remove_first: bool = False
    force: bool = False
    one_file_system: bool = False
    verbose: bool = False
    numbered_backups: bool = False
    may_replace: Callable[[os.stat_result, str], bool] = lambda source, target: True
    back_up: Callable[[str], str | None] = lambda target: None
    _copies: dict[tuple[int, int], str] = field(default_factory=dict)  # of files with several names
    _created: dict[str, str] = field(default_factory=dict)  # the operand that each target is a copy of
    _fresh: set[Node] = field(default_factory=set)  # directories in whose copies nothing can be in the way

    def copy(self, source: str, target: str) -> bool:
        """Copy all that can be copied, report the rest, and say whether that was everything."""
        unread: list[str] = []
        failed: set[Node] = set()

        def note_unread(path: str, error: OSError) -> None:
            unread.append(path)
            report(f"cannot stat {quote(path)}: {reason(error)}")

        def target_of(node: Node) -> str:
            below = node.path[len(source) :].lstrip("/")
            return os.path.join(target, below) if below else target

        def copy_together(directory: Node, files: list[Node]) -> list[Node]:
            copied = self._copy_plain_files(directory, files, target_of(directory))
            for file in filter(copied.__contains__, files) if self.preserve else ():
                failed.add(file)
                with reporting():
                    self.keep_attributes(file.status, target_of(file))
                    failed.remove(file)
            return [file for file in files if file not in copied]

        is_plain = self.method == "copy" and not (self.verbose or self.default_modes)
        batch = copy_together if is_plain else None
        for node in walk(source, note_unread, follow=self.follow, revisit=True, batch=batch):
            if node in failed:
                continue
            failed.add(node)
            node.pruned = True
            with reporting():
                self._copy_node(node, target_of(node))
                failed.remove(node)
        return not failed and not unread

    def _copy_plain_files(self, directory: Node, files: list[Node], target: str) -> set[Node]:
        """Have the host copy the files that need no decision, and say which it copied."""
        if self.preserve:
            files = [file for file in batching.examine(directory, files) if _has_one_name(file)]
        return set(compress(files, batches.copy(directory.path, batching.names_of(files), target)))

    def _copy_node(self, node: Node, target: str) -> None:
        if not node.is_directory:
            self._copy_file(node, target)
        elif node.leaving:
            self.keep_attributes(node.status, target)
        else:
            self._make_directory(node, target)
            crosses = self.one_file_system and node.parent and node.parent.status.st_dev != node.status.st_dev
            node.pruned = bool(crosses)

    def _make_directory(self, node: Node, target: str) -> None:
        if not self.recursive:
            raise CommandError(f"-r not specified; omitting directory {quote(node.path)}")
        existing = status_of(target, follow=not node.parent)
        if existing and os.path.samestat(node.status, existing):
            raise CommandError(f"{quote(node.path)} and {quote(target)} are the same file")
        if not node.parent and is_within(target, node.path):
            raise CommandError(f"cannot copy a directory, {quote(node.path)}, into itself, {quote(target)}")
        if existing:
            check_replaceable(node.path, node.status, target, existing)
            return
        with failing("cannot create directory {}", target):
            os.mkdir(target, 0o777 if self.default_modes else node.status.st_mode & 0o777 | stat.S_IRWXU)
        self._fresh.add(node)
        if self.verbose:
            announce(node.path, target, None)

    def _copy_file(self, node: Node, target: str) -> None:
        status, backup = node.status, None
        follows = self.follow is Follow.ALWAYS or (self.follow is Follow.ROOTS and not node.parent)
        if follows and stat.S_ISLNK(status.st_mode):
            raise CommandError(f"cannot stat {quote(node.path)}: No such file or directory")
        identity = (status.st_dev, status.st_ino)
        earlier = self._copies.get(identity)
        writes_through = (
            self.method in ("copy", "attributes") and not earlier and not stat.S_ISLNK(status.st_mode)
        )
        if node.parent not in self._fresh and (existing := status_of(target)):
            if self._created.get(target) == node.path:
                warn(f"warning: source file {quote(node.path)} specified more than once")
                return
            if not self.may_replace(status, target):
                return
            if target in self._created and not self.numbered_backups:
                raise CommandError(f"will not overwrite just-created {quote(target)} with {quote(node.path)}")
            backup = self._make_way(node, target, existing, writes_through)
        if not node.parent:
            self._created[target] = node.path
        if self.verbose:
            announce(node.path, target, backup)
        if earlier or self.method == "link":
            with failing("cannot create hard link {} to {}", target, node.path):
                os.link(earlier or _resolved(node), target, follow_symlinks=False)
            return
        self._create(node, target)
        if "links" in self.preserve and status.st_nlink > 1:
            self._copies[identity] = target
        if self.method != "symlink":
            self.keep_attributes(status, target)

    def _make_way(
        self, node: Node, target: str, existing: os.stat_result, writes_through: bool
    ) -> str | None:
        """Check, back up or remove what is at `target`. Return the backup's name, if there is one."""
        reached = status_of(target, follow=True) if writes_through and not self.remove_first else existing
        source = status_of(node.path, follow=not stat.S_ISLNK(existing.st_mode)) or node.status
        if reached and (os.path.samestat(node.status, reached) or os.path.samestat(source, reached)):
            raise CommandError(f"{quote(node.path)} and {quote(target)} are the same file")
        check_replaceable(node.path, node.status, target, reached or existing)
        if backup := self.back_up(target):
            return backup
        if reached is None:
            raise CommandError(f"not writing through dangling symlink {quote(target)}")
        if self.remove_first or (not writes_through and (self.force or self.method == "copy")):
            with failing("cannot remove {}", target):
                os.unlink(target)
        return None

    def _create(self, node: Node, target: str) -> None:
        mode = 0o666 if self.default_modes else node.status.st_mode & 0o777
        if self.method == "symlink" and not node.path.startswith("/") and not _is_here(target):
            raise CommandError(f"{target}: can make relative symbolic links only in current directory")
        if self.method == "symlink" or stat.S_ISLNK(node.kind):
            with failing("cannot create symbolic link {}", target):
                os.symlink(node.path if self.method == "symlink" else os.readlink(node.path), target)
        elif self.method == "attributes":
            os.close(os.open(target, os.O_WRONLY | os.O_CREAT, mode))
        elif node.parent and not stat.S_ISREG(node.kind):
            raise CommandError(f"cannot create special file {quote(target)}: Operation not supported")
        else:
            copy_contents(node.path, target, mode)

    def keep_attributes(self, status: os.stat_result, target: str) -> None:
        if not self.preserve:
            return
        is_link = stat.S_ISLNK(status.st_mode)
        with failing("preserving attributes of {}", target):
            if "mode" in self.preserve and not is_link:
                os.chmod(target, stat.S_IMODE(status.st_mode))
            if "timestamps" in self.preserve:
                os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=not is_link)


def _has_one_name(node: Node) -> bool:
    try:
        return node.status.st_nlink == 1
    except OSError:
        return False


def _resolved(node: Node) -> str:
    return node.path if stat.S_ISLNK(node.kind) else os.path.realpath(node.path)


def _is_here(path: str) -> bool:
    return os.path.samefile(os.path.dirname(path) or ".", ".")
