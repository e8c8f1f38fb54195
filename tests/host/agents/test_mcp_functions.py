"""An MCP server's tools, called from a sandbox."""

import json
import sys
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters, types
from mcp.server import MCPServer, Server
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

import witbox.mcp
from witbox import AsyncSandbox, Param, Rule, Sandbox, WitboxError
from witbox._values.from_schema import SchemaFunction
from witbox._values.functions import signature_of

pytestmark = pytest.mark.anyio


class Ticket(BaseModel):
    title: str
    labels: list[str] = []
    parent: "Ticket | None" = None


@pytest.fixture
def tracker():
    server = MCPServer("tracker")
    server.filed = []

    @server.tool()
    def file_ticket(ticket: Ticket, priority: int = 3, team: Literal["web", "api"] | None = None) -> int:
        """File a ticket."""
        server.filed.append((ticket.title, priority, team))
        return len(server.filed)

    @server.tool()
    def get_ticket(number: int) -> Ticket:
        if number > len(server.filed):
            raise ToolError("no such ticket")
        return Ticket(title=server.filed[number - 1][0])

    @server.tool(name="2d.chart")
    def chart():
        return Image(data=b"\x89PNG", format="png")

    @server.tool(structured_output=False)
    def motto():
        return ["Fix it", "Ship it"]

    return server


async def test_one_script_makes_many_calls(tracker):
    async with Client(tracker) as client, AsyncSandbox(functions=await witbox.mcp.functions(client)) as box:
        result = await box.run("""
            for title in a b; do file_ticket --ticket "{\\"title\\": \\"$title\\"}" --team web; done
            get_ticket --number 2; motto; _2d.chart > chart.png; get_ticket --number 9""")
        assert tracker.filed == [("a", 3, "web"), ("b", 3, "web")]
        assert result.stdout == '1\n2\n{"title": "b", "labels": [], "parent": null}\nFix it\nShip it\n'
        assert result.exit_code == 1 and "no such ticket" in result.stderr
        assert await box.read("chart.png") == b"\x89PNG"

        usage = 'file_ticket --ticket <Ticket> [--priority <int>] [--team <"web" | "api">]'
        assert f"{usage} -> int: File a ticket." in await box.instructions()
        assert (
            "record Ticket { title: string, labels: list<string>" in (await box.run("file_ticket -h")).stdout
        )


def test_rules_hold_for_them_in_a_plain_sandbox(tracker):
    rule = Rule(Param("priority") <= 2, Param("ticket.title").starts_with("ok"), max_calls=1)
    with witbox.mcp.connect(Client(tracker), prefix="tracker.") as functions:
        with Sandbox(functions=functions, rules={"tracker.file_ticket": rule}) as box:

            def status(title, flags):
                return box.run(
                    f"tracker.file_ticket --ticket '{json.dumps({'title': title})}' {flags}"
                ).exit_code

            assert status("ok", "") == 126  # The rule sees the server's default.
            assert status("no", "--priority 1") == 126
            assert status("ok", "--priority high") == status("ok", "--priorty 1") == 2
            assert [status("ok", "--priority 1") for _ in range(2)] == [0, 126]
        with pytest.raises(WitboxError, match="Did you mean priority"):
            Sandbox(functions=functions, rules={"tracker.file_ticket": Rule(Param("priorty") < 1)})
    assert tracker.filed == [("ok", 1, None)]


async def test_every_page_of_tools_is_read():
    async def list_tools(context, request):
        page = int((request and request.cursor) or 0)
        tool = types.Tool(name=f"page/{page}", input_schema={"type": "object"})
        return types.ListToolsResult(tools=[tool], next_cursor=str(page + 1) if page < 2 else None)

    async with Client(Server("paged", on_list_tools=list_tools)) as client:
        assert list(await witbox.mcp.functions(client)) == ["page_0", "page_1", "page_2"]


def test_a_server_that_does_not_start_is_reported():
    client = Client(StdioServerParameters(command=sys.executable, args=["-c", "pass"]))
    with pytest.raises(WitboxError, match="Cannot get the MCP server's tools"), witbox.mcp.connect(client):
        pass


def described_by(schema):
    return signature_of("tool", SchemaFunction(dict, "", schema, schema))


def test_references_that_multiply_are_not_followed_for_ever():
    levels = {str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"}] * 3} for n in range(30)}
    signature = described_by({"properties": {"deep": {"$ref": "#/$defs/0"}}, "$defs": levels})
    assert signature.parse_flags(["--deep", "1"]) == {"deep": 1}


WORDS = st.sampled_from(["object", "array", "string", "null", "a", "#", "#/properties/a", "elsewhere#/a"])
KEYS = st.sampled_from(
    ["a", "type", "properties", "items", "enum", "const", "anyOf", "allOf", "$ref", "required", "default"]
)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(ANY_JSON)
def test_any_schema_gives_a_signature(schema):
    assert "--a" in described_by({"properties": {"a": schema}}).help()
