"""The server's routes, and what all of its answers have in common."""

import logging

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from witbox_index import upload
from witbox_index.repository import Repository
from witbox_index.server.access import Gate
from witbox_index.server.files import JSON_FOLDERS, Files
from witbox_index.server.freshness import Freshness
from witbox_index.server.pages import Pages
from witbox_index.server.uploads import Uploads
from witbox_index.server.view import CurrentView
from witbox_registry.errors import WitboxError

_log = logging.getLogger(__name__)

_DEFAULT_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(repository: Repository, *, private: bool = False, url: str | None = None) -> ASGIApp:
    """It refreshes the index at once, and so refuses unless this machine can sign for it."""
    freshness, gate, view = Freshness(repository), Gate(repository, private), CurrentView(repository)
    files, pages = Files(repository.storage, private), Pages(view, repository.root, private, url)
    gzip = [Middleware(GZipMiddleware, compresslevel=5)]
    readable = {
        "/": pages.search,
        "/packages/{wanted}": pages.package,
        "/interfaces/{name:path}": pages.interface,
        **{f"/{folder}/{{rest:path}}": files.document for folder in JSON_FOLDERS},
    }
    routes = [
        *(Route(path, pages.without_slash) for path in ("/packages/{wanted}/", "/health/")),
        *(Route(path, gate.for_readers(answer), middleware=gzip) for path, answer in readable.items()),
        Route("/pieces/{name}", gate.for_readers(files.piece)),
        Route(upload.ROUTE, Uploads(repository, gate, view).receive, methods=["POST"]),
        Route("/health", freshness.health),
        Mount("/assets", StaticFiles(packages=[(__package__, "assets")])),
    ]

    def explain(request: Request, error: Exception) -> Response:
        if not isinstance(error, HTTPException):
            # Its text may name paths and keys, which are the operator's business alone.
            _log.error("%s %r failed: %s", request.method, request.url.path, error)
            error = HTTPException(500, "The index has a fault. Its server's log says more.")
        if "text/html" in request.headers.get("Accept", ""):
            return pages.error(request, error)
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    handlers = dict.fromkeys((HTTPException, WitboxError, OSError), explain)
    app = Starlette(routes=routes, exception_handlers=handlers, lifespan=freshness.kept)
    app.router.redirect_slashes = False  # Its redirects would leave the path that a proxy serves us under.
    return _with_default_headers(app)


def _with_default_headers(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, send_with_headers)

    return wrapped
