"""Taking the large core modules out of a component, so that each is stored and compiled only once."""

import hashlib
from dataclasses import dataclass

from witbox_registry.binary import definitions
from witbox_registry.binary.core import CoreModule, CoreSectionId
from witbox_registry.binary.reader import MalformedError, Reader, encode_name, encode_number, encode_vector
from witbox_registry.binary.sections import Section, SectionId, encode_section, read_sections

SHARED_CODE_BYTES = 16 << 10
"""Less code than this compiles too quickly to be worth an import, which every instantiation pays for."""


@dataclass(frozen=True)
class Split:
    skeleton: bytes
    """A component that behaves as the original does, once it is given `modules` as imports."""
    modules: dict[str, bytes]
    """Core modules by import name. Equal bytes have the same name in every component."""


def split(data: bytes) -> Split:
    """A component that can't be split comes back whole, with no modules."""
    try:
        return _split(data)
    except MalformedError:
        # It may only use a feature that this reader lacks. If it is broken, the compiler will say how.
        return Split(data, {})


def pieces(data: bytes) -> list[bytes]:
    """`data`, cut before and after each module that is worth sharing."""
    cuts = [0]
    for section, module in _modules(data):
        if _is_worth_sharing(module):
            cuts += [section.body.position, section.body.end]
    return [data[start:end] for start, end in zip(cuts, [*cuts[1:], len(data)], strict=True) if start < end]


def _modules(data: bytes) -> list[tuple[Section, CoreModule]]:
    return [
        (section, CoreModule.read(Reader(data, section.body.position, section.body.end, section.body.budget)))
        for section in read_sections(Reader(data))
        if section.id == SectionId.CORE_MODULE
    ]


def _is_worth_sharing(module: CoreModule) -> bool:
    # A module that is mostly data is a memory snapshot, which no other build has.
    return module.size(CoreSectionId.CODE) >= max(SHARED_CODE_BYTES, module.size(CoreSectionId.DATA))


def _split(data: bytes) -> Split:
    modules = _modules(data)
    shared = [(section, module) for section, module in modules if _is_worth_sharing(module)]
    if not shared:
        return Split(data, {})
    outline = definitions.read_component(Reader(data))
    if not _can_import_modules(data, outline):
        return Split(data, {})

    # An instantiation checks every export that the module's type lists, so list only those in use.
    in_use = {name for _, module in modules for _, name, _ in module.imports()}
    in_use |= {item.name for item in outline.definitions if isinstance(item, definitions.CoreAlias)}

    taken: dict[str, bytes] = {}
    kept, position = [], 0
    for section, module in shared:
        code = section.body.rest()
        name = f"module-x{hashlib.sha256(code).hexdigest()}"
        if name not in taken:
            kept += [data[position : section.start], _import(name, module.encode_type(in_use), len(taken))]
            taken[name], position = code, section.body.end
    return Split(b"".join([*kept, data[position:]]), taken)


def _can_import_modules(data: bytes, outline: definitions.Component) -> bool:
    """Whether no index would shift, and every use of a module's exports is in plain sight."""
    has_core_types = any(section.id == SectionId.CORE_TYPE for section in read_sections(Reader(data)))
    return not has_core_types and not _passes_modules(outline)


def _passes_modules(component: definitions.Component) -> bool:
    for item in component.definitions:
        match item:
            case definitions.Component() if _passes_modules(item):
                return True
            case definitions.Instantiation(arguments=given) | definitions.Bundle(exports=given):
                if any(index.sort == definitions.Sort.CORE_MODULE for _, index in given):
                    return True
            case (
                definitions.Export(item=definitions.Index(sort=definitions.Sort.CORE_MODULE))
                | definitions.OuterAlias(sort=definitions.Sort.CORE_MODULE)
                | definitions.Alias(sort=definitions.Sort.CORE_MODULE)
            ):
                return True
    return False


def _import(name: str, module_type: bytes, type_index: int) -> bytes:
    """The two sections that stand in for a module's own, and give the import the same module index."""
    declaration = b"\x00" + encode_name(name) + b"\x00\x11" + encode_number(type_index)
    return encode_section(SectionId.CORE_TYPE, encode_vector([module_type])) + encode_section(
        SectionId.IMPORT, encode_vector([declaration])
    )
