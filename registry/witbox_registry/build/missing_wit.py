"""Fetching the WIT packages that a build names and nothing supplies, from where wkg's configuration says."""

from collections.abc import Iterator

from witbox_registry.binary.world import read_world
from witbox_registry.errors import WitboxError
from witbox_registry.names import Name
from witbox_registry.progress import Progress
from witbox_registry.ranges import Range
from witbox_registry.wit.library import Library, Source
from witbox_registry.wit.printer import package_text
from witbox_registry.wit.recovery import Recovered
from witbox_registry.wit.syntax import PackageName

MAX_FETCHED = 100


def missing_wit(library: Library, progress: Progress, *, with_wasi: bool) -> Iterator[Source]:
    """Add each source to the library as it comes, and what that one lacks is fetched in its turn."""
    skipped = ("witbox",) if with_wasi else ("witbox", "wasi")
    tried: set[PackageName] = set()
    while lacking := {reference.package for reference in library.missing()} - tried:
        tried.add(package := min(lacking))
        if len(tried) > MAX_FETCHED:
            raise WitboxError(f"The WIT names over {MAX_FETCHED} unknown packages. Put them in wit/deps.")
        if package.version and package.namespace not in skipped and (source := _fetch(package, progress)):
            yield source


def _fetch(package: PackageName, progress: Progress) -> Source | None:
    from witbox_registry.backends.oci import wkg, wkg_config

    name = Name(package.namespace, package.name)
    if (registry := wkg_config.registry_for(name)) is None:
        return None
    with progress.step(f"Fetching the WIT of {package}"):
        reference = wkg.locate(name, registry).newest(Range.parse(f"={package.version}"))
        world = read_world(reference.pull(), str(reference), with_uses=True)
    if (recovered := Recovered().add_package(world, package)) is None:
        raise WitboxError(f"{reference} has no interface of {package}. Put its WIT in wit/deps.")
    return Source.parse({f"{package.name}.wit": package_text(recovered)})
