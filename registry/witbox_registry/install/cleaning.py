"""`witbox store clean`: deleting the packages and site-packages that nothing uses.

It first claims every item that no process holds, and only then reads the locks. So an install that runs
meanwhile either holds an item, or has already written the lock that names it, or waits and finds it gone.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from witbox_registry import atomic
from witbox_registry.holds import Holds
from witbox_registry.install.python import built_pythons
from witbox_registry.names import Digest
from witbox_registry.sandbox.local_builds import builds_of, forget_builds
from witbox_registry.sandbox.lock import Lock
from witbox_registry.sandbox.roots import known_locks
from witbox_registry.sandbox.site_packages import Site, sites_folder
from witbox_registry.standard import installed_standard_set
from witbox_registry.store import Store


@dataclass(frozen=True)
class Freed:
    packages: list[str]
    """Their keys."""
    sites: int
    size: int


def clean_store(*, dry_run: bool = False) -> Freed:
    store = Store()
    with atomic.locked(store.folder / ".cleaning"), ExitStack() as stack:
        packages, pieces = _by_digest(store.folder / "packages"), _by_digest(store.folder / "pieces")
        sites = _by_digest(sites_folder())
        claims = Holds(store.folder)
        stack.callback(claims.release)
        idle = set(filter(claims.claim, {*packages, *pieces, *sites}))

        locks = list(known_locks(forget=not dry_run))
        spare_sites = idle.intersection(sites) - {Site.of(lock.wheels).folder.name for lock in locks}
        used = {
            *installed_standard_set(),
            *(digest for lock in locks for digest in _used_by(lock, store)),
            *(
                digest
                for site in _by_digest(sites_folder()).keys() - spare_sites
                for digest in built_pythons(site)
            ),
        }
        spare = idle.intersection(packages) - {digest.hex for digest in used}
        staying = _by_digest(store.folder / "packages").keys() - spare
        spare_pieces = idle.intersection(pieces) - _pieces_of(store, staying)

        # A package's record goes before its pieces, so that a kill leaves no package in part.
        groups = (packages, spare), (pieces, spare_pieces), (sites, spare_sites)
        doomed = [path for files, names in groups for name in names for path in files[name]]
        keys = sorted(package.manifest.key for name in spare if (package := store.get(Digest(name))))
        freed = Freed(keys, len(spare_sites), sum(map(_size, doomed)))
        if not dry_run:
            for path in doomed:
                _delete(path)
            forget_builds(store, spare)
    return freed


def keep_only(store: Store, digests: Iterable[Digest]) -> None:
    """Delete all else from a store that no sandbox runs from."""
    packages = {digest.hex for digest in digests}
    for folder, kept in (("packages", packages), ("pieces", _pieces_of(store, packages))):
        for name, paths in _by_digest(store.folder / folder).items():
            for path in paths if name not in kept else ():
                _delete(path)


def _pieces_of(store: Store, packages: Iterable[str]) -> set[str]:
    """The pieces of the packages with these digests, and the pieces that those are patches on."""
    found = {piece.sha256 for name in packages if (one := store.get(Digest(name))) for piece in one.pieces}
    waiting = list(found)
    while waiting:
        if (base := store.base_of(waiting.pop())) and base not in found:
            found.add(base)
            waiting.append(base)
    return found


def _used_by(lock: Lock, store: Store) -> Iterator[Digest]:
    for locked in lock.packages.values():
        if digest := locked.digest or locked.ran_as:
            yield digest
        elif locked.built:
            builds = builds_of(store, locked.name)
            pinned = [package for package in builds if locked.has_source_of(package.manifest)]
            yield from (package.digest for package in pinned or builds)  # Another build may be standing in.


def _by_digest(folder: Path) -> dict[str, list[Path]]:
    """An item's files all have its digest first in their names, and so do the drafts that a kill left."""
    files: dict[str, list[Path]] = {}
    for path in folder.iterdir() if folder.is_dir() else ():
        if found := re.match(r"\.?([0-9a-f]{64})(\.|$)", path.name):
            files.setdefault(found[1], []).append(path)
    return files


def _size(path: Path) -> int:
    files = [Path(parent, name) for parent, _, names in os.walk(path) for name in names] or [path]
    with suppress(FileNotFoundError):
        return sum(file.lstat().st_size for file in files)
    return 0


def _delete(path: Path) -> None:
    if path.is_dir():
        # Under its own name, a folder that a kill left half deleted would pass for an installed one.
        shutil.rmtree(path.rename(path.with_name(f"{path.name[:64]}.{os.urandom(6).hex()}.deleted")))
    else:
        path.unlink(missing_ok=True)
