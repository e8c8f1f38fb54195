"""Trailers to and from a server. httpx has no notion of them, so this works on the connection beneath it."""

from collections.abc import AsyncIterator, Mapping
from typing import Any

import h11

from witbox._http.messages import Headers

_LAST_CHUNK = b"0\r\n\r\n"
_MAX_EVENT = 100 << 10
"""As httpx has it, so that both give up on the same replies."""


class Trailers:
    """Give `trace` to one request, as the extension of that name."""

    def __init__(self, outgoing: list[tuple[bytes, bytes]]) -> None:
        self.received: Headers = []
        """It is complete once the reply's body has been read."""
        self._outgoing = outgoing
        self._stream: Any = None
        self._body_sent = False
        self._parser: h11.Connection | None = None

    def framed(self, body: bytes) -> bytes | AsyncIterator[bytes]:
        """The content for httpx. Only a chunked body can have trailers, and an iterator is sent as one."""
        return self._chunks(body) if self._outgoing else body

    async def trace(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self._stream = details["return_value"]
        elif event == "http11.send_request_headers.started" and details["request"].method != b"CONNECT":
            self._parser = h11.Connection(h11.CLIENT, _MAX_EVENT)
            self._parser.send(
                h11.Request(method=details["request"].method, target="/", headers=[("host", "")])
            )
            self._read_stream, self._stream.read = self._stream.read, self._read
            self._write_stream, self._stream.write = self._stream.write, self._write

    async def _chunks(self, body: bytes) -> AsyncIterator[bytes]:
        if body:
            yield body
        self._body_sent = True

    async def _write(self, data: bytes, timeout: float | None = None) -> None:
        if self._body_sent and data == _LAST_CHUNK:
            data = b"0\r\n%s\r\n" % b"".join(b"%s: %s\r\n" % entry for entry in self._outgoing)
        await self._write_stream(data, timeout)

    async def _read(self, size: int, timeout: float | None = None) -> bytes:
        data: bytes = await self._read_stream(size, timeout)
        try:
            if self._parser and not self._follow(self._parser, data):
                self._parser = None
        except h11.RemoteProtocolError:  # httpx is about to find the same.
            self._parser = None
        return data

    def _follow(self, parser: h11.Connection, data: bytes) -> bool:
        """Parse more of the reply, and say whether trailers may still come."""
        parser.receive_data(data)
        while (event := parser.next_event()) is not h11.NEED_DATA:
            if isinstance(event, h11.EndOfMessage):
                self.received = [(name.decode(), value) for name, value in event.headers]
            is_chunked = isinstance(event, h11.Response) and b"transfer-encoding" in dict(event.headers)
            if not (is_chunked or isinstance(event, h11.Data | h11.InformationalResponse)):
                return False
        return True
