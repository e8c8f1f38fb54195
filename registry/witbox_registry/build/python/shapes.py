"""A hint once it has been read: its WIT type, and a shape that tells `witbox_guest` how to convert values."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from witbox_registry.build.python.problems import Unsupported
from witbox_registry.wit.syntax import Builtin, TypeRef

Shape = dict[str, Any]

_STRING = Builtin("string")


@dataclass(frozen=True)
class Hint:
    """What one type hint means."""

    type: TypeRef | None
    shape: Shape
    docs: str = ""

    @property
    def kind(self) -> str:
        return str(self.shape["kind"])

    def optional(self) -> "Hint":
        if self.kind == "optional":
            return self
        return Hint(Builtin("option", (self.type,)), {"kind": "optional", "parts": [self.shape]}, self.docs)


NOTHING = Hint(None, {"kind": "None"})
JSON = Hint(_STRING, {"kind": "json", "form": "json"})
JSON_OBJECT = Hint(_STRING, {"kind": "json", "form": "json-object"})

SCALARS = {
    "bool": Hint(Builtin("bool"), {"kind": "bool"}),
    "int": Hint(Builtin("s64"), {"kind": "int"}),
    "float": Hint(Builtin("f64"), {"kind": "float"}),
    "str": Hint(_STRING, {"kind": "str"}),
    "bytes": Hint(Builtin("list", (Builtin("u8"),)), {"kind": "bytes"}),
}
TEXT_CLASSES = {
    f"{module}.{name}": Hint(_STRING, {"kind": "text", "class": [module, name], "form": form})
    for module, name, form in [
        ("datetime", "datetime", "datetime"),
        ("datetime", "date", "date"),
        ("datetime", "time", "time"),
        ("decimal", "Decimal", "decimal"),
        ("uuid", "UUID", "uuid"),
        *(("pathlib", name, "path") for name in ("Path", "PosixPath", "PurePath", "PurePosixPath")),
    ]
}
"""The standard library's classes that travel as strings."""

_KEYS = (*SCALARS, "enum", "text")


def list_of(item: Hint, collection: str = "list") -> Hint:
    """`collection` names the builtin that the tool is given."""
    if collection.endswith("set") and not _is_hashable(item.shape):
        raise Unsupported("a set can't hold lists, dicts or sets. Use a list.")
    shape = {"kind": "list", "parts": [item.shape], "collection": collection}
    return Hint(Builtin("list", (item.type,)), shape)


def tuple_of(items: list[Hint]) -> Hint:
    shape = {"kind": "tuple", "parts": [item.shape for item in items]}
    return Hint(Builtin("tuple", tuple(item.type for item in items)), shape)


def dict_of(key: Hint, value: Hint) -> Hint:
    if key.kind in ("str", "json") and value.shape == JSON.shape:
        return JSON_OBJECT
    if key.kind not in _KEYS:
        raise Unsupported("a dict's keys must be strings, numbers, dates, UUIDs or an enum's members.")
    pair = tuple_of([key, value])
    form = {"form": "map"} if key.kind == "str" else {}
    return Hint(Builtin("list", (pair.type,)), {**pair.shape, "kind": "dict", **form})


def forms(shape: Shape, path: str) -> Iterator[tuple[str, str]]:
    """What the shape says beyond its WIT type, by path, as the `witbox:forms` section has it."""
    if "form" in shape:
        yield path, shape["form"]
    parts = shape.get("parts", [])
    match shape["kind"]:
        case "optional":
            steps = [""]
        case "list":
            steps = [".*"]
        case "dict":
            steps = [".*.0", ".*.1"]
        case "variant" | "record":
            steps = [f".{label}" for label in shape["labels"]]
            parts = parts or [field["shape"] for field in shape["fields"]]
        case _:
            steps = [f".{place}" for place in range(len(parts))]
    for step, part in zip(steps, parts, strict=True):
        yield from forms(part, path + step)


def _is_hashable(shape: Shape) -> bool:
    if shape["kind"] == "dict" or shape.get("is_dict") or shape == JSON_OBJECT.shape:
        return False
    return shape.get("collection") not in ("list", "set") and all(map(_is_hashable, shape.get("parts", ())))
