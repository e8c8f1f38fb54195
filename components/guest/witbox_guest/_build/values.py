"""Converting between the values of componentize-py's bindings and those that a tool's hints describe.

A shape is the plan's description of one hint. Its `class` is the author's, as a module and a name, and
its `binding` is the name of the generated class. Readers trust their input, and writers check theirs.
"""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any

import wit_world

Shape = dict[str, Any]
Convert = Callable[[Any], Any]

_SCALARS: dict[str, tuple[type, ...]] = {
    "bool": (bool,),
    "int": (int,),
    "float": (float, int),
    "str": (str,),
    "bytes": (bytes, bytearray, memoryview),
    "None": (type(None),),
}


def members_reader(members: list[Shape]) -> Callable[[Iterable[Any]], dict[str, Any]]:
    """From parameters or fields in order, to keywords. One that has a default is left out when absent."""
    readers = [(member["name"], reader(member["shape"]), member["has_default"]) for member in members]
    return lambda given: {
        name: read(value)
        for (name, read, has_default), value in zip(readers, given, strict=True)
        if not (has_default and value is None)
    }


def reader(shape: Shape) -> Convert:
    parts = [reader(part) for part in shape.get("parts", ())]
    match shape["kind"]:
        case "optional":
            return lambda value: None if value is None else parts[0](value)
        case "list":
            collect = tuple if shape["as_tuple"] else list
            return lambda items: collect(map(parts[0], items))
        case "tuple":
            return lambda items: tuple(read(item) for read, item in zip(parts, items, strict=True))
        case "dict":
            return lambda pairs: {parts[0](key): parts[1](value) for key, value in pairs}
        case "enum":
            choices = _choices(shape)
            return lambda case: choices[case.value]
        case "flags":
            bits, empty = list(enumerate(_choices(shape))), _authors_class(shape)(0)
            return lambda flags: type(empty)(
                sum(bit.value for place, bit in bits if flags.value >> place & 1)
            )
        case "record":
            cls, read_fields = _authors_class(shape), members_reader(shape["fields"])
            derived = shape["derived"]
            return lambda record: cls(
                **{
                    key: value
                    for key, value in read_fields(vars(record).values()).items()
                    if key not in derived
                }
            )
        case "variant":
            cases = {getattr(wit_world, name): read for name, read in zip(shape["cases"], parts, strict=True)}
            return lambda case: cases[type(case)](getattr(case, "value", None))
        case "unit":
            cls = _authors_class(shape)
            return lambda nothing: cls()
    return lambda value: value


def writer(shape: Shape, place: str) -> Convert:
    """`place` names the value in errors."""
    kind = shape["kind"]
    if kind in _SCALARS:
        return _scalar_writer(kind, place)
    inner = place if kind in ("optional", "variant") else f"an item of {place}"
    parts = [writer(part, inner) for part in shape.get("parts", ())]
    match kind:
        case "optional":
            return lambda value: None if value is None else parts[0](value)
        case "list":
            return lambda items: list(map(parts[0], _items(items, place)))
        case "tuple":
            return lambda items: tuple(
                write(item) for write, item in zip(parts, _items(items, place, len(parts)), strict=True)
            )
        case "dict":
            return lambda table: [
                (parts[0](key), parts[1](value)) for key, value in _checked(table, Mapping, place).items()
            ]
        case "enum":
            return _enum_writer(shape, place)
        case "flags":
            binding, bits = getattr(wit_world, shape["binding"]), list(enumerate(_choices(shape)))
            cls = _authors_class(shape)
            return lambda flags: binding(
                sum(1 << at for at, bit in bits if bit in _checked(flags, cls, place))
            )
        case "record":
            return _record_writer(shape, place)
        case "variant":
            return _variant_writer(shape, parts, place)
    return lambda unit: None


def _scalar_writer(kind: str, place: str) -> Convert:
    accepted = _SCALARS[kind]

    def write(value: Any) -> Any:
        if not isinstance(value, accepted):
            raise _wrong(value, kind, place)
        if isinstance(value, int) and kind == "int" and not -(1 << 63) <= value < 1 << 63:
            raise OverflowError(f"{place} does not fit in 64 bits")
        if isinstance(value, str) and not value.isascii():
            value.encode()  # A lone surrogate raises here, instead of ending the instance unexplained.
        return accepted[0](value) if kind in ("float", "bytes") else value

    return write


def _enum_writer(shape: Shape, place: str) -> Convert:
    cases = dict(zip(_choices(shape), getattr(wit_world, shape["binding"]), strict=True))

    def write(value: Any) -> Any:
        try:
            return cases[value]
        except (KeyError, TypeError):
            raise TypeError(f"{place} is {value!r}, which is not one of {list(cases)}") from None

    return write


def _record_writer(shape: Shape, place: str) -> Convert:
    binding = getattr(wit_world, shape["binding"])
    cls, get = (dict, dict.get) if shape["is_dict"] else (_authors_class(shape), getattr)
    fields = [
        (field["name"], writer(field["shape"], f"{field['name']} in {place}")) for field in shape["fields"]
    ]

    def write(record: Any) -> Any:
        _checked(record, cls, place)
        return binding(*[write_field(get(record, name)) for name, write_field in fields])

    return write


def _variant_writer(shape: Shape, parts: list[Convert], place: str) -> Convert:
    cases = {
        _authors_class(part): (getattr(wit_world, name), write_case)
        for name, part, write_case in zip(shape["cases"], shape["parts"], parts, strict=True)
    }

    def write(value: Any) -> Any:
        cls = next((cls for cls in type(value).__mro__ if cls in cases), None)
        if cls is None:
            raise _wrong(value, " or ".join(case.__name__ for case in cases), place)
        binding, write_case = cases[cls]
        payload = write_case(value)
        return binding() if payload is None else binding(payload)

    return write


def _choices(shape: Shape) -> list[Any]:
    """A Literal's values, or an Enum's members."""
    if "class" not in shape:
        return list(shape["choices"])
    return [_authors_class(shape)[name] for name in shape["choices"]]


def _authors_class(shape: Shape) -> Any:
    module, name = shape["class"]
    return getattr(import_module(module), name)


def _items(value: Any, place: str, length: int | None = None) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise _wrong(value, "a list" if length is None else "a tuple", place)
    items = list(value)
    if length not in (None, len(items)):
        raise TypeError(f"{place} has {len(items)} items, but its hint says {length}")
    return items


def _checked(value: Any, cls: type, place: str) -> Any:
    if not isinstance(value, cls):
        raise _wrong(value, cls.__name__, place)
    return value


def _wrong(value: object, wanted: str, place: str) -> TypeError:
    return TypeError(f"{place} is of type {type(value).__name__}, but its hint says {wanted}")
