"""Looking around in the indexes, without installing anything."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from witbox_registry.atomic import write_atomically
from witbox_registry.errors import PackageNotFound, WitboxError
from witbox_registry.indexes import catalog
from witbox_registry.indexes.client import IndexClient
from witbox_registry.indexes.settings import (
    LOCAL,
    STANDARD,
    IndexSettings,
    all_indexes,
    index_for,
    index_named,
    standard_index,
)
from witbox_registry.names import Name, Version
from witbox_registry.opening import open_index
from witbox_registry.progress import QUIET, Progress
from witbox_registry.ranges import Range, parse_requirement
from witbox_registry.releases import Release, best_release
from witbox_registry.store import Store

BUNDLE_SUFFIX = ".sigstore.json"


@dataclass(frozen=True)
class Hit:
    listing: catalog.Listing
    index: IndexSettings
    bound: bool
    """Whether its name means this package here. If not, its namespace is bound to another index."""


def readable_index(name: str) -> IndexSettings:
    return standard_index() if name == STANDARD else index_named(name)


def search_indexes(
    words: Sequence[str], exports: str | None = None, index: str | None = None
) -> tuple[list[Hit], list[WitboxError]]:
    """The matches, best first, and why any index could not be searched."""
    hits: list[tuple[int, Hit]] = []
    failures = []
    bindings = {namespace: each.name for each in all_indexes().values() for namespace in each.namespaces}
    for name in [index] if index else [*all_indexes(), STANDARD]:
        try:
            with open_index(readable_index(name)) as client:
                listings = client.catalog(words)
        except WitboxError as error:
            failures.append(error)
            continue
        for score, listing in catalog.matches(listings, words, exports):
            bound = name in (STANDARD, bindings.get(listing.name.namespace, LOCAL))
            hits.append((score, Hit(listing, client.settings, bound)))
    hits.sort(key=lambda scored: (not scored[1].bound, -scored[0], str(scored[1].listing.name)))
    return [hit for _, hit in hits], failures


def open_for(namespace: str, index: str | None = None) -> IndexClient:
    return open_index(readable_index(index) if index else index_for(namespace))


def parse_wanted(text: str) -> tuple[Name, Range | None]:
    """As `parse_requirement`, but a whole version means that very release."""
    name, _, version = text.partition("@")
    with suppress(WitboxError):
        return Name.parse(name), Range.parse(f"={Version.parse(version)}")
    return parse_requirement(text)


def choose_release(client: IndexClient, name: Name, allowed: Range | None = None) -> Release:
    releases = client.releases(name)
    if not releases:
        raise client.unknown(name)
    chosen = best_release(release for release in releases if allowed is None or release.version in allowed)
    if chosen is None:
        newest = ", ".join(str(release.version) for release in releases[:10])
        raise PackageNotFound(f"No version of {name} matches {allowed}. The index has {newest}.")
    return chosen


def save_release(client: IndexClient, release: Release, folder: Path, progress: Progress = QUIET) -> Path:
    """Write the verified component, with its Sigstore bundle beside it, for use with other programs."""
    (package,) = client.fetch([release], Store(), progress)
    file = folder / f"{release.name.short}-{release.version}.wasm"
    write_atomically(file.with_name(file.name + BUNDLE_SUFFIX), client.bundle(release))
    write_atomically(file, package.read())
    return file
