"""Python's classes that travel as text or as a number, and pydantic's models.

Each is parsed when a call is checked, so that rules judge the value that the function will get.
"""

import datetime
import decimal
import pathlib
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from witbox._values.alternatives import canonical
from witbox._values.containers import Field, Record
from witbox._values.scalars import String
from witbox._values.shape import Mismatch, Schema, Shape

_MAX_EXPONENT = 300


class Parsed(String):
    """A class that is written as text. The canonical form is the text that the class itself writes."""

    def __init__(
        self, name: str, parse: Callable[[str], object], example: str, schema_format: str = ""
    ) -> None:
        self.name, self._parse, self._example, self._format = name, parse, example, schema_format

    def decode(self, value: Any) -> str:
        with suppress(ValueError, Mismatch):
            if "\0" not in (text := super().decode(canonical(value))) and text:
                return str(canonical(self._parse(text)))
        raise self.mismatch(value)

    def to_python(self, value: Any) -> Any:
        return self._parse(value)

    def schema(self) -> Schema:
        return {"type": "string", **({"format": self._format} if self._format else {})}

    def expectation(self) -> str:
        return f'{self.name} (text such as "{self._example}")'


class Moment(Parsed):
    """A date or a time. Two different texts can be the same moment, so rules compare the parsed values."""


class _Amount(float):
    """A `Decimal` that a float spells exactly. It keeps the original for its trailing zeros."""

    original: decimal.Decimal


class Decimal(Shape):
    """A `decimal.Decimal`. Its canonical form is a number, so that rules can compare it and add it up."""

    name = "decimal"
    kinds = (int, float)

    def decode(self, value: Any) -> int | float:
        if isinstance(value, _Amount):
            return value
        with suppress(ArithmeticError, ValueError):
            if not isinstance(value, bool) and isinstance(value, str | int | float | decimal.Decimal):
                exact = decimal.Decimal(str(value))
                if exact.is_finite() and abs(exact.adjusted()) < _MAX_EXPONENT:
                    if exact.as_tuple().exponent == 0:
                        return int(exact)
                    if decimal.Decimal(str(amount := _Amount(exact))) == exact:
                        amount.original = exact
                        return amount
        raise self.mismatch(value)

    def from_word(self, word: str) -> int | float:
        return self.decode(word)

    def to_python(self, value: Any) -> decimal.Decimal:
        return value.original if isinstance(value, _Amount) else decimal.Decimal(str(value))

    def schema(self) -> Schema:
        return {"anyOf": [{"type": "number"}, {"type": "string"}]}

    def expectation(self) -> str:
        return "decimal (a number, with at most 15 significant digits if it has a fraction)"


class _Validated(dict[str, Any]):
    """A model's fields. It keeps the instance, since validating twice could give another value."""

    instance: object


class Model(Record):
    """A pydantic model. `attributes` are the Python names of `fields`, which go by their aliases."""

    def __init__(
        self, model: Any, fields: Sequence[Field], attributes: Sequence[str], extra: Shape | None
    ) -> None:
        super().__init__(model.__name__, fields, extra)
        self._model, self._attributes = model, attributes
        self._by_spelling = dict(zip(attributes, fields, strict=True)) | self._by_spelling

    def decode(self, value: Any) -> dict[str, Any]:
        if isinstance(value, _Validated) and isinstance(value.instance, self._model):
            return value
        instance = value if isinstance(value, self._model) else self._validate(super().decode(value))
        validated = _Validated(canonical(instance.model_extra or {}))
        validated.instance = instance
        for field, attribute in zip(self.fields, self._attributes, strict=True):
            try:
                validated[field.name] = field.shape.decode(getattr(instance, attribute))
            except Mismatch:  # A validator or a default has given it another type.
                validated[field.name] = canonical(instance.model_dump(mode="json").get(attribute))
        return validated

    def to_python(self, value: Any) -> Any:
        return getattr(self.decode(value), "instance")  # noqa: B009

    def _validate(self, given: Mapping[str, Any]) -> Any:
        try:
            return self._model.model_validate(super().to_python(given))
        except Exception as error:
            problems: Any = error.errors() if hasattr(error, "errors") else [{"msg": repr(error), "loc": ()}]
            raise Mismatch(f"{problems[0]['msg'].removesuffix('.')}.", *problems[0]["loc"]) from None


SHAPES: dict[object, Shape] = {
    datetime.datetime: Moment(
        "datetime", datetime.datetime.fromisoformat, "2025-01-31T09:00:00Z", "date-time"
    ),
    datetime.date: Moment("date", datetime.date.fromisoformat, "2025-01-31", "date"),
    datetime.time: Moment("time", datetime.time.fromisoformat, "09:00:00"),
    decimal.Decimal: Decimal(),
    uuid.UUID: Parsed("uuid", uuid.UUID, str(uuid.UUID(int=1)), "uuid"),
    **{
        kind: Parsed("path", kind, "/data/a.txt")
        for kind in (pathlib.Path, pathlib.PurePath, pathlib.PurePosixPath)
    },
}
