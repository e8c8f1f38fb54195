"""HTTP requests, to the hosts that the package is granted.

    tickets = http.get("https://example.com/tickets", params={"state": "open"}).raise_for_status().json()

A package that imports this module imports `wasi:http`.
"""

import io
import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from json import dumps, loads
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlencode, urlsplit

from witbox_guest import ToolError

if TYPE_CHECKING:
    from witbox_guest._http import Reply

__all__ = [
    "Denied",
    "Error",
    "Response",
    "StatusError",
    "Timeout",
    "Unreachable",
    "delete",
    "get",
    "head",
    "patch",
    "post",
    "put",
    "request",
]

_MAX_REDIRECTS = 20


class Error(ToolError, OSError):
    """A request failed. If a tool lets this through, its caller gets the message as an `err`."""

    code = ""
    """WASI's name for the cause, such as `ConnectionRefused`."""


class Denied(Error, PermissionError):
    """The sandbox's grants forbid the request. The reason is on standard error."""


class Unreachable(Error, ConnectionError):
    """No connection could be made."""


class Timeout(Error, TimeoutError):
    """The server took too long."""


class StatusError(Error):
    """The server answered with a status of 400 or more."""

    response: "Response"


class _Headers(Mapping[str, str]):
    """Names match in any case. The values of a repeated one are joined by commas."""

    def __init__(self, entries: list[tuple[str, bytes]]) -> None:
        self._values: dict[str, list[str]] = {}
        for name, value in entries:
            self._values.setdefault(name.lower(), []).append(value.decode(errors="replace"))

    def __getitem__(self, name: str) -> str:
        return ", ".join(self._values[name.lower()])

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(dict(self))


class Response:
    def __init__(self, url: str, reply: "Reply") -> None:
        self.url = url
        """After any redirects."""
        self.status = reply.status
        self.headers: Mapping[str, str] = _Headers(reply.headers)
        self.stream = io.BufferedReader(reply)
        """The body as a file, if the request had `stream=True`."""

    @property
    def ok(self) -> bool:
        return self.status < 400

    @cached_property
    def content(self) -> bytes:
        with self.stream:
            return self.stream.read()

    @property
    def text(self) -> str:
        """In the charset that the server names, or else UTF-8."""
        named = re.search(r'(?i)charset="?([\w.:-]+)', self.headers.get("content-type", ""))
        try:
            return self.content.decode(named[1] if named else "utf-8-sig", "replace")
        except LookupError:
            return self.content.decode(errors="replace")

    def json(self) -> Any:
        return loads(self.content)

    def raise_for_status(self) -> Self:
        if self.ok:
            return self
        error = StatusError(f"{self.url}: the server answered with status {self.status}")
        error.response = self
        raise error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stream.close()

    def __repr__(self) -> str:
        return f"<Response {self.status} from {self.url}>"


def request(
    method: str,
    url: str,
    *,
    params: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    data: bytes | str | Mapping[str, Any] | None = None,
    json: Any = None,
    auth: tuple[str, str] | None = None,
    timeout: float | None = None,
    follow_redirects: bool = True,
    stream: bool = False,
) -> Response:
    """A mapping as `data` is sent as a form. `timeout` is the longest that the server may stay silent."""
    from witbox_guest import _http  # Only here, so that a tool's module can be imported outside a sandbox.

    if params:
        parts = urlsplit(url)
        url = parts._replace(query="&".join(filter(None, [parts.query, urlencode(params, True)]))).geturl()
    method, (body, sent) = method.upper(), _encoded(data, json)
    sent |= {"user-agent": "witbox", "accept": "*/*"}
    if auth:
        sent["authorization"] = _http.basic_authorization(auth[0].encode(), auth[1].encode())
    sent |= {name.lower(): value for name, value in (headers or {}).items()}

    for _ in range(_MAX_REDIRECTS + 1):
        entries = [(name, value.encode()) for name, value in sent.items()]
        reply = _http.Reply(method, url, entries, body, _http.Timeouts(silence=timeout))
        if not (follow_redirects and (following := reply.redirect(url))):
            response = Response(url, reply)
            if not stream:
                response.stream = io.BufferedReader(io.BytesIO(response.content))  # type: ignore[arg-type]
            return response
        reply.close()
        if reply.redirects_to_get(method):
            method, body = "GET", None
            sent.pop("content-type", None)
        if _http.origin(following) != _http.origin(url):
            sent = {name: value for name, value in sent.items() if name not in ("authorization", "cookie")}
        url = following
    raise Error(f"{method} {url}: more than {_MAX_REDIRECTS} redirects")


get = partial(request, "GET")
head = partial(request, "HEAD")
post = partial(request, "POST")
put = partial(request, "PUT")
patch = partial(request, "PATCH")
delete = partial(request, "DELETE")


def _encoded(data: bytes | str | Mapping[str, Any] | None, json: Any) -> tuple[bytes | None, dict[str, str]]:
    """A body, and the headers that describe it."""
    if json is not None:
        if data is not None:
            raise TypeError("a request takes data or json, and not both")
        return dumps(json, allow_nan=False).encode(), {"content-type": "application/json"}
    if isinstance(data, Mapping):
        return urlencode(data, True).encode(), {"content-type": "application/x-www-form-urlencoded"}
    return data.encode() if isinstance(data, str) else data, {}
