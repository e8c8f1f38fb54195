"""Which HTTP requests a need or a grant is about."""

from __future__ import annotations

import re

from witbox_registry.errors import WitboxError
from witbox_registry.frozen import frozen
from witbox_registry.names import quoted

_SCOPE = (
    r"(?:(?P<method>[A-Za-z]+) +)?"
    r"(?P<host>\*|(?:\*\.)?[\w-]+(?:\.[\w-]+)*\.?|\[[0-9A-Fa-f:.]+\])"
    r"(?::(?P<port>[0-9]{1,5}))?"
    r"(?P<path>/[\w.~!$&'()+,;=:@%/-]*\*?)?"
)
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_EVERY_PATH = "/*"


@frozen
class HttpScope:
    """`[METHOD ]HOST[:PORT][/PATH[*]]`. What is left out is not restricted."""

    host: str
    """A name or an address (IPv6 without brackets), `*.name` for all below a name, or `*`."""
    port: int | None = None
    method: str | None = None
    path: str = _EVERY_PATH
    """One path, or a prefix if it ends with `*`."""

    @classmethod
    def parse(cls, text: str) -> HttpScope:
        found = re.fullmatch(_SCOPE, text.strip(), re.ASCII)
        try:
            if not found:
                raise ValueError
            scope = cls(
                _plain_host(found["host"]),
                int(found["port"]) if found["port"] else None,
                found["method"].upper() if found["method"] else None,
                found["path"] or _EVERY_PATH,
            )
            if scope.method not in (None, *_METHODS) or _may_climb(scope.path):
                raise ValueError
            if scope.port is not None and not 0 < scope.port < 65536:
                raise ValueError
        except ValueError:
            hint = " Leave out the scheme." if "://" in text else ""
            raise WitboxError(
                f"{quoted(text)} is not an HTTP destination.{hint} Write one such as api.example.com, "
                "localhost:8080, *.example.com or 'GET api.example.com/v1/*'."
            ) from None
        return scope

    def matches(self, method: str, host: str, port: int, path: str) -> bool:
        """`path` is as it will be sent, still percent-encoded. Its query is ignored."""
        path = path.partition("?")[0] or "/"
        try:
            request = HttpScope(_plain_host(host), port, method.upper(), path)
        except ValueError:
            return False
        return self.covers(request) and (self.path == _EVERY_PATH or not _may_climb(path))

    def covers(self, other: HttpScope) -> bool:
        return (
            (other.host.endswith(self.host[1:]) if self.host.startswith("*") else other.host == self.host)
            and self.port in (None, other.port)
            and self.method in (None, other.method)
            and (
                other.path.startswith(self.path[:-1]) if self.path.endswith("*") else other.path == self.path
            )
        )

    def overlap(self, other: HttpScope) -> HttpScope | None:
        """The requests that both cover, if there are any."""
        both = HttpScope(
            other.host if HttpScope(self.host).covers(HttpScope(other.host)) else self.host,
            self.port or other.port,
            self.method or other.method,
            max(self.path, other.path, key=lambda path: (not path.endswith("*"), len(path))),
        )
        return both if self.covers(both) and other.covers(both) else None

    def __str__(self) -> str:
        return "".join(
            (
                f"{self.method} " if self.method else "",
                f"[{self.host}]" if ":" in self.host else self.host,
                f":{self.port}" if self.port else "",
                self.path if self.path != _EVERY_PATH else "",
            )
        )


def _plain_host(host: str) -> str:
    if host.startswith("[") or ":" in host:
        from ipaddress import IPv6Address

        return str(IPv6Address(host.strip("[]")))
    return host.lower().removesuffix(".")


def _may_climb(path: str) -> bool:
    """Whether some server would read `..` in it, and so serve what lies outside a prefix."""
    return re.search(r"(?i)(/|\\|%(25)*(2f|5c))(\.|%(25)*2e){2}($|[/\\;%#])", path) is not None
