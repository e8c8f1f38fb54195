"""Putting an archive's members on disk, without letting their names or links lead anywhere else."""

import os
import stat
import time
from contextlib import suppress

from unixkit.attempts import status_of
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
        if self.confined and ".." in name.split("/"):
            raise CommandError(f"{name}: Member name contains '..'")
        unchecked, parent = [], os.path.dirname(path)
        while parent not in self._ready and parent.strip("/"):
            unchecked.append(parent)
            parent = os.path.dirname(parent)
        for directory in reversed(unchecked):
            try:
                os.mkdir(directory)
            except FileExistsError:
                if self._leads_outside(directory):
                    raise CommandError(
                        f"{name}: Cannot extract through a link that leads outside the destination"
                    ) from None
                # A file or a dangling link could later be replaced with a link to anywhere.
                os.stat(directory + "/.")
            self._ready.add(directory)
        return path

    def _leads_outside(self, directory: str) -> bool:
        """Its parent is inside, so only a link can. Links on the way to the root are the user's own."""
        return (
            self.confined
            and len(directory) > len(self.root)
            and os.path.islink(directory)
            and not (os.path.realpath(directory) + "/").startswith(self._inside)
        )

    def create_file(self, path: str, mode: int) -> Output:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        try:
            return Output(os.open(path, flags, mode))
        except FileExistsError:
            self.clear(path)
            return Output(os.open(path, flags, mode))

    def create_link(self, path: str, target: str, *, hard: bool = False) -> None:
        self.clear(path)
        if hard:
            os.link(target, path, follow_symlinks=False)
        else:
            os.symlink(target, path)

    def create_directory(self, path: str, mode: int | None, modified: int | None) -> None:
        """Its mode and time are set at the `finish`, since filling it would disturb them."""
        try:
            os.mkdir(path)
        except FileExistsError:
            if not _is_real_directory(path):
                self.clear(path)
                os.mkdir(path)
        self._ready.add(path)
        self._directories.append((path, mode, modified))

    def clear(self, path: str) -> None:
        """Remove a file, a link or an empty directory that is in the way."""
        with suppress(FileNotFoundError):
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                self.finish()  # while the paths through it still lead where they did
            (os.rmdir if stat.S_ISDIR(mode) else os.unlink)(path)
            if not stat.S_ISREG(mode):  # Any path may have led through it.
                self._ready.clear()

    def finish(self) -> None:
        while self._directories:
            path, mode, modified = self._directories.pop()
            if _is_real_directory(path):
                if mode is not None:
                    os.chmod(path, mode)
                if modified is not None:
                    set_time(path, modified)


def _is_real_directory(path: str) -> bool:
    status = status_of(path)
    return status is not None and stat.S_ISDIR(status.st_mode)


def set_time(path: str, modified: int) -> None:
    os.utime(path, ns=(time.time_ns(), max(min(modified, _LATEST), -_LATEST)), follow_symlinks=False)
