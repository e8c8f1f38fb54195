"""A component's types, as plain values. Two types are equal when they have the same structure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field
from typing import TypeAlias

from witbox_registry.frozen import frozen


@frozen
class Primitive:
    name: str


@frozen
class List:
    item: Type


@frozen
class Tuple:
    items: tuple[Type, ...]


@frozen
class Option:
    item: Type


@frozen
class Result:
    ok: Type | None
    err: Type | None


@frozen
class Field:
    """A record's field, or a function's parameter."""

    name: str
    type: Type
    docs: str = field(default="", compare=False)


@frozen
class Record:
    fields: tuple[Field, ...]
    name: str = field(default="", compare=False)


@frozen
class Variant:
    cases: tuple[tuple[str, Type | None], ...]
    name: str = field(default="", compare=False)


@frozen
class Enum:
    cases: tuple[str, ...]
    name: str = field(default="", compare=False)


@frozen
class Flags:
    labels: tuple[str, ...]
    name: str = field(default="", compare=False)


@frozen
class Resource:
    """A resource type, known by the interface that declares it. `interface` has no version."""

    interface: str
    name: str


@frozen
class Handle:
    resource: Resource
    owned: bool


@frozen
class Unsupported:
    """A type from after WASI 0.2, such as `stream`. No component that has one is installed."""

    name: str


Type: TypeAlias = (
    Primitive | List | Tuple | Option | Result | Record | Variant | Enum | Flags | Handle | Unsupported
)

BOOL, CHAR, STRING = Primitive("bool"), Primitive("char"), Primitive("string")
U8, U16, U32, U64 = Primitive("u8"), Primitive("u16"), Primitive("u32"), Primitive("u64")
S8, S16, S32, S64 = Primitive("s8"), Primitive("s16"), Primitive("s32"), Primitive("s64")
F32, F64 = Primitive("f32"), Primitive("f64")
BYTES = List(U8)

Forms: TypeAlias = tuple[tuple[str, str], ...]
"""Pairs of a path into a function's values and what is there, such as `("order.due", "date")`."""
RESULT = "->"
"""The first step of a path into a function's result."""


@frozen
class Function:
    """`name` is as the binary spells it, such as `greet` or `[method]counter.add`."""

    name: str
    parameters: tuple[Field, ...]
    result: Type | None
    docs: str = field(default="", compare=False)
    is_async: bool = False
    forms: Forms = field(default=(), compare=False)


@frozen
class Interface:
    """`name` is as the binary spells it, such as `acme:search/query@1.1.0` or a plain `helpers`."""

    name: str
    functions: dict[str, Function]
    types: dict[str, Type | Resource]
    docs: str = field(default="", compare=False)


@frozen
class World:
    """What a component imports and exports, by name."""

    imports: dict[str, Function | Interface]
    exports: dict[str, Function | Interface]


def unversioned(name: str) -> str:
    """`acme:search/query` for `acme:search/query@1.1.0`."""
    return name.partition("@")[0]


def short_name(name: str) -> str:
    """`query` for `acme:search/query@1.1.0`."""
    return unversioned(name).rpartition("/")[2]


def parts(whole: Type | Function) -> list[Type]:
    """The types that `whole` is directly made of."""
    found: list[Type | None] = []
    match whole:
        case List(item) | Option(item):
            found = [item]
        case Tuple(items):
            found = [*items]
        case Result(ok, err):
            found = [ok, err]
        case Record(fields):
            found = [member.type for member in fields]
        case Variant(cases):
            found = [payload for _, payload in cases]
        case Function(_, parameters, result):
            found = [*(parameter.type for parameter in parameters), result]
    return [part for part in found if part is not None]


def walk(whole: Type | Function) -> Iterator[Type]:
    """Every type inside `whole`, at any depth, and `whole` itself if it is a type."""
    pending = parts(whole)[::-1] if isinstance(whole, Function) else [whole]
    while pending:
        current = pending.pop()
        yield current
        pending += parts(current)[::-1]
