"""Moving values between Python and wasmtime's tagged C values.

Each type is compiled once into a pair of closures. On the Python side a value has the shape that
docs/values.md gives it, and a handle is a `Held`. Lowering trusts that shape. Lifting trusts nothing:
a component may declare an import with any type it likes, so every tag is checked before it is read.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

from witbox._runtime.capi import MEMORY, WasmError
from witbox_registry.wit import types as wit

OCTETS = wit.Primitive("octets")
"""`witbox:process`'s `bytes`: a string in the guest, and `bytes` in Python."""

SIZE = 32
_NAME = struct.Struct("QQ")
_FIELD_SIZE = _NAME.size + SIZE
_VECTOR = struct.Struct("B7xQQ8x")
_POINTER = struct.Struct("B7xQ16x")
_VARIANT = struct.Struct("B7xQQQ")
_RESULT = struct.Struct("B7x?7xQ8x")
_SCALARS = {"bool": "?", "s8": "b", "u8": "B", "s16": "h", "u16": "H", "s32": "i", "u32": "I"}
_SCALARS |= {"s64": "q", "u64": "Q", "f32": "f", "f64": "d", "char": "I"}
_STRING, _LIST, _RECORD, _TUPLE, _CASE, _ENUM, _OPTION, _OUTCOME, _FLAGS, _RESOURCE = range(12, 22)
_BYTES_HEADER = bytes.__basicsize__ - 1


class Crossing(Protocol):
    """One call's passage into or out of a store."""

    keep: list[Any]
    """What lowered values point to. It must outlive them."""

    def lift_handle(self, pointer: int, handle: wit.Handle) -> Any: ...

    def lower_handle(self, held: Any, handle: wit.Handle) -> int: ...


class Codec(NamedTuple):
    lift: Callable[[int, Crossing], Any]
    """Read the C value at an address."""
    lower: Callable[[Any, Crossing], bytes]
    """Spell a C value."""


def address(data: bytes, crossing: Crossing) -> int:
    crossing.keep.append(data)
    return id(data) + _BYTES_HEADER  # In CPython, `id` is the address, and the content follows the header.


@cache
def codec(kind: wit.Type) -> Codec:
    match kind:
        case wit.Primitive("string"):
            return _text(_STRING)
        case wit.Primitive("octets"):
            return _octets()
        case wit.Primitive("char"):
            lift, lower = _scalar("char")
            return Codec(lambda at, crossing: chr(lift(at, crossing)), lambda c, to: lower(ord(c), to))
        case wit.Primitive(name):
            return _scalar(name)
        case wit.List(item):
            return _byte_list() if item == wit.U8 else _list(codec(item))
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


def _spell_name(name: str, crossing: Crossing) -> bytes:
    encoded = name.encode()
    return _NAME.pack(len(encoded), address(encoded, crossing))


def _scalar(name: str) -> Codec:
    tag, code = list(_SCALARS).index(name), _SCALARS[name]
    layout = struct.Struct(f"=B7x{code}{SIZE - 8 - struct.calcsize('=' + code)}x")

    def lift(at: int, crossing: Crossing) -> Any:
        found, value = layout.unpack_from(MEMORY, at)
        if found != tag:
            raise _mismatch()
        return value

    return Codec(lift, lambda value, crossing: layout.pack(tag, value))


def _text(tag: int) -> Codec:
    def lift(at: int, crossing: Crossing) -> str:
        size, start = _read_vector(at, tag)
        return str(MEMORY[start : start + size], "utf-8")

    def lower(value: str, crossing: Crossing) -> bytes:
        data = value.encode(errors="replace")
        return _VECTOR.pack(tag, len(data), address(data, crossing))

    return Codec(lift, lower)


def _octets() -> Codec:
    def lift(at: int, crossing: Crossing) -> bytes:
        size, start = _read_vector(at, _STRING)
        data = MEMORY[start : start + size].tobytes()
        try:
            return data if data.isascii() else data.decode().encode("latin-1")
        except UnicodeEncodeError:
            raise WasmError("it passed a character above U+00FF as a byte") from None

    def lower(value: bytes, crossing: Crossing) -> bytes:
        data = value if value.isascii() else value.decode("latin-1").encode()
        return _VECTOR.pack(_STRING, len(data), address(data, crossing))

    return Codec(lift, lower)


def _byte_list() -> Codec:
    """Copies with a stride, since each byte is a whole C value."""
    blank = _scalar("u8").lower(0, None)  # type: ignore[arg-type]

    def lift(at: int, crossing: Crossing) -> bytes:
        size, start = _read_vector(at, _LIST)
        if size and MEMORY[start] != blank[0]:
            raise _mismatch()
        return MEMORY[start + 8 : start + size * SIZE : SIZE].tobytes()

    def lower(value: bytes, crossing: Crossing) -> bytes:
        items = bytearray(blank) * len(value)
        items[8::SIZE] = value
        return _VECTOR.pack(_LIST, len(value), address(bytes(items), crossing))

    return Codec(lift, lower)


def _list(item: Codec) -> Codec:
    lift_item, lower_item = item

    def lift(at: int, crossing: Crossing) -> list[Any]:
        size, start = _read_vector(at, _LIST)
        return [lift_item(place, crossing) for place in range(start, start + size * SIZE, SIZE)]

    def lower(value: Sequence[Any], crossing: Crossing) -> bytes:
        items = b"".join([lower_item(item, crossing) for item in value])
        return _VECTOR.pack(_LIST, len(value), address(items, crossing))

    return Codec(lift, lower)


def _tuple(items: list[Codec]) -> Codec:
    def lift(at: int, crossing: Crossing) -> list[Any]:
        size, start = _read_vector(at, _TUPLE)
        if size != len(items):
            raise _mismatch()
        return [item.lift(start + index * SIZE, crossing) for index, item in enumerate(items)]

    def lower(value: Sequence[Any], crossing: Crossing) -> bytes:
        spelled = b"".join([item.lower(part, crossing) for item, part in zip(items, value, strict=True)])
        return _VECTOR.pack(_TUPLE, len(items), address(spelled, crossing))

    return Codec(lift, lower)


def _record(declared: Sequence[wit.Field]) -> Codec:
    names = {field.name: field.name.encode() for field in declared}  # The closures keep these alive.
    fields = [(field.name, codec(field.type)) for field in declared]
    labels = {name: _NAME.pack(len(data), id(data) + _BYTES_HEADER) for name, data in names.items()}

    def lift(at: int, crossing: Crossing) -> dict[str, Any]:
        size, start = _read_vector(at, _RECORD)
        if size != len(names):
            raise _mismatch()
        places = range(start + _NAME.size, start + size * _FIELD_SIZE, _FIELD_SIZE)
        return {
            name: field.lift(place, crossing) for (name, field), place in zip(fields, places, strict=True)
        }

    def lower(value: dict[str, Any], crossing: Crossing) -> bytes:
        spelled = b"".join([labels[name] + field.lower(value[name], crossing) for name, field in fields])
        return _VECTOR.pack(_RECORD, len(names), address(spelled, crossing))

    return Codec(lift, lower)


class _Payload(NamedTuple):
    """Like a codec, for a value behind a pointer that is null if the case has no payload."""

    lift: Callable[[int, Crossing], Any]
    lower: Callable[[Any, Crossing], int]


def _payload(kind: wit.Type | None) -> _Payload:
    if kind is None:
        return _Payload(lambda pointer, crossing: None, lambda value, crossing: 0)
    lift_value, lower_value = codec(kind)

    def lift(pointer: int, crossing: Crossing) -> Any:
        if not pointer:
            raise _mismatch()
        return lift_value(pointer, crossing)

    return _Payload(lift, lambda value, crossing: address(lower_value(value, crossing), crossing))


def _variant(cases: dict[str, _Payload]) -> Codec:
    def lift(at: int, crossing: Crossing) -> Any:
        tag, _, _, pointer = _VARIANT.unpack_from(MEMORY, at)
        if tag != _CASE or (name := _read_name(at + 8)) not in cases:
            raise _mismatch()
        payload = cases[name].lift(pointer, crossing)
        return {name: payload} if pointer else name

    def lower(value: Any, crossing: Crossing) -> bytes:
        ((name, payload),) = [(value, None)] if isinstance(value, str) else value.items()
        data = name.encode()
        return _VARIANT.pack(_CASE, len(data), address(data, crossing), cases[name].lower(payload, crossing))

    return Codec(lift, lower)


def _option(item: wit.Type) -> Codec:
    some, nested = _payload(item), isinstance(item, wit.Option)

    def lift(at: int, crossing: Crossing) -> Any:
        tag, pointer = _POINTER.unpack_from(MEMORY, at)
        if tag != _OPTION:
            raise _mismatch()
        if not pointer:
            return None
        return {"some": some.lift(pointer, crossing)} if nested else some.lift(pointer, crossing)

    def lower(value: Any, crossing: Crossing) -> bytes:
        pointer = 0 if value is None else some.lower(value["some"] if nested else value, crossing)
        return _POINTER.pack(_OPTION, pointer)

    return Codec(lift, lower)


def _result(ok: _Payload, err: _Payload) -> Codec:
    def lift(at: int, crossing: Crossing) -> dict[str, Any]:
        tag, succeeded, pointer = _RESULT.unpack_from(MEMORY, at)
        if tag != _OUTCOME:
            raise _mismatch()
        return {"ok": ok.lift(pointer, crossing)} if succeeded else {"err": err.lift(pointer, crossing)}

    def lower(value: dict[str, Any], crossing: Crossing) -> bytes:
        if "ok" in value:
            return _RESULT.pack(_OUTCOME, True, ok.lower(value["ok"], crossing))
        return _RESULT.pack(_OUTCOME, False, err.lower(value["err"], crossing))

    return Codec(lift, lower)


def _flags() -> Codec:
    def lift(at: int, crossing: Crossing) -> list[str]:
        size, start = _read_vector(at, _FLAGS)
        return [_read_name(start + index * _NAME.size) for index in range(size)]

    def lower(value: Sequence[str], crossing: Crossing) -> bytes:
        names = b"".join([_spell_name(name, crossing) for name in value])
        return _VECTOR.pack(_FLAGS, len(value), address(names, crossing))

    return Codec(lift, lower)


def _handle(handle: wit.Handle) -> Codec:
    def lift(at: int, crossing: Crossing) -> Any:
        tag, pointer = _POINTER.unpack_from(MEMORY, at)
        if tag != _RESOURCE:
            raise _mismatch()
        return crossing.lift_handle(pointer, handle)

    return Codec(lift, lambda held, crossing: _POINTER.pack(_RESOURCE, crossing.lower_handle(held, handle)))
