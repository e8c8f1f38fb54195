"""Putting an archive's members on disk, without letting their names or links lead anywhere else."""

import os
import stat
import time
from contextlib import suppress

from unixkit.errors import CommandError
from unixkit.streams import Output

_LATEST = (1 << 63) - 1


class Destination:
    def __init__(self, root: str, *, confined: bool = True) -> None:
        self.root, self.confined = root, confined
        self._inside = os.path.realpath(root).rstrip("/") + "/"
        self._ready: set[str] = set()  # directories that exist, and are known to be inside
        self._directories: list[tuple[str, int | None, int | None]] = []

    def locate(self, name: str) -> str:
        """The path for a member. Its parent directories exist afterwards."""
        path = os.path.join(self.root, name.rstrip("/") or name)
        parent = os.path.dirname(path)
        if self.confined and ".." in name.split("/"):
            raise CommandError(f"{name}: Member name contains '..'")
        if parent not in self._ready:
            if self.confined and not (os.path.realpath(parent) + "/").startswith(self._inside):
                raise CommandError(
                    f"{name}: Cannot extract through a link that leads outside the destination"
                )
            os.makedirs(parent or ".", exist_ok=True)
            self._ready.add(parent)
        return path

    def create_file(self, path: str, mode: int) -> Output:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        try:
            return Output(os.open(path, flags, mode))
        except FileExistsError:
            self.clear(path)
            return Output(os.open(path, flags, mode))

    def create_link(self, path: str, target: str, *, hard: bool = False) -> None:
        self.clear(path)
        self._ready.clear()
        if hard:
            os.link(target, path, follow_symlinks=False)
        else:
            os.symlink(target, path)

    def create_directory(self, path: str, mode: int | None, modified: int | None) -> None:
        """Its mode and time are set at the `finish`, since filling it would disturb them."""
        if os.path.islink(path) or not os.path.isdir(path):
            self.clear(path)
            os.mkdir(path)
        self._directories.append((path, mode, modified))

    def clear(self, path: str) -> None:
        """Remove a file, a link or an empty directory that is in the way."""
        with suppress(FileNotFoundError):
            is_directory = stat.S_ISDIR(os.lstat(path).st_mode)
            (os.rmdir if is_directory else os.unlink)(path)
            self._ready.discard(path)

    def finish(self) -> None:
        for path, mode, modified in reversed(self._directories):
            if os.path.isdir(path) and not os.path.islink(path):
                if mode is not None:
                    os.chmod(path, mode)
                if modified is not None:
                    set_time(path, modified)


def set_time(path: str, modified: int) -> None:
    os.utime(path, ns=(time.time_ns(), max(min(modified, _LATEST), -_LATEST)), follow_symlinks=False)
