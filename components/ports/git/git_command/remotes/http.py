"""dulwich's client for git over HTTP, with its requests sent through the sandbox's gateway."""

import base64
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from dulwich.client import AbstractHttpGitClient

from git_command.errors import Fatal
from git_command.storage.config import Config
from witbox_guest import http


class _Reply(NamedTuple):
    """What dulwich asks of a response."""

    status: int
    content_type: str | None
    redirect_location: str
    close: Callable[[], None]


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl() if parts.netloc else url


class HttpClient(AbstractHttpGitClient):
    def __init__(self, url: str, config: Config) -> None:
        self._url = without_credentials(url)
        super().__init__(self._url, quiet=True, include_tags=True)
        self._headers = {"User-Agent": "git/witbox"}
        if credentials := urlsplit(url).netloc.rpartition("@")[0]:
            pair = unquote(credentials if ":" in credentials else f"{credentials}:")
            self._headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        scopes = [
            scope
            for scope in config.subsections("http")
            if f"{self._url}/".startswith(scope.rstrip("/") + "/")
        ]
        for key in ("http.extraHeader", *(f"http.{scope}.extraHeader" for scope in scopes)):
            for name, _, value in (header.partition(":") for header in filter(None, config.all(key))):
                self._headers[name.strip()] = value.strip()

    def _http_request(
        self,
        url: str,
        headers: dict[str, str] | None = None,
        data: bytes | Iterator[bytes] | None = None,
        raise_for_status: bool = True,
    ) -> tuple[Any, Callable[[int], bytes]]:
        # After a redirect to another site, dulwich goes on asking there, which must not get our credentials.
        is_ours = urlsplit(url)[:2] == urlsplit(self._url)[:2]
        sent = (self._headers if is_ours else {}) | (headers or {})
        sent.pop("Content-Length", None)
        body = data if data is None or isinstance(data, bytes) else b"".join(data)
        try:
            response = http.request(
                "GET" if body is None else "POST", url, headers=sent, data=body, stream=True
            )
        except http.Error as error:
            raise Fatal(f"unable to access '{self._url}': {error}") from None
        if raise_for_status and response.status != 200:
            response.stream.close()
            known = {
                401: f"Authentication failed for '{self._url}'",
                404: f"repository '{self._url}' not found",
            }
            other = f"unable to access '{self._url}': The requested URL returned error: {response.status}"
            raise Fatal(known.get(response.status, other))
        moved = response.url if response.url != url else ""
        reply = _Reply(response.status, response.headers.get("content-type"), moved, response.stream.close)
        return reply, response.stream.read
