"""Pure-Python packages for the `python` command: pinned by hash, and unpacked once in WITBOX_HOME."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from witbox_registry.errors import WitboxError
from witbox_registry.home import home_folder
from witbox_registry.names import Digest
from witbox_registry.progress import Progress
from witbox_registry.sandbox.lock import LockedWheel

if TYPE_CHECKING:
    from witbox_registry.wheels import Wheel

GUEST_FOLDER = "/usr/lib/python3/site-packages"


def site_folder(wheels: Iterable[LockedWheel]) -> Path:
    """Where exactly these wheels are unpacked. Sandboxes with the same ones share it."""
    digests = " ".join(sorted(wheel.digest.hex for wheel in wheels))
    return home_folder() / "site-packages" / Digest.of(digests.encode()).hex


def resolve_wheels(requires: Sequence[str], *, offline: bool, progress: Progress) -> tuple[LockedWheel, ...]:
    """Pin and unpack the newest wheels that meet the requirements."""
    from witbox_registry.wheels import fetch_wheels

    wheels = fetch_wheels(requires, progress, offline=offline, refresh=not offline)
    pins = tuple(map(_pin, wheels))
    if not _is_intact(pins):
        _unpack(wheels, site_folder(pins))
    return pins


def install_wheels(pins: Sequence[LockedWheel], *, offline: bool, progress: Progress) -> None:
    if _is_intact(pins):
        return
    from witbox_registry.wheels import fetch_wheels

    exact = [f"{pin.name}=={pin.version}" for pin in pins]
    fetched = {
        _pin(wheel): wheel for wheel in fetch_wheels(exact, progress, offline=offline, refresh=not offline)
    }
    for pin in pins:
        if pin not in fetched:
            raise WitboxError(
                f"The wheel that pip found for {pin.name} {pin.version} is not the one that the lock pins, "
                f"{pin.digest}. Nothing was installed. Check where pip is set up to look."
            )
    _unpack([fetched[pin] for pin in pins], site_folder(pins))


def verify_wheels(pins: Sequence[LockedWheel]) -> None:
    if not _is_intact(pins):
        raise WitboxError(
            "The sandbox's Python packages are damaged. Run `witbox install` to fetch them again."
        )


def _pin(wheel: Wheel) -> LockedWheel:
    return LockedWheel(wheel.name, wheel.version, wheel.digest)


def _is_intact(pins: Sequence[LockedWheel]) -> bool:
    if not pins:
        return True
    folder = site_folder(pins)
    with suppress(OSError):
        files = {
            str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()
        }
        return folder.with_suffix(".sum").read_text() == _checksum(files)
    return False


def _checksum(files: Mapping[str, bytes]) -> str:
    listing = "".join(f"{Digest.of(content)} {name}\n" for name, content in sorted(files.items()))
    return str(Digest.of(os.fsencode(listing)))


def _unpack(wheels: Iterable[Wheel], folder: Path) -> None:
    from tempfile import TemporaryDirectory

    from witbox_registry.atomic import write_atomically

    files = {name: content for wheel in wheels for name, content in wheel.files().items()}
    write_atomically(folder.with_suffix(".sum"), _checksum(files).encode())
    with TemporaryDirectory(dir=folder.parent) as temporary:
        draft = Path(temporary, "new")
        draft.mkdir()
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        with suppress(FileNotFoundError):
            folder.rename(Path(temporary, "damaged"))
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another install got there first, with the same files.
                raise
