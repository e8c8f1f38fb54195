"""Counting the memory that a guest's arguments take in the host, which can be fifty times their text."""

import re
from collections.abc import Mapping
from typing import Any

SMALL_TEXT = 16 << 10
"""Less text than this is covered by what each instance is charged anyway."""
_ITEM_COST, _CONTAINER_COST = 100, 150
"""Roughly what parsing, checking and passing on one item takes, and what a list or an object adds to that."""
_BYTE_COST = 32
"""wasmtime takes a `list<u8>` as a whole C value for each byte."""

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


def lowered_size(value: Any) -> int:
    """Estimate what the bytes in a value will take on their way into a tool."""
    if isinstance(value, bytes):
        return _BYTE_COST * len(value)
    if isinstance(value, Mapping):
        return sum(map(lowered_size, value.values()))
    return sum(map(lowered_size, value)) if isinstance(value, list) else 0


def _structure_size(text: str, start: int, end: int) -> int:
    containers = text.count("[", start, end) + text.count("{", start, end)
    return _ITEM_COST * text.count(",", start, end) + _CONTAINER_COST * containers
