"""Decodes the types of values and functions.

A type names others by index, and what an index means differs from one instance of a component to
the next. So decoding gives a recipe, which makes the type once it is told how to look indices up.
"""

import re
from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias, TypeVar

from witbox_registry.binary.reader import Reader
from witbox_registry.wit import types

T = TypeVar("T")
Reference: TypeAlias = types.Type | int


class Lookup(Protocol):
    def value_type(self, reference: Reference) -> types.Type: ...

    def optional_type(self, reference: Reference | None) -> types.Type | None: ...

    def resource(self, index: int) -> types.Resource: ...


TypeRecipe: TypeAlias = Callable[[Lookup], types.Type | types.Function]

PRIMITIVES: dict[int, types.Type] = {
    0x7F: types.BOOL,
    0x7E: types.S8,
    0x7D: types.U8,
    0x7C: types.S16,
    0x7B: types.U16,
    0x7A: types.S32,
    0x79: types.U32,
    0x78: types.S64,
    0x77: types.U64,
    0x76: types.F32,
    0x75: types.F64,
    0x74: types.CHAR,
    0x73: types.STRING,
    0x64: types.Unsupported("error-context"),
}
_LABEL = re.compile(r"[A-Za-z][A-Za-z0-9]*(-[A-Za-z0-9]+)*")


def read_value_type(reader: Reader) -> Reference:
    return PRIMITIVES[reader.byte()] if reader.peek() in PRIMITIVES else reader.number()


def read_result(reader: Reader) -> Reference | None:
    if reader.byte() == 0:
        return read_value_type(reader)
    if reader.byte():
        raise reader.error("a function has named results, which WASI 0.2 dropped,")
    return None


def read_type_recipe(reader: Reader) -> TypeRecipe:
    form = reader.byte()
    match form:
        case 0x40 | 0x43:
            parameters, result = _labelled(reader, read_value_type), read_result(reader)
            return lambda scope: types.Function(
                "", _fields(scope, parameters), scope.optional_type(result), is_async=form == 0x43
            )
        case 0x72:
            fields = _labelled(reader, read_value_type)
            return lambda scope: types.Record(_fields(scope, fields))
        case 0x71:
            cases = _labelled(reader, _payload)
            return lambda scope: types.Variant(
                tuple((name, scope.optional_type(payload)) for name, payload in cases)
            )
        case 0x70 | 0x6B:
            item = read_value_type(reader)
            return lambda scope: (types.List if form == 0x70 else types.Option)(scope.value_type(item))
        case 0x6F:
            items = reader.vector(read_value_type)
            return lambda scope: types.Tuple(tuple(map(scope.value_type, items)))
        case 0x6A:
            ok, err = reader.optional(read_value_type), reader.optional(read_value_type)
            return lambda scope: types.Result(scope.optional_type(ok), scope.optional_type(err))
        case 0x69 | 0x68:
            index = reader.number()
            return lambda scope: types.Handle(scope.resource(index), owned=form == 0x69)
    fixed = _type_without_parts(reader, form)
    return lambda scope: fixed


def _type_without_parts(reader: Reader, form: int) -> types.Type:
    match form:
        case 0x6E | 0x6D:
            labels = tuple(name for name, _ in _labelled(reader, lambda _: None))
            return types.Flags(labels) if form == 0x6E else types.Enum(labels)
        case 0x66 | 0x65:
            reader.optional(read_value_type)
            return types.Unsupported("stream" if form == 0x66 else "future")
        case 0x67 | 0x63:
            read_value_type(reader)
            reader.number()
            return types.Unsupported("fixed-length list" if form == 0x67 else "map")
    if form not in PRIMITIVES:
        raise reader.unknown("type", form)
    return PRIMITIVES[form]


def _payload(reader: Reader) -> Reference | None:
    payload = reader.optional(read_value_type)
    reader.optional(Reader.number)
    return payload


def _label(reader: Reader) -> str:
    label = reader.name()
    if not _LABEL.fullmatch(label):
        raise reader.error(f"{label[:80]!a} isn't a valid name")
    return label


def _labelled(reader: Reader, read: Callable[[Reader], T]) -> list[tuple[str, T]]:
    entries = reader.vector(lambda entry: (_label(entry), read(entry)))
    if len({label.lower() for label, _ in entries}) < len(entries):
        raise reader.error("a type uses one name twice")
    return entries


def _fields(scope: Lookup, fields: Sequence[tuple[str, Reference]]) -> tuple[types.Field, ...]:
    return tuple(types.Field(name, scope.value_type(reference)) for name, reference in fields)
