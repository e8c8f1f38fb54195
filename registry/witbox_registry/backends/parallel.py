"""Several downloads at once."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from witbox_registry.releases import Release

PARALLEL_DOWNLOADS = 8

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parallel(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    pool = ThreadPoolExecutor(PARALLEL_DOWNLOADS)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def download_title(releases: Sequence[Release]) -> str:
    return f"Downloading {releases[0].manifest.key if len(releases) == 1 else f'{len(releases)} packages'}"
