"""A stand-in for the socket under `http.client` and urllib3, which speak HTTP/1.1 to it as to a server."""

import io
from ssl import SSLCertVerificationError, SSLError
from types import ModuleType
from typing import Any

from witbox_guest import http
from witbox_guest._http import Reply, Timeouts

_TLS_ERRORS = {"TlsCertificateError": SSLCertVerificationError, "TlsProtocolError": SSLError}


class Socket:
    """It carries one request, and sends it as soon as it is whole."""

    def __init__(self, scheme: str, host: str, port: int, timeout: object) -> None:
        self._origin = f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
        self._written = bytearray()
        self._outcome: Reply | http.Error = http.Error("the request's body is shorter than it declares")
        self.settimeout(timeout)

    def settimeout(self, timeout: object) -> None:
        self._timeout = timeout if isinstance(timeout, int | float) else None

    def sendall(self, data: bytes) -> None:
        self._written += data
        if request := _parse(self._written):
            method, target, headers, body = request
            url = self._origin + target if target.startswith("/") else target
            self._written.clear()
            try:
                self._outcome = Reply(method, url, headers, body, Timeouts(silence=self._timeout))
            except http.Timeout as timeout:
                self._outcome = timeout  # Callers expect it when they read.
            except http.Error as error:
                if error.code in _TLS_ERRORS:
                    raise _TLS_ERRORS[error.code](str(error)) from None
                raise

    def makefile(self, mode: str) -> io.BufferedIOBase:
        if isinstance(self._outcome, Reply):
            return io.BufferedReader(_Received(self._outcome))
        return io.BufferedReader(_Failed(self._outcome))

    def close(self) -> None:
        """The response outlives its connection, and closes what they share."""


class _Received(io.RawIOBase):
    """A reply as a server would have written it."""

    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._head = io.BytesIO(b"".join([*reply.head(), b"Connection: close\r\n\r\n"]))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._reply.readinto(buffer)

    def close(self) -> None:
        self._reply.close()
        super().close()


class _Failed(io.RawIOBase):
    def __init__(self, error: http.Error) -> None:
        self._error = error

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        raise self._error


def _parse(data: bytearray) -> tuple[str, str, list[tuple[str, bytes]], bytes | None] | None:
    """None until the request is whole."""
    end = data.find(b"\r\n\r\n")
    if end < 0:
        return None
    first, *lines = bytes(data[:end]).split(b"\r\n")
    headers = [
        (name.decode().lower(), value.strip()) for name, _, value in (x.partition(b":") for x in lines)
    ]
    framing, start, body = dict(headers), end + 4, None
    if b"chunked" in framing.get("transfer-encoding", b"").lower():
        if not data.endswith(b"\r\n0\r\n\r\n") or (body := _unchunked(data, start)) is None:
            return None
    elif "content-length" in framing:
        size = int(framing["content-length"])
        if len(data) < start + size:
            return None
        body = bytes(data[start : start + size])
    method, target, _ = first.decode("latin-1").split(" ")
    return method, target, headers, body


def _unchunked(data: bytearray, at: int) -> bytes | None:
    chunks: list[bytearray] = []
    while (end := data.find(b"\r\n", at)) >= 0:
        size = int(data[at:end], 16)
        if not size:
            return b"".join(chunks)
        chunks.append(data[end + 2 : end + 2 + size])
        at = end + size + 4
    return None


def _connect_by(connection_class: Any, scheme: str) -> None:
    def connect(connection: Any) -> None:
        connection.sock = Socket(scheme, connection.host, connection.port, connection.timeout)

    connection_class.connect = connect


def adapt_http_client(module: ModuleType) -> None:
    _connect_by(module.HTTPConnection, "http")
    _connect_by(module.HTTPSConnection, "https")


def adapt_urllib3(module: ModuleType) -> None:
    adapt_http_client(module)
    module.HTTPConnection.is_connected = False  # So its pool starts each request afresh.
    module.HTTPSConnection.is_verified = True
