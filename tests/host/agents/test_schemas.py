"""Every tool's schema keeps to what each provider says that it takes."""

from dataclasses import dataclass
from typing import Any, Literal

import jsonschema
import pytest

GEMINI = {
    *(
        "type",
        "format",
        "title",
        "description",
        "nullable",
        "enum",
        "items",
        "properties",
        "required",
        "anyOf",
    ),
    *("default", "minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "pattern"),
}


@dataclass
class Point:
    at: tuple[int, str]
    label: str | None = None


def typed(points: list[Point], pair: tuple[float, float], data: bytes, mode: Literal["a", "b"] = "a"): ...
def loose(table: dict[str, int], anything: Any, items: list, level: Literal[1, 2]): ...


def parts(schema):
    yield schema
    extra = [schema.get("items"), schema.get("additionalProperties")]
    for inner in (*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *extra):
        if isinstance(inner, dict):
            yield from parts(inner)


@pytest.fixture
def box(open_box):
    return open_box("plain", functions={"typed": typed, "loose": loose})


def test_no_schema_has_what_anthropic_or_openai_refuse(box):
    schemas = {tool["name"]: tool["input_schema"] for tool in box.tool_schemas("anthropic")}
    for part in (part for schema in schemas.values() for part in parts(schema)):
        assert not part.keys() & {"prefixItems", "not"} and "(?!" not in part.get("pattern", "")
        assert part.get("type") != "array" or "items" in part
        assert max(abs(part.get("minimum", 0)), part.get("maximum", 0)) <= 2**31
    arguments = {"points": [{"at": [1, "a"]}], "pair": [1, 2], "data": "AA=="}
    jsonschema.validate(arguments, schemas["typed"])
    assert not box.call_tool("typed", arguments).is_error
    assert box.call_tool("typed", arguments | {"points": [{"at": ["a", 1]}]}).is_error


def test_gemini_gets_its_own_subset_where_that_can_say_it(box):
    tools = {tool.pop("name"): tool for tool in box.tool_schemas("gemini")}
    assert [name for name, tool in tools.items() if "parametersJsonSchema" in tool] == ["loose"]
    assert list(tools["plain__count"]) == ["description"]
    for part in (
        part for tool in tools.values() if "parameters" in tool for part in parts(tool["parameters"])
    ):
        assert part.keys() <= GEMINI and part.get("type") != "null"
        assert part.get("type") != "object" or part["properties"]
    label = tools["typed"]["parameters"]["properties"]["points"]["items"]["properties"]["label"]
    assert label == {"type": "string", "nullable": True}
