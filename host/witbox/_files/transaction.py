"""Changing many files of a real folder, so that all of the changes are made or none is.

New files are first written to a hidden folder at its top, `.witbox-RANDOM`, with a list of the steps. Each
step is then one system call, and whatever it replaces or removes is kept in the hidden folder. Deleting the
list commits. Until then the steps can be undone, by this process or by the next to find the list.
"""

import errno
import fcntl
import json
import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from witbox._errors import FileError
from witbox._files.fingerprints import DIRECTORY, mode_in
from witbox._files.nodes import create
from witbox._files.project import fingerprint_at, locate, naming
from witbox._files.scratch import DRAFT_NAME, draft_name
from witbox._files.walk import FOLDER, remove_tree
from witbox_registry.document import parse_json

FORMAT = 1

_STEPS = "steps.json"
_PATIENCE = 60


class Step(NamedTuple):
    """One change to the real folder, which can be undone."""

    action: str
    """`add`, `replace` or `remove` for a file or a link, and `mkdir` or `rmdir` for a folder."""
    path: str
    detail: str = ""
    """The fingerprint of a new file, or the mode in octal of a folder that is removed."""


class Transaction:
    """A set of steps on one folder. Closing it before `commit` undoes them. Hold `exclusively` meanwhile."""

    def __init__(self, top: bytes, name: bytes | None = None, steps: Sequence[Step] = ()) -> None:
        """With a `name`, take over the hidden folder and the `steps` of a process that was killed."""
        self._top, self._folder = top, top + b"/" + (name or draft_name())
        self._steps = steps
        with naming(top, ""):
            if name is None:
                os.mkdir(self._folder, 0o700)
            self._fd = os.open(self._folder, FOLDER)

    def close(self) -> None:
        try:
            for number, step in reversed(list(enumerate(self._steps))):
                with naming(self._top, step.path), suppress(FileNotFoundError, NotADirectoryError):
                    self._undo(number, step)
            self.commit()
        except OSError as error:
            raise FileError(
                f"Cannot undo a change to {os.fsdecode(error.filename)}: {error.strerror}. The old files are "
                f"in {os.fsdecode(self._folder)}. Correct that, and open the sandbox again to restore them."
            ) from error
        finally:
            os.close(self._fd)
        remove_tree(self._folder)

    def stage(self, number: int, step: Step, content: Iterable[bytes]) -> bool:
        """Write the new file of a step, and say whether it has that step's fingerprint."""
        with naming(self._top, step.path):
            create(self._fd, b"new-%d" % number, mode_in(step.detail), content)
            return fingerprint_at(self._folder, f"/new-{number}", ours=True) == step.detail

    def run(self, steps: Sequence[Step]) -> None:
        with naming(self._top, ""):
            record = json.dumps({"format": FORMAT, "steps": [step._asdict() for step in steps]}).encode()
            create(self._fd, b"draft", stat.S_IFREG | 0o600, [record])
            os.rename("draft", _STEPS, src_dir_fd=self._fd, dst_dir_fd=self._fd)
        self._steps = steps
        for number, step in enumerate(steps):
            with naming(self._top, step.path):
                self._do(number, step)

    def commit(self) -> None:
        with naming(self._folder, ""), suppress(FileNotFoundError):
            os.unlink(_STEPS, dir_fd=self._fd)
        self._steps = ()

    def _do(self, number: int, step: Step) -> None:
        with locate(self._top, step.path) as place:
            name, folder, old = place.name, place.folder, f"old-{number}"
            if step.action == "mkdir":
                os.mkdir(name, dir_fd=folder)
            elif step.action == "rmdir":
                _remove_if_empty(name, folder)
            elif step.action == "remove":
                os.rename(name, old, src_dir_fd=folder, dst_dir_fd=self._fd)
            else:
                if step.action == "replace":
                    try:  # With a second name, the file is never missing from its folder.
                        os.link(name, old, src_dir_fd=folder, dst_dir_fd=self._fd, follow_symlinks=False)
                    except OSError:
                        os.rename(name, old, src_dir_fd=folder, dst_dir_fd=self._fd)
                os.rename(f"new-{number}", name, src_dir_fd=self._fd, dst_dir_fd=folder)

    def _undo(self, number: int, step: Step) -> None:
        """It may not have been done, or be undone already. What someone has changed since then stays."""
        with locate(self._top, step.path) as place:
            name, folder, old = place.name, place.folder, f"old-{number}"
            if step.action == "mkdir":
                if self._now(step) == DIRECTORY:
                    _remove_if_empty(name, folder)
            elif step.action == "rmdir":
                if self._now(step) is None:
                    os.mkdir(name, dir_fd=folder)
                    os.chmod(name, int(step.detail, 8), dir_fd=folder)
            elif step.action == "add":
                if not self._has(f"new-{number}") and self._now(step) == step.detail:
                    os.unlink(name, dir_fd=folder)
            elif self._has(old) and self._now(step) in (None, step.detail):
                os.rename(old, name, src_dir_fd=self._fd, dst_dir_fd=folder)

    def _has(self, name: str) -> bool:
        return os.path.lexists(self._folder + b"/" + name.encode())

    def _now(self, step: Step) -> str | None:
        return fingerprint_at(self._top, step.path, ours=True)


@contextmanager
def exclusively(top: bytes) -> Iterator[None]:
    """Wait for other transactions on this folder, and undo any whose process was killed."""
    fd = os.open(top, FOLDER)
    try:
        _lock(fd, top)
        for name in _leftovers(top):
            Transaction(top, name, _recorded_steps(top + b"/" + name)).close()
        yield
    finally:
        with suppress(OSError):  # A process that was forked meanwhile would keep the lock.
            fcntl.flock(fd, fcntl.LOCK_UN)
        os.close(fd)


def recover(top: bytes) -> None:
    """Make sure that the folder is not half changed."""
    if _leftovers(top):
        with exclusively(top):
            pass


def _lock(fd: int, top: bytes) -> None:
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pass
        except OSError:  # NFS can't lock a folder.
            return None
        if time.monotonic() > deadline:
            raise FileError(f"Another program has had {os.fsdecode(top)} locked for {_PATIENCE} s. End it.")
        time.sleep(0.02)


def _leftovers(top: bytes) -> list[bytes]:
    """Only private folders of this user's, so that one that came with a download is never obeyed."""
    found = []
    for name in filter(DRAFT_NAME.fullmatch, os.listdir(top)):
        with suppress(FileNotFoundError):
            status = os.lstat(top + b"/" + name)
            if stat.S_ISDIR(status.st_mode) and not status.st_mode & 0o77 and status.st_uid == os.geteuid():
                found.append(name)
    return found


def _recorded_steps(folder: bytes) -> list[Step]:
    """With no list, the transaction had not begun, or had committed."""
    path = Path(os.fsdecode(folder), _STEPS)
    if not path.exists():
        return []
    record = parse_json(path.read_bytes(), str(path), sys.maxsize)
    record.check_format(FORMAT)
    steps = (entry.fields(*Step._fields) for entry in record.fields("format", "steps")["steps"].elements())
    return [Step(*(step[name].text() for name in Step._fields)) for step in steps]


def _remove_if_empty(name: bytes, folder: int | None) -> None:
    """A folder stays if someone has put something in it."""
    try:
        os.rmdir(name, dir_fd=folder)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise
