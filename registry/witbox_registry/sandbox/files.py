"""Reading and writing sandbox.toml and its lock together, safely against kills and races.

A change to both first puts the new lock in a pending file that names the digest of the new sandbox.toml.
Replacing sandbox.toml is then the one step that commits, since a reader prefers a pending lock that matches.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from witbox_registry.atomic import remove_drafts, write_atomically
from witbox_registry.document import parse_toml, read_text
from witbox_registry.errors import WitboxError
from witbox_registry.names import Digest
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.lock import MAX_SIZE, Lock


@dataclass(frozen=True)
class SandboxFiles:
    """The two files' text at one moment. None stands for a file that doesn't exist."""

    path: Path
    text: str | None
    lock_text: str | None

    @classmethod
    def read(cls, path: Path) -> "SandboxFiles":
        path = path.absolute()
        if path.suffix == ".lock":
            raise WitboxError(f"{path} is a lock. Name the .toml file beside it.")
        while True:
            text = _read_if_present(path)
            files = cls(path, text, _pending_lock(path, text) or _read_if_present(lock_path(path)))
            if _read_if_present(path) == text:
                return files

    @classmethod
    def read_existing(cls, path: Path) -> "SandboxFiles":
        files = cls.read(path)
        if files.text is None:
            raise WitboxError(f"There is no {files.path}. Start one with `witbox install NAMESPACE:NAME`.")
        return files

    def description(self) -> Description:
        return Description.read(parse_toml(self.text or "", str(self.path)), self.path.parent)

    def lock(self) -> Lock:
        if self.lock_text is None:
            return Lock()
        try:
            return Lock.parse(self.lock_text, str(lock_path(self.path)))
        except WitboxError as error:
            raise WitboxError(
                f"{error} To pin everything afresh, delete it and run `witbox install`."
            ) from None

    def required_lock(self) -> Lock:
        if self.lock_text is None:
            raise WitboxError(f"There is no {lock_path(self.path)}. Make it with `witbox install`.")
        return self.lock()

    def replace_with(self, text: str, lock_text: str) -> None:
        """Call it only inside `changing`."""
        lock, pending = lock_path(self.path), _pending_path(self.path)
        if _read_if_present(self.path) != self.text:
            raise WitboxError(f"{self.path} was edited meanwhile, so it was left alone. Try again.")
        for file in (self.path, lock, pending):
            remove_drafts(file)
        if self.lock_text is not None and pending.exists():
            write_atomically(lock, self.lock_text.encode())
        if text != self.text:
            write_atomically(pending, f"{_stamp(text)}\n{lock_text}".encode())
            write_atomically(self.path, text.encode())
        if lock_text != (self.lock_text or "").replace("\r\n", "\n"):
            write_atomically(lock, lock_text.encode())
        pending.unlink(missing_ok=True)


def lock_path(path: Path) -> Path:
    return path.with_suffix(".lock")


@contextmanager
def changing(path: Path) -> Iterator[SandboxFiles]:
    """Read the files, and keep other installers waiting. The folder is what is locked, to leave no litter."""
    folder = os.open(path.absolute().parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield SandboxFiles.read(path)
    finally:
        os.close(folder)


def _pending_path(path: Path) -> Path:
    return path.with_name(f".{path.stem}.lock.pending")


def _stamp(text: str) -> str:
    return f"# For {Digest.of(text.encode())}"


def _pending_lock(path: Path, text: str | None) -> str | None:
    pending = _read_if_present(_pending_path(path))
    if pending is None or text is None:
        return None
    stamp, _, lock_text = pending.partition("\n")
    return lock_text if stamp == _stamp(text) else None


def _read_if_present(path: Path) -> str | None:
    try:
        return read_text(path, MAX_SIZE)
    except WitboxError:
        if path.exists():
            raise
        return None
