"""One sandbox's files: its private folder, its mounts, and their limits."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from witbox._errors import FileError, LimitExceeded
from witbox._files import scratch
from witbox._files.disk import Disk
from witbox._files.tree import COMMANDS, DEVICES, Tree, Zone
from witbox._files.walk import FOLDER, step
from witbox._limits import Exceeded, Limits
from witbox._runtime import descriptors
from witbox._streams.quota import Quota
from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.resources import Mount

if TYPE_CHECKING:
    from witbox._files.fingerprints import Fingerprints
    from witbox._files.nodes import Node

MADE_UP = {b"/dev": DEVICES, b"/usr/bin": COMMANDS, b"/bin": COMMANDS}
_FOLDERS = (b"/workspace", b"/tmp", b"/usr")


@dataclass(frozen=True, eq=False)
class Copy:
    """A mount whose guests work on a copy."""

    source: bytes
    folder: bytes
    original: Fingerprints
    """What the source held when it was copied, with the changes that have been applied since."""
    mount: Mount | None = None
    """None if this is only a stand-in for a writable mount, as in a resumed run."""


class Contents(NamedTuple):
    """What a new file system starts with."""

    nodes: Callable[[bytes], Iterable[Node]]
    """What lies beneath a guest's path."""
    originals: Mapping[bytes, Fingerprints]
    """For the copy mounts that it holds."""
    stand_ins: Mapping[bytes, bool] | None = None
    """Mounts that it holds, and whether each is writable. If given, the real ones are left alone."""
    single_files: Collection[bytes] = ()
    """With `stand_ins`, those of its private files that stand for a mounted file."""


class FileSystem:
    """Makes a sandbox's folders on the host, and removes them. Guests reach them through a `View`."""

    def __init__(self, mounts: Mapping[str, Mount], limits: Limits, contents: Contents | None = None) -> None:
        self.open_files = Quota("files", limits.files)
        self.copies: dict[bytes, Copy] = {}
        self.single_files: Collection[bytes] = ()
        """Where a file, and not a folder, is mounted. They are in the private folder, and are read-only."""
        self._folders: list[str] = []
        self._limit = limits.disk
        self.private = self._new_folder()
        try:
            folders = {os.fsencode(start): mount for start, mount in mounts.items()}
            files = {
                start: folders.pop(start).path for start in tuple(folders) if folders[start].path.is_file()
            }
            mounted = self._lay_out(folders, contents)
            self._mount_files(files, contents)
            writable = [zone.host for zone in mounted.values() if zone.host and zone.writable]
            self.disk = Disk(limits.disk, self.private, writable)
            if contents or files:
                self.disk.recount()
        except BaseException as error:
            self.remove()
            if isinstance(error, OSError):
                raise FileError(f"Cannot set up the sandbox's files: {error.strerror}.") from error
            raise
        self.tree = Tree({b"": Zone(self.private, writable=True), **MADE_UP, **mounted})

    @property
    def opened(self) -> int:
        """When it was made, by the clock that stamps its files."""
        return os.lstat(self.private + _FOLDERS[0]).st_ctime_ns

    def mount_read_only(self, start: str, mount: Mount) -> None:
        """Add or replace a mount while guests run. Those that have WASI's folders keep the old ones."""
        _make_way(self.private, os.fsencode(start))
        self.tree.zones = {**self.tree.zones, os.fsencode(start): Zone(os.fsencode(mount.path))}

    def is_temporary(self, zone: Zone) -> bool:
        """Whether its files go when the sandbox closes."""
        return zone.host is None or os.fsdecode(zone.host) in self._folders

    def contents(self) -> Contents:
        """Good for as long as this is open."""
        from witbox._files.nodes import read_tree

        return Contents(
            lambda start: read_tree(self.copies[start].folder if start else self.private, ours=True),
            {start: copy.original for start, copy in self.copies.items()},
        )

    def audit_descriptors(self) -> None:
        """Count what guests have open through WASI, which has no limit of its own. It needs Linux."""
        probe = os.open(os.devnull, os.O_RDONLY)
        os.close(probe)
        if probe < self.open_files.limit:  # The lowest free number: there can't be more than that.
            return
        inside = tuple(zone.host + b"/" for zone in self.tree.zones.values() if zone.host)
        if sum(path.startswith(inside) for path in descriptors.open_paths()) > self.open_files.limit:
            raise Exceeded("files")

    def remove(self) -> None:
        for folder in self._folders:
            scratch.remove_folder(folder)

    def _new_folder(self) -> bytes:
        self._folders.append(scratch.make_folder())
        return os.fsencode(self._folders[-1])

    def _lay_out(self, mounts: Mapping[bytes, Mount], contents: Contents | None) -> dict[bytes, Zone]:
        if contents and contents.stand_ins is not None:
            held = contents.stand_ins
            zones = {}
        else:
            copied = [start for start, mount in mounts.items() if mount.copy]
            for start in copied:
                from witbox._files.transaction import recover

                recover(os.fsencode(mounts[start].path))
            held = {start: True for start in copied if contents and start in contents.originals}
            zones = {start: self._mount(start, mount) for start, mount in mounts.items() if start not in held}
        if contents:
            self._unpack(contents, b"", self.private, held)
            for start, writable in held.items():
                zones[start] = Zone(folder := self._new_folder(), writable)
                self._unpack(contents, start, folder, held)
                if start in contents.originals and start in mounts and mounts[start].copy:
                    source = os.fsencode(mounts[start].path)
                    self.copies[start] = Copy(source, folder, dict(contents.originals[start]), mounts[start])
        if contents or zones:  # WASI lists only what is really there.
            for path in (*_FOLDERS, *zones):
                _make_way(self.private, path)
        else:
            for path in _FOLDERS:
                os.mkdir(self.private + path)
        return zones

    def _mount_files(self, files: Mapping[bytes, Path], contents: Contents | None) -> None:
        if contents and contents.stand_ins is not None:
            self.single_files = contents.single_files
            return
        for start, source in files.items():
            from witbox._files.single_files import copy_in

            _make_way(self.private, os.path.dirname(start))
            copy_in(self.private, start, source, self._limit)
        self.single_files = tuple(files)

    def _mount(self, start: bytes, mount: Mount) -> Zone:
        source = os.fsencode(mount.path)
        if not mount.copy:
            return Zone(source, mount.write)
        from witbox._files.fingerprints import fingerprints_of
        from witbox._files.ignoring import Exclusions
        from witbox._files.nodes import read_tree

        folder = self._new_folder()
        nodes = read_tree(source, ours=False, skip=Exclusions(mount).matches)
        _fill(folder, nodes, self._limit, f"copy {mount.path}")
        self.copies[start] = Copy(source, folder, fingerprints_of(folder), mount)
        return Zone(folder, writable=True)

    def _unpack(self, contents: Contents, start: bytes, folder: bytes, mounts: Collection[bytes]) -> None:
        from witbox._files.nodes import without

        # The limit is soft, and a sandbox that went somewhat over it must be able to come back and clean up.
        _fill(folder, without(contents.nodes(start), start, mounts), 2 * self._limit, "restore the files")


def _fill(folder: bytes, nodes: Iterable[Node], room: int, action: str) -> None:
    from witbox._files.nodes import at_most, build_tree

    try:
        build_tree(folder, at_most(nodes, room))
    except Exceeded:
        raise LimitExceeded(f"Cannot {action}: that would pass the disk limit. Raise it.", "disk") from None
    except OSError as error:
        name = f" ({os.fsdecode(error.filename)[:100]!r})" if error.filename else ""
        raise FileError(f"Cannot {action}: {error.strerror}{name}.") from error


def _make_way(top: bytes, path: bytes) -> None:
    """Make the folders of a path, as far as no file or link is in the way."""
    fd = os.open(top, FOLDER)
    with suppress(OSError):
        for name in path.split(b"/")[1:]:
            with suppress(FileExistsError):
                os.mkdir(name, dir_fd=fd)
            fd = step(fd, name)
    os.close(fd)


def check_mounts(mounts: Mapping[str, Mount], protected: Sequence[Path]) -> None:
    """Refuse mounts through which a guest could change its own sandbox, or reach another."""
    for start, mount in mounts.items():
        path = mount.path
        if start == "/" or any(f"{start}/".encode().startswith(top + b"/") for top in MADE_UP):
            raise WitboxError(f"Cannot mount at {start}, which is the sandbox's own. Try one such as /data.")
        if not path.is_dir():
            _check_single_file(start, mount, mounts)
        private = Path(scratch.base_folder())
        if private.is_relative_to(path) or path.is_relative_to(private):
            raise WitboxError(f"Cannot mount {path}: {private} holds other sandboxes. Mount another folder.")
        if not mount.write:
            continue
        for file in protected:
            if file.resolve().is_relative_to(path) or file.parent.resolve().is_relative_to(path):
                raise WitboxError(
                    f"Cannot mount {path} for writing: a guest could rewrite {file.name}. "
                    "Mount a folder inside it, or mount it read-only or as a copy."
                )
        for other in mounts.values():
            if other.path != path and other.path.is_relative_to(path):
                raise WitboxError(
                    f"Cannot mount {other.path} as well as {path}, which is writable: "
                    "a guest could swap the first for a link. Keep one."
                )


def _check_single_file(start: str, mount: Mount, mounts: Mapping[str, Mount]) -> None:
    path = mount.path
    if not path.is_file():
        raise WitboxError(f"Cannot mount {path}, which is neither a file nor a folder.")
    if mount.write or mount.copy:
        raise WitboxError(
            f"Cannot mount the file {path} for writing. Mount its folder, which with copy = true can "
            f'leave out the rest: exclude = ["*", "!/{path.name}"].'
        )
    if start.encode(errors="replace") in _FOLDERS:
        raise WitboxError(f"Cannot mount the file {path} at {start}, a folder. Try {start}/{path.name}.")
    for other in mounts:
        if f"{start}/".startswith(f"{other}/") != f"{other}/".startswith(f"{start}/"):
            raise WitboxError(f"Cannot mount a file at {start} as well as the mount at {other}. Move one.")


def is_left_out(mount: Mount, file: Path) -> bool:
    """Whether a copy of the mount lacks this file, given by its path within the mount."""
    from witbox._files.ignoring import Exclusions

    return Exclusions(mount).covers(f"/{file}", False)
