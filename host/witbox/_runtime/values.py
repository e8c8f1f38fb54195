"""Moving values between Python and wasmtime's tagged C values.

Each type is compiled once into a pair of closures. On the Python side a value has the shape that
docs/values.md gives it, and a handle is a `ResourceHandle`. Lowering trusts that shape. Lifting trusts
nothing: a component may declare an import with any type it likes, so every tag is checked before it is read.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

from witbox._runtime.capi import WasmError
from witbox._runtime.internals import BYTES_HEADER, MEMORY
from witbox_registry.wit import types as wit

OCTETS = wit.Primitive("octets")
"""`witbox:process`'s `bytes`: a string in the guest, and `bytes` in Python."""

SIZE = 32
_VALUE_COST = 128
"""Roughly what one value takes in wasmtime, in C and in Python together."""
_NAME = struct.Struct("QQ")
_FIELD_SIZE = _NAME.size + SIZE
_VECTOR = struct.Struct("B7xQQ8x")
_POINTER = struct.Struct("B7xQ16x")
_VARIANT = struct.Struct("B7xQQQ")
_RESULT = struct.Struct("B7x?7xQ8x")
_SCALARS = {"bool": "?", "s8": "b", "u8": "B", "s16": "h", "u16": "H", "s32": "i", "u32": "I"}
_SCALARS |= {"s64": "q", "u64": "Q", "f32": "f", "f64": "d", "char": "I"}
_STRING, _LIST, _RECORD, _TUPLE, _CASE, _ENUM, _OPTION, _OUTCOME, _FLAGS, _RESOURCE = range(12, 22)


class Scope(Protocol):
    """What converters need of the call whose values they move into or out of a store."""

    keep: list[Any]
    """What lowered values point to. It must outlive them."""

    def count(self, size: int) -> None: ...

    def lift_handle(self, pointer: int, handle: wit.Handle) -> Any: ...

    def lower_handle(self, held: Any, handle: wit.Handle) -> int: ...


class Codec(NamedTuple):
    """One type's converters, from a C value and to one."""

    lift: Callable[[int, Scope], Any]
    """Read the C value at an address."""
    lower: Callable[[Any, Scope], bytes]
    """Spell a C value."""


def address(data: bytes, scope: Scope) -> int:
    """Give the address of these bytes, and keep them alive until the call is over."""
    scope.keep.append(data)
    return id(data) + BYTES_HEADER


@cache
def codec(kind: wit.Type) -> Codec:
    """Compile a type into its pair of converters."""
    match kind:
        case wit.Primitive("string"):
            return _text(_STRING)
        case wit.Primitive("octets"):
            return _octets()
        case wit.Primitive("char"):
            lift, lower = _scalar("char")
            return Codec(lambda at, scope: chr(lift(at, scope)), lambda c, to: lower(ord(c), to))
        case wit.Primitive(name):
            return _scalar(name)
        case wit.List(item):
            return _byte_list() if item == wit.U8 else _list(codec(item), _lifted_size(item))
        case wit.Tuple(items):
            return _tuple([codec(item) for item in items])
        case wit.Record(fields):
            return _record(fields)
        case wit.Variant(cases):
            return _variant({name: _payload(payload) for name, payload in cases})
        case wit.Enum():
            return _text(_ENUM)
        case wit.Option(item):
            return _option(item)
        case wit.Result(ok, err):
            return _result(_payload(ok), _payload(err))
        case wit.Flags():
            return _flags()
        case wit.Handle():
            return _handle(kind)
    raise WasmError("it uses a type of WASI 0.3")


def _mismatch() -> WasmError:
    return WasmError("it declares a function with other types than its interface has")


def _read_vector(at: int, tag: int) -> tuple[int, int]:
    found, size, start = _VECTOR.unpack_from(MEMORY, at)
    if found != tag:
        raise _mismatch()
    return size, start


def _read_name(at: int) -> str:
    size, start = _NAME.unpack_from(MEMORY, at)
    return str(MEMORY[start : start + size], "utf-8")


def _spell_name(name: str, scope: Scope) -> bytes:
    encoded = name.encode()
    return _NAME.pack(len(encoded), address(encoded, scope))


def _scalar(name: str) -> Codec:
    tag, code = list(_SCALARS).index(name), _SCALARS[name]
    layout = struct.Struct(f"=B7x{code}{SIZE - 8 - struct.calcsize('=' + code)}x")

    def lift(at: int, scope: Scope) -> Any:
        found, value = layout.unpack_from(MEMORY, at)
        if found != tag:
            raise _mismatch()
        return value

    return Codec(lift, lambda value, scope: layout.pack(tag, value))


def _text(tag: int) -> Codec:
    def lift(at: int, scope: Scope) -> str:
        found, size, start = _VECTOR.unpack_from(MEMORY, at)
        if found != tag:
            raise _mismatch()
        if size > _VALUE_COST:
            scope.count(2 * size)  # wasmtime's copy, and ours.
        return str(MEMORY[start : start + size], "utf-8")

    def lower(value: str, scope: Scope) -> bytes:
        scope.keep.append(data := value.encode(errors="replace"))
        return _VECTOR.pack(tag, len(data), id(data) + BYTES_HEADER)

    return Codec(lift, lower)


def _octets() -> Codec:
    """Most calls into the host move these, so like `_text`, it does without `_read_vector` and `address`."""

    def lift(at: int, scope: Scope) -> bytes:
        found, size, start = _VECTOR.unpack_from(MEMORY, at)
        if found != _STRING:
            raise _mismatch()
        if size > _VALUE_COST:
            scope.count(2 * size)
        data = MEMORY[start : start + size].tobytes()
        try:
            return data if data.isascii() else data.decode().encode("latin-1")
        except UnicodeEncodeError:
            raise WasmError("it passed a character above U+00FF as a byte") from None

    def lower(value: bytes, scope: Scope) -> bytes:
        scope.keep.append(data := value if value.isascii() else value.decode("latin-1").encode())
        return _VECTOR.pack(_STRING, len(data), id(data) + BYTES_HEADER)

    return Codec(lift, lower)


def _byte_list() -> Codec:
    """Copies with a stride, since each byte is a whole C value."""
    blank = _scalar("u8").lower(0, None)  # type: ignore[arg-type]

    def lift(at: int, scope: Scope) -> bytes:
        size, start = _read_vector(at, _LIST)
        if size and MEMORY[start] != blank[0]:
            raise _mismatch()
        scope.count(size * SIZE)
        return MEMORY[start + 8 : start + size * SIZE : SIZE].tobytes()

    def lower(value: bytes, scope: Scope) -> bytes:
        items = bytearray(blank) * len(value)
        items[8::SIZE] = value
        return _VECTOR.pack(_LIST, len(value), address(bytes(items), scope))

    return Codec(lift, lower)


def _lifted_size(kind: wit.Type | None) -> int:
    """Estimate the memory that a value takes in the host, apart from the content of its lists and strings."""
    match kind:
        case wit.Tuple(items):
            return _VALUE_COST + sum(map(_lifted_size, items))
        case wit.Record(fields):
            return 2 * _VALUE_COST + sum(_lifted_size(field.type) for field in fields)
        case wit.Variant(cases):
            return 2 * _VALUE_COST + max(_lifted_size(payload) for _, payload in cases)
        case wit.Result(ok, err):
            return 2 * _VALUE_COST + max(_lifted_size(ok), _lifted_size(err))
        case wit.Option(item):
            return _VALUE_COST + _lifted_size(item)
        case wit.Flags(names):
            return _VALUE_COST * (1 + len(names))
    return _VALUE_COST


def _list(item: Codec, item_size: int) -> Codec:
    lift_item, lower_item = item

    def lift(at: int, scope: Scope) -> list[Any]:
        size, start = _read_vector(at, _LIST)
        scope.count(size * item_size)
        return [lift_item(place, scope) for place in range(start, start + size * SIZE, SIZE)]

    def lower(value: Sequence[Any], scope: Scope) -> bytes:
        items = b"".join([lower_item(item, scope) for item in value])
        return _VECTOR.pack(_LIST, len(value), address(items, scope))

    return Codec(lift, lower)


def _tuple(items: list[Codec]) -> Codec:
    def lift(at: int, scope: Scope) -> list[Any]:
        size, start = _read_vector(at, _TUPLE)
        if size != len(items):
            raise _mismatch()
        return [item.lift(start + index * SIZE, scope) for index, item in enumerate(items)]

    def lower(value: Sequence[Any], scope: Scope) -> bytes:
        spelled = b"".join([item.lower(part, scope) for item, part in zip(items, value, strict=True)])
        return _VECTOR.pack(_TUPLE, len(items), address(spelled, scope))

    return Codec(lift, lower)


def _record(declared: Sequence[wit.Field]) -> Codec:
    names = {field.name: field.name.encode() for field in declared}  # The closures keep these alive.
    fields = [(field.name, codec(field.type)) for field in declared]
    labels = {name: _NAME.pack(len(data), id(data) + BYTES_HEADER) for name, data in names.items()}

    def lift(at: int, scope: Scope) -> dict[str, Any]:
        size, start = _read_vector(at, _RECORD)
        if size != len(names):
            raise _mismatch()
        places = range(start + _NAME.size, start + size * _FIELD_SIZE, _FIELD_SIZE)
        return {name: field.lift(place, scope) for (name, field), place in zip(fields, places, strict=True)}

    def lower(value: dict[str, Any], scope: Scope) -> bytes:
        spelled = b"".join([labels[name] + field.lower(value[name], scope) for name, field in fields])
        return _VECTOR.pack(_RECORD, len(names), address(spelled, scope))

    return Codec(lift, lower)


class _Payload(NamedTuple):
    """Like a codec, for a value behind a pointer that is null if the case has no payload."""

    lift: Callable[[int, Scope], Any]
    lower: Callable[[Any, Scope], int]


def _payload(kind: wit.Type | None) -> _Payload:
    if kind is None:
        return _Payload(lambda pointer, scope: None, lambda value, scope: 0)
    lift_value, lower_value = codec(kind)

    def lift(pointer: int, scope: Scope) -> Any:
        if not pointer:
            raise _mismatch()
        return lift_value(pointer, scope)

    def lower(value: Any, scope: Scope) -> int:
        scope.keep.append(data := lower_value(value, scope))
        return id(data) + BYTES_HEADER

    return _Payload(lift, lower)


def _variant(cases: dict[str, _Payload]) -> Codec:
    def lift(at: int, scope: Scope) -> Any:
        tag, _, _, pointer = _VARIANT.unpack_from(MEMORY, at)
        if tag != _CASE or (name := _read_name(at + 8)) not in cases:
            raise _mismatch()
        payload = cases[name].lift(pointer, scope)
        return {name: payload} if pointer else name

    def lower(value: Any, scope: Scope) -> bytes:
        ((name, payload),) = [(value, None)] if isinstance(value, str) else value.items()
        data = name.encode()
        return _VARIANT.pack(_CASE, len(data), address(data, scope), cases[name].lower(payload, scope))

    return Codec(lift, lower)


def _option(item: wit.Type) -> Codec:
    some, nested = _payload(item), isinstance(item, wit.Option)

    def lift(at: int, scope: Scope) -> Any:
        tag, pointer = _POINTER.unpack_from(MEMORY, at)
        if tag != _OPTION:
            raise _mismatch()
        if not pointer:
            return None
        return {"some": some.lift(pointer, scope)} if nested else some.lift(pointer, scope)

    def lower(value: Any, scope: Scope) -> bytes:
        pointer = 0 if value is None else some.lower(value["some"] if nested else value, scope)
        return _POINTER.pack(_OPTION, pointer)

    return Codec(lift, lower)


def _result(ok: _Payload, err: _Payload) -> Codec:
    def lift(at: int, scope: Scope) -> dict[str, Any]:
        tag, succeeded, pointer = _RESULT.unpack_from(MEMORY, at)
        if tag != _OUTCOME:
            raise _mismatch()
        return {"ok": ok.lift(pointer, scope)} if succeeded else {"err": err.lift(pointer, scope)}

    def lower(value: dict[str, Any], scope: Scope) -> bytes:
        if "ok" in value:
            return _RESULT.pack(_OUTCOME, True, ok.lower(value["ok"], scope))
        return _RESULT.pack(_OUTCOME, False, err.lower(value["err"], scope))

    return Codec(lift, lower)


def _flags() -> Codec:
    def lift(at: int, scope: Scope) -> list[str]:
        size, start = _read_vector(at, _FLAGS)
        return [_read_name(start + index * _NAME.size) for index in range(size)]

    def lower(value: Sequence[str], scope: Scope) -> bytes:
        names = b"".join([_spell_name(name, scope) for name in value])
        return _VECTOR.pack(_FLAGS, len(value), address(names, scope))

    return Codec(lift, lower)


def _handle(handle: wit.Handle) -> Codec:
    def lift(at: int, scope: Scope) -> Any:
        tag, pointer = _POINTER.unpack_from(MEMORY, at)
        if tag != _RESOURCE:
            raise _mismatch()
        return scope.lift_handle(pointer, handle)

    return Codec(lift, lambda held, scope: _POINTER.pack(_RESOURCE, scope.lower_handle(held, handle)))
