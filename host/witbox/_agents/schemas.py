"""Tool definitions, as the model APIs shape them."""

from typing import Any

from witbox._agents.toolkit import Toolkit
from witbox._setup import Setup
from witbox_registry.document import Entry


def tool_schemas(setup: Setup, shape: str, expose: str) -> list[dict[str, Any]]:
    Entry(shape, "shape").choice("openai", "openai-responses", "anthropic")
    schema_key = "input_schema" if shape == "anthropic" else "parameters"
    definitions = [
        {"name": name, "description": tool.description, schema_key: tool.signature.input_schema}
        for name, tool in Toolkit(setup, expose).tools.items()
    ]
    if shape == "openai":
        return [{"type": "function", "function": definition} for definition in definitions]
    if shape == "openai-responses":
        # Strict mode, the default there, refuses optional parameters.
        return [{"type": "function", **definition, "strict": False} for definition in definitions]
    return definitions
