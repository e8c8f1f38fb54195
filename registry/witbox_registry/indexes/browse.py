"""Picking one release of a package to show, and saving it to a file."""

from contextlib import suppress
from pathlib import Path

from witbox_registry.atomic import write_atomically
from witbox_registry.errors import PackageNotFound, WitboxError
from witbox_registry.indexes.client import IndexClient
from witbox_registry.names import Name, Version
from witbox_registry.progress import QUIET, Progress
from witbox_registry.ranges import Range, parse_requirement
from witbox_registry.releases import Release, best_release
from witbox_registry.store import Store

BUNDLE_SUFFIX = ".sigstore.json"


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
