"""A package's `wit_world` as plain Python, for its unit tests. Nothing is compiled, and no source is read."""

from dataclasses import dataclass, replace
from pathlib import Path

from witbox_registry.build.dependencies import WASI_VERSION, dependency_folders, gather
from witbox_registry.build.package import build_package
from witbox_registry.build.python.bindings import module_names, spellings
from witbox_registry.build.python.componentize import write_wit
from witbox_registry.build.settings import read_settings
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import PackageFile
from witbox_registry.names import RESERVED_NAMESPACES
from witbox_registry.progress import QUIET
from witbox_registry.wit.library import Library, Source
from witbox_registry.wit.printer import package_text
from witbox_registry.wit.syntax import FunctionDef, ItemName, PackageDef, PackageName, WorldDef

_WORLD = ItemName(PackageName("witbox", "test"), "component")


@dataclass(frozen=True)
class Bindings:
    modules: dict[str, str]
    """The module in `wit_world.imports` for each imported interface."""
    aliases: dict[str, str]
    """The other names that code may know those modules by."""
    functions: list[str]
    """The plain functions that it imports, which are in `wit_world` itself."""


def write_bindings(package: PackageFile, folder: Path) -> Bindings:
    """Write bindings for the package's own world, and for every interface that its code could import."""
    import componentize_py

    settings = replace(read_settings(package), method="python")
    for dependency in dependency_folders(package, settings):
        build_package(dependency, QUIET)
    gathered = gather(package, settings, QUIET)
    library, included = gathered.library, gathered.chosen_world(settings.world)
    authors = library.world(included) if included else WorldDef("")
    offered = gathered.plain.imports | {str(name): name for name in _interfaces(library)}
    added = WorldDef(
        _WORLD.name,
        types={name: kind for name, kind in gathered.plain.types.items() if name not in authors.types},
        imports={key: item for key, item in offered.items() if key not in authors.imports | authors.exports},
        includes=[(included, {})] if included else [],
    )
    definition = PackageDef(_WORLD.package, worlds={_WORLD.name: added})
    source = Source.parse({"component.wit": package_text(definition)})
    library.add(source)
    world = library.world(_WORLD)
    modules = module_names(world.imports, world.imports.keys() - authors.imports.keys())
    write_wit(folder / "wit", [source, *library.needed_by(source)])
    try:
        componentize_py.generate_bindings(
            wit_path=[str(folder / "wit")],
            worlds=[],
            features=[],
            all_features=False,
            world_module=None,
            output_dir=str(folder),
            import_interface_names=list(modules.items()),
            export_interface_names=list(module_names(world.exports).items()),
            full_names=False,
        )
    except AssertionError as error:
        raise WitboxError(f"Cannot make the bindings of {package.manifest.name}: {error}") from None
    # As in a build, a dependency's interface takes a name before one of witbox's does.
    named = [item for item in offered.values() if isinstance(item, ItemName) and str(item) in modules]
    aliases = {alias: modules[str(item)] for item in reversed(named) for alias in spellings(item)}
    return Bindings(
        modules,
        {alias: module for alias, module in aliases.items() if alias not in modules.values()},
        [name for name, item in world.imports.items() if isinstance(item, FunctionDef)],
    )


def _interfaces(library: Library) -> list[ItemName]:
    """The dependencies' come first, and then witbox's own release of WASI."""
    names = (ItemName(each.name, name) for each in library.packages.values() for name in each.interfaces)
    return sorted(
        names,
        key=lambda name: (
            name.package.namespace in RESERVED_NAMESPACES,
            name.package.version != WASI_VERSION,
        ),
    )
