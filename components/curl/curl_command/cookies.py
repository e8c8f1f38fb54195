"""Cookies, in the Netscape file format that curl reads and writes."""

import time
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from unixkit.options import Arguments
from unixkit.streams import Output, decode, encode, read_file, stdout

from curl_command.failures import CANNOT_WRITE, file_errors_as

_HTTP_ONLY = "#HttpOnly_"


class Cookie(NamedTuple):
    domain: str
    covers_subdomains: bool
    path: str
    secure: bool
    expires: int
    """Zero for a cookie that has no date."""
    name: str
    value: str

    @property
    def expired(self) -> bool:
        return bool(self.expires) and self.expires <= time.time()

    def covers(self, host: str) -> bool:
        return host == self.domain or (self.covers_subdomains and host.endswith(f".{self.domain}"))

    def line(self) -> str:
        domain = f".{self.domain}" if self.covers_subdomains else self.domain
        fields = (str(field).upper() if isinstance(field, bool) else str(field) for field in self[1:])
        return "\t".join([domain, *fields])


class Jar:
    """It keeps nothing unless the options name a file."""

    def __init__(self, args: Arguments) -> None:
        files = [text for text in args.all("-b") if "=" not in text]
        self._saved_to = args.get("-c")
        self._is_on = bool(files or self._saved_to)
        self._cookies: dict[tuple[str, str, str], Cookie] = {}
        for file in files:
            with suppress(FileNotFoundError):  # The first of a series of calls has no jar yet.
                self._load(decode(read_file(file)))

    def header(self, url: str) -> str:
        parts = urlsplit(url)
        return "; ".join(
            f"{cookie.name}={cookie.value}"
            for cookie in sorted(self._cookies.values(), key=lambda cookie: -len(cookie.path))
            if cookie.covers(parts.hostname or "")
            and f"{parts.path}/".startswith(cookie.path.rstrip("/") + "/")
            and (parts.scheme == "https" or not cookie.secure)
            and not cookie.expired
        )

    def take(self, url: str, headers: list[tuple[str, bytes]]) -> None:
        for name, value in headers if self._is_on else ():
            if name == "set-cookie" and (cookie := _parse(decode(value), url)):
                self._add(cookie)

    def save(self) -> None:
        if self._saved_to is None:
            return
        lines = [cookie.line() for cookie in self._cookies.values() if not cookie.expired]
        text = encode("\n".join(["# Netscape HTTP Cookie File", *lines, ""]))
        if self._saved_to == "-":
            stdout.write(text)
        else:
            with file_errors_as(CANNOT_WRITE), Output.create(self._saved_to) as file:
                file.write(text)

    def _load(self, text: str) -> None:
        for line in text.splitlines():
            match line.removeprefix(_HTTP_ONLY).split("\t"):
                case [domain, below, path, secure, expires, name, value] if expires.isdecimal():
                    domain = domain.lstrip(".")
                    self._add(
                        Cookie(domain, below == "TRUE", path, secure == "TRUE", int(expires), name, value)
                    )

    def _add(self, cookie: Cookie) -> None:
        self._cookies[cookie.domain, cookie.path, cookie.name] = cookie


def _parse(header: str, url: str) -> Cookie | None:
    (name, equals, value), *rest = (piece.strip().partition("=") for piece in header.split(";"))
    settings, parts = {key.lower(): setting for key, _, setting in rest}, urlsplit(url)
    host, domain = parts.hostname or "", settings.get("domain", "").lstrip(".").lower()
    path = settings.get("path") or parts.path[: parts.path.rfind("/") + 1] or "/"
    cookie = Cookie(domain or host, bool(domain), path, "secure" in settings, _expiry(settings), name, value)
    is_valid = (
        equals and "\t" not in header and cookie.covers(host) and ("." in domain or domain in ("", host))
    )
    return cookie if is_valid else None


def _expiry(settings: dict[str, str]) -> int:
    with suppress(KeyError, ValueError):
        return max(int(time.time()) + int(settings["max-age"]), 1)
    if "expires" in settings:
        from email.utils import parsedate_to_datetime

        with suppress(ValueError, OverflowError):
            return max(int(parsedate_to_datetime(settings["expires"]).timestamp()), 1)
    return 0
