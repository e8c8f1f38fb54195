"""An MCP server's tools as a sandbox's functions, so that one script can make many calls."""

import asyncio
import base64
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from witbox._agents.extras import needs_extra
from witbox._errors import ToolError
from witbox._values.from_schema import SchemaFunction
from witbox_registry.errors import WitboxError

with needs_extra("mcp"):
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, types

__all__ = ["connect", "functions"]

_MAX_PAGES = 1000


async def functions(client: Client, *, prefix: str = "") -> dict[str, SchemaFunction]:
    """The tools of a connected client, to pass as `functions`. Each name gets `prefix` before it."""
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
