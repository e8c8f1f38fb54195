"""Converting a Pyodide wheel's extension modules, which were built for Emscripten, to run under WASI."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from witbox_registry.binary.core import CoreModule, CoreSectionId, Entity
from witbox_registry.binary.reader import (
    Budget,
    MalformedError,
    Reader,
    encode_name,
    encode_number,
    encode_sized,
    encode_vector,
)
from witbox_registry.binary.sections import MODULE_HEADER, encode_section, read_sections
from witbox_registry.wheels import libc
from witbox_registry.wheels.target import EXTENSION_SUFFIX
from witbox_registry.wheels.unwinding import without_handlers

_ADAPTER = f"_witbox_emscripten{EXTENSION_SUFFIX}"
_FROM_THE_LINKER = {"memory", "__indirect_function_table", "__memory_base", "__stack_pointer", "__table_base"}
_TAG = 4
_MAX_ENTRIES = 5_000_000


def outside_symbols(libraries: Mapping[str, bytes]) -> set[str]:
    """What the libraries import, other than from each other, the linker and our adapter."""
    modules = [CoreModule.read(Reader(content)) for content in libraries.values()]
    imported = {name for module in modules for _, name, entity in module.imports() if entity.kind != _TAG}
    return imported - _FROM_THE_LINKER - _adapted() - {name for each in modules for name in _exports(each)}


def unknown_symbols(symbols: set[str]) -> list[str]:
    return sorted(name for name in symbols if not (libc.agrees(name) or libc.needs_support(name)))


def converted(files: Mapping[str, bytes], label: str) -> dict[str, bytes]:
    try:
        libraries = {name: _converted(content) for name, content in files.items() if name.endswith(".so")}
    except MalformedError as error:
        raise MalformedError(error.problem, label) from None
    return {**files, **libraries, _ADAPTER: _adapter()}


def _converted(library: bytes) -> bytes:
    module = CoreModule.read(Reader(library))
    imports = module.imports()
    throws = CoreSectionId.TAG in module.sections or any(entity.kind == _TAG for _, _, entity in imports)
    sections = [MODULE_HEADER]
    for section in read_sections(Reader(library, budget=Budget(_MAX_ENTRIES, "entries")), MODULE_HEADER):
        if section.id == CoreSectionId.IMPORT:
            content = encode_vector([_import(*each) for each in imports if each[2].kind != _TAG])
        elif section.id == CoreSectionId.CODE and throws:
            content = encode_vector(
                section.body.vector(lambda code: encode_sized(without_handlers(code.sized())))
            )
        else:
            content = section.body.rest()
        sections.append(encode_section(section.id, content))
    return b"".join(sections)


def _import(module: str, name: str, entity: Entity) -> bytes:
    if name in _adapted() or libc.OURS + name in libc.support_exports():
        name = libc.OURS + name
    signature = b"" if entity.signature is None else encode_number(entity.signature)
    return encode_name(module) + encode_name(name) + bytes([entity.kind]) + entity.encoded + signature


def _exports(module: CoreModule) -> list[str]:
    section = module.sections.get(CoreSectionId.EXPORT, Reader(b"\0"))
    return section.vector(lambda reader: (reader.name(), reader.byte(), reader.number())[0])


@cache
def _adapter() -> bytes:
    from wasmtime import wat2wasm

    return bytes(wat2wasm(Path(__file__).with_name("emscripten.wat").read_text()))


@cache
def _adapted() -> frozenset[str]:
    return frozenset(name.removeprefix(libc.OURS) for name in _exports(CoreModule.read(Reader(_adapter()))))
