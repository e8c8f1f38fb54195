"""Listing and calling a sandbox's tools, in every revision of MCP.

Up to 2025-11-25 a client has a connection, and that has a sandbox. From 2026-07-28 each request stands alone.
Over stdio there is still only one client. Over HTTP a call names its sandbox by a handle, or by a cookie.
"""

import asyncio
import base64
import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from witbox._agents.context import Context
from witbox._agents.excerpts import MAX_SHOWN
from witbox._agents.extras import needs_extra
from witbox._agents.instructions import instructions
from witbox._agents.tool import Tool, ToolResult
from witbox._agents.toolkit import Toolkit
from witbox._mcp import approval
from witbox._mcp.sandboxes import Sandboxes
from witbox._values import to_json
from witbox._values.shape import Schema
from witbox_registry.errors import WitboxError

with needs_extra("mcp"):
    from mcp import types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.stdio import stdio_server
    from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

SESSION_HEADER = "mcp-session-id"
COOKIE = "witbox-sandbox"

_HANDLE = {"type": "string", "description": "The sandbox's handle, once an earlier result has given you one."}
_EXCERPT = "witbox_excerpt"


class Handlers:
    """Answers a client's requests from the sandboxes of one `Setup`, whose approver is `approval.approve`."""

    def __init__(self, sandboxes: Sandboxes, expose: str) -> None:
        self._sandboxes, self._toolkit = sandboxes, Toolkit(sandboxes.setup, expose)
        self._round_trips = approval.RoundTrips()
        self._handle_key = "sandbox"
        while any(tool.signature.parameters.field(self._handle_key) for tool in self._toolkit.tools.values()):
            self._handle_key += "_id"
        self.server: Server[Any] = Server(
            "witbox",
            version=version("witbox"),
            instructions=instructions(sandboxes.setup, expose),
            lifespan=self._lifespan,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    @asynccontextmanager
    async def _lifespan(self, _: object) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self._sandboxes.close_all()

    async def _list_tools(self, request: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        handle = {self._handle_key: _HANDLE} if _needs_handle(request) else {}
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=name,
                    description=tool.description,
                    input_schema=_with_properties(tool.input_schema, handle),
                    output_schema=_with_properties(self._output_schema(name, tool), handle),
                    annotations=types.ToolAnnotations(read_only_hint=True) if tool.read_only else None,
                )
                for name, tool in self._toolkit.tools.items()
            ]
        )

    def _output_schema(self, name: str, tool: Tool) -> Schema:
        """Some clients show a model the structured result, so a long one is cut just as its text is."""
        if not self._toolkit.may_cut(name):
            return tool.output_schema
        excerpt = {"type": "string", "description": "In place of a result that is too long to show."}
        schema = _with_properties(tool.output_schema, {_EXCERPT: excerpt})
        required = schema.pop("required", [])
        return schema | {"anyOf": [{"required": required}, {"required": [_EXCERPT]}]}

    async def _call_tool(
        self, request: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        arguments = dict(call.arguments or {})
        try:
            if call.request_state is not None:
                return await self._round_trips.resume(call)
            handle, is_new = self._choose_sandbox(request, arguments)
            work = self._call(handle, call.name, arguments, announce=is_new)
            if not approval.can_ask(request):
                return await work
            if request.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS:
                return await self._round_trips.start(work, handle if call.name == "run" else None)
            approval.ASK.set(partial(approval.elicit, request))
            return await work
        except WitboxError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)

    def _choose_sandbox(
        self, request: ServerRequestContext[Any], arguments: dict[str, Any]
    ) -> tuple[str, bool]:
        """Its handle, and whether the model must be told that, having nothing else to find it again by."""
        http = request.request
        if not _needs_handle(request):
            self._sandboxes.add(handle := http.headers[SESSION_HEADER] if http else "stdio")
            return handle, False
        assert http is not None
        if given := arguments.pop(self._handle_key, None):
            if not isinstance(given, str) or given not in self._sandboxes:
                raise WitboxError(f"That sandbox has closed. Leave out `{self._handle_key}` for a new one.")
            return given, False
        if cookie := http.cookies.get(COOKIE):
            self._sandboxes.add(cookie)
            return cookie, False
        self._sandboxes.add(handle := http.state.new_handle, shares_budgets=True)
        return handle, True

    async def _call(
        self, handle: str, name: str, arguments: dict[str, Any], *, announce: bool
    ) -> types.CallToolResult:
        result = await self._sandboxes.use(
            handle, lambda box: self._toolkit.call(Context(box), name, arguments)
        )
        content, data = _content(result), result.data
        if self._toolkit.may_cut(name) and len(to_json(data).encode()) > 2 * MAX_SHOWN:
            data = {_EXCERPT: result.text}
        if announce:
            notice = f'[This is a new sandbox. To keep using it, pass {self._handle_key}="{handle}".]'
            content.append(types.TextContent(text=notice))
            data = data and {**data, self._handle_key: handle}
        return types.CallToolResult(content=content, structured_content=data, is_error=result.is_error)


def serve_stdio(server: Server[Any]) -> None:
    """Serve one client, until it closes standard input or a signal comes."""

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            serving = asyncio.create_task(
                server.run(incoming, outgoing, server.create_initialization_options())
            )
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, _exit_after, serving, 128 + number)
            await serving

    asyncio.run(serve())


def _exit_after(serving: asyncio.Task[None], status: int) -> None:
    """Cancelling closes the sandbox. An orderly exit would then wait for the SDK to read one more line."""
    serving.add_done_callback(lambda _: os._exit(status))
    serving.cancel()


def _needs_handle(request: ServerRequestContext[Any]) -> bool:
    return request.request is not None and request.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS


def _with_properties(schema: Schema, more: Schema) -> Schema:
    return schema | {"properties": schema.get("properties", {}) | more}


def _content(result: ToolResult) -> list[types.ContentBlock]:
    """A note on a file's content gets a block of its own, so that the first is the content alone."""
    data = result.data or {}
    note = f"[{data.get('note')}]"
    is_noted = result.text.endswith(note) and "content" in data
    texts = [result.text.removesuffix(note), note] if is_noted else [result.text]
    images = [(kind, base64.b64encode(image).decode()) for kind, image in result.images]
    return [
        *(types.TextContent(text=text) for text in texts),
        *(types.ImageContent(data=encoded, mime_type=kind) for kind, encoded in images),
    ]
