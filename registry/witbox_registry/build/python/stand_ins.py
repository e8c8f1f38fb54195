"""Other names for a world's own functions, for as long as componentize-py links them.

It gives each a symbol of its own name beside those of C, so `close`, `read` or `log` would clash.
"""

from witbox_registry.binary.definitions import read_export
from witbox_registry.binary.reader import Reader, encode_name, encode_vector
from witbox_registry.binary.sections import COMPONENT_HEADER, SectionId, encode_section, read_sections
from witbox_registry.wit.syntax import FunctionDef, WorldDef

SUFFIX = "-for-witbox"
HOOK = "exports"
"""componentize-py exports this name itself."""


def choose_stand_ins(world: WorldDef) -> dict[str, str]:
    """No symbol of C has a hyphen. A name that is also imported stays, since WIT would rename both."""
    return {
        name: name + SUFFIX
        for name, item in world.exports.items()
        if isinstance(item, FunctionDef) and "-" not in name and name not in (HOOK, *world.imports)
    }


def with_own_names(component: bytes, stand_ins: dict[str, str]) -> bytes:
    own_names = {stand_in: name for name, stand_in in stand_ins.items()}

    def restored(reader: Reader) -> bytes:
        start = reader.position
        name = read_export(reader).name
        return reader.since(start).replace(encode_name(name), encode_name(own_names.get(name, name)), 1)

    sections = [
        encode_section(section.id, encode_vector(section.body.vector(restored)))
        if section.id == SectionId.EXPORT
        else component[section.start : section.body.end]
        for section in read_sections(Reader(component))
    ]
    return b"".join([COMPONENT_HEADER, *sections])
