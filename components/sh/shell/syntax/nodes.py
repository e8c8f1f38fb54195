"""The syntax tree."""

from __future__ import annotations

from dataclasses import dataclass

# Words


@dataclass(slots=True)
class Literal:
    """Text that is special to globbing, unless double quotes surround it."""

    text: str


@dataclass(slots=True)
class Quoted:
    """Text from single quotes, from `$'...'` or after a backslash."""

    text: str


@dataclass(slots=True)
class DoubleQuoted:
    parts: list[Part]


@dataclass(slots=True)
class Parameter:
    """`$name`, or `${` prefix name `[`subscript`]` operator operands `}`."""

    name: str
    subscript: str | None = None
    prefix: str = ""
    operator: str = ""
    operands: tuple[list[Part], ...] = ()


@dataclass(slots=True)
class BadSubstitution:
    """A `${...}` with no meaning, which is an error only if it is expanded."""

    source: str


@dataclass(slots=True)
class CommandSubstitution:
    body: Command | str
    """Between backquotes it is text, which bash parses only when it runs."""


@dataclass(slots=True)
class ProcessSubstitution:
    direction: str
    body: Command


@dataclass(slots=True)
class ArithmeticExpansion:
    parts: list[Part]


Part = (
    Literal
    | Quoted
    | DoubleQuoted
    | Parameter
    | BadSubstitution
    | CommandSubstitution
    | ProcessSubstitution
    | ArithmeticExpansion
)


@dataclass(slots=True)
class Word:
    parts: list[Part]
    source: str
    brace_source: str | None = None
    """If the word has a bare `{`: its source, with `_` in place of all that is quoted or an expansion."""

    @property
    def literal(self) -> str | None:
        """The word's text, if it has no quotes and no expansions."""
        only = self.parts[0] if len(self.parts) == 1 else None
        return only.text if isinstance(only, Literal) else None


@dataclass(slots=True)
class ArrayElement:
    """A word in `name=( ... )`, perhaps of the form `[subscript]=value`."""

    value: Word
    source: str
    subscript: str | None = None
    append: bool = False


@dataclass(slots=True)
class Assignment:
    name: str
    subscript: str | None
    append: bool
    value: Word | list[ArrayElement]
    source: str


@dataclass(slots=True)
class HereDocument:
    delimiter: str
    is_literal: bool
    body: str = ""


@dataclass(slots=True)
class Redirect:
    descriptor: int | str | None
    """A string is the variable in `{name}>file`."""
    operator: str
    target: Word
    document: HereDocument | None = None


# The expressions of [[ ]]


@dataclass(slots=True)
class UnaryTest:
    operator: str
    operand: Word


@dataclass(slots=True)
class BinaryTest:
    left: Word
    operator: str
    right: Word


@dataclass(slots=True)
class LogicalTest:
    operator: str
    """`&&` or `||`, or with one operand `!` or `(`."""
    operands: list[Test]


Test = UnaryTest | BinaryTest | LogicalTest

# Commands


@dataclass(slots=True)
class Command:
    line: int


@dataclass(slots=True)
class Simple(Command):
    assignments: list[Assignment]
    words: list[Word | Assignment]
    """An assignment is an array given to `declare` or its like."""
    redirects: list[Redirect]


@dataclass(slots=True)
class Pipeline(Command):
    stages: list[Command]


@dataclass(slots=True)
class Negation(Command):
    body: Command


@dataclass(slots=True)
class Timed(Command):
    body: Command
    portable: bool


@dataclass(slots=True)
class AndOr(Command):
    first: Command
    rest: list[tuple[str, Command]]


@dataclass(slots=True)
class Background(Command):
    body: Command


@dataclass(slots=True)
class CommandList(Command):
    commands: list[Command]


@dataclass(slots=True)
class Group(Command):
    body: Command


@dataclass(slots=True)
class Subshell(Command):
    body: Command


@dataclass(slots=True)
class Redirected(Command):
    body: Command
    redirects: list[Redirect]


@dataclass(slots=True)
class If(Command):
    branches: list[tuple[Command, Command]]
    otherwise: Command | None


@dataclass(slots=True)
class While(Command):
    keyword: str
    """`while` or `until`."""
    condition: Command
    body: Command


@dataclass(slots=True)
class For(Command):
    keyword: str
    """`for` or `select`."""
    name: str
    words: list[Word]
    body: Command


@dataclass(slots=True)
class ArithmeticFor(Command):
    start: Word
    condition: Word
    step: Word
    body: Command


@dataclass(slots=True)
class CaseClause:
    patterns: list[Word]
    body: CommandList
    terminator: str


@dataclass(slots=True)
class Case(Command):
    subject: Word
    clauses: list[CaseClause]


@dataclass(slots=True)
class Conditional(Command):
    test: Test


@dataclass(slots=True)
class Arithmetic(Command):
    expression: Word


@dataclass(slots=True)
class FunctionDefinition(Command):
    name: Word
    body: Command


@dataclass(slots=True)
class Coprocess(Command):
    name: str
    body: Command
