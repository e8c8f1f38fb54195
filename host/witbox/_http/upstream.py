"""Talking to a server: finding its address, connecting to just that, and naming what goes wrong."""

import asyncio
import errno
import os
import re
import socket
import ssl
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing, contextmanager
from functools import lru_cache
from ipaddress import ip_address

import httpx

from witbox._http.addresses import Address
from witbox._http.messages import (
    MAX_HEADERS,
    MAX_TRAILERS,
    Failure,
    Head,
    Headers,
    Reply,
    Request,
    Tail,
    size_of,
)
from witbox._http.trailers import Trailers
from witbox._http.waiting import first_of
from witbox._runtime import threads
from witbox_registry.errors import WitboxError

PROXY_VARIABLE = "WITBOX_HTTP_PROXY"

_CONNECTION_HEADERS = {
    *("connection", "host", "http2-settings", "keep-alive", "proxy-authenticate", "proxy-authorization"),
    *("proxy-connection", "te", "transfer-encoding", "upgrade"),
}
"""They are the gateway's business, and WASI keeps them from guests."""
_ATTEMPT_SECONDS = 5
"""How long to wait for one address while there are others to try."""
_CODES: dict[type[BaseException], str] = {
    ssl.SSLCertVerificationError: "TLS-certificate-error",
    ConnectionRefusedError: "connection-refused",
    httpx.ConnectTimeout: "connection-timeout",
    TimeoutError: "connection-read-timeout",
    httpx.ProxyError: "destination-unavailable",
    httpx.InvalidURL: "HTTP-request-URI-invalid",
    httpx.ProtocolError: "HTTP-protocol-error",
    ssl.SSLError: "TLS-protocol-error",
}
"""The first to be among an error's causes names it."""


def proxy() -> str | None:
    """Only our own variable counts. A proxy looks names up itself, so using one is the owner's choice."""
    url = os.environ.get(PROXY_VARIABLE)
    if url and not re.fullmatch(r"https?://(\S+@)?[\w.:\[\]-]+/?", url):
        raise WitboxError(f"{PROXY_VARIABLE} must be a URL such as http://proxy.example.com:3128.")
    return url or None


async def resolve(request: Request) -> list[Address]:
    """Empty if the name has no address."""
    lookup = threads.submit(lambda: socket.getaddrinfo(request.host, request.port, type=socket.SOCK_STREAM))
    try:
        async with asyncio.timeout(request.timeouts.connect):
            await first_of(lookup)
        return list(dict.fromkeys(ip_address(found[4][0]) for found in lookup.result()))
    except TimeoutError:
        raise Failure("DNS-timeout") from None
    except OSError:
        return []


async def send(
    request: Request, headers: Headers, body: bytes, addresses: Sequence[Address], via: str | None
) -> Reply:
    """The reply's head, and then its body as it comes. Without a proxy, the name is never looked up."""
    trusted = _authorities(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"), request.scheme)
    hosts = [request.host] if via else list(map(str, addresses))
    trailers = Trailers(_for_server(request.trailers))
    if request.trailers:
        announced = ", ".join(dict(request.trailers)).title().encode()
        kept = [entry for entry in headers if entry[0] not in ("content-length", "trailer")]
        headers = [*kept, ("trailer", announced)]
    with _named_failures():
        async with httpx.AsyncHTTPTransport(verify=trusted, proxy=via) as transport:
            response = await _first_to_answer(transport, request, headers, body, trailers, hosts)
            async with aclosing(response):
                yield _head(response)
                chunks = response.aiter_raw()
                while chunk := await _next_chunk(chunks, request.timeouts.between_bytes):
                    yield chunk
    if received := _for_guest(trailers.received, MAX_TRAILERS, "HTTP-protocol-error"):
        yield Tail([entry for entry in received if entry[0] != "content-length"])


async def _next_chunk(chunks: AsyncIterator[bytes], seconds: float) -> bytes:
    async with asyncio.timeout(seconds):
        return await anext(chunks, b"")


async def _first_to_answer(
    transport: httpx.AsyncHTTPTransport,
    request: Request,
    headers: Headers,
    body: bytes,
    trailers: Trailers,
    hosts: list[str],
) -> httpx.Response:
    timeouts = request.timeouts

    async def attempt(host: str, patience: float) -> httpx.Response:
        outgoing = httpx.Request(
            request.method,
            httpx.URL(scheme=request.scheme, host=host, port=request.port, raw_path=request.path.encode()),
            headers=[(b"Host", request.authority.encode()), *_for_server(headers)],
            content=trailers.framed(body),
            extensions={
                "sni_hostname": request.host.removesuffix("."),
                "timeout": {"connect": patience},
                "trace": trailers.trace,
            },
        )
        return await transport.handle_async_request(outgoing)

    async with asyncio.timeout(timeouts.first_byte):
        for host in hosts[:-1]:
            try:
                return await attempt(host, min(timeouts.connect, _ATTEMPT_SECONDS))
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in _causes(error)):
                    raise
        return await attempt(hosts[-1], timeouts.connect)


def _for_server(headers: Headers) -> list[tuple[bytes, bytes]]:
    """WASI forgets the case of names, and some servers expect the usual one."""
    return [
        (name.title().encode(), value.strip()) for name, value in headers if name not in _CONNECTION_HEADERS
    ]


def _head(response: httpx.Response) -> Head:
    headers = [(name.decode().lower(), value) for name, value in response.headers.raw]
    if response.status_code == 101:
        raise Failure("HTTP-protocol-error")
    return Head(response.status_code, _for_guest(headers, MAX_HEADERS, "HTTP-response-header-section-size"))


def _for_guest(fields: Headers, limit: int, too_large: str) -> Headers:
    if any(re.search(rb"[\0-\x08\n-\x1f\x7f]", value) for _, value in fields):
        raise Failure("HTTP-protocol-error")
    if size_of(fields) > limit:
        raise Failure(too_large)
    return [entry for entry in fields if entry[0] not in _CONNECTION_HEADERS]


@lru_cache(maxsize=4)
def _authorities(file: str | None, folder: str | None, scheme: str) -> ssl.SSLContext:
    """httpx reads the two variables itself. They are arguments so that a change is noticed."""
    if scheme == "http":
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # It goes unused, and loading any takes a while.
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise WitboxError(
            f"Cannot read certificates from {file or folder}: {error.strerror}. Correct SSL_CERT_FILE."
        ) from None


@contextmanager
def _named_failures() -> Iterator[None]:
    try:
        yield
    except (httpx.TransportError, httpx.InvalidURL, OSError) as error:
        raise Failure(_code(error)) from None


def _code(error: BaseException) -> str:
    causes = list(_causes(error))
    for kind, code in _CODES.items():
        if any(isinstance(cause, kind) for cause in causes):
            return code
    if any(getattr(cause, "errno", 0) in (errno.ENETUNREACH, errno.EHOSTUNREACH) for cause in causes):
        return "destination-IP-unroutable"
    return "destination-unavailable" if isinstance(error, httpx.ConnectError) else "connection-terminated"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
