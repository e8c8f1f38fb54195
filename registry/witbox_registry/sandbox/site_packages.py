"""Pure-Python packages for the `python` command."""

from collections.abc import Iterable
from pathlib import Path

from witbox_registry.home import home_folder
from witbox_registry.names import Digest
from witbox_registry.sandbox.lock import LockedWheel

GUEST_FOLDER = "/usr/lib/python3/site-packages"


def site_folder(wheels: Iterable[LockedWheel]) -> Path:
    """Where exactly these wheels are unpacked. It appears whole, and sandboxes with the same ones share it."""
    digests = " ".join(sorted(wheel.digest.hex for wheel in wheels))
    return home_folder() / "site-packages" / Digest.of(digests.encode()).hex
