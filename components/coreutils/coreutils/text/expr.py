"""expr."""

import operator
import re
from collections.abc import Callable
from typing import Any

from unixkit import regex
from unixkit.errors import CommandError, UsageError
from unixkit.main import raw_command
from unixkit.streams import stdout

_INTEGER = re.compile(r"-?[0-9]{1,2000}")
_NULL = re.compile(r"(?:-?0+)?")
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_LEVELS = (["|"], ["&"], list(_COMPARISONS), ["+", "-"], ["*", "/", "%"], [":"])
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols}
_MAX_DEPTH = 100


@raw_command(failure=2)
def expr(words: list[str]) -> int:
    """Usage: expr EXPRESSION
    Print the expression's value. From the loosest to the tightest, the operators are:

      A | B                A, unless it is empty or 0, and then B
      A & B                A, unless either is empty or 0, and then 0
      < <= = != >= >       compare integers, or else strings
      + -                  add and subtract
      * / %                multiply, divide and take the remainder
      STRING : REGEX       the first group of a match at the start, or else its length
      match STRING REGEX, substr STRING POSITION LENGTH, index STRING CHARS, length STRING
      + WORD               the word itself, even if it is an operator
      ( EXPRESSION )

    The status is 1 if the value is empty or 0, and 2 after an error.
    """
    words = words[1:] if words[:1] == ["--"] else words
    if not words:
        raise UsageError("missing operand")
    evaluator = _Evaluator(words)
    value = evaluator.expression(0, live=True)
    if evaluator.pending:
        raise CommandError(f"syntax error: unexpected argument '{evaluator.pending[-1]}'")
    stdout.print(value)
    return int(_is_null(value))


class _Evaluator:
    """What isn't `live` is only parsed, because `|` or `&` has settled the value already."""

    def __init__(self, words: list[str]) -> None:
        self.pending = words[::-1]
        self._previous = ""
        self._depth = 0

    def expression(self, lowest: int, *, live: bool) -> str:
        left = self._operand(live)
        while self.pending and _PRECEDENCE.get(self.pending[-1], -1) >= lowest:
            symbol = self._take()
            settled = symbol == ("&" if _is_null(left) else "|")
            right = self.expression(_PRECEDENCE[symbol] + 1, live=live and not settled)
            left = _apply(symbol, left, right) if live else left
        return left

    def _take(self) -> str:
        if not self.pending:
            raise CommandError(f"syntax error: missing argument after '{self._previous}'")
        self._previous = self.pending.pop()
        return self._previous

    def _operand(self, live: bool) -> str:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise CommandError(f"the expression nests more than {_MAX_DEPTH} deep")
        value = word = self._take()
        if word == "(":
            value = self.expression(0, live=live)
            if self.pending[-1:] != [")"]:
                raise CommandError("syntax error: expecting ')'")
            self._take()
        elif word == ")":
            raise CommandError("syntax error: unexpected ')'")
        elif word == "+":
            value = self._take()
        elif word in _FUNCTIONS:
            arity, function = _FUNCTIONS[word]
            arguments = [self._operand(live) for _ in range(arity)]
            value = function(*arguments) if live else ""
        self._depth -= 1
        return value


def _is_null(value: str) -> bool:
    return bool(_NULL.fullmatch(value))


def _apply(symbol: str, left: str, right: str) -> str:
    if symbol == "|":
        return next((value for value in (left, right) if not _is_null(value)), "0")
    if symbol == "&":
        return "0" if _is_null(left) or _is_null(right) else left
    if symbol == ":":
        return _match(left, right)
    numeric = _INTEGER.fullmatch(left) and _INTEGER.fullmatch(right)
    if symbol in _COMPARISONS:
        compare = _COMPARISONS[symbol]
        return str(int(compare(int(left), int(right)) if numeric else compare(left, right)))
    if not numeric:
        raise CommandError("non-integer argument")
    first, second = int(left), int(right)
    if symbol in _ARITHMETIC:
        return str(_ARITHMETIC[symbol](first, second))
    if not second:
        raise CommandError("division by zero")
    quotient = abs(first) // abs(second) * (1 if (first < 0) == (second < 0) else -1)
    return str(quotient if symbol == "/" else first - quotient * second)


def _match(text: str, pattern: str) -> str:
    compiled = regex.compile(pattern)
    match = compiled.match(text)
    if compiled.groups:
        return (match and match[1]) or ""
    return str(match.end() if match else 0)


def _substring(text: str, position: str, length: str) -> str:
    if not all(_INTEGER.fullmatch(number) and int(number) > 0 for number in (position, length)):
        return ""
    return text[int(position) - 1 :][: int(length)]


def _index(text: str, chars: str) -> str:
    return str(next((position for position, char in enumerate(text, 1) if char in chars), 0))


_FUNCTIONS: dict[str, tuple[int, Callable[..., str]]] = {
    "index": (2, _index),
    "length": (1, lambda text: str(len(text))),
    "match": (2, _match),
    "substr": (3, _substring),
}
