"""What a core module imports and exports, and the module type that says so in a component."""

from collections.abc import Container
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from witbox_registry.binary.reader import Reader, encode_name, encode_number, encode_sized, encode_vector
from witbox_registry.binary.sections import MODULE_HEADER, read_sections


class CoreSectionId(IntEnum):
    TYPE = 1
    IMPORT = 2
    FUNCTION = 3
    TABLE = 4
    MEMORY = 5
    GLOBAL = 6
    EXPORT = 7
    CODE = 10
    DATA = 11
    TAG = 13


_FUNCTION, _TABLE, _MEMORY, _GLOBAL, _TAG = range(5)
_DEFINED_IN = {
    _FUNCTION: CoreSectionId.FUNCTION,
    _TABLE: CoreSectionId.TABLE,
    _MEMORY: CoreSectionId.MEMORY,
    _GLOBAL: CoreSectionId.GLOBAL,
    _TAG: CoreSectionId.TAG,
}
_PLAIN_VALUE_TYPES = frozenset([*range(0x7B, 0x80), *range(0x69, 0x75)])
_INTEGERS = {0x7F: "i32", 0x7E: "i64"}
_END = 0x0B
_WITH_NUMBER = frozenset([0x23, 0x41, 0x42, 0xD0, 0xD2])  # global.get, two consts, ref.null, ref.func
_OPERAND_BYTES = {0x43: 4, 0x44: 8, **dict.fromkeys([0x6A, 0x6B, 0x6C, 0x7C, 0x7D, 0x7E], 0)}


class Entity(NamedTuple):
    """A function, table, memory, global or tag."""

    kind: int
    encoded: bytes
    """Its type, up to the index of its signature if it has one."""
    signature: int | None = None

    @property
    def is_function(self) -> bool:
        return self.kind == _FUNCTION


class Signature(NamedTuple):
    """The codes of a function's value types."""

    parameters: tuple[int, ...]
    results: tuple[int, ...]

    def __str__(self) -> str:
        """As WebAssembly's text format has it. Only for integers."""
        parameters, results = (" ".join(_INTEGERS[code] for code in codes) for codes in self)
        return f"(param {parameters}) (result {results})"


@dataclass(frozen=True)
class CoreModule:
    """A module's sections by id. Reading its types fails if they use garbage collection."""

    sections: dict[int, Reader]

    @classmethod
    def read(cls, reader: Reader) -> "CoreModule":
        return cls({section.id: section.body for section in read_sections(reader, MODULE_HEADER)})

    def size(self, section_id: CoreSectionId) -> int:
        body = self.sections.get(section_id)
        return body.end - body.position if body else 0

    def _open(self, section_id: CoreSectionId) -> Reader:
        body = self.sections.get(section_id)
        return Reader(body.data, body.position, body.end, body.budget) if body else Reader(b"\0")

    def imports(self) -> list[tuple[str, str, Entity]]:
        return self._open(CoreSectionId.IMPORT).vector(
            lambda reader: (reader.name(), reader.name(), _entity(reader, reader.byte()))
        )

    def signatures(self) -> list[Signature]:
        return self._open(CoreSectionId.TYPE).vector(_signature)

    def exported_functions(self) -> dict[str, Signature]:
        """Only for a module that has been validated."""
        signatures, functions = self.signatures(), self._entities(_FUNCTION, self.imports())
        exports = ((name, index) for name, kind, index in self._exports() if kind == _FUNCTION)
        return {name: signatures[functions[index].signature or 0] for name, index in exports}

    def numbered_imports(self, module: str) -> bytes:
        """An import section in which each import comes from `module`, and is named by its place."""
        entities = enumerate(entity for _, _, entity in self.imports())
        return encode_vector(
            [encode_name(module) + encode_name(str(at)) + _encode(one) for at, one in entities]
        )

    def exports_memory(self, name: str) -> bool:
        return any(export[:2] == (name, _MEMORY) for export in self._exports())

    def _exports(self) -> list[tuple[str, int, int]]:
        return self._open(CoreSectionId.EXPORT).vector(
            lambda reader: (reader.name(), reader.byte(), reader.number())
        )

    def _entities(self, kind: int, imports: list[tuple[str, str, Entity]]) -> list[Entity]:
        imported = [entity for _, _, entity in imports if entity.kind == kind]
        return imported + self._open(_DEFINED_IN[kind]).vector(lambda reader: _definition(reader, kind))

    def encode_type(self, wanted_exports: Container[str]) -> bytes:
        """A module type with all of the imports, and those of the exports that are wanted."""
        imports = self.imports()
        entities = {kind: self._entities(kind, imports) for kind in _DEFINED_IN}
        declarations = [
            b"\x01\x60" + encode_sized(bytes(parameters)) + encode_sized(bytes(results))
            for parameters, results in self.signatures()
        ]
        for module, name, entity in imports:
            declarations.append(b"\x00" + encode_name(module) + encode_name(name) + _encode(entity))
        for name, kind, index in self._exports():
            if index >= len(entities.get(kind, ())):
                raise self._open(CoreSectionId.EXPORT).error("a module exports what it doesn't have")
            if name in wanted_exports:
                declarations.append(b"\x03" + encode_name(name) + _encode(entities[kind][index]))
        return b"\x50" + encode_vector(declarations)


def skip_core_type(reader: Reader) -> None:
    """Step over a function's signature or a module's type."""
    if reader.peek() == 0x50:
        reader.skip(1)
        reader.vector(_skip_module_declaration)
    else:
        _signature(reader)


def _skip_module_declaration(reader: Reader) -> None:
    match reader.byte():
        case 0:
            reader.name()
            reader.name()
            _entity(reader, reader.byte())
        case 1:
            _signature(reader)
        case 2:
            reader.skip(2)
            reader.number()
            reader.number()
        case 3:
            reader.name()
            _entity(reader, reader.byte())
        case form:
            raise reader.unknown("module declaration", form)


def _encode(entity: Entity) -> bytes:
    signature = b"" if entity.signature is None else encode_number(entity.signature)
    return bytes([entity.kind]) + entity.encoded + signature


def _value_type(reader: Reader) -> int:
    code = reader.byte()
    if code not in _PLAIN_VALUE_TYPES:
        raise reader.unknown("core value type", code)
    return code


def _signature(reader: Reader) -> Signature:
    if (form := reader.byte()) != 0x60:
        raise reader.unknown("core type", form)
    return Signature(tuple(reader.vector(_value_type)), tuple(reader.vector(_value_type)))


def _bounds(reader: Reader) -> None:
    flags = reader.byte()
    has_maximum, has_page_size = flags & 0b0001, flags & 0b1000
    for _ in range(1 + bool(has_maximum) + bool(has_page_size)):
        reader.number()


def _entity(reader: Reader, kind: int) -> Entity:
    start = reader.position
    if kind == _FUNCTION:
        return Entity(kind, b"", reader.number())
    if kind == _TAG:
        return Entity(kind, bytes([reader.byte()]), reader.number())
    if kind == _TABLE:
        _value_type(reader)
        _bounds(reader)
    elif kind == _MEMORY:
        _bounds(reader)
    elif kind == _GLOBAL:
        _value_type(reader)
        reader.byte()
    else:
        raise reader.unknown("kind of core import", kind)
    return Entity(kind, reader.since(start))


def _definition(reader: Reader, kind: int) -> Entity:
    entity = _entity(reader, kind)
    if kind == _GLOBAL:
        _skip_initializer(reader)
    return entity


def _skip_initializer(reader: Reader) -> None:
    while (opcode := reader.byte()) != _END:
        reader.budget.spend()
        if opcode in _WITH_NUMBER:
            reader.number()
        elif opcode in _OPERAND_BYTES:
            reader.skip(_OPERAND_BYTES[opcode])
        else:
            raise reader.unknown("constant instruction", opcode)
