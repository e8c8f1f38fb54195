"""Finding and downloading Python projects' files, wherever pip is set up to look.

pip is only asked for its settings. It fetches nothing, so no project's build backend can run.
"""

import ast
import hashlib
import logging
import os
import ssl
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Self, TypeVar, cast

import httpx2
from unearth import Link, PackageFinder
from unearth.auth import MultiDomainBasicAuth
from unearth.fetchers import Fetcher, PyPIClient

from witbox_registry.atomic import replacing
from witbox_registry.errors import Tampered, Unavailable, WitboxError

MAX_DOWNLOAD = 512 << 20
_TIMEOUT = 60
_PAUSES = (0.2, 1)
"""The seconds before each further attempt at a request."""
_SECTIONS = ("global", "install", "download", ":env:")
"""Where a setting can be, the one that wins last."""
_TRUE = ("1", "on", "t", "true", "y", "yes")
_T = TypeVar("_T")

logging.getLogger("unearth").addHandler(logging.NullHandler())  # It warns of every index that lacks a name.


class TooLarge(WitboxError):
    """A file is past the size that its download allows."""


class Index:
    """All of pip's indexes and folders of links, as one. Nothing is read until it is needed."""

    def __init__(self) -> None:
        self._links: dict[str, list[Link]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "_client" in vars(self):
            self._client.close()

    def links(self, name: str) -> list[Link]:
        """Every wheel and source archive of the project, for any platform, with the yanked ones."""
        if name not in self._links:
            self._links[name] = _retrying(f"the index for {name}", partial(self._list, name))
        return self._links[name]

    def download(
        self, link: Link, destination: Path, sha256: str | None = None, limit: int = MAX_DOWNLOAD
    ) -> str:
        """Save the file and return its SHA-256. That must be `sha256`, or else what its index lists."""
        return _retrying(
            link.filename, partial(self._save, link, destination, sha256 or listed_sha256(link), limit)
        )

    def _list(self, name: str) -> list[Link]:
        return [package.link for package in self._finder.find_all_packages(name, allow_yanked=True)]

    def _save(self, link: Link, destination: Path, expected: str | None, limit: int) -> str:
        digest, size = hashlib.sha256(), 0
        with replacing(destination) as draft:
            with self._client.get_stream(link.normalized) as response, draft.open("wb") as file:
                if not response.is_success:
                    raise Unavailable(f"Cannot download {link.redacted}: status {response.status_code}.")
                declared = int(response.headers.get("Content-Length", 0))
                for chunk in response.iter_bytes():
                    if max(declared, size := size + len(chunk)) > limit:
                        raise TooLarge(f"{link.filename} is larger than {limit >> 20} MiB.")
                    digest.update(chunk)
                    file.write(chunk)
            if expected and digest.hexdigest() != expected:
                raise Tampered(
                    f"{link.filename} does not have the hash sha256:{expected}. Nothing was installed. "
                    "Check where pip is set up to look."
                )
        return digest.hexdigest()

    @cached_property
    def settings(self) -> dict[str, str]:
        """pip's own, from its files and its environment variables."""
        done = subprocess.run(
            [sys.executable, "-P", "-m", "pip", "config", "list"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, "PYTHONIOENCODING": "utf-8", "PIP_QUIET": "0", "PIP_VERBOSE": "0"},
        )
        if done.returncode:
            raise WitboxError(f"pip cannot read its settings:\n{(done.stderr or done.stdout).strip()}")
        lines = [line.partition("=") for line in done.stdout.splitlines()]
        return {
            key.removeprefix(f"{section}."): ast.literal_eval(value)
            for section in _SECTIONS
            for key, _, value in lines
            if key.startswith(f"{section}.") and value != "''"
        }

    @cached_property
    def _index_urls(self) -> list[str]:
        if self.settings.get("no-index", "").lower() in _TRUE:
            return []
        main = self.settings.get("index-url") or PackageFinder().sources[0]["url"]
        return [main, *self.settings.get("extra-index-url", "").split()]

    @cached_property
    def _finder(self) -> PackageFinder:
        finder = PackageFinder(cast(Fetcher, self._client), ignore_compatibility=True)
        finder.sources.clear()  # With none given, it takes the public index, even under `no-index`.
        for url in self._index_urls:
            finder.add_index_url(url)
        for place in map(os.path.expanduser, self.settings.get("find-links", "").split()):
            if "://" in place or os.path.exists(place):
                finder.add_find_links(place)
        return finder

    @cached_property
    def _client(self) -> PyPIClient:
        settings = self.settings
        authorities = settings.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE")
        context = (
            ssl.create_default_context(cafile=authorities) if authorities else httpx2.create_ssl_context()
        )
        if "client-cert" in settings:
            context.load_cert_chain(settings["client-cert"])
        client = PyPIClient(
            trusted_hosts=settings.get("trusted-host", "").split(),
            verify=context,
            proxy=settings.get("proxy"),
            timeout=float(settings.get("timeout") or settings.get("default-timeout") or _TIMEOUT),
            follow_redirects=True,
            event_hooks={"response": [_refuse_failure]},
        )
        client.auth = MultiDomainBasicAuth(prompting=False, index_urls=self._index_urls)
        return client


def listed_sha256(link: Link) -> str | None:
    return next(iter((link.hash_option or {}).get("sha256", ())), None)


def _refuse_failure(response: httpx2.Response) -> None:
    """An index that is down must not pass for one that lacks the project."""
    if response.is_server_error or response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
        raise httpx2.TransportError(f"{response.url.host} answered with status {response.status_code}")


def _retrying(what: str, fetch: Callable[[], _T]) -> _T:
    try:
        for pause in _PAUSES:
            with suppress(httpx2.TransportError):
                return fetch()
            time.sleep(pause)
        return fetch()
    except WitboxError:
        raise
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        raise Unavailable(
            f"Cannot fetch {what}: {str(error).rstrip('.') or type(error).__name__}. "
            "Check the network, and where pip is set up to look."
        ) from None
