"""Encoding a WIT package as a component of nothing but types, which is how WIT's own tools share one.

Each interface and each world is wrapped in a component type, whose imports are the interfaces that it uses.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from witbox_registry.binary.sections import COMPONENT_HEADER, encode_section
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.wit.library import MAX_CHAIN, Library, Scope
from witbox_registry.wit.syntax import (
    PRIMITIVES,
    Builtin,
    Extern,
    FunctionDef,
    InterfaceDef,
    ItemName,
    Member,
    Named,
    PackageDef,
    TypeDef,
    TypeRef,
    Use,
)

MAX_FLAGS = 32

_TYPE_SECTION, _EXPORT_SECTION = 7, 11
_DEFINE, _ALIAS, _IMPORT, _EXPORT = b"\x01", b"\x02", b"\x03", b"\x04"
_FUNCTION_SORT, _TYPE_SORT, _COMPONENT_SORT, _INSTANCE_SORT = b"\x01", b"\x03", b"\x04", b"\x05"
_FROM_INSTANCE, _FROM_PARENT = b"\x00", b"\x02\x01"
_EQUAL_TO, _NEW_RESOURCE = b"\x00", b"\x01"
_ABSENT, _PRESENT = b"\x00", b"\x01"
_ONE_RESULT, _NO_RESULT = b"\x00", b"\x01\x00"
_CODES = {name: bytes([0x7F - place]) for place, name in enumerate(PRIMITIVES)} | {
    "record": b"\x72",
    "variant": b"\x71",
    "list": b"\x70",
    "tuple": b"\x6f",
    "flags": b"\x6e",
    "enum": b"\x6d",
    "option": b"\x6b",
    "result": b"\x6a",
    "own": b"\x69",
    "borrow": b"\x68",
    "func": b"\x40",
    "component": b"\x41",
    "instance": b"\x42",
}


def encode_package(package: PackageDef, library: Library) -> bytes:
    """This also checks that every name in the package means something."""
    interfaces = library.with_used(ItemName(package.name, name) for name in package.interfaces)
    wrappers = {
        name.name: _wrapped_interface(name, library) for name in interfaces if name.package == package.name
    }
    wrappers |= {name: _wrapped_world(ItemName(package.name, name), library) for name in package.worlds}
    exports = [
        _extern_name(name) + _TYPE_SORT + _number(index) + _ABSENT for index, name in enumerate(wrappers)
    ]
    types = encode_section(_TYPE_SECTION, _vector(wrappers.values()))
    return COMPONENT_HEADER + types + encode_section(_EXPORT_SECTION, _vector(exports))


def _wrapped_interface(name: ItemName, library: Library) -> bytes:
    wrapper = _ComponentType(library)
    for used in library.with_used([name])[:-1]:
        wrapper.add_instance(_IMPORT, str(used), InterfaceDef(used.name, types=library.interface(used).types))
    wrapper.add_instance(_EXPORT, str(name), library.interface(name))
    return wrapper.encoded("component")


def _wrapped_world(name: ItemName, library: Library) -> bytes:
    world = library.world(name)
    body = _ComponentType(library)
    types = _Types(body, world.types, _IMPORT, body, library)

    def add(direction: bytes, items: Mapping[str, Extern]) -> None:
        named = library.with_used(item for item in items.values() if isinstance(item, ItemName))
        for interface in (each for each in named if str(each) in items):
            body.add_instance(direction, str(interface), library.interface(interface))
        types.declare_all()
        for key, item in items.items():
            if isinstance(item, InterfaceDef):
                body.add_instance(direction, key, item)
            elif isinstance(item, FunctionDef):
                types.add_function(direction, item)

    add(_IMPORT, world.imports)
    add(_EXPORT, world.exports)
    wrapper = _Declarations()
    wrapper.add_extern(
        _EXPORT, str(name), _COMPONENT_SORT + _number(wrapper.define(body.encoded("component")))
    )
    return wrapper.encoded("component")


class _Declarations:
    """The body of an instance type or a component type. Each method that makes a type returns its index."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._type_count = 0
        self._names: set[tuple[bytes, str]] = set()

    def add_type(self, declaration: bytes) -> int:
        self._parts.append(declaration)
        self._type_count += 1
        return self._type_count - 1

    def define(self, definition: bytes) -> int:
        return self.add_type(_DEFINE + definition)

    def add_extern(self, direction: bytes, name: str, description: bytes) -> None:
        self._parts.append(self.claim(direction, name) + description)

    def claim(self, direction: bytes, name: str) -> bytes:
        """The start of an import or export. A world's types count among its imports."""
        key = direction, name.lower().removeprefix("[method]").removeprefix("[static]")
        if key in self._names:
            raise WitboxError(f"{name} is defined twice in one world or interface. Rename one.")
        self._names.add(key)
        return direction + _extern_name(name)

    def encoded(self, kind: str) -> bytes:
        return _CODES[kind] + _vector(self._parts)


class _ComponentType(_Declarations):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library = library
        self._instances: dict[str, int] = {}
        self._instance_count = 0

    def add_instance(self, direction: bytes, name: str, interface: InterfaceDef) -> None:
        body = _Declarations()
        types = _Types(body, interface.types, _EXPORT, self, self._library)
        types.declare_all()
        for function in interface.functions.values():
            types.add_function(_EXPORT, function)
        self.add_extern(direction, name, _INSTANCE_SORT + _number(self.define(body.encoded("instance"))))
        self._instances[name] = self._instance_count
        self._instance_count += 1

    def alias(self, use: Use) -> int:
        offered = self._library.interface(use.interface).types
        if use.name not in offered:
            problem = f"{use.interface} has no type {use.name}.{did_you_mean(use.name, offered)}"
            raise WitboxError(f"{use.interface.place}: {problem}")
        instance = _number(self._instances[str(use.interface)])
        return self.add_type(_ALIAS + _TYPE_SORT + _FROM_INSTANCE + instance + _text(use.name))


class _Types:
    """Declares the named types of one interface or world, each after those that it is made of."""

    def __init__(
        self, body: _Declarations, scope: Scope, direction: bytes, component: _ComponentType, library: Library
    ) -> None:
        self._body = body
        self._scope = scope
        self._direction = direction
        self._component = component
        self._library = library
        self._indexes: dict[str, int] = {}
        self._unfinished: list[str] = []

    def declare_all(self) -> None:
        for name in self._scope:
            self._index(Named(name))

    def add_function(self, direction: bytes, function: FunctionDef) -> None:
        parameters = self._fields(function.parameters)
        result = _ONE_RESULT + self._value(function.result) if function.result else _NO_RESULT
        if self._borrows(function.result, self._scope, set()):
            raise WitboxError(f"The function {function.name} returns a borrow. Return the resource itself.")
        index = self._body.define(_CODES["func"] + parameters + result)
        self._body.add_extern(direction, function.name, _FUNCTION_SORT + _number(index))

    def _index(self, type: Named) -> int:
        name = type.name
        if name not in self._scope:
            raise WitboxError(f"{type.place}: there is no type {name}.{did_you_mean(name, self._scope)}")
        if name in self._unfinished:
            raise WitboxError(f"{type.place}: {name} contains itself, and WIT has no recursive types.")
        if len(self._unfinished) > MAX_CHAIN:
            raise WitboxError(f"{type.place}: types nest more than {MAX_CHAIN} deep here.")
        if name not in self._indexes:
            self._unfinished.append(name)
            bound = self._bound(self._scope[name])
            self._indexes[name] = self._body.add_type(
                self._body.claim(self._direction, name) + _TYPE_SORT + bound
            )
            self._unfinished.pop()
        return self._indexes[name]

    def _bound(self, definition: TypeDef | Use) -> bytes:
        if isinstance(definition, Use):
            index = self._component.alias(definition)
            if self._body is not self._component:
                index = self._body.add_type(_ALIAS + _TYPE_SORT + _FROM_PARENT + _number(index))
        elif definition.kind == "resource":
            return _NEW_RESOURCE
        elif definition.kind != "type":
            index = self._body.define(_CODES[definition.kind] + self._members(definition))
        elif isinstance(target := definition.members[0].type, Builtin):
            index = self._body.define(self._builtin(target))
        else:
            assert target is not None
            index = self._index(target)
        return _EQUAL_TO + _number(index)

    def _members(self, definition: TypeDef) -> bytes:
        members = definition.members
        if not members:  # WIT's grammar allows this, and a component does not.
            raise WitboxError(
                f"The {definition.kind} {definition.name} is empty. Give it at least one member."
            )
        if definition.kind == "record":
            return self._fields(members)
        if definition.kind == "variant":
            return _vector(_text(case.name) + self._optional(case.type) + _ABSENT for case in members)
        if definition.kind == "flags" and len(members) > MAX_FLAGS:
            raise WitboxError(f"{definition.name} has more than {MAX_FLAGS} flags. Split it in two.")
        return _vector(_text(member.name) for member in members)

    def _fields(self, members: Iterable[Member]) -> bytes:
        return _vector(_text(member.name) + self._value(member.type) for member in members)

    def _optional(self, type: TypeRef | None) -> bytes:
        return _PRESENT + self._value(type) if type else _ABSENT

    def _value(self, type: TypeRef | None) -> bytes:
        assert type is not None
        if isinstance(type, Named):
            if not self._is_resource(type):
                return _type_index(self._index(type))
            type = Builtin("own", (type,))
        encoded = self._builtin(type)
        return encoded if type.name in PRIMITIVES else _type_index(self._body.define(encoded))

    def _builtin(self, type: Builtin) -> bytes:
        code = _CODES[type.name]
        match type.name, type.arguments:
            case "own" | "borrow", [Named() as resource] if self._is_resource(resource):
                return code + _number(self._index(resource))
            case "own" | "borrow", [other]:
                place = f"{other.place}: " if isinstance(other, Named) else ""
                raise WitboxError(f"{place}{type.name}<...> takes the name of a resource.")
            case "result", arguments:
                return code + b"".join(map(self._optional, arguments))
            case "tuple", arguments:
                return code + _vector(map(self._value, arguments))
        return code + b"".join(map(self._value, type.arguments))

    def _is_resource(self, type: Named) -> bool:
        target, _ = self._library.unaliased(type, self._scope)
        return isinstance(target, TypeDef) and target.kind == "resource"

    def _borrows(self, type: TypeRef | None, scope: Scope, seen: set[int]) -> bool:
        target, scope = self._library.unaliased(type, scope)
        if target is None or id(target) in seen:
            return False
        seen.add(id(target))
        if isinstance(target, TypeDef):
            return any(self._borrows(member.type, scope, seen) for member in target.members)
        return target.name == "borrow" or any(self._borrows(part, scope, seen) for part in target.arguments)


def _number(value: int, last_below: int = 0x80) -> bytes:
    encoded = bytearray()
    while value >= last_below:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def _type_index(index: int) -> bytes:
    """Among value types an index is signed, since the negative numbers are the primitives."""
    return _number(index, last_below=0x40)


def _vector(items: Iterable[bytes]) -> bytes:
    parts = list(items)
    return _number(len(parts)) + b"".join(parts)


def _text(text: str) -> bytes:
    return _number(len(text.encode())) + text.encode()


def _extern_name(name: str) -> bytes:
    return b"\x00" + _text(name)
