"""A sandbox's packages, as the lock pins them and as the store holds them. Nothing here goes online."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, reduce

from witbox_registry.errors import PackageNotFound, Tampered, WitboxError, did_you_mean
from witbox_registry.frozen import frozen
from witbox_registry.indexes.settings import POINTER, standard_folder
from witbox_registry.names import Name
from witbox_registry.progress import Progress
from witbox_registry.ranges import Range
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.local_builds import builds_of, is_intact, pinned_build
from witbox_registry.sandbox.lock import Lock, Locked
from witbox_registry.sandbox.python_ranges import specifier
from witbox_registry.standard import standard_packages, stored_standard_sets
from witbox_registry.store import Package, Store


class OutOfDate(WitboxError):
    """The lock doesn't have what sandbox.toml asks for."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"The lock is out of date: {reason}. Run `witbox install`.")


@frozen
class Contents:
    """A sandbox whose packages are loaded, and not yet linked."""

    description: Description
    """With the entries of the sandboxes that it extends merged in."""
    lock: Lock
    packages: Mapping[str, Package]
    """For each key in the lock."""
    linked: bool
    """Whether the links in the lock are still right, so that they need not be worked out again."""
    bases: tuple[Description, ...] = ()
    """The sandboxes that it extends, nearest first."""
    stand_ins: tuple[str, ...] = ()
    """The keys of the packages that were loaded in place of a pinned one with other source."""

    def described_by(self, own: Description) -> Contents:
        """The same packages, after an edit to the sandbox's other tables."""
        description = reduce(Description.extending, self.bases, own)
        lock = replace(self.lock, links=description.links, commands=description.commands)
        return replace(self, description=description, lock=lock, linked=False)


def load_contents(
    description: Description, lock: Lock, progress: Progress, recorded: Mapping[Name, Package] | None = None
) -> Contents:
    """Take from the lock what the description asks for.

    A standard package or a port is the one in `recorded`, or else this witbox's own, if that is compatible.
    """
    return _Loader(lock, progress, recorded).load(description)


def with_extended(contents: Contents, lock: Lock) -> Contents:
    """Keep the sandboxes that a snapshot's lock extends, whose entries are already merged into it."""
    store = Store()
    bases = {
        key: package
        for key, locked in lock.extended().items()
        if (package := stored_package(store, locked) if locked.digest else pinned_build(store, locked))
    }
    locked = {**contents.lock.packages, **lock.extended()}
    return replace(
        contents, lock=replace(contents.lock, packages=locked), packages={**contents.packages, **bases}
    )


def recorded_builds(lock: Lock) -> dict[Name, Package]:
    """The very builds that a snapshot's sandbox ran, of those pinned by source, where the store has them.

    Only what witbox itself once stored under that name counts, so a snapshot can't pass off another package.
    """
    store = Store()

    def ran(locked: Locked, package: Package) -> bool:
        return locked.has_source_of(package.manifest) and locked.ran_as in (None, package.digest)

    def likeness(packages: list[Package]) -> int:
        return sum(ran(locked, package) for locked in by_source for package in packages)

    by_source = [locked for locked in lock.packages.values() if locked.digest is None]
    # A lock of format 1 has only source digests, which two sets may partly share.
    standard = [one for each in sorted(stored_standard_sets(), key=likeness, reverse=True) for one in each]
    return {
        locked.name: package
        for locked in by_source
        for package in reversed(standard if locked.bundled else builds_of(store, locked.name))
        if ran(locked, package) and is_intact(package)
    }


def bundled_packages(progress: Progress) -> Mapping[Name, Package]:
    """The standard set, remembered for as long as neither the bundle nor the store's listing changes."""
    key = bundle_state()
    remembered = _remembered_bundle(key)
    if not remembered:
        remembered.update(standard_packages(progress))
    return remembered


def bundled_package(bundle: Mapping[Name, Package], name: Name, allowed: Range) -> Package:
    if name not in bundle:
        hint = did_you_mean(str(name), map(str, bundle)) or f" It has {', '.join(sorted(map(str, bundle)))}."
        raise PackageNotFound(f"There is no package {name} in the standard set.{hint}")
    if bundle[name].manifest.version not in allowed:
        raise PackageNotFound(
            f"This witbox has {bundle[name].manifest.key}, which {allowed} does not allow. "
            "Change the range, or install another version of witbox."
        )
    return bundle[name]


def stored_package(store: Store, locked: Locked) -> Package:
    package = store.get(locked.digest) if locked.digest else None
    if package is None:
        raise WitboxError(f"{locked.key} is not in this machine's store. Run `witbox install`.")
    package = package.known_as(locked.name, locked.version)
    if package.manifest.key != locked.key:
        raise Tampered(
            f"The lock gives {locked.key} the digest of {package.manifest.key}. "
            "Restore the lock, or delete it and run `witbox install`."
        )
    package.check()
    return package


@lru_cache(maxsize=4)
def _remembered_bundle(state: tuple[object, ...]) -> dict[Name, Package]:
    return {}


def bundle_state() -> tuple[object, ...]:
    """A cache key, which changes whenever the standard set or the store's copy of it may have changed."""
    store = Store().folder
    state: list[object] = [store]
    for path in (standard_folder() / POINTER, store / "packages", store / "pieces"):
        with suppress(OSError):
            status = os.stat(path)
            state += [status.st_ino, status.st_ctime_ns]
    # Before the first use there is nothing to tell one empty store from the next.
    return tuple(state) if len(state) == 7 else (object(),)


class _Loader:
    def __init__(self, lock: Lock, progress: Progress, recorded: Mapping[Name, Package] | None) -> None:
        self._recorded = recorded
        self._lock = lock
        self._progress = progress
        self._store = Store()
        self._bundle: Mapping[Name, Package] = {}
        self._locked: dict[str, Locked] = {}
        self._packages: dict[str, Package] = {}
        self._stand_ins: dict[str, str] = {}

    def load(self, description: Description) -> Contents:
        description = self._extend(description)
        if description.python != self._lock.python_requires:
            raise OutOfDate("[python] has changed")
        roots = self._roots(description)
        self._take_with_dependencies(roots)
        self._replace_stand_ins()
        lock = replace(
            self._lock,
            standard=description.has_standard_set,
            packages=self._locked,
            links=description.links,
            commands=description.commands,
        )
        return Contents(
            description,
            lock,
            self._packages,
            self._links_hold(description, roots),
            stand_ins=tuple(self._stand_ins.values()),
        )

    def _extend(self, description: Description) -> Description:
        bases = {locked.name: locked for locked in self._lock.packages.values() if locked.kind == "sandbox"}
        extends = description.extends
        while extends:
            name, allowed = extends
            locked = bases.pop(name, None)
            if locked is None or locked.version not in allowed:
                raise OutOfDate(f"it does not pin {name}@{allowed}")
            base = Description.of_package(self._take(locked).manifest)
            description, extends = description.extending(base), base.extends
        return description

    def _roots(self, description: Description) -> list[Locked]:
        pinned = self._lock.listed()
        roots: dict[Name, Locked] = {}
        if description.has_standard_set and self._lock.standard:
            roots = {name: locked for name, locked in pinned.items() if locked.bundled}
        elif description.has_standard_set:
            roots = {name: self._unpinned(package) for name, package in self._standard().items()}
        for name, source in description.packages.items():
            if name.namespace == "std" and isinstance(source, Range) and name not in pinned:
                roots[name] = self._unpinned(bundled_package(self._standard(), name, source))
            elif name not in pinned:
                raise OutOfDate(f"it does not pin {name}")
            elif not comes_from(pinned[name], source):
                raise OutOfDate(f"it pins {pinned[name].key}, and the sandbox now asks for {source}")
            else:
                roots[name] = pinned[name]
        return list(roots.values())

    def _standard(self) -> Mapping[Name, Package]:
        self._bundle = self._bundle or bundled_packages(self._progress)
        return self._bundle

    def _unpinned(self, package: Package) -> Locked:
        """Pin a standard package that the lock lacks. It comes with witbox, so that takes no install."""
        needed = (self._standard()[name].manifest.key for name in package.manifest.dependencies)
        return Locked.of(package.manifest, None, listed=True, dependencies=tuple(needed))

    def _take_with_dependencies(self, roots: list[Locked]) -> None:
        for locked in roots:
            self._take(locked)
        waiting = [key for locked in roots for key in locked.dependencies]
        while waiting:
            if (key := waiting.pop()) not in self._locked:
                locked = self._lock.packages.get(key) or self._unpinned(self._standard()[_name_in(key)])
                self._take(replace(locked, listed=False))
                waiting += locked.dependencies

    def _take(self, locked: Locked) -> Package:
        package = stored_package(self._store, locked) if locked.digest else self._by_source(locked)
        if locked.key not in self._stand_ins and not locked.describes(package.manifest):
            raise Tampered(
                f"The lock describes {locked.key} otherwise than the package itself does. "
                "Restore the lock, or delete it and run `witbox install`."
            )
        self._locked[locked.key], self._packages[locked.key] = locked, package
        return package

    def _by_source(self, locked: Locked) -> Package:
        package = (self._recorded or {}).get(locked.name)
        package = package or (self._bundled(locked) if locked.bundled else self._built(locked))
        if not locked.has_source_of(package.manifest):
            self._stand_ins[locked.key] = package.manifest.key
        return package

    def _built(self, locked: Locked) -> Package:
        if package := pinned_build(self._store, locked):
            return package
        # Only a port has stand-ins: the source that its lock pins may have gone with an older witbox.
        for package in builds_of(self._store, locked.name) if locked.name.namespace == "ports" else ():
            if package.manifest.version.stands_in_for(locked.version) and is_intact(package):
                return package
        raise WitboxError(f"{locked.key} is not in this machine's store. Run `witbox install`.")

    def _bundled(self, locked: Locked) -> Package:
        package = self._standard().get(locked.name)
        if package is None or not package.manifest.version.stands_in_for(locked.version):
            has = f"has {package.manifest.key}" if package else "has no such package"
            raise WitboxError(
                f"The lock pins {locked.key}, and this witbox {has}. "
                f"Run `witbox update {locked.name}`, or use the witbox that made the lock."
            )
        return package

    def _replace_stand_ins(self) -> None:
        if not self._stand_ins:
            return
        if self._recorded is None:
            self._progress.notice(
                f"Using this witbox's {', '.join(self._stand_ins.values())} in place of what the lock pins. "
                "`witbox install` records that."
            )
        pinned, packages = self._locked, self._packages
        self._locked, self._packages = {}, {}
        for key, locked in pinned.items():
            if key in self._stand_ins:
                locked = Locked.of(packages[key].manifest, None, listed=locked.listed, links=locked.links)
            needed = tuple(self._stand_ins.get(other, other) for other in pinned[key].dependencies)
            self._locked[locked.key] = replace(locked, dependencies=needed)
            self._packages[locked.key] = packages[key]

    def _links_hold(self, description: Description, roots: list[Locked]) -> bool:
        if any(locked.bundled and locked.dependencies for locked in self._locked.values()):
            return False
        links = [link for locked in self._locked.values() for link in locked.links.values()]
        return not links or (
            description.links == self._lock.links
            and {locked.name for locked in roots} == self._lock.listed().keys()
            and not any(link and link.provider in self._stand_ins for link in links)
        )


def comes_from(locked: Locked, source: Range | str) -> bool:
    """Whether a pinned package is what an entry of [packages] asks for."""
    if isinstance(source, str):
        return locked.path == source
    if locked.python_version:
        return specifier(source.text).contains(locked.python_version, prereleases=True)
    return locked.path is None and locked.version in source


def _name_in(key: str) -> Name:
    return Name.parse(key.partition("@")[0])
