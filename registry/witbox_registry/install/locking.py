"""Turning what a sandbox asks for into a lock.

It takes two steps, so that the owner can be asked for consent before any long build:

1. `resolve_sandbox` chooses every version, and fetches what is published.
2. `build_sandbox` builds the ports that step 1 chose, and installs the Python requirements.

Links are left for a `Linker` to fill in.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import index_for
from witbox_registry.install.ports import (
    announce_builds,
    install_pinned_ports,
    install_port,
    installing_ports,
    source_of,
)
from witbox_registry.install.python import hidden_scripts, install_python, pin_python
from witbox_registry.manifest import PackageFile
from witbox_registry.names import Name
from witbox_registry.needs import Needs
from witbox_registry.progress import Progress
from witbox_registry.ranges import Range
from witbox_registry.releases import Release
from witbox_registry.sandbox.catalogue import ports
from witbox_registry.sandbox.contents import Contents, bundled_packages, comes_from
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.lock import Lock, Locked, grants_table
from witbox_registry.sandbox.sources import Sources
from witbox_registry.store import Package, Store
from witbox_registry.wheels.pins import Pin

MAX_EXTENDS = 16


def resolve_sandbox(
    description: Description, sources: Sources, extends: Sequence[tuple[Name, Range]] = ()
) -> Contents:
    """Pin all that the description wants. `extends` are sandboxes to build on besides its own.

    The result has no packages yet for the ports that have to be built.
    """
    bases = extended_sandboxes([*filter(None, [description.extends]), *extends], sources)
    extended = tuple(Description.of_package(base.manifest) for base in bases)
    for base in extended:
        description = description.extending(base)
    wheels = _choose_from_pypi(description, sources)
    resolution = sources.resolve(_wanted(description, sources))
    for name, key in resolution.roots.items():
        if resolution.releases[key].manifest.kind == "sandbox":
            raise WitboxError(f'{name} is a sandbox. Build on it with extends = "{name}" under [sandbox].')
    packages = sources.fetch(resolution.releases.values())
    locked = {
        key: replace(
            _pin(packages.get(key, release), sources),
            listed=resolution.roots.get(release.name) == key,
            dependencies=resolution.dependencies[key],
            wheels=wheels.get(release.name, ()),
        )
        for key, release in sorted(resolution.releases.items())
    }
    for package, base in zip(bases, extended, strict=True):
        requests = {name: grants_table(Needs.read(table), table.value) for name, table in base.grants.items()}
        locked[package.manifest.key] = replace(_pin(package, sources), requests=requests)
        packages[package.manifest.key] = package
    lock = Lock(
        standard=description.has_standard_set,
        packages=locked,
        indexes=sources.locked_indexes({one.name.namespace for one in locked.values() if one.published}),
        links=description.links,
        commands=description.commands,
    )
    contents = Contents(description, lock, packages, linked=False, bases=extended)
    announce_builds(_unbuilt(contents, sources.offline, sources.progress), sources.progress)
    return contents


def build_sandbox(
    contents: Contents,
    before: Lock,
    *,
    refresh: bool = False,
    offline: bool = False,
    verify: bool = False,
    progress: Progress,
) -> Contents:
    """Build what `resolve_sandbox` left out, beside the Python requirements, and pin both.

    With `refresh`, the Python packages move on from those that `before` pins. With `verify`, they are
    chosen from the index rather than the cache, and those already installed are checked for damage.
    """
    with installing_ports(
        _unbuilt(contents, offline, progress), offline=offline, progress=progress
    ) as building:
        lock = pin_python(
            contents, before, refresh=refresh, offline=offline, verify=verify, progress=progress
        )
        site = install_python(lock, contents.packages, offline=offline, verify=verify, progress=progress)
        if site and (lock.wheels, lock.packages.keys()) != (before.wheels, before.packages.keys()):
            for notice in hidden_scripts(site, lock):
                progress.notice(notice)
        built = list(building)
    locked, packages = dict(lock.packages), dict(contents.packages)
    for package in built:
        manifest = package.manifest
        packages[manifest.key] = package
        locked[manifest.key] = replace(
            locked[manifest.key], kind=manifest.kind, source_digest=manifest.source_digest
        )
    return replace(contents, lock=replace(lock, packages=locked), packages=packages)


def extended_sandboxes(roots: Sequence[tuple[Name, Range]], sources: Sources) -> list[Package]:
    """These sandboxes and all that they extend, each once, and each before those that it extends."""
    found: dict[Name, Package] = {}
    for root in roots:
        for name, package in _chain(root, sources).items():
            earlier = found.pop(name, package)
            if earlier != package:
                raise WitboxError(f"Both {earlier.manifest.key} and {package.manifest.key} are wanted.")
            found[name] = package
    return list(found.values())


def fetch_pinned(lock: Lock, progress: Progress) -> None:
    """Fetch what the store lacks of a lock that came from elsewhere, which gets no say in where from."""
    store = Store()
    missing = [
        one for one in lock.packages.values() if one.published and one.digest and not store.holds(one.digest)
    ]
    for name, index in lock.indexes.items():
        for namespace in {locked.name.namespace for locked in missing}.intersection(index.namespaces):
            own = index_for(namespace)
            if own.location != index.location and not (own.root and own.root == index.root):
                root = f" --root {index.root}" if index.root else ""
                raise WitboxError(
                    f"{namespace} is published in an index that you have not added. If you trust it, "
                    f"run `witbox index add {name if name != 'local' else 'NAME'} {index.location}{root} "
                    f"--namespace {namespace}`."
                )
    with Sources(lock, progress=progress) as sources:
        sources.fetch([sources.pinned_release(locked) for locked in missing])
    install_pinned_ports(lock, offline=False, progress=progress)


def _chain(root: tuple[Name, Range], sources: Sources) -> dict[Name, Package]:
    chain: dict[Name, Package] = {}
    extends: tuple[Name, Range] | None = root
    while extends:
        name, allowed = extends
        if name in chain or len(chain) == MAX_EXTENDS:
            steps = " extends ".join(map(str, [*chain, name]))
            raise WitboxError(f"Sandboxes may extend {MAX_EXTENDS} deep and not in a circle, but {steps}.")
        resolution = sources.resolve({name: allowed})
        release = resolution.releases[resolution.roots[name]]
        Description.require_sandbox(release.manifest)
        chain[name] = sources.fetch([release]).get(release.manifest.key) or install_port(
            ports()[name], offline=sources.offline, progress=sources.progress
        )
        extends = Description.of_package(chain[name].manifest).extends
    return chain


def _pin(chosen: Package | Release, sources: Sources) -> Locked:
    manifest = chosen.manifest
    if manifest.name in sources.folders:
        return Locked.of(manifest, chosen.digest, path=sources.folders[manifest.name][1])
    return Locked.of(manifest, None if sources.pins_by_source(manifest.name) else chosen.digest)


def _choose_from_pypi(description: Description, sources: Sources) -> dict[Name, tuple[Pin, ...]]:
    """Pin the wheels of each `pypi:` package, and tell `sources` of those that the store lacks."""
    chosen = {}
    listed = sources.lock.listed()
    for name, allowed in description.packages.items():
        if not (isinstance(allowed, Range) and sources.is_from_pypi(name)):
            continue
        locked = None if name in sources.unlocked else listed.get(name)
        if locked and comes_from(locked, allowed) and sources.releases(name):
            chosen[name] = locked.wheels
            continue
        if name in sources.held:
            raise WitboxError(f"That takes {name} {allowed}, and the sandbox is open with another version.")
        from witbox_registry.install import pypi

        offline, progress = sources.offline, sources.progress
        preferred, refresh = locked.wheels if locked else (), name in sources.unlocked
        chosen[name] = pypi.choose_wheels(
            name, allowed, preferred, refresh=refresh, offline=offline, progress=progress
        )
        sources.unbuilt[name] = pypi.package_file(name, chosen[name], offline=offline, progress=progress)
    return chosen


def _unbuilt(contents: Contents, offline: bool, progress: Progress) -> list[PackageFile]:
    return [
        source_of(locked, offline=offline, progress=progress)
        for key, locked in contents.lock.packages.items()
        if key not in contents.packages and locked.kind != "sandbox"
    ]


def _wanted(description: Description, sources: Sources) -> dict[Name, Range]:
    wanted = {}
    if description.has_standard_set:
        wanted = {name: _exactly(package) for name, package in bundled_packages(sources.progress).items()}
    for name, source in description.packages.items():
        if isinstance(source, Range) and not sources.is_from_pypi(name):
            wanted[name] = source
        else:
            wanted[name] = _exactly(sources.releases(name)[0])
    return wanted


def _exactly(package: Package | Release) -> Range:
    return Range.parse(f"={package.manifest.version}")
