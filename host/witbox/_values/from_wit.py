"""WIT types as shapes."""

from witbox._values import alternatives, containers, scalars
from witbox._values.defaults import documented_default
from witbox._values.shape import Shape
from witbox_registry.wit import types
from witbox_registry.wit.render import type_name

_LARGEST_F32 = 3.4028234663852886e38
_WIDTHS = (8, 16, 32, 64)
_PRIMITIVES: dict[str, Shape] = {
    shape.name: shape
    for shape in (
        scalars.Boolean(),
        scalars.Char(),
        scalars.String(),
        scalars.Float("f32", _LARGEST_F32),
        scalars.Float("f64"),
        *(scalars.Integer(f"u{bits}", (0, 2**bits - 1)) for bits in _WIDTHS),
        *(scalars.Integer(f"s{bits}", (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)) for bits in _WIDTHS),
    )
}


def shape_of(given: types.Type | None) -> Shape:
    if given is None:
        return alternatives.Null()
    name = type_name(given)
    match given:
        case types.Primitive():
            return _PRIMITIVES[name]
        case types.List(item):
            return scalars.Bytes(name) if item == types.U8 else containers.List(name, shape_of(item))
        case types.Tuple(items):
            return containers.Tuple(name, [shape_of(item) for item in items])
        case types.Option(item):
            return alternatives.Option(name, shape_of(item))
        case types.Result(ok, err):
            return alternatives.Variant(name, {"ok": shape_of(ok), "err": shape_of(err)})
        case types.Record(fields):
            return containers.Record(name, [field_of(field) for field in fields])
        case types.Variant(cases):
            payloads = {case: None if payload is None else shape_of(payload) for case, payload in cases}
            return alternatives.Variant(name, payloads)
        case types.Enum(labels):
            return scalars.Choice(given.name, labels)
        case types.Flags(labels):
            return containers.Flags(given.name or "flags", labels)
        case types.Handle() | types.Unsupported():
            return scalars.Opaque(name)


def field_of(field: types.Field, shape: Shape | None = None) -> containers.Field:
    shape = shape or shape_of(field.type)
    if not isinstance(field.type, types.Option):
        return containers.Field(field.name, shape, field.docs)
    return containers.Field(field.name, shape, field.docs, None, documented_default(field.docs, shape))
