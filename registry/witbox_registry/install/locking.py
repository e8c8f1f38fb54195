"""From what a sandbox wants to a lock: resolve, fetch, link."""

from __future__ import annotations

from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import index_for
from witbox_registry.names import Name
from witbox_registry.needs import Needs
from witbox_registry.progress import Progress
from witbox_registry.ranges import Range
from witbox_registry.sandbox.contents import Contents, bundled_packages
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.lock import Lock, Locked
from witbox_registry.sandbox.sources import Sources
from witbox_registry.store import Package, Store

MAX_EXTENDS = 16


def lock_afresh(description: Description, progress: Progress) -> Contents:
    with Sources(progress=progress) as sources:
        return lock_sandbox(description, sources)


def lock_sandbox(description: Description, sources: Sources) -> Contents:
    """Pin and fetch all that the description wants. Its links are left for a `Linker` to fill in."""
    description, bases = _extend(description, sources)
    wanted = _wanted(description, sources)
    resolution = sources.resolve(wanted)
    for name, key in resolution.roots.items():
        if resolution.releases[key].manifest.kind == "sandbox":
            raise WitboxError(f'{name} is a sandbox. Build on it with extends = "{name}" under [sandbox].')
    packages = sources.fetch(resolution.releases.values())
    locked = {
        key: Locked.of(
            package,
            bundled=_is_bundled(package.manifest.name, sources),
            path=sources.built[package.manifest.name][1] if package.manifest.name in sources.built else None,
            listed=resolution.roots.get(package.manifest.name) == key,
            dependencies=resolution.dependencies[key],
        )
        for key, package in sorted(packages.items())
    }
    for base in bases:
        requests = {
            name: Needs.read(table) for name, table in Description.of_package(base.manifest).grants.items()
        }
        locked[base.manifest.key] = Locked.of(base, requests=requests)
        packages[base.manifest.key] = base
    for key, release in resolution.releases.items():
        if release.yanked:
            sources.progress.notice(f"{key} is yanked. It stays only because the lock pins it.")
    lock = Lock(
        standard=description.has_standard_set,
        packages=locked,
        indexes=sources.locked_indexes({one.name.namespace for one in locked.values() if one.published}),
        links=description.links,
        commands=description.commands,
    )
    extended = tuple(Description.of_package(base.manifest) for base in bases)
    return Contents(description, lock, packages, linked=False, bases=extended)


def fetch_pinned(lock: Lock, progress: Progress) -> None:
    """Fetch what the store lacks of a lock that came from elsewhere, which gets no say in where from."""
    store = Store()
    missing = [
        one for one in lock.packages.values() if one.published and one.digest and not store.holds(one.digest)
    ]
    if not missing:
        return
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


def _extend(description: Description, sources: Sources) -> tuple[Description, list[Package]]:
    bases: dict[Name, Package] = {}
    extends = description.extends
    while extends:
        name, allowed = extends
        if name in bases or len(bases) == MAX_EXTENDS:
            chain = " extends ".join(map(str, [*bases, name]))
            raise WitboxError(f"Sandboxes may extend {MAX_EXTENDS} deep and not in a circle, but {chain}.")
        resolution = sources.resolve({name: allowed})
        release = resolution.releases[resolution.roots[name]]
        bases[name] = sources.fetch([release])[release.manifest.key]
        base = Description.of_package(bases[name].manifest)
        description, extends = description.extending(base), base.extends
    return description, list(bases.values())


def _wanted(description: Description, sources: Sources) -> dict[Name, Range]:
    wanted = {}
    if description.has_standard_set:
        wanted = {name: _exactly(package) for name, package in bundled_packages(sources.progress).items()}
    for name, source in description.packages.items():
        wanted[name] = source if isinstance(source, Range) else _exactly(sources.built[name][0])
    return wanted


def _exactly(package: Package) -> Range:
    return Range.parse(f"={package.manifest.version}")


def _is_bundled(name: Name, sources: Sources) -> bool:
    return name.namespace == "std" and name not in sources.built
