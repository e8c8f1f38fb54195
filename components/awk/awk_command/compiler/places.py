"""Reading and assigning variables, fields and elements."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from awk_command.compiler.analysis import TOP_LEVEL, Analysis, slot
from awk_command.compiler.code import Code, Column, Kind
from awk_command.errors import AwkError, AwkSyntaxError
from awk_command.runtime.variables import COUNTERS, WATCHED
from awk_command.syntax import tree
from awk_command.syntax.tree import Expression


class Place(NamedTuple):
    """Where to assign. Run `setup` once, and then `current` and `store` have no side effects of their own."""

    setup: list[str]
    current: Code
    store: Callable[[str], str]  # From a value to an expression that assigns it and gives it back.


class PlaceCompiler(ABC):
    """In the generated Python, `v_x` is a global, `l_x` a local, `f_x` a function and `t1` a temporary."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.scope = TOP_LEVEL
        self.columns: dict[int, Column] | None = None  # Only while writing rules that read columns.
        self._numbers = itertools.count()

    @abstractmethod
    def code(self, node: Expression) -> Code: ...

    def fresh_name(self, prefix: str = "t") -> str:
        return f"{prefix}{next(self._numbers)}"

    def name(self, node: tree.Variable) -> str:
        return f"l_{node.name}" if node.name in self.scope.parameters else f"v_{node.name}"

    def is_array(self, node: Expression) -> bool:
        return isinstance(node, tree.Variable) and slot(node.name, self.scope) in self.analysis.arrays

    def kind(self, node: Expression) -> Kind:
        return Kind.NUMBER if self.analysis.is_number(node, self.scope) else Kind.ANY

    def variable(self, node: tree.Variable) -> Code:
        if self.is_array(node):
            raise AwkError(f"attempt to use array `{node.name}' in a scalar context")
        name = self.name(node)
        return Code("float(len(record.fields))" if name == "v_NF" else name, self.kind(node))

    def array(self, node: Expression) -> str:
        if isinstance(node, tree.Variable):
            return self.name(node)
        if isinstance(node, tree.Element):
            return f"subarray({self.array(node.array)}, {self.key(node.subscripts)})"
        raise AwkError("attempt to use a scalar as an array")

    def key(self, subscripts: list[Expression]) -> str:
        keys = [self.code(subscript).key for subscript in subscripts]
        return keys[0] if len(keys) == 1 else f"to_text(v_SUBSEP).join(({', '.join(keys)}))"

    def element(self, node: tree.Element) -> Code:
        return Code(f"{self.array(node.array)}[{self.key(node.subscripts)}]", self.kind(node))

    def line(self) -> Code:
        return Code("record.text()" if self.analysis.changes_fields else "record.line", Kind.INPUT)

    def field(self, index: Expression) -> Code:
        if index == tree.Number(0):
            return self.line()
        if self.analysis.changes_fields:
            return Code(f"record.value({self.code(index).number})", Kind.ANY)
        if index == tree.Variable("NF") and "NF" not in self.scope.parameters:
            return Code("(record.fields[-1] if record.fields else record.line)", Kind.INPUT)
        if isinstance(index, tree.Number) and self.columns is not None:
            column = self.columns.setdefault(int(index.value), Column(int(index.value)))
            return Code(column.text, Kind.INPUT, column)
        if isinstance(index, tree.Number) and 1 <= index.value < 2**31:
            offset = int(index.value) - 1
            return Code(f'(record.fields[{offset}] if len(record.fields) > {offset} else "")', Kind.INPUT)
        return Code(f"record.field({self.code(index).number})", Kind.INPUT)

    def place(self, node: Expression) -> Place:
        temporary = self.fresh_name()
        match node:
            case tree.Variable():
                return Place([], self.variable(node), lambda value: self._store_variable(node, value))
            case tree.Field(tree.Number(0)):
                return Place([], self.line(), lambda value: f"record.assign(0.0, {value})")
            case tree.Field(index):
                return Place(
                    [f"({temporary} := {self.code(index).number})"],
                    Code(f"record.value({temporary})", Kind.ANY),
                    lambda value: f"record.assign({temporary}, {value})",
                )
            case tree.Element(parent, subscripts):
                array = self.fresh_name()
                return Place(
                    [f"({array} := {self.array(parent)})", f"({temporary} := {self.key(subscripts)})"],
                    Code(f"{array}[{temporary}]", self.kind(node)),
                    lambda value: f"store({array}, {temporary}, {value})",
                )
        raise AwkSyntaxError("only a variable, a field or an element can be assigned to")

    def is_plain(self, node: Expression) -> bool:
        """Whether Python's own assignment statement will do for this target."""
        if isinstance(node, tree.Variable):
            return node.name in self.scope.parameters or node.name not in WATCHED | COUNTERS
        return isinstance(node, tree.Element)

    def _store_variable(self, node: tree.Variable, value: str) -> str:
        return f"({self.name(node)} := {value})" if self.is_plain(node) else f"assign({node.name!r}, {value})"


def sequence(steps: list[str], result: int = -1) -> str:
    """An expression that runs `steps` in order, and has the value of one of them."""
    return steps[0] if len(steps) == 1 else f"({', '.join(steps)})[{result}]"
