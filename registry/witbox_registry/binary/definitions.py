"""Decodes a component into the definitions that its types depend on. Indices are left as they are."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import NamedTuple, TypeAlias

from witbox_registry.binary import limits
from witbox_registry.binary.canon import Lift, read_lift
from witbox_registry.binary.core import skip_core_type
from witbox_registry.binary.reader import Reader, UnsupportedError
from witbox_registry.binary.sections import SectionId, read_sections
from witbox_registry.binary.value_types import TypeRecipe, read_type_recipe, read_value_type

# Wider than the specification, which the compiler enforces: this keeps names safe to print.
_EXTERN_NAME = re.compile(r"[ -~]+")


class Sort(Enum):
    CORE = 0
    FUNCTION = 1
    VALUE = 2
    TYPE = 3
    COMPONENT = 4
    INSTANCE = 5
    CORE_MODULE = 0x11


class Index(NamedTuple):
    sort: Sort
    number: int


class Description(NamedTuple):
    """The type of an import or export. With no `type_index`, a type is a resource of its own."""

    sort: Sort
    type_index: int | None


@dataclass(frozen=True)
class Component:
    definitions: list[Definition]


@dataclass(frozen=True)
class ComponentType:
    definitions: list[Definition]


@dataclass(frozen=True)
class InstanceType:
    definitions: list[Definition]


@dataclass(frozen=True)
class NewResource:
    pass


@dataclass(frozen=True)
class NewType:
    recipe: TypeRecipe


@dataclass(frozen=True)
class Instantiation:
    component: int
    arguments: list[tuple[str, Index]]


@dataclass(frozen=True)
class Bundle:
    """An instance made of things that are already there."""

    exports: list[tuple[str, Index]]


@dataclass(frozen=True)
class Alias:
    sort: Sort
    instance: int
    name: str


@dataclass(frozen=True)
class CoreAlias:
    name: str
    kind: int
    """The code of its core sort, such as 0 for a function."""


@dataclass(frozen=True)
class OuterAlias:
    sort: Sort
    levels: int
    number: int


@dataclass(frozen=True)
class Import:
    name: str
    description: Description


@dataclass(frozen=True)
class Export:
    """A component exports an `item`. A type only describes one."""

    name: str
    item: Index | None
    description: Description | None


Definition: TypeAlias = (
    Component
    | ComponentType
    | InstanceType
    | NewResource
    | NewType
    | Lift
    | Instantiation
    | Bundle
    | Alias
    | CoreAlias
    | OuterAlias
    | Import
    | Export
)


def read_component(reader: Reader, depth: int = 0) -> Component:
    _check_depth(reader, depth)
    readers: dict[int, Callable[[Reader], Definition | None]] = {
        SectionId.INSTANCE: _instance,
        SectionId.ALIAS: _alias,
        SectionId.TYPE: partial(_type, depth=depth),
        SectionId.CANON: read_lift,
        SectionId.IMPORT: _import,
        SectionId.EXPORT: read_export,
    }
    found: list[Definition] = []
    for section_id, _, body in read_sections(reader):
        if section_id == SectionId.COMPONENT:
            found.append(read_component(body, depth + 1))
        elif section_id in readers:
            found += filter(None, body.vector(readers[section_id]))
            body.finish()
    return Component(found)


def _check_depth(reader: Reader, depth: int) -> None:
    if depth > limits.NESTING:
        raise reader.error(f"it nests more than {limits.NESTING} deep")


def _sort(reader: Reader) -> Sort:
    code = reader.byte()
    if code == Sort.CORE.value:
        return Sort.CORE_MODULE if reader.byte() == Sort.CORE_MODULE.value else Sort.CORE
    if code > Sort.INSTANCE.value:
        raise reader.unknown("sort", code)
    return Sort(code)


def _index(reader: Reader) -> Index:
    return Index(_sort(reader), reader.number())


def _extern_name(reader: Reader) -> str:
    form = reader.byte()
    if form == 2:
        raise UnsupportedError(f"WASI 0.3's annotations on the name {reader.name()[:80]!a}")
    if form > 1:
        raise reader.unknown("form of name", form)
    name = reader.name()
    if not _EXTERN_NAME.fullmatch(name):
        raise reader.error(f"{name[:80]!a} isn't a valid name")
    return name


def _description(reader: Reader) -> Description:
    sort = _sort(reader)
    if sort == Sort.VALUE:
        reader.byte()
        read_value_type(reader)
        return Description(sort, None)
    if sort == Sort.TYPE and (bound := reader.byte()):
        if bound > 1:
            raise reader.unknown("type bound", bound)
        return Description(sort, None)
    return Description(sort, reader.number())


def _import(reader: Reader) -> Import:
    return Import(_extern_name(reader), _description(reader))


def read_export(reader: Reader) -> Export:
    return Export(_extern_name(reader), _index(reader), reader.optional(_description))


def _instance(reader: Reader) -> Instantiation | Bundle:
    form = reader.byte()
    if form == 0:
        return Instantiation(reader.number(), reader.vector(lambda item: (item.name(), _index(item))))
    if form == 1:
        return Bundle(reader.vector(lambda item: (_extern_name(item), _index(item))))
    raise reader.unknown("kind of instance", form)


def _alias(reader: Reader) -> Alias | CoreAlias | OuterAlias:
    start, sort, target = reader.position, _sort(reader), reader.byte()
    if target == 0:
        return Alias(sort, reader.number(), reader.name())
    if target == 1:
        reader.number()
        return CoreAlias(reader.name(), reader.data[start + 1])
    if target == 2:
        return OuterAlias(sort, reader.number(), reader.number())
    raise reader.unknown("kind of alias", target)


def _type(reader: Reader, depth: int) -> Definition:
    form = reader.peek()
    if form == 0x3F:
        reader.skip(2)
        reader.optional(Reader.number)
        return NewResource()
    if form in (0x41, 0x42):
        reader.skip(1)
        _check_depth(reader, depth + 1)
        declared = list(filter(None, reader.vector(partial(_declaration, depth=depth + 1))))
        return ComponentType(declared) if form == 0x41 else InstanceType(declared)
    return NewType(read_type_recipe(reader))


def _declaration(reader: Reader, depth: int) -> Definition | None:
    match reader.byte():
        case 0:
            skip_core_type(reader)
            return None
        case 1:
            return _type(reader, depth)
        case 2:
            return _alias(reader)
        case 3:
            return _import(reader)
        case 4:
            return Export(_extern_name(reader), None, _description(reader))
        case form:
            raise reader.unknown("declaration", form)
