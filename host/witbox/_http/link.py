"""The loopback connection that carries one exchange's two bodies between a guest's store and the host.

Python can't make WASI streams, but wasmtime makes a pair for any request that it sends. So it sends one
here, and its body and its reply's body are what the guest writes and reads.
"""

import asyncio
import base64
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import suppress

import h11

from witbox._http.messages import Headers

_BLOCK = 256 << 10
_GREETING_SECONDS = 5
_PACKED = "packed"
"""The one trailer that http_helper.wat announces, and so can send. It holds all of the guest's."""


def pack_trailers(trailers: Headers) -> Headers:
    """Give the trailers to finish a link's request with."""
    lines = b"\n".join(b"%s:%s" % (name.encode(), value) for name, value in trailers)
    return [(_PACKED, base64.b64encode(lines))] if trailers else []


class Hangup(Exception):
    """The guest has let go of its end."""


class Link:
    """The host's end of that connection. It listens on a port of its own, for one request."""

    def __init__(self) -> None:
        self._listener = self._socket = socket.create_server(("127.0.0.1", 0))
        self._listener.setblocking(False)
        self._protocol = h11.Connection(h11.SERVER)
        self.authority = "{}:{}".format(*self._listener.getsockname())
        self.path = f"/{secrets.token_hex(16)}"
        """Any local program can connect, so the guest's store shows this token."""
        self.trailers: Headers = []
        """The request's, once its upload is over."""

    async def accept(self) -> None:
        greeting = f"POST {self.path} ".encode()
        while True:
            self._socket = await self._next_caller()
            with suppress(Hangup, TimeoutError):
                async with asyncio.timeout(_GREETING_SECONDS):
                    first = await self._read()
                if secrets.compare_digest(first[: len(greeting)], greeting):
                    break
            self._socket.close()
        self._listener.close()
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._protocol.receive_data(first)

    async def upload(self) -> AsyncIterator[bytes]:
        while not isinstance(event := self._protocol.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                self._protocol.receive_data(await self._read())
            elif isinstance(event, h11.Data):
                yield event.data
        for _, packed in event.headers:
            lines = (line.partition(b":") for line in base64.b64decode(packed).split(b"\n"))
            self.trailers = [(name.decode(), value) for name, _, value in lines]

    async def hangup(self) -> None:
        """Wait for it, once the upload is over."""
        with suppress(Hangup):
            await self._read()

    async def announce(self) -> None:
        """Make the guest's future ready."""
        await self._send(h11.Response(status_code=200, headers=[("connection", "close")]))

    async def write(self, data: bytes) -> None:
        await self._send(h11.Data(data))

    async def finish(self, trailers: Headers) -> None:
        """Closing without this tells the guest that the body was cut short."""
        await self._send(h11.EndOfMessage(headers=[(name.encode(), value) for name, value in trailers]))

    def close(self) -> None:
        self._listener.close()
        self._socket.close()

    async def _next_caller(self) -> socket.socket:
        """`loop.sock_accept` loses the connection and logs an error if it is cancelled just as one comes."""
        loop, knock = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._listener, knock.set)
        try:
            while True:
                await knock.wait()
                knock.clear()
                with suppress(BlockingIOError, ConnectionError):
                    caller, _ = self._listener.accept()
                    caller.setblocking(False)
                    return caller
        finally:
            loop.remove_reader(self._listener)

    async def _read(self) -> bytes:
        with suppress(ConnectionError):
            if data := await asyncio.get_running_loop().sock_recv(self._socket, _BLOCK):
                return data
        raise Hangup

    async def _send(self, event: h11.Event) -> None:
        try:
            await asyncio.get_running_loop().sock_sendall(self._socket, self._protocol.send(event) or b"")
        except ConnectionError:
            raise Hangup from None
