"""The private folders of sandboxes: `$TMPDIR/witbox-UID/PROCESS/SANDBOX`.

Each process holds a lock on its own folder, so one that can be locked was left by a killed process.
"""

import fcntl
import itertools
import os
import re
import stat
import threading
from contextlib import suppress

from witbox._files.walk import FOLDER, remove_tree
from witbox_registry.errors import WitboxError

DRAFT_NAME = re.compile(rb"\.witbox-[0-9a-f]{12}")
"""What has to be on a mount's own file system is hidden there under such a name, until it is renamed."""

_lock = threading.RLock()  # A finalizer may close a sandbox while this thread holds it.
_numbers = itertools.count(1)
_in_use: dict[str, "_ProcessFolder"] = {}


class _ProcessFolder:
    def __init__(self, base: str) -> None:
        self.base = base
        self.sandboxes: set[str] = set()
        guard = _open_private(base)
        try:
            # Keeps another process from taking a folder for abandoned before its owner has locked it.
            fcntl.flock(guard, fcntl.LOCK_EX)
            abandoned = [claim for name in os.listdir(guard) if (claim := _claim(f"{base}/{name}"))]
            self.path = f"{base}/{os.getpid()}-{os.urandom(4).hex()}"
            os.mkdir(self.path, 0o700)
            self.fd = os.open(self.path, FOLDER)
            fcntl.flock(self.fd, fcntl.LOCK_EX)
        finally:
            os.close(guard)
        for path, fd in abandoned:
            remove_tree(path)
            os.close(fd)


def draft_name() -> bytes:
    return b".witbox-" + os.urandom(6).hex().encode()


def base_folder() -> str:
    return f"{os.path.realpath(os.environ.get('TMPDIR') or '/tmp')}/witbox-{os.getuid()}"


def make_folder() -> str:
    base = base_folder()
    with _lock:
        try:
            owner = _in_use.get(base) or _in_use.setdefault(base, _ProcessFolder(base))
            path = f"{owner.path}/{next(_numbers)}"
            os.makedirs(path)
        except OSError as error:
            raise WitboxError(
                f"Cannot make a sandbox's folder in {base}: {error.strerror}. Set TMPDIR to another place."
            ) from None
        owner.sandboxes.add(path)
    return path


def remove_folder(path: str) -> None:
    remove_tree(path)
    with _lock:
        owner = _in_use[path.rsplit("/", 2)[0]]
        owner.sandboxes.remove(path)
        if not owner.sandboxes:
            del _in_use[owner.base]
            remove_tree(owner.path)
            os.close(owner.fd)


def _open_private(base: str) -> int:
    with suppress(FileExistsError):
        os.mkdir(base, 0o700)
    fd = os.open(base, FOLDER)
    status = os.fstat(fd)
    if status.st_uid != os.getuid() or stat.S_IMODE(status.st_mode) & 0o077:
        os.close(fd)
        raise WitboxError(f"{base} is open to other users. Remove it, or set TMPDIR to another place.")
    return fd


def _claim(path: str) -> tuple[str, int] | None:
    try:
        fd = os.open(path, FOLDER)
    except OSError:
        return None
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(fd)
        return None
    return path, fd
