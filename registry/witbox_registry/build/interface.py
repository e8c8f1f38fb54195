"""Building an interface package: binary WIT for any tool to read, with the source beside it."""

from witbox_registry.build.dependencies import gather, with_sources
from witbox_registry.build.docs import with_docs
from witbox_registry.build.settings import Settings
from witbox_registry.build.wit_encoder import encode_package
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import PACKAGE_FILE, PackageFile
from witbox_registry.progress import Progress
from witbox_registry.wit.syntax import ItemName, WorldDef


def make_component(package: PackageFile, settings: Settings, progress: Progress) -> bytes:
    gathered = gather(package, settings, progress)
    source, library = gathered.own, gathered.library
    assert source is not None
    name = source.main.name
    if str(name) != package.manifest.key:
        raise WitboxError(
            f"{settings.wit} holds {name}, but {PACKAGE_FILE} describes {package.manifest.key}. "
            f"Make them agree. A `package` line with no version gets the one in {PACKAGE_FILE}."
        )
    if not (source.main.interfaces or source.main.worlds):
        raise WitboxError(f"{settings.wit} defines no interface. Add one.")
    interfaces = [ItemName(name, interface) for interface in source.main.interfaces]
    everything = WorldDef("", exports={str(interface): interface for interface in interfaces})
    component = with_docs(encode_package(source.main, library), everything, library)
    return with_sources(component, [source, *library.needed_by(source)])
