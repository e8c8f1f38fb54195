"""Reading JSON. Python's C decoder takes what is strictly valid, and a parser here takes the rest.

That one accepts what jq accepts besides, such as `nan` and `.5`, and words its errors as jq does.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import Any

from jq_command.data.depth import MAX_DEPTH, may_be_too_deep
from jq_command.data.numbers import parse_fraction, parse_number

_decoder: Any = json.JSONDecoder(parse_float=parse_fraction)
_skip_space = re.compile(r"[ \t\r\n]*").match
_TOKEN = re.compile(r'[ \t\r\n]*(?:([][{},:])|("(?:[^"\\]|\\.)*+")|([^][{},:" \t\r\n]+)|(")|\Z)', re.DOTALL)
NUMBER = re.compile(
    r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|nan|inf(?:inity)?)", re.IGNORECASE
)
_WORDS = {"true": True, "false": False, "null": None}
_AFTER_WORD = frozenset(' \t\r\n[]{},:"')
# No token but a string is longer than this, short of an absurd number.
_CUT_TOKEN = 64
_WORTH_PARSING_TWICE = 1024
_NOTHING: Any = object()


class Incomplete(Exception):
    """The text ends inside a value, and more is to come."""


class JsonError(Exception):
    def __init__(self, problem: str, position: int) -> None:
        self.problem, self.position = problem, position

    def describe(self, text: str, lines_before: int = 0) -> str:
        before = text[: self.position]
        column = len(before.rpartition("\n")[2].encode(errors="replace"))
        return f"{self.problem} at line {lines_before + before.count(chr(10)) + 1}, column {column}"


def decode_value(text: str, start: int, *, final: bool, deep: bool) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends.

    `final` says that no more text will come, and `deep` that it may nest too deeply for the C decoder.
    """
    if deep:
        return _Parser(text, start, final).parse()
    try:
        value, end = _decoder.raw_decode(text, start)
        if text[start] in '{["' or text[end : end + 1] in _AFTER_WORD:
            return value, end
    except json.JSONDecodeError as error:
        looks_cut = len(text) - error.pos < _CUT_TOKEN or error.msg.startswith("Unterminated")
        if looks_cut and not final and len(text) - start > _WORTH_PARSING_TWICE:
            raise Incomplete from None
    except (ValueError, RecursionError):
        pass
    return _Parser(text, start, final).parse()


def decode_lines(text: str, start: int) -> Iterator[tuple[Any, int]]:
    """Like `decode_value` again and again, and quicker, for as long as each value ends its line."""
    scan = _decoder.scan_once
    with suppress(StopIteration, IndexError, ValueError, RecursionError):
        while text[(found := scan(text, start))[1]] == "\n":
            yield found
            start = found[1] + 1


def decode_all(text: str) -> list[Any]:
    values, position, deep = [], 0, may_be_too_deep(text)
    while (position := after_space(text, position)) < len(text):
        value, position = decode_value(text, position, final=True, deep=deep)
        values.append(value)
    return values


def decode_one(text: str) -> Any:
    """The only value in `text`. Anything else is a `ValueError`."""
    try:
        values = decode_all(text)
    except JsonError as error:
        raise ValueError(error.describe(text)) from None
    if len(values) != 1:
        raise ValueError("Unexpected extra JSON values" if values else "Expected JSON value")
    return values[0]


def after_space(text: str, position: int) -> int:
    match = _skip_space(text, position)
    return match.end() if match else position


class _Parser:
    def __init__(self, text: str, start: int, final: bool) -> None:
        self._text, self._position, self._final = text, start, final
        self._open: list[Any] = []  # Unfinished containers, with the key that each object is waiting to fill.
        self._value = _NOTHING

    def parse(self) -> tuple[Any, int]:
        while self._open or self._value is _NOTHING:
            token = _TOKEN.match(self._text, self._position)
            assert token, "every character starts some token"
            symbol, string, word, stray_quote = token.groups()
            self._position = len(self._text) if stray_quote else token.end()
            if not (symbol or string or self._final) and self._position == len(self._text):
                raise Incomplete
            if symbol:
                self._symbol(symbol)
            elif string or word:
                self._accept(self._string(string) if string else self._word(word), lookahead=bool(word))
            else:
                raise self._error(
                    "Unfinished string at EOF" if stray_quote else "Unfinished JSON term at EOF"
                )
        return self._value, self._position

    def _error(self, problem: str, *, lookahead: bool = False) -> JsonError:
        """jq sees that a word has ended only at the character after it."""
        if lookahead and self._position == len(self._text):
            return JsonError(f"{problem} at EOF", self._position)
        return JsonError(problem, self._position + lookahead)

    def _string(self, token: str) -> Any:
        try:
            return scanstring(token, 1)[0]
        except json.JSONDecodeError as error:
            if "control" not in error.msg:
                raise self._error("Invalid escape") from None
        raise self._error("Invalid string: control characters from U+0000 through U+001F must be escaped")

    def _word(self, word: str) -> Any:
        if word in _WORDS:
            return _WORDS[word]
        if word.isascii() and NUMBER.fullmatch(word):
            return parse_number(word)
        if word[0] == "'":
            raise self._error("Invalid string literal; expected \", but got '", lookahead=True)
        is_keyword = word.startswith(("t", "f", "nu"))
        raise self._error("Invalid literal" if is_keyword else "Invalid numeric literal", lookahead=True)

    def _accept(self, value: Any, *, lookahead: bool = False) -> None:
        if self._value is not _NOTHING:
            raise self._error("Expected separator between values", lookahead=lookahead)
        self._value = value

    def _symbol(self, symbol: str) -> None:
        if symbol in "[{":
            self._accept(_NOTHING)
            if len(self._open) >= MAX_DEPTH:
                raise self._error("Exceeds depth limit for parsing")
            self._open.append([] if symbol == "[" else {})
        elif symbol in "]}":
            self._close(symbol)
        elif self._value is _NOTHING:
            raise self._error(
                "Expected string key before ':'" if symbol == ":" else "Expected value before ','"
            )
        elif symbol == ",":
            self._store()
        elif type(self._open[-1]) is not dict:
            raise self._error("':' not as part of an object")
        elif type(self._value) is not str:
            raise self._error("Object keys must be strings")
        else:
            self._open.append(self._value)
            self._value = _NOTHING

    def _store(self) -> None:
        if type(self._open[-1]) is dict:
            raise self._error("Objects must consist of key:value pairs")
        if type(self._open[-1]) is list:
            self._open[-1].append(self._value)
        else:
            key = self._open.pop()
            self._open[-1][key] = self._value
        self._value = _NOTHING

    def _close(self, symbol: str) -> None:
        if not self._open or (type(self._open[-1]) is list) != (symbol == "]"):
            raise self._error(f"Unmatched '{symbol}'")
        if self._value is not _NOTHING:
            self._store()
        elif type(self._open[-1]) is str:
            raise self._error(f"Unmatched '{symbol}'")
        elif self._open[-1]:
            raise self._error(f"Expected another {'array element' if symbol == ']' else 'key-value pair'}")
        self._value = self._open.pop()
