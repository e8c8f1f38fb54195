"""Python's type hints as shapes."""

from __future__ import annotations

import dataclasses
import enum
import types
import typing
from collections import abc
from collections.abc import Callable
from typing import Any, cast

from witbox._values import alternatives, containers, parsed, scalars
from witbox._values.containers import OMITTED, REQUIRED, Field
from witbox._values.shape import Mismatch, Shape

_SIMPLE: dict[object, Shape] = {
    bool: scalars.Boolean(),
    int: scalars.Integer("int"),
    float: scalars.Float("float"),
    str: scalars.String(),
    bytes: scalars.Bytes("bytes"),
    None: alternatives.Null(),
    type(None): alternatives.Null(),
    Any: alternatives.Anything(),
    object: alternatives.Anything(),
    **parsed.SHAPES,
}
_COLLECTIONS: dict[object, Callable[..., object]] = {
    **dict.fromkeys([list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable], list),
    **dict.fromkeys([set, abc.Set, abc.MutableSet], set),
    frozenset: frozenset,
}
_MAPPINGS = (dict, abc.Mapping, abc.MutableMapping)
_WRAPPERS = (typing.Annotated, typing.Required, typing.NotRequired, typing.Final)
_PLAIN_DEFAULTS = (type(None), bool, int, float, str, bytes, enum.Enum, *cast(list[type], parsed.SHAPES))


class UnsupportedHint(Exception):
    """A type hint has no JSON form. The caller says whose hint it is."""


class HintReader:
    """Turns hints into shapes, and gathers the definitions of the classes among them for `--help`."""

    def __init__(self) -> None:
        self.definitions: dict[str, None] = {}
        self._is_reading_result = False
        self._enclosing: list[object] = []

    def shape(self, hint: Any) -> Shape:
        if hint in self._enclosing:
            raise UnsupportedHint(f"{_spelled(hint)} contains itself")
        self._enclosing.append(hint)
        try:
            return self._shape(hint)
        finally:
            self._enclosing.pop()

    def result(self, hint: Any) -> Shape:
        """It refuses models, dates and the like, whose shapes say only how they are read."""
        self._is_reading_result = True
        try:
            return self.shape(hint)
        finally:
            self._is_reading_result = False

    def field(self, name: str, hint: Any, default: object, docs: str = "") -> Field:
        shape = self.shape(hint)
        notes = [*getattr(hint, "__metadata__", ())]
        if _is_pydantic_field(default):  # As a plain function's default, Python would pass the field itself.
            notes.append(info := cast(Any, default))
            default = (
                REQUIRED if info.is_required() else shape.decode(info.get_default(call_default_factory=True))
            )
        else:
            default = filled_default(shape, default)
        texts = (note.description if _is_pydantic_field(note) else note for note in notes)
        return Field(name, shape, docs or " ".join(text for text in texts if isinstance(text, str)), default)

    def _shape(self, hint: Any) -> Shape:
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if not isinstance(origin, abc.Hashable):
            raise UnsupportedHint(f"{_spelled(hint)} isn't a type")
        if self._is_reading_result and (origin in parsed.SHAPES or hasattr(origin, "model_fields")):
            raise UnsupportedHint(f"{_spelled(hint)} writes itself")
        if origin in _SIMPLE:
            return _SIMPLE[origin]
        if origin in _WRAPPERS and arguments:
            return self.shape(arguments[0])
        if origin in (typing.Union, types.UnionType):
            return alternatives.either([self.shape(argument) for argument in arguments])
        if origin is typing.Literal and all(
            isinstance(one, str | int | enum.Enum | None) for one in arguments
        ):
            return scalars.Choice("", arguments)
        if origin in _COLLECTIONS:
            return self._list(arguments[0] if arguments else Any, _COLLECTIONS[origin])
        if origin is tuple:
            if not hasattr(hint, "__args__") or arguments[1:] == (...,):
                return self._list(arguments[0] if arguments else Any, tuple)
            items = [self.shape(argument) for argument in arguments]
            return containers.Tuple(f"tuple<{', '.join(item.name for item in items)}>", items)
        if origin in _MAPPINGS and arguments[:1] in ((), (str,), (Any,)):
            item = self.shape(arguments[1] if len(arguments) > 1 else Any)
            return containers.Record(f"map<string, {item.name}>", [], extra=item)
        return self._named(hint)

    def _list(self, hint: object, build: Callable[..., object]) -> Shape:
        item = self.shape(hint)
        return containers.List(f"list<{item.name}>", item, build)

    def _named(self, hint: Any) -> Shape:
        if isinstance(hint, typing.NewType):
            return self.shape(hint.__supertype__)
        if type(hint).__name__ == "TypeAliasType":  # The `type` statement, from Python 3.12.
            return self.shape(hint.__value__)
        if isinstance(hint, type):
            if issubclass(hint, enum.Enum) and not issubclass(hint, enum.Flag):
                self.definitions[
                    f"enum {hint.__name__} {{ {', '.join(map(scalars.enum_spelling, hint))} }}"
                ] = None
                return scalars.Choice(hint.__name__, hint)
            if dataclasses.is_dataclass(hint):
                return self._dataclass(hint)
            if hasattr(hint, "model_fields") and not getattr(hint, "__pydantic_root_model__", False):
                return self._model(hint)
            if hasattr(hint, "__required_keys__"):  # A TypedDict, whether typing's or a backport's.
                return self._typed_dict(hint)
        raise UnsupportedHint(f"{_spelled(hint)} has no JSON form")

    def _dataclass(self, declared: Any) -> Shape:
        hints = _class_hints(declared)
        fields = []
        for field in dataclasses.fields(declared):
            absent = REQUIRED if field.default_factory is dataclasses.MISSING else OMITTED
            default = absent if field.default is dataclasses.MISSING else field.default
            if field.init:
                fields.append(self.field(field.name, hints[field.name], default))
        return self._record(declared.__name__, fields, declared)

    def _model(self, model: Any) -> Shape:
        fields = []
        for name, info in model.model_fields.items():
            try:
                shape = self.shape(info.annotation)
            except UnsupportedHint:  # The model checks it.
                shape = alternatives.Anything()
            alias = info.validation_alias if isinstance(info.validation_alias, str) else name
            fields.append(
                Field(alias, shape, info.description or "", REQUIRED if info.is_required() else OMITTED)
            )
        self._record(model.__name__, fields, None)
        extra = alternatives.Anything() if model.model_config.get("extra") == "allow" else None
        return parsed.Model(model, fields, list(model.model_fields), extra)

    def _typed_dict(self, declared: Any) -> Shape:
        fields = []
        for name, hint in _class_hints(declared).items():
            # `__required_keys__` misses these two markers when the hints are strings.
            marker = typing.get_origin(hint)
            required = marker is typing.Required or (
                marker is not typing.NotRequired and name in declared.__required_keys__
            )
            fields.append(self.field(name, hint, REQUIRED if required else OMITTED))
        return self._record(declared.__name__, fields, None)

    def _record(self, name: str, fields: list[Field], build: Callable[..., object] | None) -> Shape:
        members = ", ".join(f"{field.name}: {field.shape.name}" for field in fields)
        self.definitions[f"record {name} {{ {members} }}"] = None
        return containers.Record(name, fields, build=build)


def resolve(hint: object, namespace: dict[str, Any]) -> object:
    """A hint with the strings in it evaluated."""
    holder = types.SimpleNamespace(__annotations__={"hint": hint})
    try:
        return typing.get_type_hints(holder, namespace, include_extras=True)["hint"]
    except Exception as error:
        raise UnsupportedHint(f"{_spelled(hint)} can't be evaluated ({error})") from None


def _class_hints(declared: type) -> dict[str, Any]:
    try:
        return typing.get_type_hints(declared, include_extras=True)
    except Exception as error:
        raise UnsupportedHint(f"the hints of {declared.__name__} can't be evaluated ({error})") from None


def filled_default(shape: Shape, default: object) -> object:
    """A plain default is filled in at once, so that rules and approvers see what the function will get."""
    if default is REQUIRED:
        return None if isinstance(shape, alternatives.Option) else REQUIRED
    if not isinstance(default, _PLAIN_DEFAULTS):
        return OMITTED
    try:
        decoded = shape.decode(default)
    except Mismatch:
        return OMITTED
    restored = shape.to_python(decoded)
    survives = restored is default if isinstance(default, enum.Enum) else restored == default
    return decoded if survives else OMITTED


def _is_pydantic_field(value: object) -> bool:
    return type(value).__name__ == "FieldInfo" and hasattr(value, "is_required")


def _spelled(hint: object) -> str:
    return hint.__name__ if isinstance(hint, type) else repr(hint)
