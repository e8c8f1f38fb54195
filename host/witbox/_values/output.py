"""Canonical values on their way out: as JSON, and as the shell prints them."""

import binascii
import json
import math
from collections.abc import Iterator
from typing import Any

_encode = json.JSONEncoder(ensure_ascii=False).encode


class Pairs(list[list[Any]]):
    """A tool's map. It is a list of keys with their values, as in WIT, but a model is shown an object."""


def with_objects(value: Any) -> Any:
    """A canonical value, with a dict in place of each of its `Pairs`."""
    if isinstance(value, Pairs | dict):
        return {key: with_objects(item) for key, item in dict(value).items()}
    return [with_objects(item) for item in value] if isinstance(value, list) else value


def to_plain(value: Any) -> Any:
    """With only what JSON has: bytes become base64, and NaN and the infinities become strings."""
    match value:
        case bytes():
            return binascii.b2a_base64(value, newline=False).decode()
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case list():
            return [to_plain(item) for item in value]
        case dict():
            return {key: to_plain(item) for key, item in value.items()}
    return value


def to_json(value: object) -> str:
    """One line of JSON, which can always be encoded as UTF-8."""
    text = _encode(to_plain(value))
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def binary_pointers(value: object) -> list[str]:
    """JSON Pointers to the strings in `to_json(value)` that stand for bytes."""
    return list(_pointers(value, ""))


def _pointers(value: object, prefix: str) -> Iterator[str]:
    if isinstance(value, bytes):
        yield prefix
    elif isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(item, bytes | list | dict):
                yield from _pointers(item, f"{prefix}/{str(key).replace('~', '~0').replace('/', '~1')}")


def to_output(value: object) -> bytes:
    """Nothing for None, bytes as they are, a string as a line, and the rest as a line of JSON."""
    if value is None or isinstance(value, bytes):
        return value or b""
    text = value if isinstance(value, str) else to_json(value)
    try:
        line = text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        line = text.encode(errors="backslashreplace")
    return line if line.endswith(b"\n") else line + b"\n"
