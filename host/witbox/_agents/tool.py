"""One tool, in terms that every model API and framework has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from witbox._sandbox import Sandbox
from witbox._values import Signature
from witbox._values.shape import Schema


@dataclass(frozen=True)
class ToolResult:
    """The answer to a model's tool call."""

    text: str
    """What to show the model."""
    is_error: bool = False
    data: dict[str, Any] | None = None
    """The same as a JSON object, unless there is only an error's message."""


@dataclass(frozen=True)
class Tool:
    description: str
    signature: Signature
    output_schema: Schema
    use: Callable[[Sandbox, Mapping[str, Any]], ToolResult]
    """It takes canonical arguments, and may raise `WitboxError`."""
    read_only: bool = False
