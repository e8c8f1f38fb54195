"""Tokens for purejq's parser. Its own lexer drops the text of numbers and misreads nested strings."""

import json
import re
from typing import Any

from purejq import JqParseError
from purejq.lexer import KEYWORDS

from jq_command.data.numbers import parse_number

# Its kind, its value and where it ends. A string's value lists its texts and the tokens of each `\(...)`.
Token = tuple[str, Any, int]

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_TOKEN = re.compile(
    rf"""(?:\s+|\#(?:[^\\\n]|\\\r?\n|\\.?)*+)*+
    (?: (?P<NUM>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?) | \.(?P<FIELD>{_NAME})
      | (?P<IDENT>(?:{_NAME}::)*{_NAME}) | \$(?P<VAR>(?:{_NAME}::)*{_NAME}) | @(?P<FORMAT>\w+)
      | (?P<STR>") | (?P<EOF>\Z) | (?P<OP>\?//|//=?|[-+*/%|=!<>]=|\.\.|.) )""",
    re.VERBOSE | re.ASCII,
)
_TEXT = re.compile(r'((?:[^"\\]|\\[^(])*+)("|\\\()')


def lex(source: str) -> list[Token]:
    return _tokens(source, 0, in_string=False)


def _tokens(source: str, position: int, *, in_string: bool) -> list[Token]:
    tokens: list[Token] = []
    depth = 0
    while not tokens or tokens[-1][0] != "EOF":
        match = _TOKEN.match(source, position)
        assert match and match.lastgroup, "the last alternative takes any character"
        kind, position = match.lastgroup, match.end()
        value: Any = match[kind]
        depth += (value == "(") - (value == ")")
        if kind == "STR":
            value, position = _string(source, position)
        elif kind == "NUM":
            value = parse_number(value)
        elif kind == "VAR" and value == "__loc__":
            kind, value = "LOC", {"file": "<top-level>", "line": source.count("\n", 0, position) + 1}
        elif kind == "IDENT" and value in KEYWORDS:
            kind = "KW"
        elif kind == "EOF" or (in_string and depth < 0):
            kind, value = "EOF", "end of input"
        tokens.append((kind, value, position))
    return tokens


def _string(source: str, position: int) -> tuple[list[str | list[Token]], int]:
    parts: list[str | list[Token]] = []
    while match := _TEXT.match(source, position):
        try:
            parts += filter(None, [json.loads(f'"{match[1]}"', strict=False)])
        except ValueError:
            raise JqParseError(f'Invalid escape in "{match[1]}"') from None
        if match[2] == '"':
            return parts, match.end()
        tokens = _tokens(source, match.end(), in_string=True)
        parts.append(tokens)
        position = tokens[-1][2]
    raise JqParseError("Unterminated string")
