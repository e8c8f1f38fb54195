"""Converting between the values of componentize-py's bindings and those that a tool's hints describe.

A shape is the plan's description of one hint. Its `class` is the author's, as a module and a name, and
its `binding` is the name of the generated class. Readers trust the WIT types of their input, and
raise `BadArgument` for what those can't rule out. Writers check all of theirs.
"""

import builtins
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any

from witbox_guest import ToolError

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


class BadArgument(ToolError):
    """An argument is not what its hint says. Each record that this passes through adds its field's name."""

    def __init__(self, problem: str, *path: object) -> None:
        self.problem, self.path = problem, path

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path))}: {self.problem}"


def members_reader(members: list[Shape]) -> Callable[[Iterable[Any]], dict[str, Any]]:
    """From parameters or fields in order, to keywords. One that has a default is left out when absent."""
    readers = [(member["name"], reader(member["shape"]), member["has_default"]) for member in members]

    def read_members(given: Iterable[Any]) -> dict[str, Any]:
        keywords = {}
        for (name, read, has_default), value in zip(readers, given, strict=True):
            try:
                if not (has_default and value is None):
                    keywords[name] = read(value)
            except BadArgument as error:
                raise BadArgument(error.problem, name, *error.path) from None
        return keywords

    return read_members


def reader(shape: Shape) -> Convert:
    parts = [reader(part) for part in shape.get("parts", ())]
    match shape["kind"]:
        case "optional":
            return lambda value: None if value is None else parts[0](value)
        case "list":
            collect = getattr(builtins, shape["collection"])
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
        case "text":
            cls = _authors_class(shape)
            return _parser(getattr(cls, "fromisoformat", cls), f"a valid {cls.__name__}")
        case "json":
            return _json_reader(is_object=shape["form"] == "json-object")
        case "record":
            return _record_reader(shape)
        case "variant":
            cases = {_binding(name): read for name, read in zip(shape["cases"], parts, strict=True)}
            return lambda case: cases[type(case)](getattr(case, "value", None))
        case "unit":
            cls = _authors_class(shape)
            return lambda nothing: cls()
    return lambda value: value


def _parser(parse: Convert, wanted: str) -> Convert:
    def read(text: str) -> Any:
        try:
            return parse(text)
        except (ValueError, ArithmeticError, RecursionError):
            raise BadArgument(f"{text[:60]!r} is not {wanted}.") from None

    return read


def _json_reader(*, is_object: bool) -> Convert:
    from witbox_guest import _json

    return _parser(_json.decode_object, "a JSON object") if is_object else _parser(_json.decode, "JSON")


def _record_reader(shape: Shape) -> Convert:
    cls, read_fields, derived = _authors_class(shape), members_reader(shape["fields"]), shape["derived"]

    def read(record: Any) -> Any:
        fields = {
            key: value for key, value in read_fields(vars(record).values()).items() if key not in derived
        }
        return _validated(cls, fields) if shape["is_model"] else cls(**fields)

    return read


def _validated(model: Any, fields: dict[str, Any]) -> Any:
    try:
        return model.model_validate(fields, by_name=True)
    except import_module("pydantic").ValidationError as error:
        first = error.errors()[0]
        raise BadArgument(f"{first['msg'].removesuffix('.')}.", *first["loc"]) from None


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
        case "text":
            return _text_writer(_authors_class(shape), place)
        case "json":
            return _json_writer(place, Mapping if shape["form"] == "json-object" else object)
        case "enum":
            return _enum_writer(shape, place)
        case "flags":
            binding, bits = _binding(shape["binding"]), list(enumerate(_choices(shape)))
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


def _text_writer(cls: type, place: str) -> Convert:
    write_string = _scalar_writer("str", place)

    def write(value: Any) -> Any:
        if hasattr(_checked(value, cls, place), "timestamp") != hasattr(cls, "timestamp"):
            raise _wrong(value, cls.__name__, place)  # To Python, a datetime is a date.
        return write_string(value.isoformat() if hasattr(cls, "isoformat") else str(value))

    return write


def _json_writer(place: str, cls: type) -> Convert:
    from witbox_guest import _json

    def write(value: Any) -> str:
        _checked(value, cls, place)
        try:
            return _json.encode(value)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{place} can't be written as JSON: {error}") from None

    return write


def _enum_writer(shape: Shape, place: str) -> Convert:
    cases = dict(zip(_choices(shape), _binding(shape["binding"]), strict=True))

    def write(value: Any) -> Any:
        try:
            return cases[value]
        except (KeyError, TypeError):
            raise TypeError(f"{place} is {value!r}, which is not one of {list(cases)}") from None

    return write


def _record_writer(shape: Shape, place: str) -> Convert:
    binding = _binding(shape["binding"])
    cls, get = (dict, dict.get) if shape["is_dict"] else (_authors_class(shape), getattr)
    fields = [
        (
            field["name"],
            _model_getter(field, shape["excluded"]) if shape["is_model"] else get,
            writer(field["shape"], f"{field['name']} in {place}"),
        )
        for field in shape["fields"]
    ]

    def write(record: Any) -> Any:
        _checked(record, cls, place)
        return binding(*[write_field(get(record, name)) for name, get, write_field in fields])

    return write


def _model_getter(field: Shape, excluded: list[str]) -> Callable[[Any, str], Any]:
    """A field that travels as JSON may be of any class that pydantic knows, so pydantic writes it."""
    shape = field["shape"]["parts"][0] if field["shape"]["kind"] == "optional" else field["shape"]
    if field["name"] in excluded:
        return lambda model, name: None
    if shape["kind"] == "json":
        return lambda model, name: model.model_dump(mode="json", by_alias=False, include={name}).get(name)
    return getattr


def _variant_writer(shape: Shape, parts: list[Convert], place: str) -> Convert:
    cases = [
        (_class_of(part), part["kind"] == "unit", _binding(name), write_case)
        for name, part, write_case in zip(shape["cases"], shape["parts"], parts, strict=True)
    ]

    def write(value: Any) -> Any:
        """Tries the cases for the value's own class first, so that `float | int` leaves 5 an int."""
        nearness: dict[type | None, int] = {cls: rank for rank, cls in enumerate(type(value).__mro__)}
        failures = []
        for cls, is_unit, binding, write_case in sorted(
            cases, key=lambda c: nearness.get(c[0], len(nearness))
        ):
            try:
                if cls in nearness or not is_unit:
                    return binding() if is_unit else binding(write_case(value))
            except TypeError as error:
                failures += [error] if cls in nearness else []
        names = dict.fromkeys(cls.__name__ if cls else "another union" for cls, *_ in cases)
        raise failures[0] if failures else _wrong(value, " or ".join(names), place)

    return write


def _class_of(shape: Shape) -> type | None:
    """The class that values of this shape usually have, if there is just one."""
    if shape.get("is_dict") or shape["kind"] == "json":
        return dict
    if "class" in shape:
        cls: type = _authors_class(shape)
        return cls
    name = "str" if shape["kind"] == "enum" else shape.get("collection") or shape["kind"]
    return getattr(builtins, name, None)


def _choices(shape: Shape) -> list[Any]:
    """A Literal's values, or an Enum's members."""
    if "class" not in shape:
        return list(shape["choices"])
    return [_authors_class(shape)[name] for name in shape["choices"]]


def _binding(name: str) -> Any:
    """Imported late, since the bindings must load through `bindings.Finder`."""
    return getattr(import_module("wit_world"), name)


def _authors_class(shape: Shape) -> Any:
    module, name = shape["class"]
    return getattr(import_module(module), name)


def _items(value: Any, place: str, length: int | None = None) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise _wrong(value, "a list" if length is None else "a tuple", place)
    items = list(value)
    if isinstance(value, set | frozenset):  # So that a call gives the same result each time.
        items.sort(key=lambda item: (0, item) if isinstance(item, int | float) else (1, str(item)))
    if length not in (None, len(items)):
        raise TypeError(f"{place} has {len(items)} items, but its hint says {length}")
    return items


def _checked(value: Any, cls: type, place: str) -> Any:
    if not isinstance(value, cls):
        raise _wrong(value, cls.__name__, place)
    return value


def _wrong(value: object, wanted: str, place: str) -> TypeError:
    return TypeError(f"{place} is of type {type(value).__name__}, but its hint says {wanted}")
