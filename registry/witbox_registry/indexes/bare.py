"""What can be said of a component that comes without a manifest."""

from witbox_registry.binary.reader import Reader
from witbox_registry.binary.sections import SectionId, read_sections
from witbox_registry.binary.support import implied_needs
from witbox_registry.binary.world import read_world
from witbox_registry.manifest import Kind, Manifest
from witbox_registry.names import Name, Version
from witbox_registry.wit.types import World, unversioned

_CODE_SECTIONS = (SectionId.CORE_MODULE, SectionId.COMPONENT)


def bare_manifest(data: bytes, name: Name, version: Version) -> Manifest:
    world = read_world(data, f"{name}@{version}")
    return Manifest(name, version, _kind(data, world), needs=implied_needs(world))


def _kind(data: bytes, world: World) -> Kind:
    if not any(section.id in _CODE_SECTIONS for section in read_sections(Reader(data))):
        return "interface"
    return "command" if "wasi:cli/run" in map(unversioned, world.exports) else "tool"
