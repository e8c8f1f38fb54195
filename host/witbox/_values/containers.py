"""The shapes that hold several values at once: lists, tuples, flags, maps and records."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any, Final

from witbox._values.output import Pairs, to_plain
from witbox._values.scalars import Choice, String, list_choices
from witbox._values.shape import (
    Mismatch,
    Schema,
    Shape,
    decode_under,
    describe,
    json_if_bracketed,
    json_or_text,
)
from witbox_registry.errors import did_you_mean

_ARRAYS = (list, tuple, set, frozenset)
_KEY = String()


class _Container(Shape):
    def from_word(self, word: str) -> Any:
        return self.decode(json_if_bracketed(word))


class List(_Container):
    kinds = (list,)

    def __init__(self, name: str, item: Shape, build: Callable[[Iterable[Any]], object] = list) -> None:
        self.name = name
        self.item = item
        self._build = build

    def decode(self, value: Any) -> list[Any]:
        if not isinstance(value, _ARRAYS):
            raise self.mismatch(value)
        return _each(self.item.decode, value)

    def from_words(self, words: Sequence[str]) -> list[Any]:
        """Each word is an item, but a single JSON array is the whole list."""
        if len(words) == 1 and isinstance(whole := json_or_text(words[0]), list):
            try:
                return self.decode(whole)
            except Mismatch:
                if list not in self.item.kinds or any(isinstance(item, list) for item in whole):
                    raise
        return self.decode(_each(self.item.from_word, words))

    def to_python(self, value: Any) -> Any:
        return self._build(map(self.item.to_python, value))

    def member(self, step: str) -> tuple[str, Shape] | None:
        return (step, self.item) if position(step) is not None else None

    def schema(self) -> Schema:
        return {"type": "array", "items": self.item.schema()}


class Flags(List):
    """A set of names, written as a list."""

    def __init__(self, name: str, labels: Sequence[str]) -> None:
        super().__init__(name, Choice("", labels))
        self._labels = labels

    def decode(self, value: Any) -> list[Any]:
        chosen = set(super().decode(value))
        return [label for label in self._labels if label in chosen]

    def expectation(self) -> str:
        return f"{self.name} (an array of any of {list_choices(map(describe, self._labels))})"


class Tuple(_Container):
    kinds = (list,)

    def __init__(self, name: str, items: Sequence[Shape]) -> None:
        self.name = name
        self._items = items

    def decode(self, value: Any) -> list[Any]:
        if not isinstance(value, list | tuple) or len(value) != len(self._items):
            raise self.mismatch(value)
        return [decode_under(place, item, value[place]) for place, item in enumerate(self._items)]

    def to_python(self, value: Any) -> Any:
        return tuple(item.to_python(part) for item, part in zip(self._items, value, strict=True))

    def member(self, step: str) -> tuple[str, Shape] | None:
        place = position(step)
        return (step, self._items[place]) if place is not None and place < len(self._items) else None

    def schema(self) -> Schema:
        items = {"prefixItems": [item.schema() for item in self._items]} if self._items else {}
        return {"type": "array", **items, "minItems": len(self._items), "maxItems": len(self._items)}


REQUIRED: Final = object()
OMITTED: Final = object()
"""As a default: the field may be left out, and then stays out, for Python to fill in."""


@dataclasses.dataclass(frozen=True)
class Field:
    """A record's field, or a function's parameter."""

    name: str
    shape: Shape
    docs: str = ""
    default: object = REQUIRED
    documented_default: object = None
    """What a tool says that it uses in place of none."""

    @property
    def flag_name(self) -> str:
        return self.name if self.name.startswith("_") else self.name.rstrip("_").replace("_", "-")

    def spellings(self) -> tuple[str, ...]:
        """Kebab case for the shell, and snake case for Python, where a keyword takes an underscore."""
        snake = self.name.replace("-", "_")
        return self.flag_name, snake, snake.lower(), f"{snake}_"

    def schema(self) -> Schema:
        schema = self.shape.schema()
        if self.docs:
            schema["description"] = self.docs
        if self.default not in (REQUIRED, OMITTED, None):
            schema["default"] = to_plain(self.default)
        return schema


class Record(_Container):
    """Named fields, and with `extra`, any other key that isn't `reserved`. A map is one with no fields."""

    kinds = (dict,)

    def __init__(
        self,
        name: str,
        fields: Sequence[Field],
        extra: Shape | None = None,
        build: Callable[..., object] | None = None,
        noun: str = "field",
        reserved: Container[str] = (),
    ) -> None:
        self.name = name
        self.fields = fields
        self.extra = extra
        self._build = build
        self._noun = noun
        self._reserved = reserved
        self._by_spelling = {spelling: field for field in fields for spelling in field.spellings()}
        self._by_spelling |= {field.name: field for field in fields}

    def decode(self, value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            value = self._attributes_of(value)
        given = {}
        for key, item in value.items():
            name, shape = self.expect(key)
            if name in given:
                raise Mismatch("given twice. Keep one.", name)
            given[name] = decode_under(name, shape, item)
        return self.complete(given)

    def _attributes_of(self, value: Any) -> dict[str, Any]:
        if hasattr(type(value), "model_dump"):  # A pydantic model.
            return dict(value)
        if not dataclasses.is_dataclass(value) or isinstance(value, type):
            raise self.mismatch(value)
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}

    def expect(self, key: object) -> tuple[str, Shape]:
        if found := self.member(_KEY.decode(key)):
            return found
        names = [field.name for field in self.fields]
        advice = did_you_mean(str(key)[:100], names) or (
            f" The {self._noun}s are {list_choices(names)}." if names else f" It has no {self._noun}s."
        )
        raise Mismatch(f"there is no {self._noun} {describe(key)}.{advice}")

    def complete(self, given: dict[str, Any]) -> dict[str, Any]:
        """Decoded fields in their declared order, with the defaults of those left out."""
        whole = {}
        for field in self.fields:
            value = given.get(field.name, field.default)
            if value is REQUIRED:
                raise Mismatch(f"missing. Expected {field.shape.expectation()}.", field.name)
            if value is not OMITTED:
                whole[field.name] = value
        return whole | given if self.extra else whole

    def to_python(self, value: Any) -> Any:
        members = {key: self.expect(key)[1].to_python(item) for key, item in value.items()}
        return self._build(**members) if self._build else members

    def field(self, spelling: str) -> Field | None:
        return self._by_spelling.get(spelling)

    def member(self, step: str) -> tuple[str, Shape] | None:
        if field := self.field(step):
            return field.name, field.shape
        return (step, self.extra) if self.extra and step not in self._reserved else None

    def schema(self) -> Schema:
        schema: Schema = {
            "type": "object",
            "properties": {field.name: field.schema() for field in self.fields},
        }
        if required := [field.name for field in self.fields if field.default is REQUIRED]:
            schema["required"] = required
        return schema | {"additionalProperties": (self.extra.schema() or True) if self.extra else False}

    def expectation(self) -> str:
        return self.name if self.extra else f"{self.name} (an object)"


class Map(_Container):
    """A tool's `dict[str, T]`. Its schema is an object's, and it also takes the pairs that WIT has for it."""

    kinds = (Pairs, dict)

    def __init__(self, item: Shape) -> None:
        self.name = f"map<string, {item.name}>"
        self._item = item
        self._as_object = Record(self.name, [], extra=item)
        self._as_pairs = List(self.name, Tuple(f"tuple<string, {item.name}>", [_KEY, item]))

    def decode(self, value: Any) -> Pairs:
        if isinstance(value, Mapping):
            return Pairs(map(list, self._as_object.decode(value).items()))
        return Pairs(self._as_pairs.decode(value))

    def from_words(self, words: Sequence[str]) -> Pairs:
        if len(words) == 1 and not words[0].lstrip().startswith("["):
            return self.decode(json_if_bracketed(words[0]))
        return Pairs(self._as_pairs.from_words(words))

    def member(self, step: str) -> tuple[str, Shape] | None:
        """A number is a pair's place, and any other step is a key."""
        return self._as_pairs.member(step) or (step, self._item)

    def schema(self) -> Schema:
        return self._as_object.schema()

    def expectation(self) -> str:
        return f"{self.name} (an object)"


def _each(convert: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    converted: list[Any] = []
    try:
        for item in items:
            converted.append(convert(item))
    except Mismatch as mismatch:
        raise mismatch.under(len(converted)) from None
    return converted


def position(step: str) -> int | None:
    """The place in a list that a step of a path names."""
    return int(step) if step.isascii() and step.isdigit() and len(step) < 10 else None
