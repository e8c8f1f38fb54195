"""MCP's streamable HTTP transport, behind a bearer token."""

import asyncio
import hmac
import secrets
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from witbox._agents.extras import needs_extra
from witbox._mcp.sandboxes import IDLE_SECONDS, MAX_SANDBOXES, Sandboxes
from witbox._mcp.server import COOKIE, SESSION_HEADER
from witbox_registry.errors import WitboxError
from witbox_registry.listening import listen, url_of

with needs_extra("mcp"):
    from mcp import types
    from mcp.server import Server

_PATH = "/mcp"
_MAX_REQUEST = 32 << 20
_SECONDS_TO_FINISH = 3


def serve_http(
    server: Server[Any], sandboxes: Sandboxes, host: str, port: int, token: str, ready: Callable[[str], None]
) -> None:
    """Serve until a signal comes. On loopback, the SDK also refuses a foreign Host or Origin."""
    app = server.streamable_http_app(
        streamable_http_path=_PATH,
        host=host,
        max_sessions=MAX_SANDBOXES,
        max_request_body_size=_MAX_REQUEST,
        session_idle_timeout=IDLE_SECONDS,
    )
    config = uvicorn.Config(
        _Gate(app, token, sandboxes),
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    with listen(host, port) as listener:
        ready(url_of(host, listener) + _PATH)
        uvicorn.Server(config).run([listener])


class _Gate:
    """Lets through the requests that have the token, and ties each client's sandbox to its session."""

    def __init__(self, app: ASGIApp, token: str, sandboxes: Sandboxes) -> None:
        self._app, self._token, self._sandboxes = app, token.encode(), sandboxes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            closing = asyncio.create_task(self._sandboxes.close_idle_ones())
            try:
                await self._app(scope, receive, send)
            finally:
                closing.cancel()
        elif not self._has_token(request := Request(scope)):
            message = "Send the server's token in the header `Authorization: Bearer TOKEN`."
            body = {
                "jsonrpc": "2.0",
                "id": None,
                "error": {"code": types.INVALID_REQUEST, "message": message},
            }
            await JSONResponse(body, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        else:
            await self._serve(request, receive, send)

    def _has_token(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(
            token.strip().encode("latin-1"), self._token
        )

    async def _serve(self, request: Request, receive: Receive, send: Send) -> None:
        session = request.headers.get(SESSION_HEADER, "")
        request.state.new_handle = f"box-{secrets.token_hex(12)}"

        async def observe(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] < 300:
                headers = MutableHeaders(scope=message)
                if request.method == "DELETE":
                    await self._sandboxes.close(session)
                elif SESSION_HEADER in headers:
                    with suppress(WitboxError):  # Its first call will say so.
                        self._sandboxes.add(headers[SESSION_HEADER])
                elif not session and COOKIE not in request.cookies:
                    headers.append(
                        "set-cookie", f"{COOKIE}={request.state.new_handle}; HttpOnly; SameSite=Strict"
                    )
            await send(message)

        # As for the SDK, a session with a request or a stream open is not idle.
        with self._sandboxes.using(session) if session in self._sandboxes else nullcontext():
            await self._app(request.scope, receive, observe)
