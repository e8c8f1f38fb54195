"""Putting secrets into the query parameters and form fields that the sandbox's owner has named.

Only a field whose whole value is the placeholder is filled, so a guest can't wrap a secret in other text.
"""

import re
from collections.abc import Callable, Collection, Iterable
from urllib.parse import quote

from witbox._http.messages import Request
from witbox._secrets import Secrets, placeholder

_FORM = b"application/x-www-form-urlencoded"


def fillable(request: Request, secrets: Secrets) -> list[str]:
    """The secrets that the query asks for, and if the body is a form, all that are allowed in one."""
    query = _query(request)
    return [
        name
        for name in secrets
        if _finds(name, secrets.fields(name).query, query)
        or (secrets.fields(name).form and _is_form(request))
    ]


def asked_for(request: Request, body: bytes, secrets: Secrets, names: Iterable[str]) -> list[str]:
    """Those of `names` whose placeholders stand in a field that is theirs."""
    query, form = _query(request), body if _is_form(request) else b""
    return [
        name
        for name in names
        if _finds(name, secrets.fields(name).query, query) or _finds(name, secrets.fields(name).form, form)
    ]


def fill(
    request: Request, body: bytes, secrets: Secrets, names: Iterable[str], value: Callable[[str], bytes]
) -> tuple[str, bytes]:
    """Give the path and the body, with each of `names` in its fields."""
    path, mark, _ = request.path.partition("?")
    query = _query(request)
    for name in asked_for(request, body, secrets, names):
        encoded, fields = quote(value(name), safe="").encode(), secrets.fields(name)
        query = _replace(name, fields.query, query, encoded)
        if _is_form(request):
            body = _replace(name, fields.form, body, encoded)
    return path + mark + query.decode(), body


def _query(request: Request) -> bytes:
    return request.path.partition("?")[2].encode()


def _is_form(request: Request) -> bool:
    kinds = [value for name, value in request.headers if name == "content-type"]
    return [kind.partition(b";")[0].strip().lower() for kind in kinds] == [_FORM]


def _finds(name: str, fields: Collection[str], pairs: bytes) -> bool:
    return bool(fields and _pattern(name, fields).search(pairs))


def _replace(name: str, fields: Collection[str], pairs: bytes, encoded: bytes) -> bytes:
    """`encoded` has no backslash, so it is safe in a template."""
    return _pattern(name, fields).sub(rb"\1=" + encoded, pairs) if fields else pairs


def _pattern(name: str, fields: Collection[str]) -> re.Pattern[bytes]:
    """A field's name may be written as it is or percent-encoded, as `auth[key]` often is."""
    spellings = "|".join(re.escape(text) for field in fields for text in (field, quote(field, safe="")))
    return re.compile(f"(?<![^&])({spellings})={re.escape(placeholder(name))}(?![^&])".encode())
