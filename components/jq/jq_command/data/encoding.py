"""Writing JSON."""

import json
import re
from collections.abc import Callable, Sequence
from json.encoder import encode_basestring, encode_basestring_ascii
from typing import Any

from jq_command.data.depth import MAX_DEPTH, may_be_too_deep
from jq_command.data.numbers import Literal, number_text

# For null, false, true, numbers, strings, arrays, objects and keys.
DEFAULT_COLORS = ("0;90", "0;39", "0;39", "0;39", "0;32", "1;39", "1;39", "1;34")
_SURROGATE = re.compile("[\ud800-\udfff]")

_Paint = Callable[[str], str]


class Encoder:
    def __init__(
        self,
        indent: str | None = None,
        *,
        sort_keys: bool = False,
        ascii_only: bool = False,
        colors: Sequence[str] = (),
    ) -> None:
        self._indent, self._sort_keys, self._colored = indent, sort_keys, bool(colors)
        self._quote = encode_basestring_ascii if ascii_only else encode_basestring
        self._paints: list[_Paint] = [f"\x1b[{color}m{{}}\x1b[0m".format for color in colors] or [str] * 8
        self._encode_in_c = json.JSONEncoder(
            ensure_ascii=ascii_only,
            check_circular=False,
            allow_nan=False,
            sort_keys=sort_keys,
            indent=indent,
            separators=(",", ":" if indent is None else ": "),
        ).encode

    def encode(self, value: Any) -> str:
        text = self._try_in_c(value) if isinstance(value, list | dict) else None
        if text is None:
            pieces: list[str] = []
            self._write(value, pieces.append, "" if self._indent is None else "\n", 0)
            text = "".join(pieces)
        return text.replace("\x7f", "\\u007f")

    def _try_in_c(self, value: Any) -> str | None:
        """The C encoder is ten times faster, and differs only on unusual numbers and depths."""
        if self._colored or Literal.in_use:
            return None
        try:
            text = self._encode_in_c(value)
        except (ValueError, RecursionError):
            return None
        return None if "e+" in text or may_be_too_deep(text) else text

    def _write(self, value: Any, put: Callable[[str], None], margin: str, depth: int) -> None:
        kind, paints = type(value), self._paints
        if depth > MAX_DEPTH:
            put("<skipped: too deep>")
        elif kind is str:
            put(paints[4](self._quote(value)))
        elif kind is dict or kind is list:
            self._write_container(value, put, margin, depth)
        elif value is None:
            put(paints[0]("null"))
        elif kind is bool:
            put(paints[2]("true") if value else paints[1]("false"))
        else:
            put(paints[3](number_text(value)))

    def _write_container(self, value: Any, put: Callable[[str], None], margin: str, depth: int) -> None:
        is_object = type(value) is dict
        paint, brackets = (self._paints[6], "{}") if is_object else (self._paints[5], "[]")
        if not value:
            return put(paint(brackets))
        inner = margin + (self._indent or "")
        before, comma = paint(brackets[0]) + inner, paint(",") + inner
        if is_object:
            colon, paint_key = paint(":") + (" " if margin else ""), self._paints[7]
            for key in sorted(value) if self._sort_keys else value:
                put(before + paint_key(self._quote(key)) + colon)
                self._write(value[key], put, inner, depth + 1)
                before = comma
        else:
            for item in value:
                put(before)
                self._write(item, put, inner, depth + 1)
                before = comma
        return put(margin + paint(brackets[1]))


to_json = Encoder().encode


def to_text(value: Any) -> str:
    return value if type(value) is str else to_json(value)


def to_utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text).encode()
