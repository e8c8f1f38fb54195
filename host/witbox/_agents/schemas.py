"""Tool definitions, as the model APIs shape them."""

from typing import Any

from witbox._agents.portable import for_gemini
from witbox._agents.toolkit import Toolkit
from witbox._setup import Setup
from witbox._values.shape import Schema
from witbox_registry.document import Entry


def tool_schemas(setup: Setup, shape: str, expose: str) -> list[dict[str, Any]]:
    Entry(shape, "shape").choice("openai", "openai-responses", "anthropic", "gemini")
    definitions = [
        {"name": name, "description": tool.description, **_parameters(shape, tool.input_schema)}
        for name, tool in Toolkit(setup, expose).tools.items()
    ]
    if shape == "openai":
        return [{"type": "function", "function": definition} for definition in definitions]
    if shape == "openai-responses":
        # Strict mode, the default there, refuses optional parameters.
        return [{"type": "function", **definition, "strict": False} for definition in definitions]
    return definitions


def _parameters(shape: str, schema: Schema) -> dict[str, Schema]:
    if shape != "gemini":
        return {"input_schema" if shape == "anthropic" else "parameters": schema}
    if not schema["properties"] and not schema.get("additionalProperties"):
        return {}
    return {"parameters": subset} if (subset := for_gemini(schema)) else {"parametersJsonSchema": schema}
