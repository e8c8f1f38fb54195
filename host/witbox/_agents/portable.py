"""Narrowing a tool's JSON Schema to what model APIs take, since one refused tool fails the whole request.

A narrowed schema may allow more than the tool does. Every call is still checked against the real types.
"""

from typing import Any

from witbox._values.shape import Schema

_LARGEST = 2**31 - 1
"""APIs refuse bounds that overflow their own integers, and a model gains nothing from such a bound."""
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_COMBINATIONS = ("anyOf", "oneOf", "allOf")
_TABLES = ("properties", "$defs", "definitions")
_MAX_DEPTH = 64

_GEMINI_KEYS = {
    *("type", "title", "description", "default", "enum", "required", "pattern", "minimum", "maximum"),
    *("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"),
}


def portable(schema: Schema) -> Schema:
    """For a tool's parameters, which must be one plain object."""
    top = _narrowed(schema, 0)
    properties = top.get("properties", {})
    for key in _COMBINATIONS:
        for option in top.pop(key, ()):
            properties = option.get("properties", {}) | properties
    return top | {"type": "object", "properties": properties}


def _narrowed(given: object, depth: int) -> Schema:
    if not isinstance(given, dict) or depth > _MAX_DEPTH:
        return {}
    schema = {key: value for key, value in given.items() if not _is_refused(key, value)}
    for key in schema.keys() & _TABLES:
        members = schema[key].items() if isinstance(schema[key], dict) else ()
        schema[key] = {name: _narrowed(member, depth + 1) for name, member in members}
    for key in schema.keys() & _COMBINATIONS:
        schema[key] = [_narrowed(option, depth + 1) for option in _listed(schema[key])]
    if isinstance(schema.get("additionalProperties"), dict):
        schema["additionalProperties"] = _narrowed(schema["additionalProperties"], depth + 1)
    if places := _listed(schema.pop("prefixItems", None) or schema.get("items")):
        places = [_narrowed(place, depth + 1) for place in places]
        kinds = [place for number, place in enumerate(places) if place not in places[:number]]
        schema["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
        if kinds[1:]:
            order = f"In this order: {', '.join(map(_kind, places))}."
            schema["description"] = f"{schema.get('description', '')} {order}".lstrip()
    elif "array" in (schema.get("type"), *_listed(schema.get("type"))):
        schema["items"] = _narrowed(schema.get("items"), depth + 1)
    return schema


def _is_refused(key: str, value: Any) -> bool:
    if key in _BOUNDS:
        return not isinstance(value, int | float) or not -_LARGEST - 1 <= value <= _LARGEST
    if key == "pattern":  # Their regular expressions can't look around.
        return any(mark in str(value) for mark in ("(?!", "(?=", "(?<"))
    return key in ("not", "$schema")


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _kind(schema: Schema) -> str:
    return str(schema.get("type") or " or ".join(map(_kind, schema.get("anyOf", ()))) or "any value")


def for_gemini(schema: Schema) -> Schema | None:
    """A portable schema in Gemini's subset of OpenAPI. None if it needs more, as a map or `Any` does."""
    converted = {key: value for key, value in schema.items() if key in _GEMINI_KEYS}
    if "anyOf" in schema:
        present = [option for option in schema["anyOf"] if option.get("type") != "null"]
        options = [found for option in present if (found := for_gemini(option))]
        if not options or len(options) < len(present):
            return None
        nullable = {"nullable": True} if len(present) < len(schema["anyOf"]) else {}
        return (options[0] if len(options) == 1 else {"anyOf": options}) | converted | nullable
    kind = schema.get("type")
    if kind == "array":
        return converted | {"items": items} if (items := for_gemini(schema["items"])) else None
    if kind == "object":
        properties = {name: for_gemini(member) for name, member in schema.get("properties", {}).items()}
        is_whole = properties and all(properties.values()) and not schema.get("additionalProperties")
        return converted | {"properties": properties} if is_whole else None
    is_plain = kind in ("integer", "number", "boolean") and "enum" not in schema
    return converted if kind == "string" or is_plain else None
