"""The syntax tree."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field


class Node:
    def walk(self) -> Iterator[Node]:
        """This node and all below it."""
        pending: list[object] = [self]
        while pending:
            item = pending.pop()
            if isinstance(item, Node):
                yield item
                pending.extend(vars(item).values())
            elif isinstance(item, list):
                pending.extend(item)


class Expression(Node):
    pass


@dataclass
class Number(Expression):
    value: float


@dataclass
class String(Expression):
    value: str


@dataclass
class Regex(Expression):
    source: str


@dataclass
class Variable(Expression):
    name: str


@dataclass
class Field(Expression):
    index: Expression


@dataclass
class Element(Expression):
    array: Variable | Element
    subscripts: list[Expression]


Target = Variable | Field | Element


@dataclass
class Group(Expression):
    """Expressions in parentheses. Only `print` and `in` take more than one."""

    items: list[Expression]


@dataclass
class Assign(Expression):
    target: Target
    operator: str  # What comes before the `=`, if anything.
    value: Expression


@dataclass
class Increment(Expression):
    target: Target
    operator: str  # "+" or "-"
    postfix: bool


@dataclass
class Unary(Expression):
    operator: str
    operand: Expression


@dataclass
class Arithmetic(Expression):
    operator: str
    left: Expression
    right: Expression


@dataclass
class Compare(Expression):
    operator: str
    left: Expression
    right: Expression


@dataclass
class Match(Expression):
    subject: Expression
    pattern: Expression


@dataclass
class Logical(Expression):
    operator: str
    operands: list[Expression]


@dataclass
class Concatenate(Expression):
    parts: list[Expression]


@dataclass
class Conditional(Expression):
    test: Expression
    then: Expression
    otherwise: Expression


@dataclass
class Contains(Expression):
    array: Variable | Element
    subscripts: list[Expression]


@dataclass
class Call(Expression):
    name: str
    arguments: list[Expression]


@dataclass
class BuiltinCall(Expression):
    name: str
    arguments: list[Expression]


@dataclass
class Getline(Expression):
    target: Target | None
    mode: str = ""  # "<" for a file, "|" for a command, and "" for the main input.
    source: Expression | None = None


class Statement(Node):
    pass


Block = list[Statement]


@dataclass
class Evaluate(Statement):
    expression: Expression


@dataclass
class Print(Statement):
    formatted: bool
    arguments: list[Expression]
    mode: str = ""
    destination: Expression | None = None


@dataclass
class If(Statement):
    test: Expression
    then: Block
    otherwise: Block


@dataclass
class Loop(Statement):
    """A `while` or a three-part `for`."""

    test: Expression | None
    body: Block
    step: Block


@dataclass
class DoWhile(Statement):
    body: Block
    test: Expression


@dataclass
class ForIn(Statement):
    variable: Variable
    array: Variable | Element
    body: Block


@dataclass
class Case(Node):
    label: Expression | None
    body: Block


@dataclass
class Switch(Statement):
    subject: Expression
    cases: list[Case]


@dataclass
class Delete(Statement):
    target: Variable | Element


@dataclass
class Jump(Statement):
    keyword: str  # break, continue, next, nextfile, exit or return
    value: Expression | None = None


@dataclass
class Rule(Node):
    patterns: list[Expression]  # Two make a range.
    action: Block


@dataclass
class Function(Node):
    name: str
    parameters: list[str]
    body: Block


@dataclass
class Program(Node):
    begin: Block = field(default_factory=list)
    begin_file: Block = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    end_file: Block = field(default_factory=list)
    end: Block = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    reads_input: bool = False
