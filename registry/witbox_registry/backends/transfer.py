"""HTTP as indexes need it: retried, capped in size and time, and careful with credentials."""

import random
import ssl
import time
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from witbox_registry.errors import Unavailable, WitboxError
from witbox_registry.indexes.settings import is_loopback
from witbox_registry.indexes.storage import too_large

_TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
_MAX_ERROR_BODY = 64 << 10


@dataclass(frozen=True)
class RetryPolicy:
    attempts: int = 5
    first_pause: float = 0.25
    """It doubles with each attempt."""
    longest_pause: float = 30
    silence: float = 30
    """The seconds that a server may take to connect, or go without sending."""
    slowest: int = 10_000
    """In bytes a second, after the first `silence` seconds."""
    redirects: int = 10


RETRY_POLICY = RetryPolicy()


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes


class _Transient(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, problem: str, pause: float = 0) -> None:
        super().__init__(problem)
        self.pause = pause


class Transfer:
    """Safe to share among threads. It honours the usual proxy variables, SSL_CERT_FILE and SSL_CERT_DIR."""

    def __init__(self) -> None:
        self._policy = RETRY_POLICY
        try:
            self._client = httpx.Client(
                verify=_trusted_authorities(),
                timeout=self._policy.silence,
                headers={"Accept-Encoding": "gzip", "User-Agent": "witbox"},
            )
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            raise WitboxError(f"Cannot use the proxy that the environment names: {error}") from None

    def request(
        self,
        method: str,
        url: str,
        limit: int,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
    ) -> Reply:
        """Any status comes back as a reply, but for those worth retrying. A body over `limit` is an error."""
        for attempt in range(self._policy.attempts):
            try:
                request = self._client.build_request(method, url, headers=headers, content=content)
                return self._follow(request, limit)
            except _Transient as error:
                failure = error
            except httpx.TransportError as error:
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    raise WitboxError(
                        f"The certificate of {url} is not trusted: {error}. "
                        "For a private authority, set SSL_CERT_FILE to its certificate."
                    ) from None
                failure = _Transient(str(error) or type(error).__name__)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise Unavailable(f"Cannot reach {url}: {error}") from None
            if attempt + 1 == self._policy.attempts or failure.pause > self._policy.longest_pause:
                break
            backoff = self._policy.first_pause * 2**attempt
            time.sleep(max(failure.pause, random.uniform(backoff / 2, backoff)))
        raise Unavailable(
            f"Cannot reach {url}: {str(failure).rstrip('.')}. Check the address, or try again later."
        )

    def close(self) -> None:
        self._client.close()

    def _follow(self, request: httpx.Request, limit: int) -> Reply:
        """Redirects are followed here because httpx would read their bodies whole, however long."""
        for _ in range(self._policy.redirects + 1):
            response = self._client.send(request, stream=True)
            try:
                if response.next_request is None:
                    return self._reply(response, limit)
            finally:
                response.close()
            _check_redirect(request, response.next_request)
            request = response.next_request
        raise WitboxError(f"{_place(request.url)} redirects over {self._policy.redirects} times.")

    def _reply(self, response: httpx.Response, limit: int) -> Reply:
        if response.status_code in _TRANSIENT_STATUSES:
            problem = f"the server answered {response.status_code} {response.reason_phrase}"
            raise _Transient(problem, _requested_pause(response))
        limit = limit if response.is_success else _MAX_ERROR_BODY
        body = bytearray()
        for chunk in self._decoded(response, limit):
            body += chunk
            if len(body) > limit:
                if response.is_success:
                    raise too_large(_place(response.url), limit)
                break
        return Reply(response.status_code, response.headers, bytes(body))

    def _decoded(self, response: httpx.Response, limit: int) -> Iterator[bytes]:
        """httpx would expand a compressed chunk in full before its size could be checked."""
        encoding = response.headers.get("Content-Encoding", "identity").lower()
        if encoding not in ("identity", "gzip"):
            raise WitboxError(f"{_place(response.url)} came encoded in a way that was not asked for.")
        gzip = zlib.decompressobj(wbits=31) if encoding == "gzip" else None
        started, received = time.monotonic(), 0
        for chunk in response.iter_raw():
            received += len(chunk)
            if time.monotonic() - started > self._policy.silence + received / self._policy.slowest:
                raise _Transient("it is sent too slowly")
            if received > 2 * limit + _MAX_ERROR_BODY:
                raise too_large(_place(response.url), limit)
            try:
                yield gzip.decompress(chunk, limit + 1) if gzip else chunk
            except zlib.error:
                raise _Transient("it arrived garbled") from None
        if gzip and received and not gzip.eof:
            raise _Transient("it was cut off")


def _check_redirect(request: httpx.Request, following: httpx.Request) -> None:
    old, new = request.url, following.url
    stays_here = old.scheme == new.scheme == "http" and is_loopback(old.host) and is_loopback(new.host)
    if new.scheme != "https" and not stays_here:
        raise WitboxError(f"{_place(old)} redirects to {_place(new)}, which is not encrypted.")
    if following.method != request.method:
        raise WitboxError(f"{_place(old)} has moved to {_place(new)}. Give the index's new location.")
    if (old.scheme, old.host, old.port) != (new.scheme, new.host, new.port):
        following.headers.pop("Authorization", None)


def _requested_pause(response: httpx.Response) -> float:
    asked = response.headers.get("Retry-After", "0")
    try:
        if asked.isdecimal():
            return float(asked)
        return (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError, OverflowError):
        return 0


def _place(url: httpx.URL) -> str:
    """Without the query, where a redirect to a bucket carries its signature."""
    return str(url.copy_with(query=None, userinfo=b""))


def _trusted_authorities() -> ssl.SSLContext:
    """The system's, where a company's own is usually installed, or certifi's if the system has none."""
    context = ssl.create_default_context()
    if not context.cert_store_stats()["x509_ca"]:
        import certifi

        context.load_verify_locations(certifi.where())
    return context
