"""The library for code that runs inside a witbox sandbox.

The decorators return their function unchanged, so it can still be called and tested as plain Python.
"""

import os
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from witbox_guest import http
    from witbox_guest._setting import setting
    from witbox_guest._tools import tools

__all__ = ["ToolError", "command", "http", "secret", "setting", "tool", "tools"]

_Tool = TypeVar("_Tool", bound=Callable[..., Any])
_Command = TypeVar("_Command", bound=Callable[[list[str]], int | None])

_declared_tools: list[Callable[..., Any]] = []
_declared_commands: list[Callable[[list[str]], int | None]] = []


class ToolError(Exception):
    """A tool's own refusal. Its caller gets the message as an `err`, with no traceback."""


def tool(function: _Tool) -> _Tool:
    """Export a function. Its WIT comes from its type hints, and its help from its docstring."""
    _declared_tools.append(function)
    return function


def command(function: _Command) -> _Command:
    """Make `function(argv)` the package's command. It returns the exit status, or None for 0."""
    _declared_commands.append(function)
    return function


def secret(name: str) -> str:
    """What to put in an HTTP header for this secret. The sandbox swaps it for the value on the way out."""
    try:
        return os.environ[name]
    except KeyError:
        raise ToolError(f"There is no secret {name}. Add it to the sandbox's secrets.") from None


def __getattr__(name: str) -> Any:
    # Each of these adds an import to the component, so it is loaded only by code that asks for it.
    # The build follows the same rule: the name `x` lives in the module `_x`.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "http":
        return import_module(f"{__name__}.http")
    value = globals()[name] = getattr(import_module(f"{__name__}._{name}"), name)
    return value
