"""Variables, the scopes that hold them, and the expansion of text that refers to them."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from make_command import messages
from make_command.messages import Location, MakeError
from make_command.syntax import Pattern, closing, substitute

_CALL = re.compile(r"([a-z-]+)[ \t\n]+")


class Origin(IntEnum):
    """Where a value came from. A later origin here beats an earlier one."""

    DEFAULT = 0
    ENVIRONMENT = 1
    FILE = 2
    ENVIRONMENT_OVERRIDE = 3
    COMMAND_LINE = 4
    OVERRIDE = 5
    AUTOMATIC = 6


@dataclass
class Variable:
    value: str
    origin: Origin
    is_recursive: bool = False
    """Its value is expanded at each use."""
    exported: bool | None = None
    is_private: bool = False
    appends: bool = False
    """It is a target's `+=`, so its value follows that of the scope around it."""
    where: Location | None = None
    is_expanding: bool = False


@dataclass
class Scope:
    variables: dict[str, Variable] = field(default_factory=dict)
    outer: "Scope | None" = None
    is_a_targets: bool = False
    """What lies beyond it is inherited, so private variables there are hidden."""
    is_automatic: bool = False

    def definitions(self, name: str) -> list[Variable]:
        """Those that make up a variable's value, innermost first. Only `+=` makes it more than one."""
        found: list[Variable] = []
        scope: Scope | None = self
        is_inherited = False
        while scope:
            variable = scope.variables.get(name)
            if variable and not (is_inherited and variable.is_private):
                found.append(variable)
                if not variable.appends:
                    break
            is_inherited |= scope.is_a_targets
            scope = scope.outer
        return found

    def names(self) -> list[str]:
        return list(dict.fromkeys([*(self.outer.names() if self.outer else ()), *self.variables]))


class Function(NamedTuple):
    run: Callable[["Expander", list[str]], str]
    least: int
    most: int
    """Commas after this many arguments belong to the last. Zero means no limit."""
    is_lazy: bool
    """It expands its own arguments."""


class Expander:
    """Expands text in the current scope. `evaluate` reads text as a makefile, for `$(eval)`."""

    def __init__(self, functions: Mapping[str, Function]) -> None:
        self.functions = functions
        self.globals = self.scope = Scope()
        self.where: Location | None = None
        self.evaluate: Callable[[str], None]
        self.warns_of_undefined = False

    @contextmanager
    def within(self, scope: Scope, where: Location | None = None) -> Iterator[None]:
        saved = self.scope, self.where
        self.scope, self.where = scope, where or self.where
        try:
            yield
        finally:
            self.scope, self.where = saved

    def with_values(self, values: Mapping[str, str]) -> Scope:
        """A scope inside the current one, for automatic variables."""
        variables = {name: Variable(value, Origin.AUTOMATIC) for name, value in values.items()}
        if self.scope.is_automatic:  # Merge the two, or each lookup would slow with the depth of calls.
            return Scope(self.scope.variables | variables, self.scope.outer, is_automatic=True)
        return Scope(variables, self.scope, is_automatic=True)

    def error(self, message: str) -> MakeError:
        return MakeError(message, self.where)

    def find(self, name: str) -> Variable | None:
        if name == ".VARIABLES":
            return Variable(" ".join(self.globals.variables), Origin.DEFAULT)
        return next(iter(self.scope.definitions(name)), None)

    def value(self, name: str) -> str:
        definitions = self.scope.definitions(name)
        if not definitions:
            if special := self.find(name):
                return special.value
            if self.warns_of_undefined:
                messages.complain(f"warning: undefined variable '{name}'", self.where)
        value = ""
        for variable in reversed(definitions):
            value += (" " if value else "") + self._value_of(name, variable)
        return value

    def expand(self, text: str) -> str:
        pieces, position = [], 0
        while 0 <= (dollar := text.find("$", position)) < len(text) - 1:
            pieces.append(text[position:dollar])
            char, position = text[dollar + 1], dollar + 2
            if char in "({":
                if (end := closing(text, dollar + 1)) < 0:
                    raise self._unterminated(text[position:], char)
                pieces.append(self._reference(text[position:end], char))
                position = end + 1
            else:
                pieces.append("$" if char == "$" else self.value(char))
        pieces.append(text[position:])
        return "".join(pieces)

    def call(self, name: str, arguments: list[str]) -> str:
        function = self.functions[name]
        if len(arguments) < function.least:
            raise self.error(f"insufficient number of arguments ({len(arguments)}) to function '{name}'")
        return function.run(self, arguments)

    def _value_of(self, name: str, variable: Variable) -> str:
        if not variable.is_recursive or "$" not in variable.value:
            return variable.value
        if variable.is_expanding:
            message = f"Recursive variable '{name}' references itself (eventually)"
            raise MakeError(message, variable.where or self.where)
        variable.is_expanding = True
        try:
            return self.expand(variable.value)
        finally:
            variable.is_expanding = False

    def _reference(self, body: str, opener: str) -> str:
        if (call := _CALL.match(body)) and (function := self.functions.get(call[1])):
            arguments = _split_arguments(body[call.end() :], opener, function.most)
            return self.call(call[1], arguments if function.is_lazy else [self.expand(a) for a in arguments])
        body = self.expand(body) if "$" in body else body
        name, _, change = body.partition(":")
        old, equals, new = change.partition("=")
        if not equals:
            return self.value(body)
        if (pattern := Pattern.parse(old)).suffix is None:
            return substitute(Pattern("", old), Pattern("", new), self.value(name))
        return substitute(pattern, Pattern.parse(new), self.value(name))

    def _unterminated(self, body: str, opener: str) -> MakeError:
        if (call := _CALL.match(body)) and call[1] in self.functions:
            closer = ")" if opener == "(" else "}"
            return self.error(f"unterminated call to function '{call[1]}': missing '{closer}'")
        return self.error("unterminated variable reference")


def _split_arguments(text: str, opener: str, most: int) -> list[str]:
    closer = ")" if opener == "(" else "}"
    arguments: list[str] = []
    depth = 0
    for piece in text.split(","):
        if depth > 0 or len(arguments) == most > 0:
            arguments[-1] += f",{piece}"
        else:
            arguments.append(piece)
        depth += piece.count(opener) - piece.count(closer)
    return arguments
