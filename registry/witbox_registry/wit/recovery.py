"""Recovering WIT from a component's own types, for building against one that carries no source."""

from dataclasses import replace

from witbox_registry.errors import WitboxError
from witbox_registry.wit import types
from witbox_registry.wit.syntax import (
    Builtin,
    FunctionDef,
    InterfaceDef,
    ItemName,
    Member,
    Named,
    PackageDef,
    PackageName,
    TypeDef,
    TypeRef,
    Use,
    WorldDef,
)

_Declared = types.Record | types.Variant | types.Enum | types.Flags


class Recovered:
    """What some components export, as what another could import."""

    def __init__(self) -> None:
        self.packages: dict[PackageName, PackageDef] = {}
        self.plain = WorldDef("")
        """It imports the functions and the interfaces that belong to no package."""
        self._world_scope = _Scope(self, InterfaceDef("", types=self.plain.types), "")
        self._world = types.World({}, {})

    def add(self, world: types.World) -> None:
        self._world = world
        for key, item in world.exports.items():
            if name := ItemName.parse(key):
                if isinstance(item, types.Interface) and name.package.namespace != "wasi":
                    self._add_interface(name, item)
            elif key not in self.plain.imports:
                self.plain.imports[key] = (
                    self._world_scope.function(item)
                    if isinstance(item, types.Function)
                    else _Scope(self, InterfaceDef(key), key).filled(item)
                )

    def add_package(self, world: types.World, wanted: PackageName) -> PackageDef | None:
        """One package's interfaces, from its binary form. `world` has those that it uses as imports."""
        self._world = types.World(world.imports | world.exports, {})
        for key, item in world.exports.items():
            if (name := ItemName.parse(key)) and name.package == wanted and isinstance(item, types.Interface):
                self._add_interface(name, item)
        return self.packages.get(wanted)

    def owner(self, resource: types.Resource) -> ItemName:
        """The interface that declares a resource."""
        for key, item in (self._world.exports | self._world.imports).items():
            name = ItemName.parse(key)
            if name and isinstance(item, types.Interface) and types.unversioned(key) == resource.interface:
                self._add_interface(name, item)
                return name
        raise WitboxError(
            f"The resource {resource.name} is in no package's interface, so it can't be imported."
        )

    def _add_interface(self, name: ItemName, interface: types.Interface) -> None:
        package = self.packages.setdefault(name.package, PackageDef(name.package))
        if name.name not in package.interfaces:
            package.interfaces[name.name] = InterfaceDef(name.name)
            _Scope(self, package.interfaces[name.name], types.unversioned(str(name))).filled(interface)


class _Scope:
    """Types are compared by structure, so each interface declares its own. Only resources are shared."""

    def __init__(self, recovered: Recovered, target: InterfaceDef, name: str) -> None:
        self._recovered = recovered
        self._target = target
        self._name = name
        self._names: dict[object, Named] = {}

    def filled(self, interface: types.Interface) -> InterfaceDef:
        self._target.docs = interface.docs
        self._target.functions = {name: FunctionDef(name, (), None) for name in interface.functions}
        for name, declared in interface.types.items():
            if isinstance(declared, types.Resource):
                reference: TypeRef = self._resource(declared, name)
            else:
                reference = self._type(
                    replace(declared, name=name) if isinstance(declared, _Declared) else declared
                )
            self._target.types.setdefault(name, TypeDef("type", name, (Member("", reference),)))
        self._target.functions = {name: self.function(each) for name, each in interface.functions.items()}
        return self._target

    def function(self, function: types.Function) -> FunctionDef:
        parameters = tuple(map(self._field, function.parameters))
        return FunctionDef(function.name, parameters, self._optional(function.result), function.docs)

    def _field(self, field: types.Field) -> Member:
        return Member(field.name, self._type(field.type), field.docs)

    def _optional(self, type: types.Type | None) -> TypeRef | None:
        return None if type is None else self._type(type)

    def _type(self, type: types.Type) -> TypeRef:
        match type:
            case types.Primitive(name) | types.Unsupported(name):
                return Builtin(name)
            case types.List(item):
                return Builtin("list", (self._type(item),))
            case types.Option(item):
                return Builtin("option", (self._type(item),))
            case types.Tuple(items):
                return Builtin("tuple", tuple(map(self._type, items)))
            case types.Result(ok, err):
                return Builtin("result", (self._optional(ok), self._optional(err)))
            case types.Handle(resource, owned):
                named = self._resource(resource, resource.name)
                return named if owned else Builtin("borrow", (named,))
        return self._declared(type)

    def _declared(self, declared: _Declared) -> Named:
        key = (declared, declared.name)
        if key not in self._names:
            match declared:
                case types.Record(fields):
                    members = tuple(map(self._field, fields))
                case types.Variant(cases):
                    members = tuple(Member(case, self._optional(payload)) for case, payload in cases)
                case types.Enum(labels) | types.Flags(labels):
                    members = tuple(Member(label, None) for label in labels)
            kind = type(declared).__name__.lower()
            name = self._free_name(declared.name or kind)
            self._target.types[name] = TypeDef(kind, name, members)
            self._names[key] = Named(name)
        return self._names[key]

    def _resource(self, resource: types.Resource, wanted: str) -> Named:
        if resource not in self._names:
            name = self._free_name(wanted)
            self._target.types[name] = (
                TypeDef("resource", name)
                if resource.interface == self._name
                else Use(self._recovered.owner(resource), resource.name)
            )
            self._names[resource] = Named(name)
        return self._names[resource]

    def _free_name(self, name: str) -> str:
        while name in self._target.types or name in self._target.functions:
            name += "-type"
        return name
