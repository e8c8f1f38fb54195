"""Fakes of the interfaces that the host provides."""

import base64
import json
import logging
from collections.abc import Callable, Mapping
from enum import Enum
from types import SimpleNamespace
from typing import Any, Self

from witbox_guest import ToolError
from witbox_guest.testing._bindings import NotFaked
from witbox_registry.errors import did_you_mean


class Settings:
    def __init__(self, declared: Mapping[str, str | None], given: Mapping[str, str]) -> None:
        for name, value in given.items():
            if name not in declared:
                hint = did_you_mean(name, declared) or " Add it to [settings] in witbox.toml."
                raise ValueError(f"The package has no setting {name}.{hint}")
            if not isinstance(value, str):
                raise ValueError(f"The setting {name} must be a str, as it is in a sandbox.")
        self._values = {name: value for name, value in {**declared, **given}.items() if value is not None}

    def get(self, key: str) -> str | None:
        return self._values.get(key)

    def get_all(self) -> list[tuple[str, str]]:
        return sorted(self._values.items())


class Logs:
    def __init__(self, package: str) -> None:
        self._package = package

    def log(self, level: Enum, context: str, message: str) -> None:
        number = logging.getLevelNamesMapping().get(level.name, logging.DEBUG - 5)
        text = ": ".join(filter(None, [self._package, context, message]))
        logging.getLogger(f"witbox.guest.{self._package}").log(number, "%s", text)


class Bucket:
    def __init__(self, values: dict[str, bytes]) -> None:
        self._values = values

    def get(self, key: str) -> bytes | None:
        return self._values.get(key)

    def set(self, key: str, value: bytes) -> None:
        self._values[key] = bytes(value)

    def delete(self, key: str) -> None:
        self._values.pop(key, None)

    def exists(self, key: str) -> bool:
        return key in self._values

    def list_keys(self, cursor: object) -> SimpleNamespace:
        return SimpleNamespace(keys=sorted(self._values), cursor=None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """There is nothing to let go of."""


class Store:
    def __init__(self, buckets: dict[str, dict[str, bytes]]) -> None:
        self._buckets = buckets

    def open(self, identifier: str) -> Bucket:
        return Bucket(self._buckets.setdefault(identifier, {}))


class Atomics:
    def increment(self, bucket: Bucket, key: str, delta: int) -> int:
        total = int(bucket.get(key) or 0) + delta
        bucket.set(key, b"%d" % total)
        return total


class Tools:
    """Arguments and results go through JSON, as they do in a sandbox."""

    def __init__(self, functions: Mapping[str, Callable[..., Any]]) -> None:
        self._functions = {name.replace("_", "-"): function for name, function in functions.items()}

    def available(self) -> list[tuple[str, str | None]]:
        parts = (name.partition(".") for name in self._functions)
        return [(target, function or None) for target, _, function in parts]

    def call(self, target: str, function: str | None, arguments: str) -> Any:
        from componentize_py_types import Err
        from wit_world.imports import witbox_tools_calls as calls

        name, given = ".".join(filter(None, [target, function])), json.loads(arguments)
        if given == "signature":
            raise Err(calls.Failure_Unknown(f"a fake of {name} has no description"))
        if (fake := self._functions.get(name.replace("_", "-"))) is None:
            raise NotFaked(f"The code called the tool {name}. Give a function for it in fake(tools=...).")
        values, named = given if isinstance(given, list) else ([], given)
        if not named and [type(value) for value in values] == [dict]:  # That gives the arguments by name.
            values, named = [], values[0]
        try:
            result = fake(*values, **named)
        except PermissionError as error:
            raise Err(calls.Failure_Denied(str(error))) from None
        except ToolError as error:
            raise Err(calls.Failure_Failed(str(error))) from None
        binary: list[str] = []
        return calls.Reply(json.dumps(_without_bytes(result, "", binary)), binary)


def _without_bytes(value: Any, pointer: str, binary: list[str]) -> Any:
    """Spell bytes in base64, and note in `binary` where they were."""
    if isinstance(value, bytes):
        binary.append(pointer)
        return base64.b64encode(value).decode()
    if isinstance(value, Mapping):
        steps = {key: str(key).replace("~", "~0").replace("/", "~1") for key in value}
        return {key: _without_bytes(item, f"{pointer}/{steps[key]}", binary) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_bytes(item, f"{pointer}/{place}", binary) for place, item in enumerate(value)]
    return value
