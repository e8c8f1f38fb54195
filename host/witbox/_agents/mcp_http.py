"""MCP's streamable HTTP transport, behind a bearer token."""

import hmac
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from witbox._agents.extras import needs_extra
from witbox_registry.listening import listen, url_of

with needs_extra("mcp"):
    from mcp import types
    from mcp.server import Server
    from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

_PATH = "/mcp"
_MAX_CONNECTIONS = 1000
_MAX_REQUEST = 32 << 20
_IDLE_SECONDS = 30 * 60
_SECONDS_TO_FINISH = 3


def serve_http(server: Server[Any], host: str, port: int, token: str, ready: Callable[[str], None]) -> None:
    """Serve until a signal comes. On loopback, the SDK also refuses a foreign Host or Origin."""
    app = server.streamable_http_app(
        streamable_http_path=_PATH,
        host=host,
        max_sessions=_MAX_CONNECTIONS,
        max_request_body_size=_MAX_REQUEST,
        session_idle_timeout=_IDLE_SECONDS,
    )
    config = uvicorn.Config(
        _Gate(app, token),
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    with listen(host, port) as listener:
        ready(url_of(host, listener) + _PATH)
        uvicorn.Server(config).run([listener])


class _Gate:
    """Lets through the requests that have the token, in a revision of MCP that has connections."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Response | None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(
            token.strip().encode("latin-1"), self._token
        ):
            message = "Send the server's token in the header `Authorization: Bearer TOKEN`."
            return _error(
                401, {"code": types.INVALID_REQUEST, "message": message}, {"WWW-Authenticate": "Bearer"}
            )
        revision = headers.get("mcp-protocol-version")
        if revision is None or revision in HANDSHAKE_PROTOCOL_VERSIONS:
            return None
        error = {
            "code": types.UNSUPPORTED_PROTOCOL_VERSION,
            "message": "Each connection has a sandbox of its own, so begin with `initialize`.",
            "data": {"supported": HANDSHAKE_PROTOCOL_VERSIONS, "requested": revision},
        }
        return _error(400, error)


def _error(status: int, error: dict[str, Any], headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status, headers)
