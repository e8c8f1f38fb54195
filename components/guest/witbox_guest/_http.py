"""One request on `wasi:http`, with no redirects, defaults or decoding. Every client here builds on it."""

import io
import re
from binascii import b2a_base64
from collections.abc import Iterable
from contextlib import ExitStack
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from componentize_py_types import Err
from wit_world.imports import wasi_clocks_monotonic_clock as clock
from wit_world.imports import wasi_http_outgoing_handler as handler
from wit_world.imports import wasi_http_types as types
from wit_world.imports import wasi_io_poll as poll
from wit_world.imports import wasi_io_streams as streams

from witbox_guest.http import Denied, Error, Timeout, Unreachable

BLOCK = 256 << 10

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_REDIRECTS = (301, 302, 303, 307, 308)
_HOSTS_OWN_HEADERS = {
    *("connection", "content-length", "expect", "host", "http2-settings", "keep-alive", "proxy-authenticate"),
    *("proxy-authorization", "proxy-connection", "te", "transfer-encoding", "upgrade"),
}
_LONGEST_WAIT = 1e9
_CAUSES: dict[str, tuple[type[Error], str]] = {
    "HttpRequestDenied": (Denied, "the sandbox's grants do not allow this request"),
    "DestinationIpProhibited": (Denied, "the sandbox's grants do not allow that private address"),
    "DnsError": (Unreachable, "the host's name cannot be resolved"),
    "ConnectionRefused": (Unreachable, "the connection was refused"),
    "DestinationUnavailable": (Unreachable, "the host cannot be reached"),
    "DestinationIpUnroutable": (Unreachable, "there is no route to the host"),
    "TlsCertificateError": (Unreachable, "the sandbox does not trust the server's certificate"),
    "TlsProtocolError": (Unreachable, "the TLS handshake failed"),
    "DnsTimeout": (Timeout, "timed out looking up the host's name"),
    "ConnectionTimeout": (Timeout, "timed out connecting"),
    "ConnectionReadTimeout": (Timeout, "timed out waiting for the server"),
    "ConnectionTerminated": (Error, "the connection was lost"),
    "HttpProtocolError": (Error, "the server sent no valid reply"),
    "HttpResponseIncomplete": (Error, "the reply was cut short"),
    "HttpResponseContentCoding": (Error, "the reply's content encoding is unsupported"),
    "HttpRequestMethodInvalid": (Error, "the method is invalid or unsupported"),
    "HttpRequestUriInvalid": (Error, "this is not a valid http or https URL"),
    "HttpRequestUriTooLong": (Error, "the URL is too long"),
    "HttpRequestHeaderSectionSize": (Error, "the headers are too large"),
    "HttpResponseHeaderSectionSize": (Error, "the reply's headers are too large"),
    "HeaderInvalid": (Error, "a header has a character that HTTP does not allow"),
}

_unclosed: set[ExitStack] = set()
"""WASI traps if a resource goes before its children, so the collector must never be the one to drop them."""


class Timeouts(NamedTuple):
    """Seconds, or None for as long as the sandbox allows."""

    connect: float | None = None
    silence: float | None = None
    total: float | None = None


class Reply(io.RawIOBase):
    """It sends a request, and then reads as the reply's body."""

    def __init__(
        self,
        method: str,
        url: str,
        headers: Iterable[tuple[str, bytes]],
        body: bytes | None,
        timeouts: Timeouts,
    ) -> None:
        self._resources = ExitStack()
        _unclosed.add(self._resources)
        self._label, self._silence, self._ended = f"{method} {url}", timeouts.silence, False
        try:
            self._deadline = [] if timeouts.total is None else [self._own(_timer(timeouts.total))]
            response = self._own(self._response(self._send(method, url, headers, body, timeouts.connect)))
            self.status: int = response.status()
            with response.headers() as fields:
                self.headers: list[tuple[str, bytes]] = fields.entries()
            self._stream = self._own(self._own(response.consume()).stream())
            self._readable = self._own(self._stream.subscribe())
        except BaseException:
            self.close()
            raise

    def header(self, name: str) -> str | None:
        """The first with this name, which must be in lower case."""
        return next((value.decode(errors="replace") for key, value in self.headers if key == name), None)

    def head(self) -> list[bytes]:
        """As lines of HTTP/1.1. WASI drops the server's phrase and the case of names, so we guess."""
        lines = [f"HTTP/1.1 {self.status} {_PHRASES.get(self.status, '')}\r\n".encode()]
        return lines + [b"%s: %s\r\n" % (name.title().encode(), value) for name, value in self.headers]

    def redirect(self, url: str) -> str | None:
        """Where this reply from `url` leads, if it is a redirect."""
        location = self.header("location")
        try:
            return urljoin(url, location) if location and self.status in _REDIRECTS else None
        except ValueError:
            raise self._error("HttpProtocolError") from None

    def redirects_to_get(self, method: str) -> bool:
        return method != "HEAD" if self.status == 303 else self.status in (301, 302) and method == "POST"

    def chunk(self, limit: int = BLOCK) -> bytes:
        """What has arrived of the body. It is empty only at the end."""
        while limit and not self._ended:
            if self.closed:
                raise ValueError("the response is closed")
            if self._deadline and self._deadline[0].ready():
                raise self._error("ConnectionReadTimeout")
            try:
                data: bytes = self._stream.read(limit)
            except Err as failure:
                self._ended = True
                self._release()
                if isinstance(failure.value, streams.StreamError_Closed):
                    break
                raise self._error("HttpResponseIncomplete") from None
            if data:
                return data
            self._await(self._readable)
        return b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.chunk(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(self.chunk, b""))

    def close(self) -> None:
        self._release()
        super().close()

    def _send(
        self,
        method: str,
        url: str,
        headers: Iterable[tuple[str, bytes]],
        body: bytes | None,
        patience: float | None,
    ) -> Any:
        entries = [(name, value) for name, value in headers if name.lower() not in _HOSTS_OWN_HEADERS]
        if body is not None:
            entries.append(("content-length", b"%d" % len(body)))
        try:
            request = types.OutgoingRequest(types.Fields.from_list(entries))
        except Err:
            raise self._error("HeaderInvalid") from None
        try:
            request.set_method(types.Method_Other(method))
        except Err:
            raise self._error("HttpRequestMethodInvalid") from None
        try:
            _address(request, url)
        except (Err, ValueError):
            raise self._error("HttpRequestUriInvalid") from None
        options = types.RequestOptions()
        options.set_connect_timeout(None if patience is None else _nanoseconds(patience))
        outgoing = request.body() if body else None
        try:
            future = self._own(handler.handle(request, options))
        except Err as failure:
            raise self._error(_code(failure.value)) from None
        if body:
            _upload(outgoing, body)
        return future

    def _response(self, future: Any) -> Any:
        with future.subscribe() as settled:
            self._await(settled)
        outcome = future.get().value
        if isinstance(outcome, Err):
            raise self._error(_code(outcome.value))
        return outcome.value

    def _await(self, event: Any) -> None:
        with ExitStack() as timers:
            pause = [] if self._silence is None else [timers.enter_context(_timer(self._silence))]
            if 0 not in poll.poll([event, *self._deadline, *pause]):
                raise self._error("ConnectionReadTimeout")

    def _own(self, resource: Any) -> Any:
        return self._resources.enter_context(resource)

    def _release(self) -> None:
        self._resources.close()
        _unclosed.discard(self._resources)

    def _error(self, code: str) -> Error:
        kind, cause = _CAUSES.get(code, (Error, code))
        error = kind(f"{self._label}: {cause}")
        error.code = code
        return error


def basic_authorization(user: bytes, password: bytes) -> str:
    return "Basic " + b2a_base64(user + b":" + password, newline=False).decode()


def origin(url: str) -> tuple[str, str]:
    """Credentials follow a redirect only while this stays the same."""
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.rpartition("@")[2].lower()


def _address(request: Any, url: str) -> None:
    scheme, authority = origin(url)
    if scheme not in ("http", "https") or not authority:
        raise ValueError(url)
    if not authority.isascii():
        host, colon, port = authority.partition(":")
        authority = host.encode("idna").decode() + colon + port
    parts = urlsplit(url)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    request.set_scheme(types.Scheme_Https() if scheme == "https" else types.Scheme_Http())
    request.set_authority(authority)
    request.set_path_with_query(
        re.sub(r"[^!-~]+", lambda run: quote(run[0], errors="surrogateescape"), target)
    )


def _upload(outgoing: Any, body: bytes) -> None:
    try:
        with outgoing.write() as stream, stream.subscribe() as writable:
            sent = 0
            while sent < len(body):
                if room := stream.check_write():
                    stream.write(body[sent : sent + room])
                    sent += room
                else:
                    writable.block()
        types.OutgoingBody.finish(outgoing, None)
    except Err:
        pass  # The response tells what went wrong.


def _timer(seconds: float) -> Any:
    return clock.subscribe_duration(_nanoseconds(seconds))


def _nanoseconds(seconds: float) -> int:
    return int(min(max(seconds, 0), _LONGEST_WAIT) * 1e9)


def _code(case: object) -> str:
    return type(case).__name__.removeprefix("ErrorCode_")
