"""Folders in the cache that several processes may want at once."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from witbox_registry import atomic
from witbox_registry.home import cache_folder
from witbox_registry.progress import Progress


def native_cache() -> Path:
    return cache_folder() / "native"


def locked(folder: Path, progress: Progress) -> AbstractContextManager[None]:
    """Hold the right to write `folder`."""
    return atomic.locked(folder.with_name(f"{folder.name}.lock"), progress=progress)


def made_once(folder: Path, fill: Callable[[Path], None], progress: Progress) -> Path:
    """Return `folder`. If it is missing, `fill` writes it under another name, so it appears whole."""
    if not folder.is_dir():
        with locked(folder, progress):
            if not folder.is_dir():
                draft = emptied(folder.with_name(f"{folder.name}.draft"))
                fill(draft)
                draft.rename(folder)
    return folder


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder
