"""`tools`: the sandbox's tools and functions, called by name."""

import binascii
from typing import Any

from componentize_py_types import Err
from wit_world.imports import witbox_tools_calls as calls

from witbox_guest import ToolError
from witbox_guest._json import decode, encode
from witbox_guest._signatures import docstring_of, signature_of


class Denied(ToolError, PermissionError):
    """A grant or a rule forbids the call."""


class _Target:
    # A function, a tool, or a function of a tool. Its docstring is that function's.

    def __init__(self, name: str, function: str | None = None) -> None:
        self._name, self._function = name, function

    def __getattr__(self, name: str) -> "_Target":
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name: str) -> "_Target":
        return _Target(self._name, f"{self._function}.{name}" if self._function else name)

    def __dir__(self) -> list[str]:
        own = _identifier(self._name)
        return [_identifier(each) for name, each in calls.available() if each and _identifier(name) == own]

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        return self._send(encode([values, named] if values else named))

    def __repr__(self) -> str:
        return f"<{self._path()} of the sandbox>"

    def __get__(self, instance: object, owner: object = None) -> "_Target":
        return self  # With this, `help()` takes it for a function.

    @property
    def __name__(self) -> str:
        return self._path().rpartition(".")[2]

    @property
    def __signature__(self) -> Any:
        description = self._description()
        return description and signature_of(description)

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        if description := self._description():
            return docstring_of(description)
        return "\n".join(
            f"{name}{self[name].__signature__}" for name in ([] if self._function else dir(self))
        )

    def _path(self) -> str:
        return _identifier(".".join(filter(None, [self._name, self._function])))

    def _description(self) -> Any:
        """None if this is not a function that the program may call."""
        try:
            return self._send('"signature"')
        except ToolError:
            return None

    def _send(self, arguments: str) -> Any:
        try:
            reply = calls.call(self._name, self._function, arguments)
        except Err as refusal:
            kind = Denied if isinstance(refusal.value, calls.Failure_Denied) else ToolError
            raise kind(refusal.value.value) from None
        value = decode(reply.json)
        return _with_bytes(value, reply.binary) if reply.binary else value


class _Tools:
    """`tools.pay(5)`, `tools.hello.greet(name="Ada")` or `tools["acme:hello"].greet(name="Ada")`.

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
