"""MCP in both directions: serving sandboxes, and a server's tools as a sandbox's functions."""

import asyncio
import base64
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from witbox._agents.extras import needs_extra
from witbox._errors import ToolError
from witbox._mcp.approval import approve
from witbox._mcp.sandboxes import Sandboxes
from witbox._methods import File
from witbox._prepared import Prepared
from witbox._setup import Setup, host_path
from witbox._values.from_schema import SchemaFunction
from witbox_registry.errors import WitboxError

with needs_extra("mcp"):
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, types

__all__ = ["connect", "functions", "serve", "serve_http"]

_MAX_PAGES = 1000


def serve(prepared: Prepared, *, expose: str = "both", state: File | None = None) -> None:
    """Offer a sandbox to one client, on standard input and output, until it leaves or a signal comes.

    Args:
        prepared: What the sandbox has. Unless it has an approver, the client's user is asked.
        expose: As for `Sandbox.instructions`.
        state: A snapshot to start from if it exists, and to save to after each call.
    """
    from witbox._mcp.saved import SavedSandbox
    from witbox._mcp.server import Handlers, serve_stdio

    setup = _asking(prepared)
    sandboxes = _unsaved(setup) if state is None else SavedSandbox(setup, host_path(state))
    serve_stdio(Handlers(sandboxes, expose).server)


def serve_http(
    prepared: Prepared,
    token: str,
    *,
    host: str = "127.0.0.1",
    port: int = 0,
    expose: str = "both",
    on_ready: Callable[[str], None] = lambda url: None,
) -> None:
    """Offer each HTTP client a sandbox of its own, until a signal comes.

    Args:
        prepared, expose: As for `serve`.
        token: What every request must have as its bearer token.
        host, port: Where to listen. Port 0 is any free one.
        on_ready: It gets the server's URL.

    Raises:
        WitboxError: The token is empty, or the address can't be listened on.
    """
    from witbox._mcp import http
    from witbox._mcp.server import Handlers

    if not token.strip():
        raise WitboxError("An MCP server on HTTP needs a token. Give it a long random string.")
    sandboxes = _unsaved(_asking(prepared))
    http.serve_http(Handlers(sandboxes, expose).server, sandboxes, host, port, token, on_ready)


def _asking(prepared: Prepared) -> Setup:
    """Unless it has an approver, it asks the client's user."""
    setup = prepared._setup
    return setup if setup.approve else Setup(setup.plan, {**setup.options, "approve": approve})


def _unsaved(setup: Setup) -> Sandboxes:
    if copies := [start for start, mount in setup.mounts.items() if mount.copy]:
        setup.progress.notice(
            f"Edits to {', '.join(copies)} are dropped when a client leaves. "
            "To review them, serve over stdio with a state file, as in `witbox mcp --state FILE`."
        )
    return Sandboxes(setup)


async def functions(client: Client, *, prefix: str = "") -> dict[str, SchemaFunction]:
    """The tools of a connected client, to pass as `functions`.

    Args:
        client: It must stay connected while they are used.
        prefix: What to put before each name.

    Raises:
        WitboxError: Two tools would get the same name.
    """
    found: dict[str, SchemaFunction] = {}
    for tool in await _list_tools(client):
        name = re.sub(r"[^\w.-]|^(?![A-Za-z_])", "_", prefix + tool.name, flags=re.ASCII)
        if name in found:
            raise WitboxError(f"The MCP server has two tools that would both be named {name}.")
        found[name] = _function(client, tool)
    return found


@contextmanager
def connect(client: Client, *, prefix: str = "") -> Iterator[dict[str, SchemaFunction]]:
    """`functions`, for a program with no event loop. It keeps `client` connected on a thread of its own."""
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())
        connection = portal.wrap_async_context_manager(client)
        try:
            connection.__enter__()
            # The caller's exceptions stay out of the client, which would wrap them in a group.
            stack.callback(connection.__exit__, None, None, None)
            found = portal.call(partial(functions, client, prefix=prefix))
        except Exception as error:
            raise WitboxError(f"Cannot get the MCP server's tools: {_root_cause(error)}") from error
        yield found


async def _list_tools(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
    raise WitboxError(f"The MCP server's list of tools goes on for more than {_MAX_PAGES:,} pages.")


def _function(client: Client, tool: types.Tool) -> SchemaFunction:
    loop = asyncio.get_running_loop()
    # MCP's SDKs wrap any result that isn't an object as {"result": ...}.
    members = (tool.output_schema or {}).get("properties")
    wrapped = isinstance(members, dict) and list(members) == ["result"]

    async def call(arguments: dict[str, Any]) -> Any:
        # The sandbox may await this on another loop than the one that the client lives on.
        request = asyncio.run_coroutine_threadsafe(client.call_tool(tool.name, arguments), loop)
        result = await asyncio.wrap_future(request)
        if result.is_error:
            texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
            raise ToolError("\n".join(texts) or "it failed", result.structured_content)
        if result.structured_content is None:
            return _content(result.content)
        return result.structured_content.get("result") if wrapped else result.structured_content

    return SchemaFunction(
        call,
        tool.description or "",
        tool.input_schema,
        tool.output_schema or {},
        "result" if wrapped else None,
    )


def _content(blocks: list[types.ContentBlock]) -> Any:
    values = list(map(_value, blocks))
    if values and all(isinstance(value, str) for value in values):
        return "\n".join(values)
    return values if len(values) > 1 else next(iter(values), None)


def _value(block: types.ContentBlock) -> Any:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case (
            types.ImageContent(data=data)
            | types.AudioContent(data=data)
            | types.EmbeddedResource(resource=types.BlobResourceContents(blob=data))
        ):
            return base64.b64decode(data)
    return block.model_dump(mode="json", by_alias=True, exclude_none=True)


def _root_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
