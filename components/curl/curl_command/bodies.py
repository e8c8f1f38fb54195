"""What the options say to send: form fields, JSON, multipart forms and files."""

import os
import re
from urllib.parse import quote_plus

from unixkit.errors import UsageError
from unixkit.options import Arguments
from unixkit.streams import encode, read_file

from curl_command.failures import CANNOT_READ, file_errors_as

_DATA_OPTIONS = ("-d", "--data-ascii", "--data-binary", "--data-raw", "--data-urlencode", "--json")
_TYPES = {
    ".gif": "image/gif",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".htm": "text/html",
    ".html": "text/html",
    ".pdf": "application/pdf",
    ".xml": "application/xml",
}


def read(name: str) -> bytes:
    with file_errors_as(CANNOT_READ):
        return read_file(name)


def data(args: Arguments) -> bytes | None:
    joined = None
    for option, text in args.given:
        if option in _DATA_OPTIONS:
            separator = b"&" if joined and option != "--json" else b""
            joined = (joined or b"") + separator + _piece(option, text)
    return joined


def url_encoded(text: str) -> bytes:
    name, mark, content = text.partition("=" if "=" in text else "@")
    if not mark:
        name, content = "", text
    encoded = quote_plus(read(content) if mark == "@" else encode(content))
    return encode(f"{name}={encoded}" if name else encoded)


def multipart(args: Arguments) -> tuple[bytes, str] | None:
    """The body, and its content type."""
    parts = [_part(text, option == "-F") for option, text in args.given if option in ("-F", "--form-string")]
    if not parts:
        return None
    boundary = "-" * 24 + os.urandom(8).hex()
    line = encode(f"--{boundary}")
    body = b"".join(b"%s\r\n%s\r\n" % (line, part) for part in parts) + line + b"--\r\n"
    return body, f"multipart/form-data; boundary={boundary}"


def _piece(option: str, text: str) -> bytes:
    if option == "--data-urlencode":
        return url_encoded(text)
    if option == "--data-raw" or not text.startswith("@"):
        return encode(text)
    content = read(text[1:])
    return content if option in ("--data-binary", "--json") else content.translate(None, b"\r\n")


def _part(text: str, has_syntax: bool) -> bytes:
    name, equals, value = text.partition("=")
    if not equals:
        raise UsageError(f"a form's field is NAME=CONTENT, not '{text}'")
    settings: dict[str, str] = {}
    if has_syntax:
        value, *rest = re.split(r";\s*(type|filename)=", value)
        settings = dict(zip(rest[::2], map(_unquoted, rest[1::2]), strict=True))
    if has_syntax and value.startswith(("@", "<")):
        path = _unquoted(value[1:])
        content = read(path)
        if value.startswith("@"):
            extension = os.path.splitext(settings.setdefault("filename", os.path.basename(path)))[1]
            settings.setdefault("type", _TYPES.get(extension.lower(), "application/octet-stream"))
    else:
        content = encode(_unquoted(value) if has_syntax else value)
    head = f"Content-Disposition: form-data; name={_quoted(name)}"
    if "filename" in settings:
        head += f"; filename={_quoted(settings['filename'])}"
    if "type" in settings:
        head += f"\r\nContent-Type: {settings['type']}"
    return encode(f"{head}\r\n\r\n") + content


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] == '"'
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if is_quoted else text


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\r\n]', lambda found: f"%{ord(found[0]):02X}", text) + '"'
