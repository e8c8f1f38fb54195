"""Follows a component's definitions through its index spaces, to learn what it imports and exports."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeAlias, TypeVar

from witbox_registry.binary import definitions, limits
from witbox_registry.binary.canon import Lift
from witbox_registry.binary.definitions import Description, Sort
from witbox_registry.binary.reader import Budget, MalformedError
from witbox_registry.binary.value_types import Reference
from witbox_registry.wit import types

T = TypeVar("T")


@dataclass(frozen=True)
class Closure:
    """A component, or the type of a component or an instance, with the scope that it was defined in."""

    body: definitions.Component | definitions.ComponentType | definitions.InstanceType
    scope: Scope


@dataclass(frozen=True)
class Item:
    """Something imported or exported. Core things and values have no `value`."""

    sort: Sort
    value: Value


Instance: TypeAlias = dict[str, Item]
Value: TypeAlias = types.Type | types.Resource | types.Function | Closure | Instance | None

_UNTRACKED = (Sort.CORE, Sort.CORE_MODULE, Sort.VALUE)
_NAMED_TYPES = (types.Record, types.Variant, types.Enum, types.Flags)


class Evaluation:
    """What all scopes of one file share."""

    def __init__(self) -> None:
        self.steps = Budget(limits.STEPS, "definitions, counting those of each nested instance")
        self._resource_numbers = count()
        self._depth = 0

    def new_resource(self) -> types.Resource:
        """A resource is defined before it has a name, so it goes by a number until then."""
        return types.Resource("", str(next(self._resource_numbers)))

    def run(self, body: list[definitions.Definition], outer: Scope | None, given: Instance) -> Scope:
        if self._depth > limits.NESTING:
            raise MalformedError(f"it nests more than {limits.NESTING} deep")
        self._depth += 1
        scope = Scope(self, outer, given)
        for definition in body:
            self.steps.spend()
            scope.define(definition)
        self._depth -= 1
        return scope

    def open(self, closure: Closure, given: Instance) -> Scope:
        return self.run(closure.body.definitions, closure.scope, given)


class Scope:
    """One instance's index spaces. `given` holds what really stands behind the names that it declares."""

    def __init__(self, evaluation: Evaluation, outer: Scope | None, given: Instance) -> None:
        self.imports: Instance = {}
        self.exports: Instance = {}
        self._evaluation = evaluation
        self._outer = outer
        self._given = given
        self._spaces: dict[Sort, list[Value]] = defaultdict(list)

    def define(self, definition: definitions.Definition) -> None:
        match definition:
            case definitions.NewType(recipe):
                self._add(Sort.TYPE, recipe(self))
            case definitions.NewResource():
                self._add(Sort.TYPE, self._evaluation.new_resource())
            case definitions.Component():
                self._add(Sort.COMPONENT, Closure(definition, self))
            case definitions.ComponentType() | definitions.InstanceType():
                self._add(Sort.TYPE, Closure(definition, self))
            case Lift(label, type_index=index):
                self._add(Sort.FUNCTION, replace(self._get(Sort.TYPE, index, types.Function), name=label))
            case definitions.Instantiation(index, arguments):
                component = self._get(Sort.COMPONENT, index, Closure)
                self._add(Sort.INSTANCE, self._evaluation.open(component, self._gather(arguments)).exports)
            case definitions.Bundle(exports):
                self._add(Sort.INSTANCE, self._gather(exports))
            case definitions.Alias(sort, index, name):
                item = self._get(Sort.INSTANCE, index, dict).get(name)
                if item is None or item.sort != sort:
                    raise MalformedError(f"it uses {name[:80]!a} of an instance that has no such export")
                self._add(sort, item.value)
            case definitions.OuterAlias(sort, levels, index):
                self._add(sort, self._enclosing(levels)._at(sort, index))
            case definitions.Import(name, description):
                self._declare(self.imports, name, self._described(description, self._given.get(name)))
            case definitions.Export(name, index, description):
                item = Item(index.sort, self._at(*index)) if index else self._given.get(name)
                exported = self._described(description, item) if description else item
                assert exported is not None  # An export has an index, a description or both.
                self._declare(self.exports, name, exported)

    def size(self, sort: Sort) -> int:
        """How many indices of this sort are taken. Modules that it defines itself are not counted."""
        return len(self._spaces[sort])

    def value_type(self, reference: Reference) -> types.Type:
        self._evaluation.steps.spend()
        if not isinstance(reference, int):
            return reference
        found = self._at(Sort.TYPE, reference)
        if not isinstance(found, types.Type):
            raise MalformedError(f"type {reference} isn't the type of a value")
        return found

    def optional_type(self, reference: Reference | None) -> types.Type | None:
        self._evaluation.steps.spend()
        return None if reference is None else self.value_type(reference)

    def resource(self, index: int) -> types.Resource:
        return self._get(Sort.TYPE, index, types.Resource)

    def _add(self, sort: Sort, value: Value) -> None:
        self._spaces[sort].append(value)

    def _at(self, sort: Sort, index: int) -> Value:
        if sort in _UNTRACKED:
            return None
        if index >= len(self._spaces[sort]):
            raise MalformedError(f"it uses {sort.name.lower()} {index}, which it hasn't defined")
        return self._spaces[sort][index]

    def _get(self, sort: Sort, index: int, expected: type[T]) -> T:
        value = self._at(sort, index)
        if not isinstance(value, expected):
            raise MalformedError(f"{sort.name.lower()} {index} is of the wrong kind for its use")
        return value

    def _enclosing(self, levels: int) -> Scope:
        if levels == 0:
            return self
        if self._outer is None:
            raise MalformedError("an alias reaches outside the component")
        return self._outer._enclosing(levels - 1)

    def _gather(self, entries: list[tuple[str, definitions.Index]]) -> Instance:
        self._evaluation.steps.spend(len(entries))
        return {name: _named(name, Item(index.sort, self._at(*index))) for name, index in entries}

    def _declare(self, names: Instance, name: str, item: Item) -> None:
        if name in names:
            raise MalformedError(f"it declares {name[:80]} twice")
        names[name] = _named(name, item)
        self._add(item.sort, names[name].value)

    def _described(self, description: Description, actual: Item | None) -> Item:
        """What `actual` looks like through `description`: only resources and lifts keep their identity."""
        sort, index = description
        behind = actual.value if actual and actual.sort == sort else None
        if sort in _UNTRACKED:
            return Item(sort, None)
        if index is None:
            return Item(
                sort, behind if isinstance(behind, types.Resource) else self._evaluation.new_resource()
            )
        if sort == Sort.FUNCTION:
            label = behind.name if isinstance(behind, types.Function) else ""
            return Item(sort, replace(self._get(Sort.TYPE, index, types.Function), name=label))
        if sort == Sort.TYPE:
            return Item(sort, self._at(Sort.TYPE, index))
        closure = self._get(Sort.TYPE, index, Closure)
        if sort == Sort.COMPONENT:
            return Item(sort, behind or closure)
        return Item(sort, self._evaluation.open(closure, behind if isinstance(behind, dict) else {}).exports)


def _named(name: str, item: Item) -> Item:
    return Item(item.sort, replace(item.value, name=name)) if isinstance(item.value, _NAMED_TYPES) else item
