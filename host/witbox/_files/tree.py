"""Finding what a guest's path names, without ever leaving the sandbox.

The operating system never follows a link, and is never asked for `..`. We do those ourselves, so an
absolute link starts again at the sandbox's own root.
"""

import errno
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from witbox._files.beneath import open_beneath
from witbox._streams.base import failure

MAX_PATH = 4096
MAX_LINKS = 40
_MAX_STEPS = 20_000
_WORTH_A_LEAP = 8
_PASSAGE = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


@dataclass(frozen=True, eq=False)
class Zone:
    """A part of the guest's tree: the private folder, a mount, or with no `host` folder, a made-up one."""

    host: bytes | None
    writable: bool = False


DEVICES, COMMANDS = Zone(None), Zone(None)


class Place:
    """A name in a folder, which need not exist. Close it, or use it in a `with`."""

    __slots__ = ("folder", "name", "path", "zone")

    def __init__(self) -> None:
        self.folder: int | None = None
        """A descriptor, or None in a made-up zone."""
        self.zone = DEVICES
        self.name = b"."
        """`.` for the folder itself. In a made-up zone, the whole path below its top."""
        self.path = b""
        """The guest's path with no links left in it. Empty for the root."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.move_to(None)

    def move_to(self, folder: int | None) -> None:
        left, self.folder = self.folder, folder
        if left is not None:
            os.close(left)

    def enter(self, zone: Zone, path: bytes) -> None:
        self.move_to(None if zone.host is None else os.open(zone.host, _PASSAGE))
        self.zone, self.path, self.name = zone, path, b"."


class Tree:
    """Resolves a guest's paths across the private folder, the mounts and the made-up folders."""

    def __init__(self, zones: Mapping[bytes, Zone]) -> None:
        self.zones = zones
        """By where each starts. The private folder starts at the empty path."""

    def locate(self, path: bytes, *, follow: bool) -> Place:
        """`follow` says whether a link at the very end is followed too."""
        if len(path) >= MAX_PATH:
            raise failure(errno.ENAMETOOLONG)
        if not path.startswith(b"/") or b"\0" in path:
            raise failure(errno.EINVAL if path else errno.ENOENT)
        place = Place()
        try:
            self._walk(place, _steps(path), follow)
        except BaseException:
            place.move_to(None)
            raise
        return place

    def _walk(self, place: Place, pending: list[bytes], follow: bool) -> None:
        place.enter(self.zones[b""], b"")
        links, may_leap = 0, len(pending) > _WORTH_A_LEAP and b".." not in pending
        for _ in range(_MAX_STEPS):
            if not pending:
                return
            if may_leap and not any(start.startswith(place.path + b"/") for start in self.zones):
                may_leap = False
                _leap(place, pending)
            name = pending.pop()
            if name == b"..":
                pending += _steps(place.path.rpartition(b"/")[0] + b"/.")
                place.enter(self.zones[b""], b"")
            elif name != b"." and (target := self._advance(place, name, bool(pending), follow)):
                if (links := links + 1) > MAX_LINKS:
                    break
                may_leap = False
                pending += _steps(target)
                if target.startswith(b"/"):
                    place.enter(self.zones[b""], b"")
        raise failure(errno.ELOOP)

    def _advance(self, place: Place, name: bytes, more: bool, follow: bool) -> bytes | None:
        """Move `place` on to `name`, or if that is a link to follow, stay and return its target."""
        path = place.path + b"/" + name
        if path in self.zones:
            place.enter(self.zones[path], path)
        elif place.folder is None:
            place.path, place.name = path, name if place.name == b"." else place.name + b"/" + name
        elif more:
            try:
                place.move_to(os.open(name, _PASSAGE, dir_fd=place.folder))
            except OSError:
                if target := _link_target(name, place.folder):
                    return target
                raise
            place.path = path
        elif follow and (target := _link_target(name, place.folder)):
            return target
        else:
            place.path, place.name = path, name
        return None


def _leap(place: Place, pending: list[bytes]) -> None:
    """Take all the steps but the last at once, if they are plain folders."""
    way = b"/".join([name for name in pending[:0:-1] if name != b"."])
    if place.folder is not None and (folder := open_beneath(way, _PASSAGE, place.folder)) is not None:
        place.move_to(folder)
        place.path += b"/" + way
        del pending[1:]


def _steps(path: bytes) -> list[bytes]:
    """Its names, last first."""
    return [name for name in reversed(path.split(b"/")) if name]


def _link_target(name: bytes, folder: int) -> bytes | None:
    try:
        return os.readlink(name, dir_fd=folder)
    except OSError:
        return None
