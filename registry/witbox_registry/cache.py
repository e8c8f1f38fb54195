"""Measuring and emptying the cache."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from witbox_registry.home import cache_folder

_PARTS = ("code", "native", "oci", "ports", "wheels")
"""Nothing else is touched, since WITBOX_CACHE may name a folder that has other things in it."""


def cache_size() -> int:
    return sum(_size(cache_folder() / part) for part in _PARTS)


def clean_cache() -> int:
    """Gives the bytes freed. Sandboxes that are open keep the code that they have loaded."""
    size = cache_size()
    for part in _PARTS:
        with suppress(FileNotFoundError):
            shutil.rmtree(cache_folder() / part)
    return size


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
