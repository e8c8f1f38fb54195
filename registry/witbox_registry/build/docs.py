"""Putting a world's documentation into the component, where `--help` and tool schemas find it."""

import json
from collections.abc import Iterable, Iterator, Mapping

from witbox_registry.binary.docs import SECTION, VERSION
from witbox_registry.binary.sections import with_custom_section
from witbox_registry.wit.library import Library
from witbox_registry.wit.syntax import Extern, FunctionDef, InterfaceDef, ItemName, TypeDef, Use, WorldDef


def with_docs(component: bytes, world: WorldDef, library: Library) -> bytes:
    """Document what the world exports, and the types that those exports use."""
    texts = dict(_type_docs("", world.types))
    used = [item.interface for item in world.types.values() if isinstance(item, Use)]
    for name, item in world.exports.items():
        texts.update(_extern_docs(name, item, library))
        interface = library.interface(item) if isinstance(item, ItemName) else item
        used += interface.used() if isinstance(interface, InterfaceDef) else ()
    for other in library.with_used(used):
        texts.update(_type_docs(f"{other}#", library.interface(other).types))
    payload = {"version": VERSION, "docs": {key: text for key, text in texts.items() if text}}
    return with_custom_section(component, SECTION, json.dumps(payload, separators=(",", ":")).encode())


def _extern_docs(name: str, item: Extern, library: Library) -> Iterator[tuple[str, str]]:
    if isinstance(item, FunctionDef):
        yield from _function_docs("", [item])
        return
    interface = library.interface(item) if isinstance(item, ItemName) else item
    yield name, interface.docs
    yield from _type_docs(f"{name}#", interface.types)
    yield from _function_docs(f"{name}#", interface.functions.values())


def _function_docs(prefix: str, functions: Iterable[FunctionDef]) -> Iterator[tuple[str, str]]:
    for function in functions:
        yield prefix + function.name, function.docs
        yield from ((f"{prefix}{function.name}({each.name})", each.docs) for each in function.parameters)


def _type_docs(prefix: str, types: Mapping[str, TypeDef | Use]) -> Iterator[tuple[str, str]]:
    for name, definition in types.items():
        if isinstance(definition, TypeDef):
            yield from ((f"{prefix}{name}.{member.name}", member.docs) for member in definition.members)
