"""The request that the options describe, and what becomes of it after a redirect."""

import os
import re
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit

from unixkit.errors import UsageError
from unixkit.options import Arguments
from unixkit.streams import decode, encode

from curl_command import bodies
from curl_command.failures import BAD_URL, UNSUPPORTED_PROTOCOL, Failed
from witbox_guest._http import Reply, basic_authorization, origin

_USER_AGENT = "curl/8 (witbox)"


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: list[tuple[str, str]]
    body: bytes | None


class Template:
    """All of a request but its URL."""

    def __init__(self, args: Arguments) -> None:
        self._args = args
        self._query = [
            text[1:] if text.startswith("+") else decode(bodies.url_encoded(text))
            for text in args.all("--url-query")
        ]
        self._method, self._body, self._content_type = self._choose_body()
        self._custom = [header for text in args.all("-H") for header in _custom_headers(text)]

    def first(self, text: str) -> Request:
        url = checked_url(text if re.match(r"[A-Za-z][\w+.-]*:/", text) else f"http://{text}")
        parts, upload = urlsplit(url), self._args.get("-T", "-")
        path = urljoin("/", "." + parts.path) if "/." in parts.path else parts.path or "/"
        if upload != "-" and path.endswith("/"):
            path += quote(encode(os.path.basename(upload)))
        query = "&".join(filter(None, [parts.query, *self._query]))
        headers = self._headers(parts.username, parts.password, origin(url)[1])
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2], path=path, query=query).geturl()
        return Request(self._args.get("-X", self._method), url, headers, self._body)

    def following(self, request: Request, reply: Reply, url: str) -> Request:
        dropped = set()
        if origin(checked_url(url)) != origin(request.url) and "--location-trusted" not in self._args:
            dropped |= {"authorization", "cookie"}
        if request.body is not None and reply.redirects_to_get(self._method):
            dropped.add("content-type")
            request = replace(request, method=self._args.get("-X", "GET"), body=None)
        kept = [(name, value) for name, value in request.headers if name.lower() not in dropped]
        return replace(request, url=url, headers=kept)

    def _choose_body(self) -> tuple[str, bytes | None, str | None]:
        args = self._args
        data, form = bodies.data(args), bodies.multipart(args)
        if data is not None and "-G" in args:
            self._query.insert(0, decode(data))
            data = None
        if sum([data is not None, form is not None, "-T" in args, "-I" in args]) > 1:
            raise UsageError("you can only select one HTTP request method: -d, -F, -T or -I")
        if data is not None:
            return (
                "POST",
                data,
                "application/json" if "--json" in args else "application/x-www-form-urlencoded",
            )
        if form:
            return "POST", *form
        if "-T" in args:
            return "PUT", bodies.read(args.get("-T", "")), None
        return "HEAD" if "-I" in args else "GET", None, None

    def _headers(self, user: str | None, password: str | None, authority: str) -> list[tuple[str, str]]:
        args = self._args
        defaults = {
            "Authorization": self._authorization(user, password),
            "Range": args.get("-r") and f"bytes={args.get('-r')}",
            "User-Agent": args.get("-A", _USER_AGENT),
            "Accept": "application/json" if "--json" in args else "*/*",
            "Accept-Encoding": "deflate, gzip" if "--compressed" in args else None,
            "Referer": args.get("-e"),
            "Cookie": "; ".join(text for text in args.all("-b") if "=" in text),
            "Content-Type": self._content_type,
        }
        custom = []
        for name, value in self._custom:
            replaced = defaults.pop(name.title(), None)
            if name.title() == "Host" and (value or "").lower() != authority:
                raise UsageError("the sandbox takes the Host header from the URL, so put the host there")
            if value and replaced and "boundary=" in replaced and "boundary=" not in value:
                value += ";" + replaced.partition(";")[2]
            if value is not None:
                custom.append((name, value))
        return [*((name, value) for name, value in defaults.items() if value), *custom]

    def _authorization(self, user: str | None, password: str | None) -> str | None:
        if token := self._args.get("--oauth2-bearer"):
            return f"Bearer {token}"
        if (login := self._args.get("-u")) is not None:
            return basic_authorization(*encode(login).partition(b":")[::2])
        if user is not None:
            return basic_authorization(unquote_to_bytes(user), unquote_to_bytes(password or ""))
        return None


def _custom_headers(text: str) -> list[tuple[str, str | None]]:
    """None as a value removes the header."""
    lines = decode(bodies.read(text[1:])).removeprefix("\ufeff").splitlines() if text[:1] == "@" else [text]
    headers: list[tuple[str, str | None]] = []
    for line in filter(None, map(str.strip, lines)):
        name, colon, value = line.partition(":")
        if not colon and not line.endswith(";"):
            raise UsageError(f"a header is 'NAME: VALUE', not '{line}'")
        headers.append((name.strip(), value.strip() or None) if colon else (line[:-1], ""))
    return headers


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise Failed(UNSUPPORTED_PROTOCOL, f'Protocol "{parts.scheme}" not supported')
        if parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise Failed(BAD_URL, "URL using bad/illegal format or missing URL")
