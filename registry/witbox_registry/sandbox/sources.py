"""Where releases come from: folders, the bundle, the ports, or the one index that a namespace is bound to."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from witbox_registry.errors import PackageNotFound, Revoked, Tampered, WitboxError
from witbox_registry.indexes.client import IndexClient
from witbox_registry.indexes.settings import LOCAL, IndexSettings, index_for, with_credentials
from witbox_registry.manifest import PackageFile
from witbox_registry.names import Digest, Name
from witbox_registry.opening import open_index
from witbox_registry.progress import QUIET, Progress
from witbox_registry.ranges import ANY, Range
from witbox_registry.releases import OwnersPin, Pins, Release
from witbox_registry.sandbox.catalogue import PORTS, is_built_in, port_for_command, ports, unknown_port
from witbox_registry.sandbox.contents import bundled_package, bundled_packages, stored_package
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.local_builds import pinned_build
from witbox_registry.sandbox.lock import Lock, Locked, LockedIndex
from witbox_registry.sandbox.python_ranges import PYPI
from witbox_registry.sandbox.resolver import Pinned, Resolution, resolve
from witbox_registry.store import Package, Store


@dataclass
class Sources:
    """Lists and fetches releases, and refuses any that contradicts the lock. Use it in a `with`."""

    lock: Lock = field(default_factory=Lock)
    declared: Mapping[str, IndexSettings] = field(default_factory=dict)
    """The [indexes] of sandbox.toml."""
    unlocked: Collection[Name] = ()
    """The packages that may move from their pinned versions."""
    offline: bool = False
    """No index is opened, so there is only what the lock pins and the store holds."""
    progress: Progress = QUIET
    folders: dict[Name, tuple[Package, str]] = field(default_factory=dict)
    """Unpublished packages and their paths. No index is asked about these names."""
    held: dict[Name, Package] = field(default_factory=dict)
    """Packages pinned by their source that an open sandbox already has, and that can't change."""
    unbuilt: dict[Name, PackageFile] = field(default_factory=dict)
    """The PyPI packages that are chosen, and have yet to be built."""
    accept_reset: Callable[[str], bool] = lambda news: False
    """Asked when an index's operator has replaced the owners that the lock pins."""

    def __post_init__(self) -> None:
        self.store = Store()
        self._clients: dict[str, IndexClient] = {}
        self._named: dict[str, IndexSettings] = {}
        self._built_in: dict[str, bool] = {}
        self._pinned_builds = {one.name: one for one in self.lock.packages.values() if one.built}
        self._pinned: dict[Name, list[Locked]] = {}
        for locked in self.lock.packages.values():
            if locked.published:
                self._pinned.setdefault(locked.name, []).append(locked)

    def releases(self, name: Name) -> list[Release]:
        """Every version that there is to choose from, newest first."""
        if name in self.folders or self.pins_by_source(name):
            return self._local_releases(name)
        pinned = self._pinned.get(name, [])
        if self.offline:
            newest_first = sorted(pinned, key=lambda locked: locked.version, reverse=True)
            return [self._stored_release(locked) for locked in newest_first]
        releases = self.client(name.namespace).releases(name)
        if self._has_stayed(name.namespace):
            for locked in pinned:
                self._hold_to_lock(locked, releases)
        return releases

    def pins_by_source(self, name: Name) -> bool:
        """Whether the package comes from witbox itself or from PyPI, and so from no index."""
        if name.namespace == "std" or name in self.held:
            return True
        return (name in self._pinned_builds and name not in self.unlocked) or self._is_built_in(
            name.namespace
        )

    def is_from_pypi(self, name: Name) -> bool:
        return name.namespace == PYPI and name not in self.folders and self.pins_by_source(name)

    def is_sandbox(self, name: Name) -> bool:
        if self.is_from_pypi(name):
            return False
        self.require_known(name)
        return self.releases(name)[0].manifest.kind == "sandbox"

    def full_name(self, name: Name) -> Name:
        """A port also goes by its commands' names, so that ports:node is ports:js."""
        port = port_for_command(name.short) if name.namespace == PORTS else None
        return port if port and port != name and not self.releases(name) and self.releases(port) else name

    def resolve(self, wanted: Mapping[Name, Range], asker: str = "the sandbox") -> Resolution:
        """Choose versions, keeping those that the lock pins unless they are `unlocked`."""
        for name in wanted:
            self.require_known(name)
        pinned = self.lock.packages
        preferred = {key for key, locked in pinned.items() if locked.name not in self.unlocked}
        edges = {key: locked.dependencies for key, locked in pinned.items()}
        edges[""] = tuple(key for key, locked in pinned.items() if locked.listed)
        unknown: list[Name] = []

        def releases_of(name: Name) -> list[Release]:
            releases = self.releases(name)
            if not releases:
                unknown.append(name)
            return releases

        try:
            return resolve(wanted, releases_of, Pinned(edges, preferred), asker)
        except PackageNotFound as failure:
            if unknown and not (self.offline or self.pins_by_source(unknown[0])):
                # No other range helps if the dependency's namespace is bound to no index that has it.
                cause = self.client(unknown[0].namespace).unknown(unknown[0])
                explanation, _, _advice = str(failure).rpartition("\n")
                raise PackageNotFound(f"{explanation}\n{cause}") from None
            raise

    def pinned_release(self, locked: Locked) -> Release:
        releases = [release for release in self.releases(locked.name) if release.digest == locked.digest]
        if not releases:
            raise PackageNotFound(f"The index no longer has {locked.key} as the lock pins it.")
        return releases[0]

    def yank_reason(self, release: Release) -> str:
        return self.client(release.name.namespace).yank_reason(release)

    def store_suffices(self, description: Description) -> bool:
        """Whether the store holds a pinned version of all that is wanted, so that no index need be asked."""
        wanted = [*description.packages.items(), *([description.extends] if description.extends else [])]
        for package, _ in self.folders.values():
            wanted += package.manifest.dependencies.items()
        pinned = (locked for versions in self._pinned.values() for locked in versions)
        return all(locked.digest and self.store.get(locked.digest) for locked in pinned) and all(
            any(locked.version in allowed for locked in self._pinned.get(name, ()))
            for name, allowed in wanted
            if isinstance(allowed, Range) and not self._at_hand(name)
        )

    def require_known(self, name: Name) -> None:
        if self.releases(name):
            return
        if name.namespace == "std":
            bundled_package(bundled_packages(self.progress), name, ANY)
        if self.pins_by_source(name):
            raise unknown_port(name)
        if self.offline:
            raise WitboxError(f"The lock does not pin {name}, so it needs its index. Leave out --offline.")
        raise self.client(name.namespace).unknown(name)

    def fetch(self, releases: Iterable[Release]) -> dict[str, Package]:
        """The packages by key, but no unbuilt port. Each published one is checked against its signature."""
        packages: dict[str, Package] = {}
        by_client: dict[IndexClient, list[Release]] = {}
        for release in releases:
            key = release.manifest.key
            if (package := self._at_hand(release.name)) and package.manifest.key == key:
                packages[key] = package
            elif self.pins_by_source(release.name):
                continue
            elif self.offline:
                packages[key] = stored_package(self.store, self.lock.packages[key])
            else:
                by_client.setdefault(self.client(release.name.namespace), []).append(release)
        for client, batch in by_client.items():
            packages |= {
                package.manifest.key: package for package in client.fetch(batch, self.store, self.progress)
            }
        return packages

    def locked_indexes(self, namespaces: Collection[str]) -> dict[str, LockedIndex]:
        """What to pin of the indexes that these namespaces are bound to."""
        indexes: dict[str, LockedIndex] = {}
        for namespace in sorted(namespaces):
            name, index = self._locked_index(namespace)
            while name in indexes and indexes[name].location != index.location:
                name += "-2"
            if earlier := indexes.get(name):
                index = replace(
                    index,
                    namespaces=(*earlier.namespaces, namespace),
                    owners={**earlier.owners, **index.owners},
                )
            indexes[name] = index
        return indexes

    def _locked_index(self, namespace: str) -> tuple[str, LockedIndex]:
        if self.offline:
            for name, index in self.lock.indexes.items():
                if namespace in index.namespaces:
                    kept = {namespace: index.owners[namespace]} if namespace in index.owners else {}
                    return name, replace(index, namespaces=(namespace,), owners=kept)
            raise WitboxError(f"The lock does not say where {namespace} is published. Run `witbox install`.")
        client, named = self.client(namespace), self._named[namespace]
        owners = client.owners(namespace)
        pins = {namespace: (owners.pin.version, owners.pin.digest)} if owners else {}
        return named.name, LockedIndex(named.location, client.root, client.snapshot, (namespace,), pins)

    def _local_releases(self, name: Name) -> list[Release]:
        """What is already on this machine, and what could be built, if that is another version."""
        releases = {}
        source = (ports() if name.namespace == PORTS else self.unbuilt).get(name)
        if source and name not in self.folders and name not in self.held:
            # It has no digest until it is built, and the resolver only needs to tell releases apart.
            releases[source.manifest.version] = Release(
                Digest.of(source.manifest.key.encode()), source.manifest
            )
        if package := self._at_hand(name):
            releases[package.manifest.version] = Release(package.digest, package.manifest)
        return [releases[version] for version in sorted(releases, reverse=True)]

    def _at_hand(self, name: Name) -> Package | None:
        """The package, if it is already chosen and in the store."""
        if name in self.folders:
            return self.folders[name][0]
        if name in self.held:
            return self.held[name]
        if name in self._pinned_builds and name not in self.unlocked and name not in self.unbuilt:
            return pinned_build(self.store, self._pinned_builds[name])
        return bundled_packages(self.progress).get(name) if name.namespace == "std" else None

    def _is_built_in(self, namespace: str) -> bool:
        if namespace not in self._built_in:
            named: list[IndexSettings | LockedIndex] = [*self.declared.values(), *self.lock.indexes.values()]
            is_bound = any(namespace in index.namespaces for index in named)
            self._built_in[namespace] = not is_bound and is_built_in(namespace)
        return self._built_in[namespace]

    def _stored_release(self, locked: Locked) -> Release:
        assert locked.digest
        if self.store.get(locked.digest) is None:
            raise WitboxError(
                f"{locked.key} is not in this machine's store. Leave out --offline to fetch it."
            )
        package = stored_package(self.store, locked)
        return Release(package.digest, package.manifest)

    def _hold_to_lock(self, locked: Locked, releases: Sequence[Release]) -> None:
        release = next((release for release in releases if release.version == locked.version), None)
        index = self._named[locked.name.namespace]
        if release and release.digest != locked.digest:
            raise Tampered(
                f"The lock pins {locked.key} as {locked.digest}, but the index {index} has {release.digest}. "
                "A release never changes, so one of the two was altered. Nothing was installed."
            )
        if release:
            reason = self.yank_reason(release) if release.yanked else None
            self.store.note_yanked(locked.name, release.digest, reason)
        if locked.name in self.unlocked:
            return
        remedy = f"Move to another version with `witbox update {locked.name}`, or remove it."
        if release is None:
            raise PackageNotFound(
                f"The lock pins {locked.key}, which the index {index} does not have. {remedy}"
            )
        if release.revoked:
            raise Revoked(f"{locked.key} is revoked: {release.revoked.rstrip('.')}. {remedy}")

    def client(self, namespace: str) -> IndexClient:
        """The index that the sandbox takes this namespace from."""
        if namespace not in self._named:
            self._named[namespace] = self._choose_index(namespace)
        named, own = self._named[namespace], index_for(namespace)
        # The user's own address for the same index may be a mirror, or the only one that works here.
        settings = own if named.root and own.root == named.root else with_credentials(named)
        identity = f"{settings.location} {settings.root} {settings.anchors}"
        if identity not in self._clients:
            self._clients[identity] = open_index(settings, self._pins(settings))
        return self._clients[identity]

    def _choose_index(self, namespace: str) -> IndexSettings:
        own = index_for(namespace)
        pinned = next((item for item in self.lock.indexes.items() if namespace in item[1].namespaces), None)
        chosen = next((index for index in self.declared.values() if namespace in index.namespaces), None)
        if chosen and own.name != LOCAL and not _same_index(chosen, own):
            self.progress.notice(f"This sandbox takes {namespace} from {chosen}, and not from your {own}.")
        if chosen is None and own.name == LOCAL and pinned:
            name, index = pinned
            moved_home = name == LOCAL and not os.path.isdir(index.location)
            return IndexSettings(name, own.location if moved_home else index.location, index.root)
        chosen = chosen or own
        held = any(name.namespace == namespace and name not in self.unlocked for name in self._pinned)
        if pinned and held and not _same_index(chosen, pinned[1]):
            raise WitboxError(
                f"The lock pins {namespace} to the index at {pinned[1].location}, but it is now bound to "
                f"{chosen}, which has another root. If the move is meant, run `witbox update`."
            )
        return chosen

    def _has_stayed(self, namespace: str) -> bool:
        """Whether the namespace is still with the index that the lock knows."""
        pins = [index for index in self.lock.indexes.values() if namespace in index.namespaces]
        return not pins or _same_index(self._named[namespace], pins[0])

    def _pins(self, settings: IndexSettings) -> Pins:
        pinned = [index for index in self.lock.indexes.values() if _same_index(settings, index)]
        return Pins(
            max((index.snapshot for index in pinned), default=0),
            {namespace: OwnersPin(*pin) for index in pinned for namespace, pin in index.owners.items()},
            self.accept_reset,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for client in self._clients.values():
            client.close()


def _same_index(one: IndexSettings, other: IndexSettings | LockedIndex) -> bool:
    """An index is known by its root, wherever it is. An OCI registry has only its address."""
    return one.root == other.root if one.root and other.root else one.location == other.location
