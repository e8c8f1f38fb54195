"""Counting the memory that a guest's arguments take in the host, which can be fifty times their text."""

import re
from collections.abc import Mapping
from typing import Any

SMALL_TEXT = 16 << 10
"""Less text than this is covered by what each instance is charged anyway."""
_ITEM_COST, _CONTAINER_COST = 100, 150
"""Roughly what parsing, checking and passing on one item takes, and what a list or an object adds to that."""

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_STARTS_JSON = re.compile(r"(--[^=]*+=)?\s*+[\[{]")


def parsed_size(text: str) -> int:
    """Estimate what a word, which may be JSON, will take once it is parsed, without parsing it."""
    size = 2 * len(text)
    if _STARTS_JSON.match(text):
        start = 0
        for string in _STRING.finditer(text):
            size += _structure_size(text, start, string.start())
            start = string.end()
        size += _structure_size(text, start, len(text))
    return size


def parsed_strings_size(value: Any) -> int:
    """The same for all the strings in a value, any of which may be JSON."""
    if isinstance(value, str):
        return parsed_size(value)
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    return sum(map(parsed_strings_size, parts))


def _structure_size(text: str, start: int, end: int) -> int:
    containers = text.count("[", start, end) + text.count("{", start, end)
    return _ITEM_COST * text.count(",", start, end) + _CONTAINER_COST * containers
