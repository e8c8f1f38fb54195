"""Sending a permitted request: to a checked address, with secrets in it, and with none in its reply."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace

from witbox._http import fields, upstream
from witbox._http.addresses import is_public
from witbox._http.credentials import Redactor, fill, mentioned
from witbox._http.messages import Failure, Head, Headers, Reply, Request, Tail
from witbox._http.permit import Permit
from witbox._setup import Setup
from witbox_registry.errors import WitboxError
from witbox_registry.http_scope import HttpScope

_BLOCK = 256 << 10
_SHORT = 64 << 10


async def fetch(
    setup: Setup, permit: Permit, body: bytes, secrets: Sequence[str], trailers: Headers
) -> Reply:
    request, proxy = replace(permit.request, trailers=trailers), upstream.proxy()
    secrets = [*mentioned(request.headers, secrets), *fields.asked_for(request, body, setup.secrets, secrets)]
    addresses = await upstream.resolve(request)
    if not addresses and not proxy:
        raise Failure("DNS-error")
    addresses = addresses and permit.reachable(addresses)
    if addresses and not any(map(is_public, addresses)):
        proxy = None
    else:
        for name in secrets:
            permit.check_exposure(name)

    values = {name: setup.secrets.value(name) for name in secrets}
    headers = [(name, fill(value, values)) for name, value in request.headers]
    path, filled = fields.fill(request, body, setup.secrets, values, values.__getitem__)
    if len(filled) != len(body):
        headers = _without(headers, "content-length")
    known = _known_to_host(setup, request) | values
    if known:
        headers = [*_without(headers, "accept-encoding"), ("accept-encoding", b"identity")]
    async with aclosing(
        upstream.send(replace(request, path=path), headers, filled, addresses, proxy)
    ) as reply:
        async for part in _redacted(reply, request, known) if known else reply:
            yield part


def _known_to_host(setup: Setup, request: Request) -> dict[str, bytes]:
    """The secrets that any package may have sent there, since a server can repeat one at any later time.

    Other hosts' replies are left alone: redacting them would tell a guest when it has guessed right.
    """
    bound = {
        name
        for package in setup.plan.packages.values()
        for name, scopes in package.grants.secrets.items()
        if any(
            HttpScope(scope.host, scope.port).matches(request.method, request.host, request.port, "/")
            for scope in scopes
        )
    }
    known = {}
    for name in bound.intersection(setup.secrets):
        with suppress(WitboxError):  # It has no value that could have been sent.
            known[name] = setup.secrets.value(name)
    return known


async def _redacted(reply: Reply, request: Request, values: Mapping[str, bytes]) -> Reply:
    redactor, head = Redactor(values, request.headers), await anext(reply)
    assert isinstance(head, Head)
    coding = b",".join(value for name, value in head.headers if name == "content-encoding").lower()
    if coding not in (b"", b"identity", b"gzip", b"deflate"):
        raise Failure("HTTP-response-content-coding")
    inflater = _Inflater() if coding in (b"gzip", b"deflate") else None
    outdated = () if request.method == "HEAD" else ("content-length", "content-encoding")
    yield Head(head.status, redactor.clean_headers(_without(head.headers, *outdated)))
    ready, tail = b"", None
    try:
        async for chunk in reply:
            if isinstance(chunk, Tail):
                tail = Tail(redactor.clean_headers(chunk.trailers))
                continue
            assert isinstance(chunk, bytes)
            for block in inflater.feed(chunk) if inflater else [chunk]:
                ready += redactor.feed(block)
                # A short piece waits for the end that is being held back. If the two went separately,
                # the output of commands that share a pipe would interleave.
                if not redactor.is_holding or len(ready) >= _SHORT:
                    yield ready
                    ready = b""
        if inflater:
            inflater.finish()
    except Failure:
        yield ready
        raise
    yield ready + redactor.finish()
    if tail:
        yield tail


class _Inflater:
    """For a server that compresses although it was asked not to. It gives blocks of bounded size."""

    def __init__(self) -> None:
        self._stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
        self._has_begun = False

    def finish(self) -> None:
        """HTTP's own framing can be whole around a stream that was cut off."""
        if self._has_begun and not self._stream.eof:
            raise Failure("HTTP-response-content-coding")

    def feed(self, data: bytes) -> Iterator[bytes]:
        self._has_begun = True
        try:
            while block := self._stream.decompress(data, _BLOCK):
                yield block
                data = self._stream.unconsumed_tail
        except zlib.error:
            raise Failure("HTTP-response-content-coding") from None
        if self._stream.unused_data:
            raise Failure("HTTP-response-content-coding")


def _without(headers: Headers, *names: str) -> Headers:
    return [(name, value) for name, value in headers if name not in names]
