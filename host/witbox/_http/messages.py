"""Requests and replies as a guest knows them, which is with placeholders and never with secrets."""

import re
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeAlias

Headers: TypeAlias = list[tuple[str, bytes]]
"""Names are in lower case."""

MAX_URL = 32 << 10
MAX_HEADERS = 64 << 10
MAX_TRAILERS = 8 << 10
"""Both ends of a link take twice that, which leaves room for their encoding."""

_PORTS = {"http": 80, "https": 443}
_AUTHORITY = (
    r"(?a)(?:(?P<name>[\w-]{1,63}(?:\.[\w-]{1,63})*\.?)|\[(?P<ip>[0-9a-f:.]+)\])(?::(?P<port>\d{1,5}))?"
)


def size_of(headers: Headers) -> int:
    """As HTTP/2 counts it, so that the number of headers is bounded too."""
    return sum(len(name) + len(value) + 32 for name, value in headers)


class Failure(Exception):
    """Why an exchange failed. It quotes nothing that a server said, since that may hold a secret."""

    def __init__(self, code: str, denial: str | None = None) -> None:
        self.code = code
        """A case of WASI's `error-code`."""
        self.denial = denial
        """The reason, if it is the sandbox that refuses."""


class Timeouts(NamedTuple):
    """How many seconds a request may wait. The defaults are also the most: wasmtime gives up after 600."""

    connect: float = 60
    first_byte: float = 500
    between_bytes: float = 500


@dataclass(frozen=True)
class Request:
    """All of a guest's request but its body, parsed and checked."""

    method: str
    scheme: str
    host: str
    """In lower case. An IPv6 address has no brackets."""
    port: int
    path: str
    """With its query."""
    headers: Headers
    timeouts: Timeouts
    trailers: Headers = field(default_factory=list)
    """They come after the body, so they are added last."""

    @classmethod
    def parse(
        cls, method: str, scheme: str, authority: str, path: str, headers: Headers, timeouts: Timeouts
    ) -> Self:
        """Take only what every server reads in the same way, so that what is checked is what is served."""
        if not re.fullmatch(r"[A-Za-z-]{1,32}", method) or method.upper() in ("CONNECT", "TRACE"):
            raise Failure("HTTP-request-method-invalid")
        if len(authority) + len(path) > MAX_URL:
            raise Failure("HTTP-request-URI-too-long")
        if size_of(headers) > MAX_HEADERS:
            raise Failure("HTTP-request-header-section-size")
        found, path = re.fullmatch(_AUTHORITY, authority.lower()), path.partition("#")[0]
        if not found or scheme not in _PORTS or not re.fullmatch(r"([/?][!-~]*)?", path):
            raise Failure("HTTP-request-URI-invalid")
        port = int(found["port"] or _PORTS[scheme])
        if not 0 < port < 1 << 16:
            raise Failure("HTTP-request-URI-invalid")
        path = path if path.startswith("/") else f"/{path}"
        return cls(method.upper(), scheme, found["name"] or found["ip"], port, path, headers, timeouts)

    def check_length(self, size: int) -> None:
        if any(name == "content-length" and value.strip() != b"%d" % size for name, value in self.headers):
            raise Failure("HTTP-request-body-size")

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.authority}{self.path}"


class Head(NamedTuple):
    """All of a reply but its body."""

    status: int
    headers: Headers


class Tail(NamedTuple):
    """What follows a reply's body."""

    trailers: Headers


Reply: TypeAlias = AsyncGenerator[Head | bytes | Tail, None]
"""A head, the pieces of a body, and a tail if there are trailers. It may raise `Failure` at any point."""
