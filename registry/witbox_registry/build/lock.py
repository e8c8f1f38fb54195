"""witbox.lock: the wheels that a package was built with, so that its next build takes the same ones."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from witbox_registry.atomic import write_atomically
from witbox_registry.build.sources import LOCK_FILE
from witbox_registry.document import read_toml
from witbox_registry.errors import WitboxError
from witbox_registry.home import COMPONENTS, cache_folder
from witbox_registry.manifest import Manifest
from witbox_registry.names import Digest
from witbox_registry.progress import Progress
from witbox_registry.wheels.pins import Pin, pins_table, read_pins

if TYPE_CHECKING:
    from witbox_registry.wheels.wheel import Wheel

FORMAT = 1

_HEADER = "# Written by witbox. Commit it. To move to the newest libraries, delete it and build again.\n"


@dataclass(frozen=True)
class BuildLock:
    requires: Digest
    """Of [build] requires, which may have addresses in it."""
    wheels: tuple[Pin, ...]

    @classmethod
    def read(cls, folder: Path) -> BuildLock | None:
        if not (folder / LOCK_FILE).exists():
            return None
        try:
            document = read_toml(folder / LOCK_FILE)
            document.check_format(FORMAT)
            fields = document.fields("format", "requires", "wheels")
            return cls(fields["requires"].parsed(Digest.parse), read_pins(fields["wheels"]))
        except WitboxError as error:
            raise WitboxError(f"{error} To choose the libraries afresh, delete it and build again.") from None

    def text(self) -> str:
        import tomlkit

        table = {"format": FORMAT, "requires": str(self.requires), "wheels": pins_table(self.wheels)}
        return _HEADER + tomlkit.dumps(table)


def locked_wheels(
    folder: Path, requires: Sequence[str], progress: Progress, *, offline: bool
) -> tuple[list[Wheel], tuple[str, ...]]:
    """The wheels to build with, and requirements that only they meet.

    They are the lock's. If the requirements have changed, those of the lock's that still fit stay.
    """
    if not requires:
        return [], ()
    from witbox_registry.wheels.choices import are_current, choose, exact_requirements, names_local_files
    from witbox_registry.wheels.releases import fetch

    lock = BuildLock.read(folder)
    pins = lock.wheels if lock else ()
    if not (lock and lock.requires == _digest(requires) and are_current(pins)) or names_local_files(requires):
        pins = choose(requires, progress, pins, offline=offline, refresh=_takes_a_lock(folder))
    return fetch(pins, requires, progress, offline=offline), exact_requirements(requires, pins)


def write_lock(folder: Path, requires: Sequence[str], wheels: Sequence[Wheel]) -> None:
    lock = BuildLock(_digest(requires), tuple(wheel.pin for wheel in wheels))
    if wheels and _takes_a_lock(folder) and lock != BuildLock.read(folder):
        write_atomically(folder / LOCK_FILE, lock.text().encode())


def agrees_with_lock(folder: Path, manifest: Manifest) -> bool:
    """Whether an earlier build has the libraries that the folder's lock pins now."""
    if not manifest.libraries:
        return True
    if lock := BuildLock.read(folder):
        return {pin.digest for pin in lock.wheels} == {library.digest for library in manifest.libraries}
    return not _takes_a_lock(folder)


def _takes_a_lock(folder: Path) -> bool:
    """witbox's own packages don't, and nor do those that it generates in order to build them."""
    ours = (COMPONENTS, cache_folder())
    return os.access(folder, os.W_OK) and not any(folder.resolve().is_relative_to(x.resolve()) for x in ours)


def _digest(requires: Sequence[str]) -> Digest:
    return Digest.of(json.dumps(sorted(requires)).encode())
