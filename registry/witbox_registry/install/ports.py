"""Building ports, side by side, and putting them in the store.

A build is kept in WITBOX_CACHE under the digest of its inputs, so another home doesn't repeat it.
"""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from witbox_registry import atomic
from witbox_registry.build.package import build_component, inputs_digest
from witbox_registry.build.settings import read_settings
from witbox_registry.build.sources import source_digest
from witbox_registry.errors import PackageNotFound
from witbox_registry.home import cache_folder
from witbox_registry.indexes.settings import LOCAL, index_for
from witbox_registry.manifest import Manifest, PackageFile
from witbox_registry.names import Digest
from witbox_registry.progress import Progress
from witbox_registry.sandbox.catalogue import PORTS, ports
from witbox_registry.sandbox.description import Description, with_sandbox
from witbox_registry.sandbox.local_builds import find_build, pinned_build, record_build
from witbox_registry.sandbox.lock import Lock, Locked
from witbox_registry.store import Package, Store

MAX_BUILDS_AT_ONCE = 4
"""Each takes half a gigabyte."""


def needs_building(port: PackageFile) -> bool:
    """Whether installing it would run a build. A sandbox has no code, so its build doesn't count."""
    if port.kind == "sandbox":
        return False
    inputs = inputs_digest(port)
    return not (find_build(Store(), port.manifest.name, inputs) or any(_cache(inputs).glob("*.wasm")))


def with_included(port: PackageFile) -> list[PackageFile]:
    """A port, after all the ports that it lists or extends if it is a sandbox."""
    if port.kind != "sandbox":
        return [port]
    sandbox = Description.of_package(with_sandbox(port.manifest, port.folder))
    names = [other for other in (*(sandbox.extends or ())[:1], *sandbox.packages) if other in ports()]
    included = {one.manifest.name: one for other in names for one in with_included(ports()[other])}
    return [*included.values(), port]


def announce_builds(wanted: Iterable[PackageFile], progress: Progress) -> None:
    if names := [str(port.manifest.name) for port in wanted if needs_building(port)]:
        progress.notice(f"To be built from source, once, which may take a few minutes: {', '.join(names)}.")


@contextmanager
def installing_ports(
    wanted: Iterable[PackageFile], *, offline: bool, progress: Progress
) -> Iterator[Iterator[Package]]:
    """Install ports in the background. Leaving the block cancels those that have not started."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_BUILDS_AT_ONCE))
    try:
        # Those with requirements may have C to compile, and so go first.
        in_order = sorted(wanted, key=lambda port: not read_settings(port).requires)
        yield pool.map(partial(install_port, offline=offline, progress=progress), in_order)
    finally:
        pool.shutdown(cancel_futures=True)


def install_port(port: PackageFile, *, offline: bool, progress: Progress) -> Package:
    """Take it from the store, or from the cache, or build it."""
    store, inputs = Store(), inputs_digest(port)
    if package := find_build(store, port.manifest.name, inputs):
        return package
    package = store.add(_cached_component(port, inputs, offline, progress))
    record_build(store, package, inputs)
    return package


def source_of(locked: Locked, *, offline: bool, progress: Progress) -> PackageFile:
    """What to build for a pinned PyPI package or port. A compatible version of a port will do."""
    if locked.wheels:
        from witbox_registry.install import pypi

        return pypi.package_file(locked.name, locked.wheels, offline=offline, progress=progress)
    port = ports().get(locked.name)
    if port is None or not port.manifest.version.stands_in_for(locked.version):
        has = f"has {port.manifest.key}" if port else "has no such port"
        raise PackageNotFound(
            f"The lock pins {locked.key}, and this witbox {has}. "
            f"Run `witbox update {locked.name}`, or use the witbox that made the lock."
        )
    return port


def install_pinned_ports(lock: Lock, *, offline: bool, progress: Progress) -> None:
    """Get the ports and PyPI packages that a lock pins, and that the store lacks."""
    store = Store()
    missing = [
        source_of(locked, offline=offline, progress=progress)
        for locked in lock.packages.values()
        if locked.built
        and not pinned_build(store, locked)
        and (offline or not _download(locked, store, progress))
    ]
    announce_builds(missing, progress)
    with installing_ports(missing, offline=offline, progress=progress) as packages:
        list(packages)


def is_own_port(locked: Locked, manifest: Manifest) -> bool:
    """Whether it is a port of witbox's, built here or published from this witbox's source."""
    if locked.built:
        return locked.name.namespace == PORTS
    port = ports().get(locked.name) if locked.published else None
    return port is not None and manifest.source_digest == source_digest(port.folder)


def _download(locked: Locked, store: Store, progress: Progress) -> bool:
    """If the user has bound `ports` to an index that has a build of the pinned source, take that."""
    index = index_for(PORTS)
    if index.name == LOCAL or locked.name.namespace != PORTS:
        return False
    from witbox_registry.opening import open_index

    with open_index(index) as client:
        for release in client.releases(locked.name):
            if locked.has_source_of(release.manifest):
                (package,) = client.fetch([release], store, progress)
                record_build(store, package, package.digest)
                return True
    return False


def _cache(inputs: Digest) -> Path:
    return cache_folder() / "ports" / inputs.hex


def _cached_component(port: PackageFile, inputs: Digest, offline: bool, progress: Progress) -> bytes:
    """The cached file is named by its own digest, so that a damaged one is built again."""
    folder = _cache(inputs)
    with atomic.locked(folder / "lock", progress=progress):
        for path in folder.glob("*.wasm"):
            component = path.read_bytes()
            if Digest.of(component).hex == path.stem:
                return component
            path.unlink()
        component = build_component(port, progress, offline=offline)
        atomic.write_atomically(folder / f"{Digest.of(component).hex}.wasm", component)
        return component
