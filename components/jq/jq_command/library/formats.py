"""Conversions to and from text, and the `@` formats."""

import base64
import re
import urllib.parse
from collections.abc import Callable

from purejq import JqError

from jq_command.data.decoding import NUMBER, decode_one
from jq_command.data.encoding import to_json, to_text, to_utf8
from jq_command.data.numbers import parse_number
from jq_command.data.values import NUMBERS, Value, describe
from jq_command.engine.filters import Constant, Filter, Unary
from jq_command.library.table import builder, function

_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;", "\0": "\\0"})
_TSV = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r", "\0": "\\0"})
_CSV = str.maketrans({'"': '""', "\0": "\\0"})
_SHELL = str.maketrans({"'": "'\\''", "\0": "\\0"})
_BROKEN_PERCENT = re.compile("%(?![0-9a-fA-F]{2})")
_BASE64 = re.compile("[A-Za-z0-9+/]*")

function("tostring/0")(to_text)
function("tojson/0")(to_json)


@function("fromjson/0")
def _from_json(text: Value) -> Value:
    if type(text) is not str:
        raise JqError(f"{describe(text)} only strings can be parsed")
    try:
        return decode_one(text.removeprefix("\ufeff"))
    except ValueError as error:
        raise JqError(f"{error} (while parsing '{text}')") from None


@function("tonumber/0")
def _to_number(value: Value) -> Value:
    if type(value) in NUMBERS:
        return value
    if type(value) is str and value.isascii() and NUMBER.fullmatch(value):
        return parse_number(value)
    raise JqError(f"{describe(value)} cannot be parsed as a number")


def _row(name: str, separator: str, quote: Callable[[str], str]) -> Callable[[Value], str]:
    def cell(value: Value) -> str:
        if type(value) is str:
            return quote(value)
        if type(value) in (list, dict):
            raise JqError(f"{describe(value)} is not valid in a csv row")
        return "" if value is None or value != value else to_json(value)

    def row(values: Value) -> str:
        if type(values) is not list:
            raise JqError(f"{describe(values)} cannot be {name}-formatted, only array")
        return separator.join(map(cell, values))

    return row


def _shell_word(value: Value) -> str:
    if type(value) in (list, dict):
        raise JqError(f"{describe(value)} can not be escaped for shell")
    return f"'{value.translate(_SHELL)}'" if type(value) is str else to_json(value)


def _from_uri(value: Value) -> str:
    text = to_text(value)
    try:
        if not _BROKEN_PERCENT.search(text):
            return urllib.parse.unquote(text, errors="strict")
    except UnicodeError:
        pass
    raise JqError(f"{describe(text)} is not a valid uri encoding")


def _from_base64(value: Value) -> str:
    text = to_text(value)
    digits = text.partition("=")[0]
    if not _BASE64.fullmatch(digits):
        raise JqError(f"{describe(text)} is not valid base64 data")
    if len(digits) % 4 == 1:
        raise JqError(f"{describe(text)} trailing base64 byte found")
    return base64.b64decode(digits + "=" * (-len(digits) % 4)).decode(errors="replace")


_FORMATS: dict[str, Callable[[Value], str]] = {
    "text": to_text,
    "json": to_json,
    "html": lambda value: to_text(value).translate(_HTML),
    "uri": lambda value: urllib.parse.quote(to_utf8(to_text(value)), safe=""),
    "urid": _from_uri,
    "csv": _row("csv", ",", lambda text: f'"{text.translate(_CSV)}"'),
    "tsv": _row("tsv", "\t", lambda text: text.translate(_TSV)),
    "sh": lambda value: " ".join(map(_shell_word, value if type(value) is list else [value])),
    "base64": lambda value: base64.b64encode(to_utf8(to_text(value))).decode(),
    "base64d": _from_base64,
}


@function("format/1")
def _format(value: Value, name: Value) -> str:
    if type(name) is not str or name not in _FORMATS:
        raise JqError(f"{name if type(name) is str else describe(name)} is not a valid format")
    return _FORMATS[name](value)


@builder("@/1")
def _at_sign(name: Constant) -> Filter:
    """What `@name` compiles to. No program can define or call this name."""
    return Unary(_FORMATS.get(name.constant) or (lambda value: _format(value, name.constant)))
