"""Changing a sandbox.toml, and leaving its comments and layout as they are."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from witbox_registry.document import Entry, parse_toml
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.files import SandboxFiles

_NEW_FILE = "[packages]\n"


class Editor:
    """Applies each change to the text and to the parsed tables, and refuses it if the two then differ."""

    def __init__(self, files: SandboxFiles) -> None:
        self._path = files.path
        self._original = self._text = _NEW_FILE if files.text is None else files.text
        self.tables: dict[str, Any] = parse_toml(self._text, str(files.path)).value
        self.description()

    @property
    def text(self) -> str:
        if self._text != self._original and "\r\n" in self._original:
            return self._text.replace("\r\n", "\n").replace("\n", "\r\n")
        return self._text

    def description(self) -> Description:
        return Description.read(Entry(self.tables, str(self._path)), self._path.parent)

    def set(self, *path: str, value: object) -> None:
        table = self.tables
        for key in path[:-1]:
            table = table.setdefault(key, {})
        if table.get(path[-1]) != value:
            table[path[-1]] = value
            self._edit(path, value)

    def delete(self, *path: str) -> None:
        table = self.tables
        for key in path[:-1]:
            table = table.get(key, {})
        if table.pop(path[-1], None) is not None:
            self._edit(path, None)

    def _edit(self, path: tuple[str, ...], value: object) -> None:
        with suppress(TOMLKitError, ValueError):
            text = _edited(self._text, path, value)
            if _pruned(tomllib.loads(text)) == _pruned(self.tables):
                self._text = text
                return
        place = Entry(None, str(self._path), path)
        raise place.error(f"witbox cannot edit this as it is laid out. Write it as a [{path[0]}] table.")


def _edited(text: str, path: tuple[str, ...], value: object) -> str:
    """Edit only the table concerned, as tomlkit takes the comment above a header for the end of the last."""
    sections = _sections(text)
    depths = [_depth(tomllib.loads(section), path) for section in sections]
    target = max(range(len(sections)), key=lambda place: (depths[place], place))
    for place, section in enumerate(sections):
        if place == target or depths[place] == len(path):
            sections[place] = _edited_section(section, path, value if place == target else None)
    return "".join(section for section in sections if section.strip())


def _sections(text: str) -> list[str]:
    """The text, cut before each header and the comment and blank lines above it. Each part is TOML."""
    lines = text.removesuffix("\n").split("\n")
    sections, start = [], 0
    for cut in (number for number, line in enumerate(lines) if line.lstrip().startswith("[")):
        while cut > start and lines[cut - 1].lstrip().startswith("#"):
            cut -= 1
        while cut > start and not lines[cut - 1].strip():
            cut -= 1
        section = "".join(f"{line}\n" for line in lines[start:cut])
        with suppress(tomllib.TOMLDecodeError):  # The bracket was inside a list or a string.
            if tomllib.loads(section):
                sections.append(section)
                start = cut
    return [*sections, "".join(f"{line}\n" for line in lines[start:])]


def _depth(table: object, path: tuple[str, ...]) -> int:
    """How many of the path's keys are there."""
    if path and isinstance(table, Mapping) and path[0] in table:
        return 1 + _depth(table[path[0]], path[1:])
    return 0


def _edited_section(text: str, path: tuple[str, ...], value: object) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for depth, key in enumerate(path[:-1], start=1):
        if key not in table:
            inline = isinstance(table, InlineTable)
            table[key] = tomlkit.inline_table() if inline else tomlkit.table(depth < len(path) - 1)
        table = table[key]
    if value is None:
        del table[path[-1]]
    else:
        table[path[-1]] = _inline(value)
    return tomlkit.dumps(document)


def _inline(value: object) -> Any:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table


def _pruned(tables: Mapping[str, Any]) -> dict[str, Any]:
    """Without empty tables, whose headers come and go with their last entries."""
    inner = {key: _pruned(value) if isinstance(value, Mapping) else value for key, value in tables.items()}
    return {key: value for key, value in inner.items() if value != {}}
