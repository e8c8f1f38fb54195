"""Settings: plain values that a package declares, and that a sandbox's owner may set."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping

from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.frozen import frozen
from witbox_registry.names import quoted

MAX_SETTINGS = 1000
"""For one package."""
MAX_VALUE = 64 << 10


@frozen
class Setting:
    default: str | None = None
    description: str = ""

    @classmethod
    def read(cls, entry: Entry) -> Setting:
        """A table, or just the default."""
        if not isinstance(entry.value, Mapping):
            return cls(read_value(entry))
        fields = entry.fields("default", "description")
        default = read_value(fields["default"]) if "default" in fields else None
        return cls(default, fields.get("description", "").text(1000))

    def to_json(self) -> dict[str, str]:
        default = {} if self.default is None else {"default": self.default}
        return default | ({"description": self.description} if self.description else {})


def read_declared(table: Entry) -> dict[str, Setting]:
    """The [settings] of a witbox.toml."""
    return {name: Setting.read(entry) for name, entry in by_name(table).items()}


def describe_settings(declared: Mapping[str, Setting]) -> list[str]:
    """A line for each, for people."""
    return [
        (f"{name} (no default)" if one.default is None else f"{name} = {json.dumps(one.default)}")
        + (f": {one.description}" if one.description else "")
        for name, one in declared.items()
    ]


def by_name(table: Entry) -> dict[str, Entry]:
    """The entries of a table whose keys are the names of settings."""
    if len(table.table()) > MAX_SETTINGS:
        raise table.error(f"a package may have at most {MAX_SETTINGS:,} settings.")
    return table.keyed(_parse_name)


def read_value(entry: Entry) -> str:
    """Values are text. A number isn't converted, since its spelling would be lost: 1.10 is 1.1."""
    if isinstance(entry.value, int | float):
        raise entry.error('the value must be text. Put it in quotes, as in "30" or "true".')
    if re.search("[\0\ud800-\udfff]", text := entry.text(MAX_VALUE)):
        raise entry.error("the value must be text, with no NUL and no half of a surrogate pair.")
    return text


def _parse_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.:/-]{0,127}", text, re.ASCII):
        raise WitboxError(f"{quoted(text)} cannot name a setting. Use up to 128 letters, digits, _ and -.")
    return text
