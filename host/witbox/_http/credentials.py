"""Putting secrets into a request's headers, and taking them out of its reply."""

import binascii
import html
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, quote_plus

from witbox._http.messages import Headers
from witbox._secrets import placeholder

_SHORTEST_FRAGMENT = 8
"""A shorter piece of base64 would turn up by chance."""


def mentioned(headers: Headers, names: Iterable[str]) -> list[str]:
    """The secrets whose placeholders are in these headers."""
    text = b"\n".join(_basic_credentials(value) or value for _, value in headers)
    return [name for name in names if placeholder(name).encode() in text]


def fill(header: bytes, values: Mapping[str, bytes]) -> bytes:
    if not values:
        return header
    by_placeholder = {placeholder(name).encode(): value for name, value in values.items()}
    plain = _basic_credentials(header) or header
    filled = _any_of(by_placeholder).sub(lambda found: by_placeholder[found[0]], plain)
    if filled == plain:
        return header
    return filled if plain is header else b"Basic " + b64encode(filled)


class Redactor:
    """Turns secrets back into their placeholders, in the spellings that a server is likely to echo."""

    def __init__(self, values: Mapping[str, bytes], sent: Headers) -> None:
        self._masks = {
            spelling: placeholder(name).encode()
            for name, value in values.items()
            for spelling in _spellings(value)
        }
        for _, header in sent:
            if _basic_credentials(header) and (filled := fill(header, values)) != header:
                self._masks[filled.split()[1]] = header.split()[1]
        self._pattern = _any_of(self._masks)
        self._longest = max(map(len, self._masks))
        self._held = b""

    def clean(self, whole: bytes) -> bytes:
        return self._pattern.sub(lambda found: self._masks[found[0]], whole)

    def clean_headers(self, headers: Headers) -> Headers:
        names = [mask.lower() for mask in self._masks]
        return [
            (name, self.clean(value))
            for name, value in headers
            if not any(len(secret) >= _SHORTEST_FRAGMENT and secret in name.encode() for secret in names)
        ]

    def feed(self, chunk: bytes) -> bytes:
        """As much of a body as is safe so far.

        What is held back doesn't depend on whether it starts like a secret, or guesses could be tested.
        No secret spans lines, so whole lines pass at once.
        """
        data = self._held + chunk
        cut = max(len(data) - self._longest + 1, data.rfind(b"\n") + 1)
        for found in self._pattern.finditer(data):
            if found.start() < cut < found.end():
                cut = found.end()
        self._held = data[cut:]
        return self.clean(data[:cut])

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    def finish(self) -> bytes:
        return self.clean(self._held)


def _any_of(texts: Iterable[bytes]) -> re.Pattern[bytes]:
    return re.compile(b"|".join(map(re.escape, sorted(texts, key=len, reverse=True))))


def _basic_credentials(header: bytes) -> bytes | None:
    found = re.fullmatch(rb"(?i)\s*basic +([\w+/]+=*)\s*", header)
    try:
        return b64decode(found[1], validate=True) if found else None
    except binascii.Error:
        return None


def _spellings(value: bytes) -> Iterator[bytes]:
    yield value
    texts = {value.decode(errors="replace"), value.decode("latin-1")}
    in_json = {json.dumps(text, ensure_ascii=only)[1:-1] for text in texts for only in (True, False)}
    escaped = {*in_json, *(text.replace("/", r"\/") for text in in_json), *map(html.escape, texts)}
    yield from (text.encode() for text in {*escaped, quote(value), quote(value, ""), quote_plus(value)})
    for shift in range(3):
        # Inside longer base64, these are the characters that its neighbours have no part in.
        fragment = b64encode(bytes(shift) + value)[(shift * 4 + 2) // 3 : (shift + len(value)) * 4 // 3]
        if len(fragment) >= _SHORTEST_FRAGMENT:
            yield fragment
