"""The calls that encode, hash and compress bytes."""

import base64
import hashlib
import hmac
import os
import re
import zlib
from collections.abc import Callable
from typing import Any

_WINDOWS = {"gzip": 31, "deflate": 15, "raw": -15, "any": 47}


def to_utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:  # JavaScript writes U+FFFD for half of a surrogate pair.
        return re.sub("[\ud800-\udfff]", "\ufffd", text).encode()


def _from_base64(text: str) -> bytes:
    """As in Node, either alphabet will do, and other characters are passed over."""
    digits = re.sub(r"[^\w+/-]", "", text.partition("=")[0], flags=re.ASCII)
    return base64.urlsafe_b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==")


def _to_utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


_ENCODERS: dict[str, Callable[[str], bytes]] = {
    "utf8": to_utf8,
    "utf16le": _to_utf16,
    "latin1": lambda text: _to_utf16(text)[::2],
    "ascii": lambda text: _to_utf16(text)[::2],
    "hex": lambda text: bytes.fromhex(re.findall(r"^(?:[0-9a-fA-F]{2})*", text)[0]),
    "base64": _from_base64,
    "base64url": _from_base64,
}
_DECODERS: dict[str, Callable[[bytes], str]] = {
    "utf8": lambda data: data.decode(errors="replace"),
    "utf16le": lambda data: data[: len(data) & ~1].decode("utf-16-le", "surrogatepass"),
    "latin1": lambda data: data.decode("latin-1"),
    "ascii": lambda data: bytes(byte & 127 for byte in data).decode(),
    "hex": bytes.hex,
    "base64": lambda data: base64.b64encode(data).decode(),
    "base64url": lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
}


def _digest(algorithm: str, data: bytes, key: bytes | None) -> bytes:
    return hashlib.new(algorithm, data).digest() if key is None else hmac.digest(key, data, algorithm)


CALLS: dict[str, Callable[..., Any]] = {
    "encode": lambda text, encoding: _ENCODERS[encoding](text),
    "decode": lambda data, encoding: _DECODERS[encoding](data),
    "find": lambda data, needle, start, last: (
        data.rfind(needle, 0, start + len(needle)) if last else data.find(needle, start)
    ),
    "digest": _digest,
    "random": lambda size: os.urandom(size),
    "compress": lambda data, wrapper, level: zlib.compress(data, level, _WINDOWS[wrapper]),
    "decompress": lambda data, wrapper: zlib.decompress(data, _WINDOWS[wrapper]),
}
