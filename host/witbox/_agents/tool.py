"""One tool, in terms that every model API and framework has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from witbox._agents.context import Context
from witbox._agents.portable import portable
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
    images: list[tuple[str, bytes]] = field(default_factory=list, repr=False, hash=False)
    """Pictures to show the model, each as its media type and its content."""


@dataclass(frozen=True)
class Tool:
    """What a model is told about a tool, and how its calls are carried out."""

    description: str
    signature: Signature
    output_schema: Schema
    use: Callable[[Context, Mapping[str, Any]], ToolResult]
    """It takes canonical arguments, and may raise `WitboxError`."""
    read_only: bool = False

    @property
    def input_schema(self) -> Schema:
        return portable(self.signature.input_schema)
