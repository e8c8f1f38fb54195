"""Random WIT types, and components that declare them."""

import itertools

import wasmtime
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from witbox_registry.wit import types

PRIMITIVES = [
    "bool",
    "char",
    "string",
    "f32",
    "f64",
    *(f"{sign}{bits}" for sign in "us" for bits in (8, 16, 32, 64)),
]
LABELS = st.lists(st.sampled_from(["a", "b", "max-count", "some", "ok"]), min_size=1, max_size=3, unique=True)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def _labelled(part):
    return LABELS.flatmap(lambda labels: st.tuples(*(st.tuples(st.just(label), part) for label in labels)))


def _compound(part):
    return st.one_of(
        part.map(types.List),
        part.map(types.Option),
        part.map(lambda item: types.Option(types.Option(item))),
        st.lists(part, min_size=1, max_size=3).map(lambda items: types.Tuple(tuple(items))),
        st.builds(types.Result, st.none() | part, st.none() | part),
        _labelled(part).map(lambda fields: types.Record(tuple(types.Field(*field) for field in fields))),
        _labelled(st.none() | part).map(types.Variant),
    )


VALUE_TYPES = st.recursive(
    st.sampled_from([*map(types.Primitive, PRIMITIVES), types.BYTES])
    | LABELS.map(tuple).map(types.Enum)
    | LABELS.map(tuple).map(types.Flags),
    _compound,
    max_leaves=5,
)


def function(name="f", result=None, **parameters):
    fields = tuple(types.Field(key.replace("_", "-"), given) for key, given in parameters.items())
    return types.Function(name, fields, result)


def record(name="", **fields):
    return types.Record(function(**fields).parameters, name)


def interface(name, *functions, **declared):
    return types.Interface(name, {one.name: one for one in functions}, declared)


def exporting(*members):
    return types.World({}, {member.name: member for member in members})


def assemble(wat):
    return bytes(wasmtime.wat2wasm(wat))


def importer_of(value_type):
    """A component that imports `test:types/all`, where `f` takes a `value_type` and returns one."""
    lines, numbers = [], itertools.count()

    def declare(given):
        if given is None:
            return ""
        if isinstance(given, types.Primitive):
            return given.name
        text, number = spell(given), next(numbers)
        lines.append(f'(type $d{number} {text}) (export "t{number}" (type $t{number} (eq $d{number})))')
        return f"$t{number}"

    def spell(given):
        match given:
            case types.Record(fields):
                parts = [f'(field "{field.name}" {declare(field.type)})' for field in fields]
            case types.Variant(cases):
                parts = [f'(case "{case}" {declare(payload)})' for case, payload in cases]
            case types.Enum(labels) | types.Flags(labels):
                parts = [f'"{label}"' for label in labels]
            case types.Result(ok, err):
                parts = [declare(ok), f"(error {declare(err)})" if err else ""]
            case _:
                parts = [declare(part) for part in types.parts(given)]
        return f"({type(given).__name__.lower()} {' '.join(parts)})"

    name = declare(value_type)
    lines.append(f'(export "f" (func (param "x" {name}) (result {name})))')
    return assemble(f'(component (import "test:types/all" (instance {" ".join(lines)})))')
