"""The strict reader for TOML, JSON and Python values. Every error names the file and the field.

fields = read_toml(path).fields("name", "tags")
name = fields["name"].parsed(Name.parse)
tags = fields.get("tags", []).each(str)
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.names import quoted

MAX_SIZE = 4 << 20
MAX_KEY_PARTS = 32
MAX_TOML_ITEMS = 100_000
"""Keys, values and tables. tomllib can spend a kilobyte on each, and the square of a dotted key's length."""

# A closing quote is optional here, so that text which lacks one is still passed over only once.
_TOML_TOKEN = r"""(?x)
      \#.*
    | (?P<dot>\.)
    | (?P<word> "{3} (?:[^"\\] | \\[\s\S]? | "(?!""))*+ "{0,5} | '{3} (?:[^'] | '(?!''))*+ '{0,5}
              | " (?:[^"\\\n] | \\.?)*+ "? | ' [^'\n]*+ '? | [\w-]++ | [\[{])
"""

_Parsed = TypeVar("_Parsed")


class Entry:
    """One value, and where it came from."""

    __slots__ = ("path", "source", "value")

    def __init__(self, value: Any, source: str, path: tuple[str | int, ...] = ()) -> None:
        self.value = value
        self.source = source
        self.path = path

    def error(self, problem: str) -> WitboxError:
        place = "".join(map(_step, self.path)).removeprefix(".")
        return WitboxError(f"{self.source}: {place}: {problem}" if place else f"{self.source}: {problem}")

    def expected(self, what: str) -> WitboxError:
        return self.error(f"expected {what}, but found {_described(self.value)}.")

    def text(self, limit: int = 4096) -> str:
        if not isinstance(self.value, str):
            raise self.expected("a string")
        if len(self.value) > limit:
            raise self.error(f"this is longer than {limit:,} characters. Shorten it.")
        return self.value

    def boolean(self) -> bool:
        if not isinstance(self.value, bool):
            raise self.expected("true or false")
        return self.value

    def integer(self, least: int = 0, most: int = (1 << 63) - 1) -> int:
        if not isinstance(self.value, int) or isinstance(self.value, bool) or self.value < least:
            raise self.expected(f"a whole number of at least {least}")
        if self.value > most:
            raise self.error(f"this is more than {most:,}.")
        return self.value

    def choice(self, *choices: str) -> str:
        if not isinstance(self.value, str) or self.value not in choices:
            raise self.expected(" or ".join(map(json.dumps, choices)))
        return self.value

    def parsed(self, parse: Callable[[str], _Parsed]) -> _Parsed:
        """A string, through a parser that raises `WitboxError`."""
        text = self.text()
        try:
            return parse(text)
        except WitboxError as error:
            raise self.error(str(error)) from None

    def elements(self) -> list[Entry]:
        if not isinstance(self.value, list | tuple):
            raise self.expected("a list")
        return [self.child(place, value) for place, value in enumerate(self.value)]

    def each(self, parse: Callable[[str], _Parsed]) -> tuple[_Parsed, ...]:
        """A list of strings, each through `parse`."""
        return tuple(element.parsed(parse) for element in self.elements())

    def table(self) -> dict[str, Entry]:
        """A table whose keys are the writer's own."""
        return {key: self.child(key, value) for key, value in self._mapping().items()}

    def keyed(self, parse: Callable[[str], _Parsed]) -> dict[_Parsed, Entry]:
        """A table, with each key through `parse`."""
        entries: dict[_Parsed, Entry] = {}
        for written, entry in self.table().items():
            key = Entry(written, self.source, self.path).parsed(parse)
            if entries.setdefault(key, entry) is not entry:
                raise entry.error(f"{key} is given twice. Keep one.")
        return entries

    def fields(self, *known: str) -> Fields:
        """A table that may have only the `known` keys."""
        for key in self._mapping():
            if key not in known:
                hint = did_you_mean(key[:100].lower(), known) or f" The keys are {', '.join(known)}."
                raise self.error(f"unknown key {quoted(key)}.{hint}")
        return Fields(self)

    def open_fields(self) -> Fields:
        """A table that may have keys that aren't read, as in a format that others define."""
        self._mapping()
        return Fields(self)

    def check_format(self, newest: int) -> None:
        """Check the `format` key. Call it before `fields`, as a newer format may have new keys."""
        number = self.open_fields()["format"].integer(least=1)
        if number > newest:
            raise self.error(f"this has format {number}, and witbox reads up to {newest}. Upgrade witbox.")

    def child(self, step: str | int, value: object) -> Entry:
        return Entry(value, self.source, (*self.path, step))

    def _mapping(self) -> Mapping[str, Any]:
        if not isinstance(self.value, Mapping):
            raise self.expected("a table")
        for key in self.value:
            if not isinstance(key, str):
                raise self.expected("a table")
        return self.value


class Fields:
    """A table whose keys have been checked."""

    def __init__(self, whole: Entry) -> None:
        self._whole = whole
        self._values: Mapping[str, Any] = whole.value

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def __getitem__(self, key: str) -> Entry:
        if key not in self._values:
            raise self._whole.error(f"the key {key!r} is missing. Add it.")
        return self._whole.child(key, self._values[key])

    def get(self, key: str, default: object) -> Entry:
        return self._whole.child(key, self._values.get(key, default))

    def optional(self, key: str, parse: Callable[[str], _Parsed]) -> _Parsed | None:
        return self[key].parsed(parse) if key in self._values else None


def read_text(path: Path, limit: int = MAX_SIZE) -> str:
    try:
        if path.exists() and not path.is_file():
            raise WitboxError(f"{path} is not a file.")
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise WitboxError(f"Cannot read {path}: {error.strerror}.") from None
    text = _decoded(data, str(path), limit)
    return text if "\n" in text else text.replace("\r", "\n")  # Some editors end lines with CR alone.


def read_toml(path: Path, limit: int = MAX_SIZE) -> Entry:
    return parse_toml(read_text(path, limit), str(path))


def parse_toml(text: str, source: str) -> Entry:
    import tomllib

    _check_toml_size(text, source)
    try:
        return Entry(tomllib.loads(text), source)
    except ValueError as error:
        place = re.search(r"at line (\d+), column (\d+)", str(error))
        advice = syntax_advice(text, int(place[1]), int(place[2])) if place else ""
        raise WitboxError(f"{source} is not valid TOML: {error}.{advice}") from None
    except RecursionError:
        raise WitboxError(f"{source} is nested too deeply.") from None


def parse_json(data: bytes | str, source: str, limit: int = MAX_SIZE) -> Entry:
    text = data if isinstance(data, str) else _decoded(data, source, limit)
    try:
        return Entry(json.loads(text, object_pairs_hook=_unique, parse_constant=_no_constant), source)
    except ValueError as error:
        raise WitboxError(f"{source} is not valid JSON: {error}.") from None
    except RecursionError:
        raise WitboxError(f"{source} is nested too deeply.") from None


def syntax_advice(text: str, line: int, column: int) -> str:
    """A sentence on what pasting or habit has left at this place in TOML or JSON, if it is a usual thing."""
    row = text.split("\n")[line - 1]
    before, rest = row[: column - 1], row[column - 1 :]
    if rest.startswith("```"):
        return " Remove the ``` lines around it."
    if re.match("[\u2018\u2019\u201c\u201d]", rest):
        return ' That is a curly quote. Type " instead.'
    if rest and not rest[0].isascii() and not rest[0].isprintable():
        return f" That is the invisible character U+{ord(rest[0]):04X}. Delete it, or type a plain space."
    if "\\" in before[-2:] + rest[:1]:
        return " Inside double quotes, write each backslash twice."
    if re.fullmatch(r"\s*\[*(\w+\.)?[\w-]+", before) and re.match(r":[\w-]", rest):
        return ' A key with a colon needs quotes, as in "acme:hello".'
    return ""


def _check_toml_size(text: str, source: str) -> None:
    items, parts, after_dot = 0, 0, False
    for token in re.finditer(_TOML_TOKEN, text):
        if token.lastgroup == "word":
            items, parts = items + 1, parts + 1 if after_dot else 1
        after_dot = token.lastgroup == "dot"
        if parts > MAX_KEY_PARTS:
            line = text.count("\n", 0, token.start()) + 1
            raise WitboxError(f"{source}: line {line} has a key of over {MAX_KEY_PARTS} parts. Shorten it.")
        if items > MAX_TOML_ITEMS:
            raise WitboxError(f"{source} has over {MAX_TOML_ITEMS:,} keys and values. Remove some.")


def _decoded(data: bytes, source: str, limit: int) -> str:
    if len(data) > limit:
        raise WitboxError(f"{source} is larger than the limit of {limit:,} bytes.")
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise WitboxError(f"{source}: line {line} is not UTF-8 text. Save the file as UTF-8.") from None


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Two readers may take different values of a repeated key, and a signature must mean one thing."""
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("an object has the same key twice")
    return table


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")


def _step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if re.fullmatch(r"[\w-]{1,100}", step, re.ASCII) else f".{json.dumps(step[:100])}"


def _described(value: object) -> str:
    match value:
        case str():
            return quoted(value)
        case int() if value.bit_length() > 64:
            return "a huge number"
        case None | bool() | int() | float():
            return json.dumps(value)
        case Mapping():
            return "a table"
    return f"a {type(value).__name__}"
