"""A component's imports and exports, with their types and docs."""

from dataclasses import replace

from witbox_registry.binary import definitions, limits
from witbox_registry.binary.definitions import Sort
from witbox_registry.binary.docs import Docs
from witbox_registry.binary.evaluate import Closure, Evaluation, Instance, Item
from witbox_registry.binary.forms import read_forms
from witbox_registry.binary.reader import Budget, MalformedError, Reader
from witbox_registry.binary.sections import check_component
from witbox_registry.errors import WitboxError
from witbox_registry.wit import types

_CHARACTERS_PER_NODE = 64


def read_world(data: bytes, label: str = "the component", *, with_uses: bool = False) -> types.World:
    """The interfaces of a binary WIT package come back as its exports.

    With `with_uses`, the interfaces that those use come back as its imports.
    """
    check_component(data, label)
    try:
        evaluation = Evaluation()
        root = evaluation.run(definitions.read_component(Reader(data)).definitions, None, {})
        _check_imports(root.imports, label)
        describer = _Describer(Docs(data))
        imports = describer.members(root.imports)
        exports = describer.members(
            {name: item for name, item in root.exports.items() if not _is_hook(name, item)}
        )
        for name, forms in read_forms(data).items():
            if isinstance(function := exports.get(name), types.Function):
                exports[name] = replace(function, forms=forms)
        for item in root.exports.values():
            if item.sort == Sort.TYPE and _is_component_type(item.value):
                assert isinstance(item.value, Closure)
                declaration = evaluation.open(item.value, {})
                describer.name_resources(declaration.imports)
                exports |= describer.members(declaration.exports)
                if with_uses:
                    imports |= describer.members(declaration.imports)
    except MalformedError as error:
        raise type(error)(error.problem, label) from None
    return types.World(imports, exports)


def _is_component_type(value: object) -> bool:
    """A WIT package wraps each interface in a component type, whose imports are what it `use`s."""
    return isinstance(value, Closure) and isinstance(value.body, definitions.ComponentType)


def _is_hook(name: str, item: Item) -> bool:
    """componentize-py leaves in the export through which it took its snapshot."""
    return name == "exports" and isinstance(item.value, dict) and {"init", "symbols"} <= item.value.keys()


def _check_imports(imports: Instance, label: str) -> None:
    for name, item in imports.items():
        members = item.value.values() if isinstance(item.value, dict) else [item]
        for member in members:
            if member.sort not in (Sort.FUNCTION, Sort.TYPE):
                kind = member.sort.name.lower().replace("_", " ")
                raise WitboxError(
                    f"{label} needs a whole {kind} for its import {name}, and witbox links only "
                    "interfaces and functions. Compose it into one component first."
                )


class _Describer:
    """Writes evaluated types out in full, with their docs and their resources' real names."""

    def __init__(self, docs: Docs) -> None:
        self._docs = docs
        self._resources: dict[types.Resource, types.Resource] = {}
        self._nodes = Budget(limits.TYPE_NODES, "parts in its types")
        self._interface = ""

    def name_resources(self, items: Instance, interface: str = "") -> None:
        """A resource belongs to the first interface that shows it. Later ones `use` it."""
        self._nodes.spend(len(items))
        for name, item in items.items():
            if isinstance(item.value, types.Resource):
                self._resources.setdefault(item.value, types.Resource(interface, name))
            elif isinstance(item.value, dict) and not interface:
                self.name_resources(item.value, types.unversioned(name) or name)

    def members(self, items: Instance) -> dict[str, types.Function | types.Interface]:
        self.name_resources(items)
        found: dict[str, types.Function | types.Interface] = {}
        for name, item in items.items():
            if isinstance(item.value, dict):
                self._interface = name
                found[name] = self._describe_interface(item.value)
            elif item.sort == Sort.FUNCTION and isinstance(item.value, types.Function):
                self._interface = ""
                found[name] = self._function(name, item.value)
        return found

    def _describe_interface(self, items: Instance) -> types.Interface:
        functions: dict[str, types.Function] = {}
        declared: dict[str, types.Type | types.Resource] = {}
        for name, item in items.items():
            self._count(name)
            if item.sort == Sort.FUNCTION and isinstance(item.value, types.Function):
                functions[name] = self._function(name, item.value)
            elif isinstance(item.value, types.Resource):
                declared[name] = self._resource(item.value)
            elif isinstance(item.value, types.Type):
                declared[name] = self._type(item.value, 0)
        return types.Interface(
            self._interface, functions, declared, self._count(self._docs.of(self._interface))
        )

    def _function(self, name: str, function: types.Function) -> types.Function:
        parameters = tuple(
            self._field(parameter, self._docs.of(self._interface, f"{name}({parameter.name})"), 0)
            for parameter in function.parameters
        )
        docs = self._count(self._docs.of(self._interface, name))
        return types.Function(name, parameters, self._optional(function.result, 0), docs, function.is_async)

    def _count(self, text: str) -> str:
        self._nodes.spend(1 + (len(text) + len(self._interface)) // _CHARACTERS_PER_NODE)
        return text

    def _field(self, field: types.Field, docs: str, depth: int) -> types.Field:
        self._count(field.name + docs)
        return types.Field(field.name, self._type(field.type, depth), docs)

    def _resource(self, resource: types.Resource) -> types.Resource:
        if resource not in self._resources:
            raise MalformedError("its types use a resource that it neither imports nor exports")
        named = self._resources[resource]
        self._count(named.interface + named.name)
        return named

    def _optional(self, given: types.Type | None, depth: int) -> types.Type | None:
        return None if given is None else self._type(given, depth)

    def _type(self, given: types.Type, depth: int) -> types.Type:
        self._count(getattr(given, "name", ""))
        depth += 1
        if depth > limits.TYPE_DEPTH:
            raise MalformedError(f"one of its types is more than {limits.TYPE_DEPTH} deep")
        match given:
            case types.List(item) | types.Option(item):
                return type(given)(self._type(item, depth))
            case types.Tuple(items):
                return types.Tuple(tuple(self._type(item, depth) for item in items))
            case types.Result(ok, err):
                return types.Result(self._optional(ok, depth), self._optional(err, depth))
            case types.Record(fields, name):
                documented = (
                    self._field(field, self._docs.of_field(self._interface, name, field.name), depth)
                    for field in fields
                )
                return types.Record(tuple(documented), name)
            case types.Variant(cases, name):
                described = ((self._count(case), self._optional(payload, depth)) for case, payload in cases)
                return types.Variant(tuple(described), name)
            case types.Enum(labels) | types.Flags(labels):
                for label in labels:
                    self._count(label)
            case types.Handle(resource):
                return replace(given, resource=self._resource(resource))
        return given
