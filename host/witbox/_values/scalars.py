"""The shapes that have no parts."""

from __future__ import annotations

import binascii
import enum
import math
import re
from collections.abc import Iterable
from typing import Any

from witbox._values.shape import Mismatch, Schema, Shape, describe, json_or_text

SPECIAL_FLOATS = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
"""JSON has no numbers for these, so they travel as strings."""

_EXACT_FLOAT = 2**53
_INTEGER = re.compile(r"\s*[+-]?[0-9]{1,4000}\s*")
_DECIMAL = re.compile(r"\s*[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?\s*")
# `$` would also match before a last newline in some validators, so the end is spelled as a lookahead.
_BASE64 = r"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?(?![\s\S])"
_LISTED_CHOICES = 20


class Boolean(Shape):
    name = "bool"
    kinds = (bool,)

    def decode(self, value: Any) -> bool:
        if value is True or value is False:
            return value
        raise self.mismatch(value)

    def schema(self) -> Schema:
        return {"type": "boolean"}

    def expectation(self) -> str:
        return "bool (true or false)"


class Integer(Shape):
    kinds = (int,)

    def __init__(self, name: str, bounds: tuple[int, int] | None = None) -> None:
        self.name = name
        self._bounds = bounds

    def decode(self, value: Any) -> int:
        # JSON doesn't tell 5.0 from 5. A larger float may already have been rounded.
        whole = isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_FLOAT
        if whole or (isinstance(value, int) and not isinstance(value, bool)):
            number = int(value)
            if self._bounds is None or self._bounds[0] <= number <= self._bounds[1]:
                return number
        raise self.mismatch(value)

    def from_word(self, word: str) -> int:
        return self.decode(int(word) if _INTEGER.fullmatch(word) else json_or_text(word))

    def schema(self) -> Schema:
        bounds = {"minimum": self._bounds[0], "maximum": self._bounds[1]} if self._bounds else {}
        return {"type": "integer", **bounds}

    def expectation(self) -> str:
        bounds = f" from {self._bounds[0]} to {self._bounds[1]}" if self._bounds else ""
        return f"{self.name} (a whole number{bounds})"


class Float(Shape):
    kinds = (float,)

    def __init__(self, name: str, largest: float | None = None) -> None:
        self.name = name
        self._largest = largest

    def decode(self, value: Any) -> float:
        if isinstance(value, str) and value in SPECIAL_FLOATS:
            return SPECIAL_FLOATS[value]
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise self.mismatch(value)
        try:
            number = float(value)
        except OverflowError:
            raise self.mismatch(value) from None
        if self._largest and self._largest < abs(number) < math.inf:
            raise Mismatch(f"{describe(value)} is out of range for {self.name}.")
        return number

    def from_word(self, word: str) -> float:
        return self.decode(float(word) if _DECIMAL.fullmatch(word) else word)

    def schema(self) -> Schema:
        bounds = {"minimum": -self._largest, "maximum": self._largest} if self._largest else {}
        return {"anyOf": [{"type": "number", **bounds}, {"type": "string", "enum": list(SPECIAL_FLOATS)}]}

    def expectation(self) -> str:
        return f"{self.name} (a number)"


class String(Shape):
    name = "string"
    kinds = (str,)

    def decode(self, value: Any) -> str:
        if not isinstance(value, str):
            raise self.mismatch(value)
        if not value.isascii():
            try:
                # In an ASCII locale, a command line's UTF-8 arrives as escaped bytes.
                return value.encode(errors="surrogateescape").decode()
            except UnicodeError:
                raise Mismatch(f"expected {self.name}, but got text that isn't valid UTF-8.") from None
        return str.__str__(value)

    def from_word(self, word: str) -> str:
        return self.decode(word)

    def schema(self) -> Schema:
        return {"type": "string"}


class Char(String):
    name = "char"

    def decode(self, value: Any) -> str:
        if len(text := super().decode(value)) != 1:
            raise self.mismatch(value)
        return text

    def schema(self) -> Schema:
        return {"type": "string", "minLength": 1, "maxLength": 1}

    def expectation(self) -> str:
        return "char (one character)"


class Bytes(Shape):
    kinds = (bytes,)

    def __init__(self, name: str) -> None:
        self.name = name

    def decode(self, value: Any) -> bytes:
        if isinstance(value, bytes | bytearray | memoryview):
            return bytes(value)
        if isinstance(value, str) and len(value) % 4 == 0 and not value.endswith("==="):
            try:
                return binascii.a2b_base64(value, strict_mode=True)
            except ValueError:
                pass
        raise self.mismatch(value)

    def from_word(self, word: str) -> bytes:
        # `base64` wraps its output.
        return self.decode(word.replace("\n", "").replace("\r", ""))

    def schema(self) -> Schema:
        return {"type": "string", "contentEncoding": "base64", "pattern": _BASE64}

    def expectation(self) -> str:
        return f"{self.name} (bytes, as base64 text)"


class Choice(Shape):
    """One of a few values: a WIT enum, or a Python Enum or Literal."""

    def __init__(self, name: str, values: Iterable[object]) -> None:
        pairs = [(enum_spelling(value) if isinstance(value, enum.Enum) else value, value) for value in values]
        self._spellings = [spelling for spelling, _ in pairs]
        self._choices = {_key(pair[0]): pair for pair in pairs}
        self.name = name or " | ".join(map(describe, self._spellings))
        self.kinds = tuple(dict.fromkeys(map(type, self._spellings)))

    def decode(self, value: Any) -> Any:
        candidates = [value]
        if isinstance(value, enum.Enum):
            candidates = [enum_spelling(value), value.name.lower().replace("_", "-")]
        for candidate in candidates:
            if isinstance(candidate, str | int | float | None) and _key(candidate) in self._choices:
                return self._choices[_key(candidate)][0]
        raise self.mismatch(value)

    def from_word(self, word: str) -> Any:
        return self.decode(word if _key(word) in self._choices else json_or_text(word))

    def to_python(self, value: Any) -> Any:
        return self._choices[_key(value)][1]

    def schema(self) -> Schema:
        return {**({"type": "string"} if self.kinds == (str,) else {}), "enum": list(self._spellings)}

    def expectation(self) -> str:
        listed = f"one of {list_choices(map(describe, self._spellings))}"
        return f"{self.name} ({listed})" if re.fullmatch(r"[A-Za-z][\w-]*", self.name) else listed


class Opaque(Shape):
    """A resource's handle, which only another component can hold."""

    kinds = ()

    def __init__(self, name: str) -> None:
        self.name = name

    def decode(self, value: Any) -> Any:
        raise Mismatch(f"a {self.name} can't be written as a value. Only a linked package can pass one.")

    def schema(self) -> Schema:
        return {"not": {}}


def _key(value: object) -> tuple[bool, object]:
    """Keeps true apart from 1, as JSON does and Python doesn't."""
    return isinstance(value, bool), value


def enum_spelling(member: enum.Enum) -> str:
    return member.value if isinstance(member.value, str) else str(member.name)


def list_choices(choices: Iterable[str]) -> str:
    listed = list(choices)
    more = len(listed) - _LISTED_CHOICES
    return ", ".join(listed[:_LISTED_CHOICES]) + (f" and {more} more" if more > 0 else "")
