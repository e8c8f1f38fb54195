"""Expressions, as Python expressions."""

import math

from awk_command.compiler.analysis import Analysis
from awk_command.compiler.code import Code, Kind
from awk_command.compiler.places import PlaceCompiler, sequence
from awk_command.errors import AwkError, AwkSyntaxError
from awk_command.runtime.regexes import compile_regex, is_literal
from awk_command.syntax import tree
from awk_command.syntax.signatures import SIGNATURES
from awk_command.syntax.tree import Expression

_COMPARISONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">=": "ge", ">": "gt"}
_LINE = tree.Field(tree.Number(0))


class ExpressionCompiler(PlaceCompiler):
    def __init__(self, analysis: Analysis, *, may_ignore_case: bool) -> None:
        super().__init__(analysis)
        self._may_ignore_case = may_ignore_case
        self.constants: dict[str, object] = {}

    def code(self, node: Expression) -> Code:
        match node:
            case tree.Number(value):
                return Code(repr(value) if math.isfinite(value) else "1e999", Kind.NUMBER)
            case tree.String(text):
                return Code(repr(text), Kind.STRING)
            case tree.Variable():
                return self.variable(node)
            case tree.Field(index):
                return self.field(index)
            case tree.Element():
                return self.element(node)
            case tree.Group([item]):
                return self.code(item)
            case tree.Assign():
                return self._assignment(node)
            case tree.Increment():
                return self._increment(node)
            case tree.Unary("-" | "+" as operator, operand):
                return Code(f"({operator}{self.code(operand).number})", Kind.NUMBER)
            case tree.Arithmetic(operator, left, right):
                return arithmetic(operator, self.code(left), self.code(right))
            case tree.Concatenate(parts):
                return Code(concatenation([self.code(part).text for part in parts]), Kind.STRING)
            case tree.Conditional():
                return self._conditional(node)
            case tree.Call():
                return self._call(node)
            case tree.BuiltinCall(name):
                return Code(
                    self._builtin(node), Kind.NUMBER if SIGNATURES[name].gives_number else Kind.STRING
                )
            case tree.Getline():
                return self._getline(node)
        return Code(f"({self._test(node)})", Kind.BOOLEAN)

    def _test(self, node: Expression) -> str:
        match node:
            case tree.Regex():
                return self.matches(self.line(), node)
            case tree.Match(subject, pattern):
                return self.matches(self.code(subject), pattern)
            case tree.Unary(_, operand):
                return f"not {self.code(operand).truth}"
            case tree.Compare(operator, left, right):
                return self.comparison(operator, self.code(left), self.code(right))
            case tree.Contains(array, subscripts):
                return f"{self.key(subscripts)} in {self.array(array)}"
            case tree.Logical(operator, operands):
                joined = (" and " if operator == "&&" else " or ").join(self.code(x).truth for x in operands)
                return f"True if {joined} else False"
        raise AwkSyntaxError("a list in parentheses belongs after `print' or before `in'")

    def comparison(self, operator: str, left: Code, right: Code) -> str:
        if left.kind in (Kind.NUMBER, Kind.BOOLEAN) and right.kind in (Kind.NUMBER, Kind.BOOLEAN):
            return f"{left.source} {operator} {right.source}"
        if Kind.STRING in (left.kind, right.kind) and not self._may_ignore_case:
            return f"{left.text} {operator} {right.text}"
        relation = _COMPARISONS[operator]
        general = f"compare({relation}, {left.value}, {right.value})"
        # `$3 > 100` is common enough to be worth shortcuts. The first writes its right side twice.
        if left.column and right.kind is Kind.NUMBER and not right.source.endswith((")", "]")):
            return f"{left.number} {operator} {right.source} if {left.column.is_numeric} else {general}"
        if left.kind is Kind.INPUT and right.kind is Kind.NUMBER:
            text, number = self.fresh_name(), self.fresh_name()
            is_digits = f"({text} := {left.source}, {number} := {right.source}) and {text}.isdigit()"
            slow = f"compare({relation}, Input({text}), {number})"
            return f"float({text}) {operator} {number} if {is_digits} and {text}.isascii() else {slow}"
        return general

    def matches(self, subject: Code, pattern: Expression) -> str:
        if isinstance(pattern, tree.Regex) and is_literal(pattern.source) and not self._may_ignore_case:
            return f"{pattern.source!r} in {subject.text}"
        return f"{self._regex(pattern)}.test({subject.text}) is not None"

    def _regex(self, node: Expression) -> str:
        if not isinstance(node, tree.Regex):
            return f"regex({self.code(node).text})"
        name = self.fresh_name("r")
        try:
            self.constants[name] = compile_regex(node.source, False)
        except AwkError as error:
            raise AwkSyntaxError(str(error)) from None
        return f"regex({node.source!r})" if self._may_ignore_case else name

    def _conditional(self, node: tree.Conditional) -> Code:
        then, otherwise = self.code(node.then), self.code(node.otherwise)
        if then.kind is not otherwise.kind:
            then, otherwise = then.stored, otherwise.stored
        kind = then.kind if then.kind is otherwise.kind else Kind.ANY
        return Code(f"({then.source} if {self.code(node.test).truth} else {otherwise.source})", kind)

    def _assignment(self, node: tree.Assign) -> Code:
        place, value = self.place(node.target), self.code(node.value).stored
        steps = []
        if place.setup or node.operator:  # As in other awks, the right side runs first.
            temporary = self.fresh_name()
            steps = [f"({temporary} := {value.source})", *place.setup]
            value = Code(temporary, value.kind)
        if node.operator:
            value = arithmetic(node.operator, place.current, value)
        return Code(sequence([*steps, place.store(value.source)]), value.kind)

    def _increment(self, node: tree.Increment) -> Code:
        place, before = self.place(node.target), self.fresh_name()
        steps = [f"({before} := +{place.current.number})", place.store(f"{before} {node.operator} 1.0")]
        return Code(sequence([*place.setup, *steps], -2 if node.postfix else -1), Kind.NUMBER)

    def _getline(self, node: tree.Getline) -> Code:
        source = f"{node.mode!r}, {self.code(node.source).text}" if node.source else ""
        place, line = self.place(node.target or _LINE), self.fresh_name()
        success = sequence([*place.setup, place.store(f"Input({line})"), "1.0"])
        return Code(f"({success} if isinstance({line} := getline({source}), str) else {line})", Kind.NUMBER)

    def _argument(self, node: Expression) -> str:
        return self.array(node) if self.is_array(node) else self.code(node).value

    def _call(self, node: tree.Call) -> Code:
        parameters = self.analysis.functions[node.name].parameters
        arguments = [
            self.array(argument)
            if (node.name, parameter) in self.analysis.arrays
            else self._argument(argument)
            for parameter, argument in zip(parameters, node.arguments, strict=False)
        ]
        if extra := [self._argument(argument) for argument in node.arguments[len(parameters) :]]:
            arguments.append(f"*({', '.join(extra)},)[:0]")  # As in other awks, these run and are dropped.
        return Code(f"f_{node.name}({', '.join(arguments)})", self.kind(node))

    def _builtin(self, node: tree.BuiltinCall) -> str:
        match node.name, node.arguments:
            case "length", [] | [tree.Field()]:
                return f"float(len({self.code((node.arguments or [_LINE])[0]).text}))"
            case "sub" | "gsub", [pattern, replacement, *target]:
                return self._substitution(node.name, pattern, replacement, target[0] if target else _LINE)
            case "split", [text, array, separator, *rest] if not isinstance(separator, tree.Regex):
                # A string separates as FS does, and is not always a regex.
                others = [self.array(array), self.code(separator).text, *map(self.array, rest)]
                return f"split({self.code(text).text}, {', '.join(others)})"
        role = SIGNATURES[node.name].role
        arguments = [self._in_role(role(position), item) for position, item in enumerate(node.arguments)]
        return f"builtins[{node.name!r}]({', '.join(arguments)})"

    def _in_role(self, role: str, node: Expression) -> str:
        if role in "NS":
            return self.code(node).number if role == "N" else self.code(node).text
        return {"R": self._regex, "A": self.array, "V": self._argument}[role](node)

    def _substitution(
        self, name: str, pattern: Expression, replacement: Expression, target: Expression
    ) -> str:
        start = f"{name}({self._regex(pattern)}, {self.code(replacement).text}"
        if not isinstance(target, tree.Target):
            return f"float({start}, {self.code(target).text})[1])"
        place, result = self.place(target), self.fresh_name()
        count = sequence([*place.setup, f"({result} := {start}, {place.current.text}))[1]"])
        return f"(({place.store(f'str({result}[0])')}, float({result}[1]))[1] if {count} else 0.0)"


def arithmetic(operator: str, left: Code, right: Code) -> Code:
    if operator in "%^":
        return Code(f"{'modulo' if operator == '%' else 'power'}({left.number}, {right.number})", Kind.NUMBER)
    return Code(f"({left.number} {operator} {right.number})", Kind.NUMBER)


def concatenation(texts: list[str]) -> str:
    return f"({texts[0]} + {texts[1]})" if len(texts) == 2 else f'"".join(({", ".join(texts)},))'
