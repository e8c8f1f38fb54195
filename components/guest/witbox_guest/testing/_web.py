"""Fake HTTP. The clients are adapted as they are in a sandbox, and only the exchange itself is replaced."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from json import dumps, loads
from types import ModuleType
from typing import Any
from unittest.mock import patch

from witbox_guest.testing._bindings import NotFaked


@dataclass(frozen=True)
class Request:
    """A request that the code under test sent."""

    method: str
    url: str
    headers: dict[str, str]
    """By their names in lower case."""
    body: bytes

    def json(self) -> Any:
        return loads(self.body)


class Reply:
    """A server's answer. A `body` that is neither text nor bytes is sent as JSON."""

    def __init__(self, body: Any = b"", *, status: int = 200, headers: Mapping[str, str] = {}) -> None:
        kind = "application/octet-stream"
        if isinstance(body, str):
            kind, body = "text/plain; charset=utf-8", body.encode()
        elif not isinstance(body, bytes):
            kind, body = "application/json", dumps(body).encode()
        self.status = status
        self.body: bytes = body
        self.headers = {"content-type": kind} | {name.lower(): value for name, value in headers.items()}


@contextmanager
def answering(answers: Mapping[str, Any], requests: list[Request]) -> Iterator[None]:
    """Answer every client's requests from `answers`, and append each to `requests`."""
    from witbox_guest import _http  # It needs the bindings, which come after this module.

    routes = {_usual(route): answer for route, answer in answers.items()}

    def exchange(
        self: Any, method: str, url: str, headers: Iterable[tuple[str, bytes]], body: bytes | None, _: object
    ) -> None:
        self._resources, self._label = ExitStack(), f"{method} {url}"
        named = {name.lower(): value.decode(errors="replace") for name, value in headers}
        requests.append(request := Request(method, _usual(url), named, body or b""))
        reply = _reply(routes, request)
        self.status, self.chunk = reply.status, io.BytesIO(b"" if method == "HEAD" else reply.body).read
        self.headers = [(name, value.encode()) for name, value in reply.headers.items()]

    with ExitStack() as patches:
        patches.enter_context(patch.object(_http.Reply, "__init__", exchange))
        _adapt_clients(patches)
        yield


def _reply(routes: Mapping[str, Any], request: Request) -> Reply:
    for url in (request.url, request.url.partition("?")[0]):
        for route in (f"{request.method} {url}", url):
            if route in routes:
                answer = routes[route](request) if callable(routes[route]) else routes[route]
                if isinstance(answer, BaseException):
                    raise answer
                return answer if isinstance(answer, Reply) else Reply(answer)
    raise NotFaked(f"The code sent {request.method} {request.url}. Give an answer in fake(http=...).")


def _usual(url: str) -> str:
    """With a path, and without the scheme's own port, since the clients differ in both."""
    url = re.sub(r"^([^/]*//[^/?]*)(?=\?|$)", r"\1/", url)
    return re.sub(r"^((?:\w+ )?(?:http://[^/]*(?=:80/)|https://[^/]*(?=:443/))):\d+", r"\1", url)


def _adapt_clients(patches: ExitStack) -> None:
    from witbox_guest._clients import connections, transports

    # A sandbox has no proxy, and a client that used the developer's would ask for another URL.
    patches.enter_context(patch.dict("os.environ", no_proxy="*"))
    for name, adapt in (
        ("http.client", connections.adapt_http_client),
        ("urllib3.connection", connections.adapt_urllib3),
    ):
        if find_spec(name.partition(".")[0]):
            module = import_module(name)
            for cls in (module.HTTPConnection, module.HTTPSConnection):
                patches.callback(_restore, cls, dict(vars(cls)))
            adapt(module)
    if find_spec("httpx"):
        real, adapted = import_module("httpx._transports.default"), ModuleType("adapted")
        vars(adapted).update(vars(real))
        transports.adapt_httpx(adapted)
        for cls, method in (
            ("HTTPTransport", "handle_request"),
            ("AsyncHTTPTransport", "handle_async_request"),
        ):
            handler = getattr(getattr(adapted, cls), method)
            patches.enter_context(patch.object(getattr(real, cls), method, handler))


def _restore(cls: type, members: Mapping[str, Any]) -> None:
    for name, value in list(vars(cls).items()):
        if name not in members:
            delattr(cls, name)
        elif value is not members[name]:
            setattr(cls, name, members[name])
