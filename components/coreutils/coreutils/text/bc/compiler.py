"""Turning bc's text into closures over a machine, one line at a time."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from coreutils.text.bc import numbers
from coreutils.text.bc.machine import Function, Jump, Key, Machine
from coreutils.text.bc.numbers import ONE, ZERO, Number

T = TypeVar("T")
Expression = Callable[[], Number]
Statement = Callable[[], object]

_TOKEN = re.compile(
    r"""(?:[ \t\r]|\\\n|/\*.*?\*/|\#[^\n]*)*
    ("[^"]*"|[a-z][a-z0-9_]*|[0-9A-Z]+\.?[0-9A-Z]*|\.[0-9A-Z]+|\+\+|--|&&|\|\||[-+*/%^=<>!]=|.|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_NUMBER = re.compile(r"[0-9A-Z]+\.?[0-9A-Z]*|\.[0-9A-Z]+")
_KEYWORDS = {
    "auto",
    "break",
    "continue",
    "define",
    "else",
    "for",
    "halt",
    "if",
    "print",
    "quit",
    "return",
    "while",
}
_ARITHMETIC = {
    "+": numbers.add,
    "-": numbers.subtract,
    "*": numbers.multiply,
    "/": numbers.divide,
    "%": numbers.remainder,
    "^": numbers.power,
}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_NOT, _ASSIGNMENT, _NEGATION = 3, 5, 9
_BINDING = {
    "||": 1,
    "&&": 2,
    **dict.fromkeys(_COMPARISONS, 4),
    "+": 6,
    "-": 6,
    "*": 7,
    "/": 7,
    "%": 7,
    "^": 8,
}
_ESCAPES = dict(zip("abfnrqt\\", '\a\b\f\n\r"\t\\', strict=True))


class BadSyntax(Exception):
    pass


class Compiler:
    def __init__(self, text: str, machine: Machine) -> None:
        self._machine = machine
        self._tokens: list[str] = _TOKEN.findall(text)
        self._place = 0
        self._assignment = (0, 0)
        """Which tokens the latest assignment spans. One that is a whole statement prints nothing."""

    @property
    def finished(self) -> bool:
        return not self._next

    def line(self) -> Statement:
        return self._block("\n")

    def skip_line(self) -> int:
        """Go on after an error, and give the number of the line that had it."""
        number = "".join(self._tokens[: self._place]).count("\n") + 1
        while self._next and self._take() != "\n":
            pass
        return number

    @property
    def _next(self) -> str:
        return self._tokens[self._place]

    def _take(self) -> str:
        self._place += bool(token := self._next)
        return token

    def _accept(self, *wanted: str) -> str:
        return self._take() if self._next in wanted else ""

    def _expect(self, wanted: str) -> None:
        if not self._accept(wanted):
            raise BadSyntax

    def _skip_newlines(self) -> None:
        while self._accept("\n"):
            pass

    def _several(self, read: Callable[[], T]) -> Iterator[T]:
        yield read()
        while self._accept(","):
            yield read()

    def _in_parentheses(self, read: Callable[[], T]) -> list[T]:
        self._expect("(")
        items = [] if self._next == ")" else list(self._several(read))
        self._expect(")")
        return items

    def _name(self) -> str:
        if not "a" <= self._next[:1] <= "z" or self._next in _KEYWORDS:
            raise BadSyntax
        return self._take()

    def _block(self, end: str) -> Statement:
        statements = []
        while not self._accept(end) and (self._next or end != "\n"):
            if not self._accept(";", "\n"):
                statements.append(self._statement())
                if self._next not in (";", "\n", end, ""):
                    raise BadSyntax
        return lambda: [statement() for statement in statements]

    def _statement(self) -> Statement:
        machine, start = self._machine, self._place
        match keyword := self._accept("{", *_KEYWORDS):
            case "{":
                return self._block("}")
            case "define":
                return self._definition()
            case "if":
                return self._choice()
            case "while" | "for":
                return self._loop(keyword)
            case "print":
                items = list(self._several(self._printed))
                return lambda: [item() for item in items]
            case "return" if self._next not in (";", "\n", "}", ""):
                value = self._expression()
                return lambda: _jump(keyword, value())
            case "break" | "continue" | "return" | "halt" | "quit":
                return lambda: _jump(keyword)
            case "" if self._is_text():
                text = self._take()[1:-1]
                return lambda: machine.write(text)
            case "":
                value = self._expression()
                return (
                    value if self._assignment == (start, self._place) else lambda: machine.show(value(), "\n")
                )
        raise BadSyntax

    def _is_text(self) -> bool:
        return self._next.startswith('"') and len(self._next) > 1

    def _printed(self) -> Statement:
        if self._is_text():
            text = re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], ""), self._take()[1:-1])
            return lambda: self._machine.write(text)
        value = self._expression()
        return lambda: self._machine.show(value())

    def _definition(self) -> Statement:
        name, parameters = self._name(), self._in_parentheses(self._name)
        self._skip_newlines()
        self._expect("{")
        self._skip_newlines()
        autos = list(self._several(self._name)) if self._accept("auto") else []
        function = Function(parameters, autos, self._block("}"))
        return lambda: self._machine.functions.update({name: function})

    def _clause(self, end: str) -> Expression:
        """One that is left out is true."""
        clause = (lambda: ONE) if self._next == end else self._expression()
        self._expect(end)
        return clause

    def _body(self) -> Statement:
        self._skip_newlines()
        return self._statement()

    def _choice(self) -> Statement:
        self._expect("(")
        condition, then = self._clause(")"), self._body()
        otherwise = self._body() if self._accept("else") else lambda: None
        return lambda: then() if condition().units else otherwise()

    def _loop(self, keyword: str) -> Statement:
        self._expect("(")
        if keyword == "for":
            first, condition, step = self._clause(";"), self._clause(";"), self._clause(")")
        else:
            first, condition, step = lambda: ONE, self._clause(")"), lambda: ONE
        body = self._body()

        def loop() -> None:
            first()
            while condition().units:
                try:
                    body()
                except Jump as jump:
                    if jump.keyword == "break":
                        break
                    if jump.keyword != "continue":
                        raise
                step()

        return loop

    def _expression(self, above: int = 0) -> Expression:
        left = self._operand()
        while (binding := _BINDING.get(self._next, 0)) > above:
            symbol = self._take()
            left = self._binary(symbol, left, self._expression(binding - (symbol == "^")))
        return left

    def _binary(self, symbol: str, left: Expression, right: Expression) -> Expression:
        if symbol == "||":
            return lambda: Number(int(bool(left().units or right().units)))
        if symbol == "&&":
            return lambda: Number(int(bool(left().units and right().units)))
        if compare := _COMPARISONS.get(symbol):
            return lambda: Number(int(compare(numbers.subtract(left(), right(), 0).units, 0)))
        return lambda: self._apply(symbol, left(), right())

    def _apply(self, symbol: str, left: Number, right: Number) -> Number:
        return _ARITHMETIC[symbol](left, right, self._machine.settings["scale"])

    def _operand(self) -> Expression:
        machine = self._machine
        if _NUMBER.fullmatch(text := self._next):
            self._take()
            return lambda: numbers.parse(text, machine.settings["ibase"])
        if self._accept("("):
            inner = self._expression()
            self._expect(")")
            return inner
        if self._accept("-"):
            return self._binary("-", lambda: ZERO, self._expression(_NEGATION))
        if self._accept("!"):
            return self._binary("==", lambda: ZERO, self._expression(_NOT))
        if step := self._accept("++", "--"):
            return self._update(self._variable(), step[0], lambda: ONE)
        if text and self._tokens[self._place + 1] == "(":
            name, arguments = self._name(), self._in_parentheses(self._expression)
            return lambda: machine.call(name, [argument() for argument in arguments])
        return self._use_of_variable()

    def _use_of_variable(self) -> Expression:
        start, key = self._place, self._variable()
        if step := self._accept("++", "--"):
            stepped = self._update(key, step[0], lambda: ONE)
            return self._binary("-" if step == "++" else "+", stepped, lambda: ONE)
        if symbol := self._accept("=", *(f"{each}=" for each in _ARITHMETIC)):
            value = self._expression(_ASSIGNMENT)
            self._assignment = (start, self._place)
            return self._update(key, symbol[:-1], value)
        return lambda: self._machine.get(key())

    def _variable(self) -> Callable[[], Key]:
        name = "last" if self._accept(".") else self._name()
        if not self._accept("["):
            return lambda: (name, None)
        index = self._expression()
        self._expect("]")
        return lambda: (name, index().at(0))

    def _update(self, key: Callable[[], Key], symbol: str, value: Expression) -> Expression:
        def update() -> Number:
            place, machine = key(), self._machine
            return machine.set(place, self._apply(symbol, machine.get(place), value()) if symbol else value())

        return update


def _jump(keyword: str, value: Number = ZERO) -> None:
    raise Jump(keyword, value)
