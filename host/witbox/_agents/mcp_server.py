"""The MCP server behind `witbox mcp`.

It speaks the revisions of MCP that begin with a handshake. The later, stateless ones have no connection for
a sandbox to belong to, and cannot ask for approval during a call. Clients fall back by themselves.
"""

import asyncio
import os
import signal
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any

from witbox._agents.extras import needs_extra
from witbox._agents.instructions import instructions
from witbox._agents.toolkit import Toolkit
from witbox._async import AsyncSandbox
from witbox._awaiting import on_thread
from witbox._rules import Call
from witbox._sandbox import Sandbox
from witbox._setup import Setup
from witbox._values import to_json

with needs_extra("mcp"):
    from mcp import types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.runner import serve_loop
    from mcp.server.stdio import stdio_server

_REQUEST: ContextVar[ServerRequestContext[Any]] = ContextVar("request")


def create_server(setup: Setup, expose: str) -> Server[Any]:
    """Give `setup` the approver `elicit_approval`."""
    toolkit = Toolkit(setup, expose)
    listing = [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=tool.signature.input_schema,
            output_schema=tool.output_schema,
            annotations=types.ToolAnnotations(read_only_hint=True) if tool.read_only else None,
        )
        for name, tool in toolkit.tools.items()
    ]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing)

    async def call_tool(
        request: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        _REQUEST.set(request)
        box = await _sandbox_of(request, setup)._sandbox()
        result = await on_thread(lambda: toolkit.call(box, call.name, call.arguments))
        return types.CallToolResult(
            content=[types.TextContent(text=result.text)],
            structured_content=result.data,
            is_error=result.is_error,
        )

    return Server(
        "witbox",
        version=version("witbox"),
        instructions=instructions(setup, expose),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def elicit_approval(call: Call) -> bool:
    """Ask the user of the client whose request led to this call."""
    request = _REQUEST.get()
    capabilities = request.session.client_capabilities
    if capabilities is None or capabilities.elicitation is None:
        return False
    # The user must see all of the call, so invisible characters are spelled out and nothing is cut.
    arguments = "".join(one if one.isprintable() else ascii(one)[1:-1] for one in to_json(call.arguments))
    answer = await request.session.elicit_form(
        f"Allow {call.target} with {arguments}?",
        {"type": "object", "properties": {}},
        related_request_id=request.request_id,
    )
    return answer.action == "accept"


def serve_stdio(server: Server[Any]) -> None:
    """Serve one client, until it closes standard input or a signal comes."""

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            serving = asyncio.create_task(serve_loop(server, incoming, outgoing, lifespan_state=None))
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, _exit_after, serving, 128 + number)
            await serving

    asyncio.run(serve())


def _exit_after(serving: asyncio.Task[None], status: int) -> None:
    """Cancelling closes the sandbox. An orderly exit would then wait for the SDK to read one more line."""
    serving.add_done_callback(lambda _: os._exit(status))
    serving.cancel()


def _sandbox_of(request: ServerRequestContext[Any], setup: Setup) -> AsyncSandbox:
    """A connection's sandbox opens at its first call, and closes with it."""
    connection = request.session._connection  # The SDK documents this object, but has no accessor for it yet.
    box: AsyncSandbox | None = connection.state.get("sandbox")
    if box is None:
        box = connection.state["sandbox"] = AsyncSandbox._opened_by(lambda: Sandbox._from_setup(setup))
        connection.exit_stack.push_async_callback(box.close)
    return box
