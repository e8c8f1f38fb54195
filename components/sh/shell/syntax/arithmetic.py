"""Parsing arithmetic expressions, once their `$` expansions are done."""

from __future__ import annotations

import re
import string
from dataclasses import dataclass

from shell.syntax.scanner import MAX_NESTING
from shell.syntax.words import NAME


@dataclass(slots=True)
class Name:
    name: str
    subscript: str | None


@dataclass(slots=True)
class Unary:
    operator: str
    operand: Expression


@dataclass(slots=True)
class Step:
    operator: str
    operand: Expression
    position: int
    """Of the operand in the text."""


@dataclass(slots=True)
class Chain:
    """Binary operators, applied from left to right. It is flat, so that a long sum is no deep tree."""

    first: Expression
    steps: list[Step]


@dataclass(slots=True)
class Choice:
    condition: Expression
    if_true: Expression
    if_false: Expression


@dataclass(slots=True)
class Assign:
    target: Name
    operator: str
    """Empty for `=`, and `+` for `+=` and `++`."""
    value: Expression
    postfix: bool = False


Expression = int | Name | Unary | Chain | Choice | Assign


class ExpressionError(Exception):
    def __init__(self, text: str, problem: str, token: str) -> None:
        super().__init__(f'{text.lstrip()}: {problem} (error token is "{token}")')


_LEVELS = [",", "= *= /= %= += -= <<= >>= &= ^= |=", "?", "||", "&&", "|", "^", "&"]
_LEVELS += ["== !=", "< > <= >=", "<< >>", "+ -", "* / %", "**"]
_PRECEDENCE = {operator: level for level, row in enumerate(_LEVELS) for operator in row.split()}
_ASSIGNMENT = _PRECEDENCE["="]
_TOKEN = re.compile(
    rf"[ \t\n]*({NAME}|[0-9][0-9A-Za-z_@#]*|(?:\+\+|--)(?=\s*[A-Za-z_])"
    r"|\*\*|&&|\|\||(?:<<|>>|[-+*/%&^|<>=!])=?|.|\Z)",
    re.DOTALL,
)
_POSTFIX = re.compile(r"\s*(\+\+|--)")
_IN_SUBSCRIPT = re.compile(r"""\\.|'[^']*'|"[^"]*"|[][]""", re.DOTALL)
_DIGITS = string.digits + string.ascii_letters + "@_"


def wrap(number: int) -> int:
    """As a signed 64-bit integer."""
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


def parse_expression(text: str) -> Expression:
    parser = _ExpressionParser(text)
    if not parser.token:
        return 0
    expression = parser.expression(0)
    if parser.token:
        known = parser.token[0].isalnum() or parser.token in "():!~_"
        raise parser.error(
            "syntax error in expression" if known else "syntax error: invalid arithmetic operator"
        )
    return expression


class _ExpressionParser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.token = ""
        self.start = self.end = self.depth = 0
        self.advance()

    def advance(self) -> None:
        found = _TOKEN.match(self.text, self.end)
        assert found
        self.token, self.end = found[1], found.end()
        if self.token:
            self.start = found.start(1)

    def error(self, problem: str) -> ExpressionError:
        return ExpressionError(self.text, problem, self.text[self.start :])

    def expect(self, token: str, problem: str) -> None:
        if self.token != token:
            raise self.error(problem)
        self.advance()

    def expression(self, lowest: int) -> Expression:
        """Parse for as long as operators bind at least as tightly as `lowest`."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error("expression nested too deeply")
        left = self.operand()
        while (level := _PRECEDENCE.get(self.token, -1)) >= lowest:
            operator = self.token
            if level == _ASSIGNMENT and not isinstance(left, Name):
                raise self.error("attempted assignment to non-variable")
            self.advance()
            if level == _ASSIGNMENT and isinstance(left, Name):
                left = Assign(left, operator[:-1], self.expression(level))
            elif operator == "?":
                if_true = self.expression(0)
                self.expect(":", "`:' expected for conditional expression")
                left = Choice(left, if_true, self.expression(level))
            else:
                position = self.start
                left = left if isinstance(left, Chain) else Chain(left, [])
                left.steps.append(Step(operator, self.expression(level + (operator != "**")), position))
        self.depth -= 1
        return left

    def operand(self) -> Expression:
        token = self.token
        if token in ("!", "~", "-", "+"):
            self.advance()
            return Unary(token, self.expression(len(_LEVELS)))
        if token in ("++", "--"):
            self.advance()
            target = self.name()
            self.advance()
            return Assign(target, token[0], 1)
        if token == "(":
            self.advance()
            inner = self.expression(0)
            self.expect(")", "missing `)'")
            return Unary("+", inner) if isinstance(inner, Name) else inner
        if "0" <= token[:1] <= "9":
            number = self.number()
            self.advance()
            return number
        if not (token.isidentifier() and token.isascii()):
            raise self.error("syntax error: operand expected")
        name = self.name()
        postfix = _POSTFIX.match(self.text, self.end)
        if postfix:
            self.end = postfix.end()
        self.advance()
        return Assign(name, postfix[1][0], 1, postfix=True) if postfix else name

    def name(self) -> Name:
        if not self.text.startswith("[", self.end):
            return Name(self.token, None)
        depth = 0
        for mark in _IN_SUBSCRIPT.finditer(self.text, self.end):
            depth += (mark[0] == "[") - (mark[0] == "]")
            if not depth:
                subscript, self.end = self.text[self.end + 1 : mark.start()], mark.end()
                return Name(self.token, subscript)
        raise self.error("bad array subscript")

    def number(self) -> int:
        digits, base = self.token, 10
        if len(digits) < 19 and digits[0] != "0" and digits.isdigit():
            return int(digits)
        if "#" in digits:
            prefix, _, digits = digits.partition("#")
            if prefix[0] == "0" or "#" in digits or not prefix.isdigit():
                raise self.error("invalid number")
            base = int(prefix[:3])
            if not 2 <= base <= 64:
                raise self.error("invalid arithmetic base")
            if not digits:
                raise self.error("invalid integer constant")
        elif digits[0] == "0":
            digits, base = (digits[2:], 16) if digits[1:2] in ("x", "X") else (digits, 8)
        value = 0
        for digit in map(_DIGITS.index, digits.lower() if base <= 36 else digits):
            if digit >= base:
                raise self.error("value too great for base")
            value = wrap(value * base + digit)
        return value
