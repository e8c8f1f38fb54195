"""The types that WIT lacks, such as dates, maps and free JSON, in the functions of built Python tools.

A component says which of its values have such a form. Callers and rules then get the same shapes as for
one of the embedder's functions, and each value is translated on its way into and out of the component.
"""

import datetime
import pathlib
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from witbox._values import alternatives, containers, parsed, scalars
from witbox._values.from_wit import field_of, shape_of
from witbox._values.output import Pairs, to_json
from witbox._values.shape import Shape, parse_json
from witbox_registry.wit import render, types

Convert = Callable[[Any], Any]


def _same(value: Any) -> Any:
    return value


class Translation(NamedTuple):
    """A shape, and the conversions between its canonical values and those of its WIT type."""

    shape: Shape
    to_wit: Convert = _same
    from_wit: Convert = _same


def _json(shape: Shape) -> Translation:
    return Translation(shape, to_json, lambda text: shape.decode(parse_json(text)))


_DECIMAL = parsed.Decimal()
_STRINGS = {
    "datetime": Translation(parsed.SHAPES[datetime.datetime]),
    "date": Translation(parsed.SHAPES[datetime.date]),
    "time": Translation(parsed.SHAPES[datetime.time]),
    "uuid": Translation(parsed.SHAPES[uuid.UUID]),
    "path": Translation(parsed.SHAPES[pathlib.PurePosixPath]),
    "decimal": Translation(_DECIMAL, lambda number: str(_DECIMAL.to_python(number))),
    "json": _json(alternatives.Anything()),
    "json-object": _json(containers.Record("map<string, any>", [], extra=alternatives.Anything())),
}


class Translator:
    """Reads one function's types together with its forms. A form on the wrong type has no effect."""

    def __init__(self, forms: types.Forms) -> None:
        self._forms = dict(forms)
        self._respelled: dict[str, str | None] = {}

    def definitions(self, function: types.Function) -> list[str]:
        """For `--help`, once the function's types have been read. A union is spelled where it is used."""
        lines = (self._respelled.get(line, line) for line in render.definitions([function]))
        return list(filter(None, lines))

    def parameters(self, function: types.Function) -> Translation:
        return self._fields("the arguments", function.parameters, "", "parameter")

    def read(self, given: types.Type | None, path: str) -> Translation:
        form = self._forms.get(path)
        match given:
            case types.STRING if form in _STRINGS:
                return _STRINGS[form]
            case types.Option(item) if not isinstance(item, types.Option):
                return _option(self.read(item, path))
            case types.List(types.Tuple([types.STRING, item])) if form == "map":
                return _map(self.read(item, f"{path}.*.1"))
            case types.List(item) if item != types.U8:
                return _list(self.read(item, f"{path}.*"))
            case types.Tuple(items):
                return _tuple([self.read(item, f"{path}.{place}") for place, item in enumerate(items)])
            case types.Record():
                return self._record(given, path)
            case types.Variant(cases, name):
                parts = {case: self.read(one, f"{path}.{case}") if one else None for case, one in cases}
                if form != "union":
                    return _variant(name, parts)
                self._respelled[render.definition(given)] = None
                return _union(parts)
        return Translation(shape_of(given))

    def _record(self, given: types.Record, path: str) -> Translation:
        translation = self._fields(given.name, given.fields, f"{path}.", "field")
        assert isinstance(translation.shape, containers.Record)
        members = ", ".join(f"{field.name}: {field.shape.name}" for field in translation.shape.fields)
        self._respelled[render.definition(given)] = f"record {given.name} {{ {members} }}"
        return translation

    def _fields(self, name: str, fields: Sequence[types.Field], prefix: str, noun: str) -> Translation:
        parts = {field.name: self.read(field.type, prefix + field.name) for field in fields}
        return Translation(
            containers.Record(name, [field_of(one, parts[one.name].shape) for one in fields], noun=noun),
            lambda record: {key: part.to_wit(record[key]) for key, part in parts.items()},
            lambda record: {key: part.from_wit(record[key]) for key, part in parts.items()},
        )


def _option(item: Translation) -> Translation:
    return Translation(
        alternatives.Option(f"option<{item.shape.name}>", item.shape),
        lambda value: None if value is None else item.to_wit(value),
        lambda value: None if value is None else item.from_wit(value),
    )


def _list(item: Translation) -> Translation:
    return Translation(
        containers.List(f"list<{item.shape.name}>", item.shape),
        lambda values: list(map(item.to_wit, values)),
        lambda values: list(map(item.from_wit, values)),
    )


def _tuple(items: list[Translation]) -> Translation:
    shapes = [item.shape for item in items]
    return Translation(
        containers.Tuple(f"tuple<{', '.join(shape.name for shape in shapes)}>", shapes),
        lambda values: [item.to_wit(value) for item, value in zip(items, values, strict=True)],
        lambda values: [item.from_wit(value) for item, value in zip(items, values, strict=True)],
    )


def _map(item: Translation) -> Translation:
    return Translation(
        containers.Map(item.shape),
        lambda pairs: [[key, item.to_wit(value)] for key, value in pairs],
        lambda pairs: Pairs([key, item.from_wit(value)] for key, value in pairs),
    )


def _variant(name: str, cases: Mapping[str, Translation | None]) -> Translation:
    def converter(parts: Mapping[str, Convert]) -> Convert:
        return lambda value: (
            value if isinstance(value, str) else {case: parts[case](item) for case, item in value.items()}
        )

    return Translation(
        alternatives.Variant(name, {case: part and part.shape for case, part in cases.items()}),
        converter({case: part.to_wit for case, part in cases.items() if part}),
        converter({case: part.from_wit for case, part in cases.items() if part}),
    )


def _union(cases: Mapping[str, Translation | None]) -> Translation:
    """A variant whose callers don't name the case. One that has no payload is written as its name."""
    parts = {case: part or Translation(scalars.Choice("", [case])) for case, part in cases.items()}
    shapes = [part.shape for part in parts.values()]
    union, names = alternatives.Union(shapes), list(parts)

    def to_wit(value: Any) -> Any:
        shape, decoded = union.choose(value)
        case = names[shapes.index(shape)]
        return {case: parts[case].to_wit(decoded)} if cases[case] else case

    def from_wit(value: Any) -> Any:
        if isinstance(value, str):
            return value
        [(case, payload)] = value.items()
        return parts[case].from_wit(payload)

    return Translation(union, to_wit, from_wit)
