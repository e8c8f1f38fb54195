"""What else installing a release would bring in, as far as one index can tell."""

from collections import deque
from dataclasses import dataclass

from witbox_registry.indexes.client import IndexClient
from witbox_registry.names import Name
from witbox_registry.needs import Needs
from witbox_registry.ranges import Range
from witbox_registry.releases import Release, best_release
from witbox_registry.sandbox.description import Description

MAX_DEPENDENCIES = 500


@dataclass(frozen=True)
class Dependency:
    name: Name
    allowed: Range
    release: Release | None
    """The newest that fits. None if this index has none, as when its namespace lives in another."""


def direct_dependencies(index: IndexClient, release: Release) -> list[Dependency]:
    """A sandbox's include the sandbox that it extends."""
    extends = _sandbox(release).extends
    return [
        Dependency(name, allowed, best_release(one for one in index.releases(name) if one.version in allowed))
        for name, allowed in (*([extends] if extends else []), *release.manifest.dependencies.items())
    ]


def all_dependencies(index: IndexClient, release: Release) -> list[Dependency]:
    """The nearest first, each once. It stops soon after `MAX_DEPENDENCIES`."""
    found: dict[Release | Name, Dependency] = {}
    pending = deque([release])
    while pending and len(found) <= MAX_DEPENDENCIES:
        for dependency in direct_dependencies(index, pending.popleft()):
            key = dependency.release or dependency.name
            if key != release and found.setdefault(key, dependency) is dependency and dependency.release:
                pending.append(dependency.release)
    return list(found.values())


def grants(release: Release) -> dict[Name, Needs]:
    """What a sandbox asks for on its packages' behalf."""
    return {name: needs for name, table in _sandbox(release).grants.items() if (needs := Needs.read(table))}


def _sandbox(release: Release) -> Description:
    return Description.of_package(release.manifest) if release.manifest.kind == "sandbox" else Description()
