"""`tools`: the sandbox's tools and functions, called by name."""

import binascii
import json
from typing import Any

from componentize_py_types import Err
from wit_world.imports import witbox_tools_calls as calls

from witbox_guest import ToolError


class Denied(ToolError, PermissionError):
    """A grant or a rule forbids the call."""


class _Target:
    """A function, a tool, or a function of a tool."""

    def __init__(self, name: str, function: str | None = None) -> None:
        self._name, self._function = name, function

    def __getattr__(self, name: str) -> "_Target":
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name: str) -> "_Target":
        return _Target(self._name, f"{self._function}.{name}" if self._function else name)

    def __dir__(self) -> list[str]:
        return [
            _identifier(function) for name, function in calls.available() if function and name == self._name
        ]

    def __call__(self, arguments: dict[str, Any] | None = None, /, **named: Any) -> Any:
        if not isinstance(arguments, dict | None):
            raise TypeError(f"{self._function or self._name} takes its arguments by name")
        text = _encode({**arguments, **named} if arguments else named)
        try:
            reply = calls.call(self._name, self._function, text)
        except Err as refusal:
            kind = Denied if isinstance(refusal.value, calls.Failure_Denied) else ToolError
            raise kind(refusal.value.value) from None
        value, _ = _decode(reply.json)
        return _with_bytes(value, reply.binary) if reply.binary else value


class _Tools:
    """`tools.pay(amount=5)`, `tools.hello.greet(name="Ada")` or `tools["acme:hello"].greet(name="Ada")`.

    A failed call raises `ToolError`. A denied one is also a `PermissionError`.
    """

    def __getattr__(self, name: str) -> _Target:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Target(name)

    def __getitem__(self, name: str) -> _Target:
        return _Target(name)

    def __dir__(self) -> list[str]:
        return list({_identifier(name) for name, _ in calls.available()})


tools = _Tools()


def _identifier(name: str) -> str:
    return name.replace("-", "_")


def _plain(value: Any) -> Any:
    if isinstance(value, bytes | bytearray):
        return binascii.b2a_base64(value, newline=False).decode()
    if isinstance(value, set | frozenset):
        return list(value)
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if hasattr(value, "_value_"):  # An enum's member.
        return value._value_
    raise TypeError(f"a {type(value).__name__} cannot be passed to a tool")


# `dumps` and `loads` spend longer on getting ready than on a small value.
_encode, _decode = json.JSONEncoder(default=_plain).encode, json.JSONDecoder().raw_decode


def _with_bytes(value: Any, pointers: list[str]) -> Any:
    root = {"": value}
    for pointer in pointers:
        holder: Any = None
        place: Any = root
        key: Any = None
        for step in pointer.split("/"):
            key = int(step) if isinstance(place, list) else step.replace("~1", "/").replace("~0", "~")
            holder, place = place, place[key]
        holder[key] = binascii.a2b_base64(place)
    return root[""]
