"""A package's [dependencies], for building against."""

from collections.abc import Mapping

from witbox_registry.names import Name
from witbox_registry.progress import QUIET, Progress
from witbox_registry.ranges import Range
from witbox_registry.sandbox.locking import resolve_from
from witbox_registry.sandbox.sources import Sources
from witbox_registry.store import Package


def fetch_dependencies(ranges: Mapping[Name, Range], progress: Progress = QUIET) -> dict[Name, Package]:
    """The newest releases that fit together, from the user's indexes. Only these are fetched."""
    with Sources(progress=progress) as sources:
        resolution = resolve_from(sources, ranges, asker="the package")
        packages = sources.fetch(resolution.releases[key] for key in resolution.roots.values())
    return {name: packages[key] for name, key in resolution.roots.items()}
