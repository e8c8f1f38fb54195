"""The folders that the host makes up: /dev, and /usr/bin with a stub for each command."""

import errno
import stat
import zlib
from collections.abc import Collection, Mapping

from witbox._files.tree import DEVICES as DEVICE_ZONE
from witbox._files.tree import Place
from witbox._streams.base import Status, Stream, failure
from witbox._streams.devices import DEVICES
from witbox._streams.edges import BytesInput

_STANDARD = {b"stdin": b"fd/0", b"stdout": b"fd/1", b"stderr": b"fd/2"}


class _Stub(BytesInput):
    """A copy of it, or a link to it, still starts the command."""

    def __init__(self, name: bytes) -> None:
        content = b"#!witbox %s\n" % name
        super().__init__(content)
        self._status = Status(stat.S_IFREG | 0o755, inode=zlib.crc32(name), size=len(content))

    def status(self) -> Status:
        return self._status


class Special:
    """Opens and lists the made-up files for one process, whose own descriptors are in /dev/fd."""

    def __init__(self, commands: Collection[str], descriptors: Mapping[int, Stream]) -> None:
        self._commands, self._descriptors = commands, descriptors

    def open(self, place: Place) -> Stream:
        name = _STANDARD.get(place.name, place.name)
        if self._is_folder(place):
            raise failure(errno.EISDIR)
        if place.zone is not DEVICE_ZONE:
            if place.name.decode(errors="replace") in self._commands:
                return _Stub(place.name)
        elif name in DEVICES:
            return DEVICES[name]()
        elif name.startswith(b"fd/") and name[3:].isdigit() and int(name[3:]) in self._descriptors:
            return self._descriptors[int(name[3:])].share()
        raise failure(errno.ENOENT)

    def status(self, place: Place) -> Status:
        if self._is_folder(place):
            return Status(stat.S_IFDIR | 0o755, inode=zlib.crc32(place.path))
        stream = self.open(place)
        try:
            return stream.status()
        finally:
            stream.release()

    def entries(self, place: Place) -> dict[bytes, int]:
        if not stat.S_ISDIR(self.status(place).mode):
            raise failure(errno.ENOTDIR)
        if place.zone is not DEVICE_ZONE:
            return {name.encode(): stat.S_IFREG for name in self._commands}
        if place.name == b"fd":
            return {b"%d" % fd: stat.S_IFIFO for fd in self._descriptors}
        return dict.fromkeys([*DEVICES, *_STANDARD], stat.S_IFCHR) | {b"fd": stat.S_IFDIR}

    @staticmethod
    def _is_folder(place: Place) -> bool:
        return place.name == b"." or (place.zone is DEVICE_ZONE and place.name == b"fd")
