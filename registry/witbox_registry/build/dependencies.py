"""Gathering the WIT that a package can name: its own, its dependencies', and witbox's."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from witbox_registry import home
from witbox_registry.binary.sections import custom_section, read_component_file, with_custom_section
from witbox_registry.binary.world import read_world
from witbox_registry.build.missing_wit import missing_wit
from witbox_registry.build.settings import Settings, output_path
from witbox_registry.build.sources import FETCHED_MARK
from witbox_registry.document import MAX_SIZE, parse_json
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.manifest import PACKAGE_FILE, PackageFile, read_package_file
from witbox_registry.names import Name
from witbox_registry.progress import Progress
from witbox_registry.ranges import Range
from witbox_registry.store import Package
from witbox_registry.wit.library import Library, Source, read_wit_files
from witbox_registry.wit.parser import with_version
from witbox_registry.wit.printer import package_text
from witbox_registry.wit.recovery import Recovered
from witbox_registry.wit.syntax import ItemName, PackageName, WorldDef

SOURCE_SECTION = "witbox:wit"
"""An interface package's WIT, and that of all that it uses: a list of packages, each a table of files."""
SOURCE_FORMAT = 1
WASI_VERSION = "0.2.12"
_SAME_DRAFTS = {
    "wasi:config@0.2.0-draft": "wasi:config@0.2.0-rc.1",
    "wasi:logging": "wasi:logging@0.1.0-draft",
}
"""Earlier versions of WASI's proposals, for which our files stand too."""


@dataclass(frozen=True)
class Gathered:
    library: Library
    own: Source | None
    vendored: list[Source]
    """What the author put in wit/deps."""
    plain: WorldDef
    """It imports what the dependencies export outside any WIT package."""

    def chosen_world(self, wanted: str | None) -> ItemName | None:
        """The world that [build] names, or else the only one."""
        if wanted and (name := ItemName.parse(wanted)):
            return name
        if self.own is None:
            return None
        package = self.own.main
        if wanted in package.worlds or (wanted is None and len(package.worlds) == 1):
            return ItemName(package.name, wanted or next(iter(package.worlds)))
        if not package.worlds:
            raise WitboxError(f"{package.name} has no world. Add one that lists what the package exports.")
        problem = (
            f"has no world {wanted}.{did_you_mean(wanted, package.worlds)}" if wanted else "has many worlds."
        )
        raise WitboxError(
            f"{package.name} {problem} Set [build] world to one of {', '.join(package.worlds)}."
        )


class Dependencies:
    """Collects the WIT of components. That which they carry as source comes before what is recovered."""

    def __init__(self) -> None:
        self._sources: list[Source] = []
        self._recovered = Recovered()

    def add_component(self, component: bytes, label: str) -> None:
        payload = custom_section(component, SOURCE_SECTION)
        if payload is None:
            self._recovered.add(read_world(component, label))
            return
        document = parse_json(payload, f"The WIT in {label}", 4 * MAX_SIZE)
        document.check_format(SOURCE_FORMAT)
        for files in document.fields("format", "packages")["packages"].elements():
            texts = {f"{label}/{name}": text.text(MAX_SIZE) for name, text in files.table().items()}
            if not texts:
                raise files.error("this package has no files.")
            self._sources.append(Source.parse(texts))

    def add_package(self, package: Package) -> None:
        if package.manifest.kind == "interface":
            self.add_component(package.read(), package.manifest.key)
        else:
            self._recovered.add(package.world)

    def add_path(self, path: Path) -> None:
        if (path / PACKAGE_FILE).exists():
            path = output_path(read_package_file(path))
        if path.suffix == ".wasm":
            self.add_component(read_component_file(path), str(path))
        else:
            self._sources.append(Source.parse(read_wit_files(path)))
            for nested in _vendored_paths(path):
                self.add_path(nested)

    @property
    def plain(self) -> WorldDef:
        return self._recovered.plain

    def sources(self) -> list[Source]:
        recovered = self._recovered.packages.values()
        return self._sources + [
            Source.parse({f"{each.name.name}.wit": package_text(each)}) for each in recovered
        ]


def dependency_folders(package: PackageFile, settings: Settings) -> Iterator[Path]:
    """The package folders whose WIT `gather` reads from their built components."""
    waiting = [*package.paths.values(), *(_vendored_paths(settings.wit) if settings.wit else ())]
    while waiting:
        path = waiting.pop(0)
        if (path / PACKAGE_FILE).exists():
            yield path
        else:
            waiting += _vendored_paths(path)


def gather(package: PackageFile, settings: Settings, progress: Progress) -> Gathered:
    """Collect the WIT that the package can name. Its `dependency_folders` must have been built."""
    own = _own_source(package, settings)
    by_hand = Dependencies()
    for path in _vendored_paths(settings.wit) if settings.wit else ():
        by_hand.add_path(path)
    vendored = by_hand.sources()
    local = [own, *vendored] if own else vendored

    dependencies = Dependencies()
    for path in package.paths.values():
        dependencies.add_path(path)
    ranges = {name: each for name, each in package.manifest.dependencies.items() if name not in package.paths}
    fetched = fetch_dependencies(ranges, progress)
    for each in fetched.values():
        dependencies.add_package(each)
    interfaces = [name for name, each in fetched.items() if each.manifest.kind == "interface"]
    for name, version in _other_versions(Library([*local, *dependencies.sources()]), interfaces):
        dependencies.add_package(fetch_dependencies({name: Range.parse(f"={version}")}, progress)[name])

    library = Library([*local, *_bundled("witbox"), *dependencies.sources()])
    _add_wasi(library, is_python=settings.method == "python")
    # Other languages' tools may bring WASI's WIT themselves.
    for source in missing_wit(library, progress, with_wasi=settings.method != "wasm"):
        library.add(source)
        _add_wasi(library, is_python=False)
    for reference in own.references() if own else ():
        if reference.package.namespace != "wasi" or settings.method != "wasm":
            library.package_of(reference)
    return Gathered(library, own, vendored, dependencies.plain)


def with_sources(component: bytes, sources: Iterable[Source]) -> bytes:
    document = {"format": SOURCE_FORMAT, "packages": [source.by_file_name() for source in sources]}
    return with_custom_section(
        component, SOURCE_SECTION, json.dumps(document, separators=(",", ":")).encode()
    )


def _own_source(package: PackageFile, settings: Settings) -> Source | None:
    if settings.wit is None:
        return None
    files = read_wit_files(settings.wit)
    if settings.method == "interface":
        files = {
            name: with_version(text, str(package.manifest.version), name) for name, text in files.items()
        }
    return Source.parse(files)


def _vendored_paths(wit: Path) -> list[Path]:
    return [
        path
        for path in sorted((wit / "deps").glob("[!.]*"))
        if (path.suffix in (".wit", ".wasm") or path.is_dir()) and not (path / FETCHED_MARK).exists()
    ]


def fetch_dependencies(ranges: Mapping[Name, Range], progress: Progress) -> dict[Name, Package]:
    """The newest releases that fit together, without their own dependencies. Ports have no WIT to give."""
    if not ranges:
        return {}
    from witbox_registry.sandbox.sources import Sources

    with Sources(progress=progress) as sources:
        resolution = sources.resolve(ranges, asker="the package")
        packages = sources.fetch(resolution.releases[key] for key in resolution.roots.values())
    return {name: packages[key] for name, key in resolution.roots.items() if key in packages}


def _other_versions(library: Library, interfaces: list[Name]) -> Iterator[tuple[Name, str]]:
    """WIT names exact versions. Fetching those keeps a world building after newer ones are published."""
    for missing in sorted({reference.package for reference in library.missing()}):
        if missing.version and (name := Name(missing.namespace, missing.name)) in interfaces:
            yield name, missing.version


def _bundled(namespace: str) -> list[Source]:
    folders = sorted({path.parent for path in home.BUNDLED.glob("wit/*/*.wit")})
    if not folders:
        raise WitboxError("This copy of witbox lacks its WIT files. Install witbox again.")
    chosen = [folder for folder in folders if folder.name.startswith("wasi") == (namespace == "wasi")]
    return [Source.parse(read_wit_files(folder)) for folder in chosen]


def _add_wasi(library: Library, *, is_python: bool) -> None:
    """Our WASI files stand for any 0.2 release, where they have every item that is named in it."""
    bundled = _bundled("wasi")
    ours = [source for source in bundled if source.main.name.version == WASI_VERSION]
    _add_drafts(library, [source for source in bundled if source not in ours], is_python=is_python)
    versions = {name.package.version for name in library.missing() if name.package.namespace == "wasi"}
    for version in sorted(versions | ({WASI_VERSION} if is_python else set())):
        for source in ours if re.fullmatch(r"0\.2\.\d+", version) else ():
            files = {
                name: text.replace(f"@{WASI_VERSION}", f"@{version}") for name, text in source.files.items()
            }
            package = PackageName("wasi", source.main.name.name, version)
            named = {name.name for name in library.missing() if name.package == package}
            if named <= {*source.main.interfaces, *source.main.worlds}:
                library.add(Source.parse(files))


def _add_drafts(library: Library, drafts: list[Source], *, is_python: bool) -> None:
    """Add the proposals whose versions are named. Python needs no world, so it gets one of each anyway."""
    for source in drafts:
        ours, interfaces = source.main.name, source.main.interfaces.keys()
        for named in {name.package for name in library.missing()}:
            if named == ours or _SAME_DRAFTS.get(str(named)) == str(ours):
                files = {name: text.replace(str(ours), str(named)) for name, text in source.files.items()}
                library.add(Source.parse(files))
        present = [
            package
            for name, package in library.packages.items()
            if (name.namespace, name.name) == (ours.namespace, ours.name)
        ]
        if is_python and not any(interfaces & package.interfaces.keys() for package in present):
            library.add(source)
