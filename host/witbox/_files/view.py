"""The files as one process may use them. Every failure is an `OSError`."""

import errno
import os
import posixpath
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from witbox._files.disk import ENTRY_COST
from witbox._files.file import SAFELY, File
from witbox._files.filesystem import FileSystem
from witbox._files.folder import Folder
from witbox._files.special import Special
from witbox._files.tree import DEVICES, Place
from witbox._files.walk import FOLDER
from witbox._runtime import descriptors
from witbox._runtime.store import Preopen
from witbox._streams.base import Status, Stream, failure
from witbox_registry.needs import Needs

NONE, READ, WRITE = range(3)
_LEVELS = {"none": NONE, "read": READ, "write": WRITE}
_FLAGS = {"append": os.O_APPEND, "create": os.O_CREAT, "exclusive": os.O_EXCL, "truncate": os.O_TRUNC}
_MAX_TOP_FOLDERS = 64


class Volume(NamedTuple):
    """The root or a mount, as `df` shows it."""

    path: bytes
    writable: bool
    size: int
    used: int


class View:
    """The sandbox's files, narrowed by a process's grants. Paths are the guest's, and absolute."""

    def __init__(
        self,
        files: FileSystem,
        grants: Sequence[Needs],
        special: Special,
        on_denial: Callable[[str, str], object] = lambda path, action: None,
    ) -> None:
        """Each of `grants` must allow an action. With none, all is allowed."""
        self._files, self._special, self._on_denial = files, special, on_denial
        self._grants = [grant for grant in grants if grant.files != {"/": "write"}]

    def open(self, path: bytes, how: Collection[str], mode: int = 0o644) -> Stream:
        writes = "write" in how or "append" in how
        flags = (os.O_RDWR if "read" in how else os.O_WRONLY) if writes else os.O_RDONLY
        flags |= sum(bit for name, bit in _FLAGS.items() if name in how)
        changes = writes or bool(flags & (os.O_CREAT | os.O_TRUNC))
        with self._locate(path, follow="no-follow" not in how and "exclusive" not in how) as place:
            if place.zone is DEVICES or (place.folder is None and not changes):
                return self._special.open(place)
            self._require(place, WRITE if changes else READ)
            if flags & os.O_CREAT:
                if path.endswith(b"/"):
                    raise failure(errno.EISDIR)
                self._files.disk.reserve(ENTRY_COST)
            return self._open_file(place, flags, mode)

    def stat(self, path: bytes, follow: bool = True) -> Status:
        with self._locate(path, follow=follow or path.endswith(b"/")) as place:
            if place.folder is None:
                return self._special.status(place)
            if self._access(place.path) == NONE and not self._granted_beneath(place.path):
                raise failure(errno.EACCES)
            return Status.of(os.stat(place.name, dir_fd=place.folder, follow_symlinks=False))

    def real_path(self, path: bytes) -> bytes:
        with self._locate(path, follow=True) as place:
            return place.path or b"/"

    def entries(self, path: bytes) -> list[tuple[bytes, int]]:
        with self._locate(path, follow=True) as place:
            if place.folder is None:
                return sorted(self._special.entries(place).items())
            self._require(place, READ)
            fd = os.open(place.name, FOLDER, dir_fd=place.folder)
        try:
            with os.scandir(fd) as listing:
                found = {os.fsencode(entry.name): _kind(entry) for entry in listing}
        finally:
            os.close(fd)
        for start in self._files.tree.zones:
            parent, _, name = start.rpartition(b"/")
            if name and parent == place.path:
                found[name] = stat.S_IFDIR
        return sorted(found.items())

    @contextmanager
    def folder(self, path: bytes, level: int) -> Iterator[Folder]:
        """Keep a folder open, if `level` is allowed on everything in it. A refusal here is no denial."""
        with self._locate(path and path + b"/.", follow=False) as place:
            if place.folder is None or self._least_access(place.path) < level:
                raise failure(errno.EACCES)
            if level == WRITE and not place.zone.writable:
                raise failure(errno.EROFS)
            mounted = [below.partition(b"/")[0] for below in self._mounts_from(place.path)]
            yield Folder(self._files, place.folder, path, mounted)

    def make_directory(self, path: bytes, mode: int = 0o755) -> None:
        with self._creating(path) as place:
            os.mkdir(place.name, mode & 0o1777 | 0o700, dir_fd=place.folder)

    def symlink(self, target: bytes, path: bytes) -> None:
        if b"\0" in target:
            raise failure(errno.EINVAL)
        with self._creating(path) as place:
            os.symlink(target, place.name, dir_fd=place.folder)

    def link(self, old: bytes, new: bytes) -> None:
        with self._changing(old) as source, self._creating(new) as target:
            _require_same_zone(source, target)
            os.link(
                source.name,
                target.name,
                src_dir_fd=source.folder,
                dst_dir_fd=target.folder,
                follow_symlinks=False,
            )

    def rename(self, old: bytes, new: bytes) -> None:
        with self._removing(old) as source, self._removing(new) as target:
            _require_same_zone(source, target)
            if new.endswith(b"/") and _exists_but_is_no_folder(source):
                raise failure(errno.ENOTDIR)
            os.rename(source.name, target.name, src_dir_fd=source.folder, dst_dir_fd=target.folder)

    def remove_directory(self, path: bytes) -> None:
        with self._removing(path) as place:
            os.rmdir(place.name, dir_fd=place.folder)

    def unlink(self, path: bytes) -> None:
        with self._removing(path) as place:
            os.unlink(place.name, dir_fd=place.folder)

    def read_link(self, path: bytes) -> bytes:
        with self._locate(path, follow=False) as place:
            if place.folder is None:
                raise failure(errno.EINVAL)
            self._require(place, READ)
            return os.readlink(place.name, dir_fd=place.folder)

    def set_mode(self, path: bytes, mode: int) -> None:
        with self._changing(path, follow=True) as place:
            # `chmod` by name would follow a link that was put there just now.
            fd = os.open(place.name, getattr(os, "O_PATH", os.O_RDONLY) | SAFELY, dir_fd=place.folder)
        try:
            kind = os.fstat(fd).st_mode
            if stat.S_ISLNK(kind):
                raise failure(errno.ELOOP)
            # The host must always be able to measure and remove a folder.
            mode = mode & 0o1777 | (0o700 if stat.S_ISDIR(kind) else 0)
            os.chmod(descriptors.path_of(fd) if hasattr(os, "O_PATH") else fd, mode)
        finally:
            os.close(fd)

    def set_times(self, path: bytes, accessed: int, modified: int, follow: bool) -> None:
        with self._locate(path, follow=follow) as place:
            if place.zone is DEVICES:
                return self._set_stream_times(self._special.open(place), accessed, modified)
            self._require(place, WRITE)
            return os.utime(place.name, ns=(accessed, modified), dir_fd=place.folder, follow_symlinks=False)

    def volumes(self) -> list[Volume]:
        """The root and the mounts that the process may look into. They all share one disk limit."""
        disk = self._files.disk
        used = disk.usage()
        return [
            Volume(start or b"/", zone.writable, disk.limit, used)
            for start, zone in sorted(self._files.tree.zones.items())
            if zone.host and (self._access(start) or self._granted_beneath(start))
        ]

    @contextmanager
    def preopens(self, root: bytes = b"") -> Iterator[list[Preopen]]:
        """The folders that WASI may have. It can't hide part of one, so each gets the least access within it.

        With a `root`, that folder stands in for `/`, and each top-level folder comes by its own name.
        """
        zones = self._files.tree.zones
        if not self._grants and not root:
            yield [
                Preopen(zone.host, start or b"/", zone.writable) for start, zone in zones.items() if zone.host
            ]
            return
        granted = [os.fsencode(folder).rstrip(b"/") for grant in self._grants for folder in grant.files]
        folders = {start or b"/": start for start in (*zones, *granted)}
        if root and self._least_access(root):
            if self._access(b""):
                tops = [b"/" + name for name, kind in self.entries(b"/") if kind == stat.S_IFDIR]
                folders |= {top: top for top in tops[:_MAX_TOP_FOLDERS] if top.isascii()}
            folders[b"/"] = root
        with ExitStack() as opened:
            preopens = []
            for name, start in sorted(folders.items()):
                if access := self._least_access(start):
                    with suppress(OSError), self._files.tree.locate(start + b"/.", follow=False) as place:
                        # A link in its place would lead the grant somewhere else.
                        if place.folder is not None and place.path == start:
                            fd = os.open(".", FOLDER, dir_fd=place.folder)
                            opened.callback(os.close, fd)
                            writable = access == WRITE and place.zone.writable
                            preopens.append(Preopen(descriptors.path_of(fd), name, writable))
            yield preopens

    @staticmethod
    def _set_stream_times(stream: Stream, accessed: int, modified: int) -> None:
        """Pipes and devices have no times to set."""
        try:
            if isinstance(stream, File):
                stream.set_times(accessed, modified)
        finally:
            stream.release()

    def _open_file(self, place: Place, flags: int, mode: int) -> File:
        quota = self._files.open_files
        quota.take()
        try:
            fd = os.open(place.name, flags | SAFELY, mode & 0o777, dir_fd=place.folder)
        except OSError:
            quota.give_back()
            raise
        file = File(fd, flags, self._files.disk, quota, temporary=self._files.is_temporary(place.zone))
        if stat.S_IFMT(os.fstat(fd).st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
            file.release()  # A mount's devices and named pipes lead out of the sandbox.
            raise failure(errno.EACCES)
        return file

    def _locate(self, path: bytes, *, follow: bool) -> Place:
        try:
            place = self._files.tree.locate(path, follow=follow)
        except OSError:
            # Don't let an error say what exists where the process may not look.
            if self._grants and self._access(posixpath.normpath(path)) == NONE:
                raise failure(errno.EACCES) from None
            raise
        if path.endswith(b"/") and place.folder is not None and _exists_but_is_no_folder(place):
            place.move_to(None)
            raise failure(errno.ENOTDIR)
        return place

    @contextmanager
    def _changing(self, path: bytes, *, follow: bool = False) -> Iterator[Place]:
        with self._locate(path, follow=follow) as place:
            self._require(place, WRITE)
            yield place

    @contextmanager
    def _creating(self, path: bytes) -> Iterator[Place]:
        with suppress(FileNotFoundError, PermissionError):
            self.stat(path.rstrip(b"/") or b"/", follow=False)
            raise failure(errno.EEXIST)  # Before any refusal, since `mkdir -p` relies on it.
        with self._changing(path) as place:
            self._files.disk.reserve(ENTRY_COST)
            yield place

    @contextmanager
    def _removing(self, path: bytes) -> Iterator[Place]:
        with self._changing(path) as place:
            if self._mounts_from(place.path):
                raise failure(errno.EBUSY)
            if self._least_access(place.path) != WRITE:
                raise failure(errno.EACCES)  # Moving a folder would take what is in it out of its grant.
            yield place

    def _mounts_from(self, path: bytes) -> list[bytes]:
        """The mounts at or beneath `path`, relative to it."""
        mounts = (*self._files.tree.zones, *self._files.single_files)
        return [start[len(path) + 1 :] for start in mounts if (start + b"/").startswith(path + b"/")]

    def _require(self, place: Place, level: int) -> None:
        if self._grants and self._access(place.path) < level:
            self._on_denial(os.fsdecode(place.path or b"/"), "write" if level == WRITE else "read")
            raise failure(errno.EACCES)
        if level == WRITE and (not place.zone.writable or place.path in self._files.single_files):
            raise failure(errno.EROFS)

    def _access(self, path: bytes) -> int:
        return min(
            (_LEVELS[grant.access(os.fsdecode(path or b"/"))] for grant in self._grants), default=WRITE
        )

    def _least_access(self, path: bytes) -> int:
        return min(map(self._access, [path, *self._named_beneath(path)]))

    def _granted_beneath(self, path: bytes) -> bool:
        return any(map(self._access, self._named_beneath(path)))

    def _named_beneath(self, path: bytes) -> list[bytes]:
        folders = (os.fsencode(folder) for grant in self._grants for folder in grant.files)
        return [folder for folder in folders if folder.startswith(path + b"/")]


def _require_same_zone(source: Place, target: Place) -> None:
    if source.zone is not target.zone:
        raise failure(errno.EXDEV)


def _exists_but_is_no_folder(place: Place) -> bool:
    try:
        return not stat.S_ISDIR(os.stat(place.name, dir_fd=place.folder, follow_symlinks=False).st_mode)
    except OSError:
        return False


def _kind(entry: os.DirEntry[str]) -> int:
    if entry.is_symlink():
        return stat.S_IFLNK
    return stat.S_IFDIR if entry.is_dir(follow_symlinks=False) else stat.S_IFREG
