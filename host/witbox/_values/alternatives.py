"""The shapes that hold one of several things: options, variants, results, unions, and anything at all."""

from __future__ import annotations

import dataclasses
import enum
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from witbox._values.scalars import enum_spelling, list_choices
from witbox._values.shape import (
    Mismatch,
    Schema,
    Shape,
    decode_under,
    describe,
    json_if_bracketed,
    json_or_text,
)

MAX_DEPTH = 64
"""Of a value that has no declared type."""


class Null(Shape):
    name = "null"
    kinds = (type(None),)

    def decode(self, value: Any) -> None:
        if value is not None:
            raise self.mismatch(value)

    def schema(self) -> Schema:
        return {"type": "null"}


class Option(Shape):
    """A value, or none."""

    def __init__(self, name: str, item: Shape) -> None:
        self.name = name
        # Bare, an inner none couldn't be told from an outer one.
        self._present = Variant(name, {"some": item}) if isinstance(item, Option) else item
        self.kinds = (*self._present.kinds, type(None))

    def decode(self, value: Any) -> Any:
        return None if value is None else self._present.decode(value)

    def from_word(self, word: str) -> Any:
        return self.from_words([word])

    def from_words(self, words: Sequence[str]) -> Any:
        """The word `null` means none only where it can't be a value."""
        try:
            return self._present.from_words(words)
        except Mismatch:
            if list(words) == ["null"]:
                return None
            raise

    def to_python(self, value: Any) -> Any:
        return None if value is None else self._present.to_python(value)

    def member(self, step: str) -> tuple[str, Shape] | None:
        return self._present.member(step)

    def required(self) -> Shape:
        return self._present

    def schema(self) -> Schema:
        present = self._present.schema()
        return {"anyOf": [*present.get("anyOf", [present]), {"type": "null"}]}


class Variant(Shape):
    """A result is a variant whose two cases always have a payload, if only null."""

    def __init__(self, name: str, cases: Mapping[str, Shape | None]) -> None:
        self.name = name
        self._bare = {case: case for case, payload in cases.items() if payload is None}
        self._payloads = {case: payload for case, payload in cases.items() if payload is not None}
        self.kinds = (str,) * bool(self._bare) + (dict,) * bool(self._payloads)

    def decode(self, value: Any) -> Any:
        if isinstance(value, str) and value in self._bare:
            return self._bare[value]
        if isinstance(value, Mapping) and len(value) == 1:
            [(case, payload)] = value.items()
            if case in self._payloads:
                return {case: decode_under(case, self._payloads[case], payload)}
            raise Mismatch(f"expected {self.expectation()}, but got an object with the key {describe(case)}.")
        raise self.mismatch(value)

    def from_word(self, word: str) -> Any:
        return self.decode(word if word in self._bare else json_if_bracketed(word))

    def member(self, step: str) -> tuple[str, Shape] | None:
        case = step.replace("_", "-")
        return (case, self._payloads[case]) if case in self._payloads else None

    def schema(self) -> Schema:
        forms: list[Schema] = [{"type": "string", "enum": list(self._bare)}] if self._bare else []
        forms += [
            {
                "type": "object",
                "properties": {case: payload.schema()},
                "required": [case],
                "additionalProperties": False,
            }
            for case, payload in self._payloads.items()
        ]
        return {"anyOf": forms} if forms else {"not": {}}

    def expectation(self) -> str:
        forms = [f'"{case}"' for case in self._bare]
        forms += [f'{{"{case}": {payload.name}}}' for case, payload in self._payloads.items()]
        return f"{self.name} ({'one of ' if len(forms) > 1 else ''}{list_choices(forms)})"


class Union(Shape):
    """Python's untagged union."""

    def __init__(self, options: Sequence[Shape]) -> None:
        self.name = " | ".join(option.name for option in options)
        self.kinds = tuple(dict.fromkeys(kind for option in options for kind in option.kinds))
        self._options = options

    def _choose(self, value: object, convert: Callable[[Shape], Any]) -> tuple[Shape, Any]:
        """Options of the value's own class come first, so that `float | int` leaves 5 an int."""
        deepest = self.mismatch(value)
        for option in sorted(self._options, key=lambda option: type(value) not in option.kinds):
            try:
                return option, convert(option)
            except Mismatch as mismatch:
                deepest = max(deepest, mismatch, key=lambda found: len(found.path))
        raise deepest

    def choose(self, value: Any) -> tuple[Shape, Any]:
        """The option that a value belongs to, and its canonical form."""
        return self._choose(value, lambda option: option.decode(value))

    def decode(self, value: Any) -> Any:
        return self.choose(value)[1]

    def from_word(self, word: str) -> Any:
        return self.from_words([word])

    def from_words(self, words: Sequence[str]) -> Any:
        guess = json_or_text(words[0]) if len(words) == 1 else list(words)
        return self._choose(guess, lambda option: option.from_words(words))[1]

    def to_python(self, value: Any) -> Any:
        chosen, decoded = self.choose(value)
        return chosen.to_python(decoded)

    def member(self, step: str) -> tuple[str, Shape] | None:
        found = [member for option in self._options if (member := option.member(step))]
        return (found[0][0], Union([shape for _, shape in found])) if found else None

    def schema(self) -> Schema:
        return {"anyOf": [option.schema() for option in self._options]}


def either(shapes: Sequence[Shape]) -> Shape:
    """A union of them, which is an option if one of them is null."""
    options = [shape for shape in shapes if not isinstance(shape, Null)] or [Null()]
    present = options[0] if len(options) == 1 else Union(options)
    if len(options) == len(shapes) or isinstance(present, Option):
        return present
    return Option(f"option<{present.name}>", present)


class Anything(Shape):
    """Any value that JSON can hold, for a parameter that has no type."""

    name = "any"
    kinds = (type(None), bool, int, float, str, bytes, list, dict)

    def decode(self, value: Any) -> Any:
        return canonical(value)

    def member(self, step: str) -> tuple[str, Shape] | None:
        return step, self

    def schema(self) -> Schema:
        return {}


def canonical(value: Any, depth: int = 0) -> Any:
    """The canonical form of a Python value, going by its class."""
    if depth > MAX_DEPTH:
        raise Mismatch(f"nested more than {MAX_DEPTH} deep.")
    match value:
        case enum.Enum():
            return enum_spelling(value)
        case None | bool() | str() | bytes():
            return value
        case int() | float():
            return int(value) if isinstance(value, int) else float(value)
        case bytearray() | memoryview():
            return bytes(value)
        case list() | tuple():
            return [canonical(item, depth + 1) for item in value]
        case set() | frozenset():
            # Sorted, so that a run gives the same output each time.
            return sorted((canonical(item, depth + 1) for item in value), key=_order)
        case Mapping():
            return {_key(key): canonical(item, depth + 1) for key, item in value.items()}
    return canonical(_unwrapped(value), depth + 1)


def _order(value: object) -> tuple[int, Any]:
    return (0, value) if isinstance(value, int | float) else (1, str(value))


def _key(key: object) -> str:
    spelled = canonical(key)
    if not isinstance(spelled, str | int):
        raise Mismatch(f"expected a string as a key, but got {describe(key)}.")
    return str(spelled)


def _unwrapped(value: Any) -> object:
    import datetime
    import decimal
    import uuid

    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_dump"):  # A pydantic model.
        return value.model_dump(mode="json")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal | uuid.UUID):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise Mismatch(f"expected a value that JSON can hold, but got {describe(value)}.")
