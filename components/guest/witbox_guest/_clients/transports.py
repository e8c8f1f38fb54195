"""httpx's two default transports. With no threads, the asynchronous one does a request at a time too."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from witbox_guest import http
from witbox_guest._http import Reply, Timeouts


def adapt_httpx(module: ModuleType) -> None:
    class Body(module.SyncByteStream, module.AsyncByteStream):  # type: ignore[name-defined, misc]
        def __init__(self, reply: Reply) -> None:
            self._reply = reply

        def __iter__(self) -> Iterator[bytes]:
            with _errors_of(module):
                yield from iter(self._reply.chunk, b"")

        async def __aiter__(self) -> AsyncIterator[bytes]:
            for chunk in self:
                yield chunk

        def close(self) -> None:
            self._reply.close()

        async def aclose(self) -> None:
            self.close()

    def send(request: Any, content: bytes) -> Any:
        limits = request.extensions.get("timeout", {})
        headers = [(name.decode(), value) for name, value in request.headers.raw]
        body = content if content or "content-length" in request.headers else None
        with _errors_of(module):
            timeouts = Timeouts(connect=limits.get("connect"), silence=limits.get("read"))
            reply = Reply(request.method, str(request.url), headers, body, timeouts)
        return module.Response(reply.status, headers=reply.headers, stream=Body(reply))

    class HTTPTransport(module.BaseTransport):  # type: ignore[name-defined, misc]
        def __init__(self, *_: object, **__: object) -> None:
            """Pools, proxies and certificates are the host's business."""

        def handle_request(self, request: Any) -> Any:
            return send(request, request.read())

    class AsyncHTTPTransport(module.AsyncBaseTransport):  # type: ignore[name-defined, misc]
        __init__ = HTTPTransport.__init__

        async def handle_async_request(self, request: Any) -> Any:
            return send(request, await request.aread())

    vars(module).update(HTTPTransport=HTTPTransport, AsyncHTTPTransport=AsyncHTTPTransport)


@contextmanager
def _errors_of(httpx: ModuleType) -> Iterator[None]:
    try:
        yield
    except (http.Denied, http.Unreachable) as error:
        raise httpx.ConnectError(str(error)) from None
    except http.Timeout as error:
        kind = httpx.ReadTimeout if error.code == "ConnectionReadTimeout" else httpx.ConnectTimeout
        raise kind(str(error)) from None
    except http.Error as error:
        kind = httpx.UnsupportedProtocol if error.code == "HttpRequestUriInvalid" else httpx.ReadError
        raise kind(str(error)) from None
