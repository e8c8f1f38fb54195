"""One sandbox's files: its private folder, its mounts, and their limits."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.resources import Mount

from witbox._files import scratch
from witbox._files.disk import Disk
from witbox._files.tree import COMMANDS, DEVICES, Tree, Zone
from witbox._limits import Exceeded, Limits
from witbox._streams.quota import Quota

_MADE_UP = {b"/dev": DEVICES, b"/usr/bin": COMMANDS, b"/bin": COMMANDS}
_FOLDERS = (b"/workspace", b"/tmp", b"/usr")


class FileSystem:
    def __init__(self, mounts: Mapping[str, Mount], limits: Limits) -> None:
        self.open_files = Quota("files", limits.files)
        self._folder = scratch.make_folder()
        self.private = os.fsencode(self._folder)
        mounted = {
            os.fsencode(start): Zone(os.fsencode(mount.path), mount.write) for start, mount in mounts.items()
        }
        self.tree = Tree({b"": Zone(self.private, writable=True), **_MADE_UP, **mounted})
        self.disk = Disk(
            limits.disk, self.private, [zone.host for zone in mounted.values() if zone.host and zone.writable]
        )
        for folder in _FOLDERS:
            os.mkdir(self.private + folder)
        for start in mounted:  # WASI lists only what is really there.
            os.makedirs(self.private + start, exist_ok=True)

    def audit_descriptors(self) -> None:
        """Count what guests have open through WASI, which has no limit of its own. It needs Linux."""
        probe = os.open(os.devnull, os.O_RDONLY)
        os.close(probe)
        if probe < self.open_files.limit:  # The lowest free number: there can't be more than that.
            return
        inside = tuple(zone.host + b"/" for zone in self.tree.zones.values() if zone.host)
        count = 0
        with suppress(FileNotFoundError):
            for name in os.listdir(b"/proc/self/fd"):
                with suppress(OSError):
                    count += os.readlink(b"/proc/self/fd/" + name).startswith(inside)
        if count > self.open_files.limit:
            raise Exceeded("files")

    def remove(self) -> None:
        scratch.remove_folder(self._folder)


def check_mounts(mounts: Mapping[str, Mount], protected: Sequence[Path]) -> None:
    """Refuse mounts through which a guest could change its own sandbox, or reach another."""
    for start, mount in mounts.items():
        path = mount.path
        if start == "/" or any(f"{start}/".encode().startswith(top + b"/") for top in _MADE_UP):
            raise WitboxError(f"Cannot mount at {start}, which is the sandbox's own. Try one such as /data.")
        if not path.is_dir():
            raise WitboxError(f"Cannot mount {path}, which is not a folder. Mount the folder that it is in.")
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
