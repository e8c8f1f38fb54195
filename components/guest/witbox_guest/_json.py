"""Python values as the JSON that tools take and give."""

import binascii
import json
from collections.abc import Mapping
from typing import Any


def _plain(value: Any) -> Any:
    """It goes by attributes and by module names, so that it needn't import what a program doesn't use."""
    if isinstance(value, bytes | bytearray):
        return binascii.b2a_base64(value, newline=False).decode()
    if isinstance(value, set | frozenset):
        return sorted(value, key=lambda item: (0, item) if isinstance(item, int | float) else (1, str(item)))
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if hasattr(value, "_value_"):  # An enum's member.
        return value._value_
    if hasattr(value, "model_dump"):  # A pydantic model.
        return value.model_dump(mode="json")
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if type(value).__module__ in ("decimal", "pathlib", "uuid"):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be passed to a tool")


# `dumps` and `loads` spend longer on getting ready than on a small value.
encode, decode = json.JSONEncoder(default=_plain).encode, json.JSONDecoder().decode


def decode_object(text: str) -> dict[str, Any]:
    if not isinstance(value := decode(text), dict):
        raise ValueError(text)
    return value
