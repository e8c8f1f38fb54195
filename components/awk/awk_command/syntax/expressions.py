"""The grammar of expressions, from the loosest binding to the tightest."""

import re

from awk_command.syntax import tree
from awk_command.syntax.escapes import unescape
from awk_command.syntax.lexer import Lexer
from awk_command.syntax.signatures import EXTENSIONS, SIGNATURES
from awk_command.syntax.tree import Expression

_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "^=")
_COMPARISONS = ("<", "<=", "==", "!=", ">=")
_STARTS_OPERAND = ("number", "string", "name", "call", "builtin", "$", "(", "!", "++", "--", "getline")
_DEFINITION = re.compile(r"\bfunc(?:tion)?\s+(\w+)\s*\(")


class ExpressionParser(Lexer):
    def __init__(self, source: str, label: str) -> None:
        super().__init__(source, label)
        self._extensions = EXTENSIONS.difference(_DEFINITION.findall(source))
        # Among the arguments of `print`, a bare `>` or `|` starts a redirection.
        self.in_print = False

    def expression(self) -> Expression:
        test = self._logical("||")
        if not self.accept("?"):
            return test
        self.skip("\n")
        then = self.expression()
        self.skip("\n")
        self.expect(":")
        self.skip("\n")
        return tree.Conditional(test, then, self.expression())

    def expressions(self) -> list[Expression]:
        items = [self.expression()]
        while self.accept(","):
            self.skip("\n")
            items.append(self.expression())
        return items

    def array(self) -> tree.Variable | tree.Element:
        node: tree.Variable | tree.Element = tree.Variable(self.expect("name").text)
        while self.accept("["):
            node = tree.Element(node, self._enclosed("]"))
        return node

    def _enclosed(self, closer: str, *, may_be_empty: bool = False) -> list[Expression]:
        in_print, self.in_print = self.in_print, False
        items = [] if may_be_empty and self.at(closer) else self.expressions()
        self.in_print = in_print
        self.expect(closer)
        return items

    def _logical(self, operator: str) -> Expression:
        operands = []
        while True:
            operands.append(self._logical("&&") if operator == "||" else self._membership())
            if not self.accept(operator):
                return operands[0] if len(operands) == 1 else tree.Logical(operator, operands)
            self.skip("\n")

    def _membership(self) -> Expression:
        node = self._match()
        while self.accept("in"):
            node = tree.Contains(self.array(), node.items if isinstance(node, tree.Group) else [node])
            node = self._compared(node)
        return node

    def _match(self) -> Expression:
        node = self._compared(self._piped())
        while self.at("~", "!~"):
            negated = self.advance().kind == "!~"
            node = tree.Match(node, self._compared(self._piped()))
            node = tree.Unary("!", node) if negated else node
        return node

    def _compared(self, left: Expression) -> Expression:
        if self.at(*_COMPARISONS) or (self.at(">") and not self.in_print):
            return tree.Compare(self.advance().kind, left, self._piped())
        return left

    def _piped(self) -> Expression:
        node = self._concatenation()
        while not self.in_print and self.accept("|"):
            self.expect("getline")
            node = tree.Getline(self._getline_target(), "|", node)
        return node

    def _concatenation(self) -> Expression:
        parts = [self._sum()]
        while self.at(*_STARTS_OPERAND):
            parts.append(self._sum())
        return parts[0] if len(parts) == 1 else tree.Concatenate(parts)

    def _sum(self) -> Expression:
        node = self._product()
        while self.at("+", "-"):
            node = tree.Arithmetic(self.advance().kind, node, self._product())
        return node

    def _product(self) -> Expression:
        node = self._unary()
        while self.at("*", "/", "%"):
            node = tree.Arithmetic(self.advance().kind, node, self._unary())
        return node

    def _unary(self) -> Expression:
        if self.at("!", "-", "+"):
            return tree.Unary(self.advance().kind, self._unary())
        node = self._update()
        return tree.Arithmetic("^", node, self._unary()) if self.accept("^") else node

    def _update(self) -> Expression:
        """An assignment binds tightly on its left, so that `a && b = c` assigns to `b`."""
        node = self._primary()
        if not isinstance(node, tree.Target):
            return node
        if self.at("++", "--"):
            return tree.Increment(node, self.advance().kind[0], postfix=True)
        if self.at(*_ASSIGNMENTS):
            operator = self.advance().kind.removesuffix("=")
            return tree.Assign(node, operator, self.expression())
        return node

    def _primary(self) -> Expression:
        if self.at("/", "/="):
            return tree.Regex(self.read_regex())
        if self.at("builtin", "call"):
            return self._call()
        if self.at("name"):
            return self.array()
        if not self.at(*_STARTS_OPERAND) or self.at("!"):
            self.fail()
        token = self.advance()
        match token.kind:
            case "number":
                return tree.Number(_number(token.text))
            case "string":
                return tree.String(unescape(token.text[1:-1]))
            case "$":
                return tree.Field(self._field_index())
            case "(":
                return tree.Group(self._enclosed(")"))
            case "getline":
                target = self._getline_target()
                return tree.Getline(target, "<", self._sum()) if self.accept("<") else tree.Getline(target)
        return tree.Increment(self._target(), token.kind[0], postfix=False)

    def _field_index(self) -> Expression:
        if self.at("!", "-", "+"):
            return tree.Unary(self.advance().kind, self._field_index())
        return self._primary()

    def _target(self) -> tree.Target:
        return tree.Field(self._field_index()) if self.accept("$") else self.array()

    def _getline_target(self) -> tree.Target | None:
        return self._target() if self.at("name", "$") else None

    def _call(self) -> Expression:
        token = self.advance()
        if token.text == "length" and not self.at("("):
            return tree.BuiltinCall("length", [])
        self.expect("(")
        arguments = self._enclosed(")", may_be_empty=True)
        if token.kind == "call" and token.text not in self._extensions:
            return tree.Call(token.text, arguments)
        if not SIGNATURES[token.text].accepts(len(arguments)):
            self.rewind(token)
            self.fail(f"{token.text} does not take {len(arguments)} arguments")
        return tree.BuiltinCall(token.text, arguments)


def _number(text: str) -> float:
    try:
        if text[:2] in ("0x", "0X"):
            return float(int(text, 16))
        return float(int(text, 8) if re.fullmatch("0[0-7]+", text) else text)
    except OverflowError:
        return float("inf")
