"""A sandbox for AI agents, made of signed WebAssembly components."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from witbox._agents.toolkit import ToolResult
    from witbox._async import AsyncSandbox
    from witbox._errors import Conflict, Denied, Diverged, FileError, LimitExceeded, Suspend, ToolError
    from witbox._files.changes import Change
    from witbox._files.listing import FileInfo
    from witbox._limits import Limits
    from witbox._prepared import Prepared
    from witbox._result import Denial, Result, Usage
    from witbox._rules import Call, Param, Rule
    from witbox._sandbox import Sandbox
    from witbox._values import ArgumentError
    from witbox_registry.errors import (
        CannotWrite,
        Expired,
        PackageNotFound,
        Revoked,
        Tampered,
        Unavailable,
        WitboxError,
    )

__all__ = [
    "ArgumentError",
    "AsyncSandbox",
    "Call",
    "CannotWrite",
    "Change",
    "Conflict",
    "Denial",
    "Denied",
    "Diverged",
    "Expired",
    "FileError",
    "FileInfo",
    "LimitExceeded",
    "Limits",
    "PackageNotFound",
    "Param",
    "Prepared",
    "Result",
    "Revoked",
    "Rule",
    "Sandbox",
    "Suspend",
    "Tampered",
    "ToolError",
    "ToolResult",
    "Unavailable",
    "Usage",
    "WitboxError",
]

_HOMES = {
    "witbox._agents.toolkit": "ToolResult",
    "witbox._async": "AsyncSandbox",
    "witbox._errors": "Conflict Denied Diverged FileError LimitExceeded Suspend ToolError",
    "witbox._files.changes": "Change",
    "witbox._files.listing": "FileInfo",
    "witbox._limits": "Limits",
    "witbox._prepared": "Prepared",
    "witbox._result": "Denial Result Usage",
    "witbox._rules": "Call Param Rule",
    "witbox._sandbox": "Sandbox",
    "witbox._values": "ArgumentError",
    "witbox_registry.errors": "CannotWrite Expired PackageNotFound Revoked Tampered Unavailable WitboxError",
}


def __getattr__(name: str) -> Any:
    """Import each name when it is first used, so that a program pays only for what it needs."""
    for module, names in _HOMES.items():
        if name in names.split():
            value = globals()[name] = getattr(import_module(module), name)
            return value
    raise AttributeError(f"module 'witbox' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
