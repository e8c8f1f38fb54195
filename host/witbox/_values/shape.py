"""A shape is a type, compiled: it checks values, and writes the schema that says which ones pass."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from witbox_registry.document import syntax_advice

Schema: TypeAlias = dict[str, Any]

_QUOTED_CHARACTERS = 60


class Mismatch(Exception):
    """A value doesn't fit. Each container that this passes through adds its step to the path."""

    def __init__(self, problem: str, *path: str | int) -> None:
        self.problem = problem
        self.path = path

    def under(self, step: str | int) -> Mismatch:
        self.path = (step, *self.path)
        return self

    def __str__(self) -> str:
        return f"{spell_path(self.path)}: {self.problem}" if self.path else self.problem


class Shape(ABC):
    """One type: it checks values, converts them to their canonical form, and gives its JSON Schema."""

    name: str
    """How the type is written, in WIT's notation."""

    kinds: tuple[type, ...]
    """The classes of its canonical values."""

    @abstractmethod
    def decode(self, value: Any) -> Any:
        """The canonical form of a JSON or Python value. A canonical value decodes to itself."""

    @abstractmethod
    def schema(self) -> Schema:
        """JSON Schema 2020-12 for the JSON that `decode` takes."""

    def from_word(self, word: str) -> Any:
        """The canonical value for one word of a command line."""
        return self.decode(json_or_text(word))

    def from_words(self, words: Sequence[str]) -> Any:
        """The canonical value for all uses of one flag."""
        if len(words) > 1:
            raise Mismatch(f"given {len(words)} times, but it takes one {self.name}.")
        return self.from_word(words[0])

    def to_python(self, value: Any) -> Any:
        """A canonical value, as the class that a Python type hint named."""
        return value

    def member(self, step: str) -> tuple[str, Shape] | None:
        """The canonical spelling and the shape of the part that `step` names, if there can be one."""
        return None

    def required(self) -> Shape:
        """The shape of a value that is there: for an option, its item's."""
        return self

    def expectation(self) -> str:
        return self.name

    def mismatch(self, value: object) -> Mismatch:
        return Mismatch(f"expected {self.expectation()}, but got {describe(value)}.")


def decode_under(step: str | int, shape: Shape, value: object) -> Any:
    try:
        return shape.decode(value)
    except Mismatch as mismatch:
        raise mismatch.under(step) from None


def spell_path(path: Sequence[str | int]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{_plain(step)}" for step in path)
    return "".join(steps).removeprefix(".")


def _plain(key: str) -> str:
    return key if key.isprintable() and 0 < len(key) <= _QUOTED_CHARACTERS else describe(key)


def describe(value: object) -> str:
    """A caller's value, short and safe enough to quote in a message."""
    match value:
        case str():
            return json.dumps(value[:_QUOTED_CHARACTERS] + ("..." if len(value) > _QUOTED_CHARACTERS else ""))
        case int() if value.bit_length() > 128:
            return "a huge number"
        case None | bool() | int() | float():
            return json.dumps(value)
        case bytes() | bytearray():
            return "bytes"
        case list() | tuple():
            return f"an array of {len(value)}"
        case Mapping():
            return "an object"
    return f"a Python {type(value).__name__}"


def _unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("an object has the same key twice")
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


def parse_json(text: str) -> Any:
    try:
        return _DECODER.decode(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise Mismatch(f"this isn't valid JSON: {error}.{_advice(error)}") from None
    except ValueError as error:
        raise Mismatch(f"this JSON can't be used: {str(error).partition(';')[0]}.") from None
    except RecursionError:
        raise Mismatch("this JSON is nested too deeply.") from None


def _advice(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 2]
    if rest.startswith("'"):
        return " Its strings take double quotes."
    if rest.startswith(("//", "/*", "#")):
        return " It can have no comments."
    if rest.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        return " Remove the comma before the closing bracket."
    return syntax_advice(error.doc, error.lineno, error.colno)


def json_or_text(word: str) -> Any:
    try:
        return parse_json(word)
    except Mismatch:
        return word


def json_if_bracketed(word: str) -> Any:
    """A word that starts as a JSON array, object or string must be one. Others may be bare text."""
    return parse_json(word) if word.lstrip().startswith(("[", "{", '"')) else json_or_text(word)
