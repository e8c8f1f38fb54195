"""`[[ ]]`, and the tests that it shares with the `test` builtin."""

import os
import re
from collections.abc import Callable
from functools import lru_cache

from unixkit import conditions, patterns, regex

from shell.execution.tracing import trace
from shell.execution.traps import conclude, skips_command
from shell.expansion.parts import compile_expression_text, compile_pattern, compile_text
from shell.expansion.pieces import TextExpander
from shell.state import access
from shell.state.errors import EvaluationError
from shell.state.shell import Action, Shell
from shell.state.streams import descriptor_named
from shell.syntax import nodes
from shell.syntax.conditional import UNARY_OPERATORS

_Test = Callable[[Shell], bool]

_REGEX_SPECIAL = re.compile(r"[][\\.^$*+?(){}|]")
_BRACKET_OR_ESCAPE = re.compile(r"[\0\\].|\[\^?\]?(?:\[:\w+:\]|\0.|[^]])*\]", re.DOTALL)
_REPEATS_NOTHING = re.compile(r"(?:^|[(|^])[*+?{]")


class ShellConditions(conditions.Conditions):
    unary_operators = UNARY_OPERATORS

    def __init__(self, sh: Shell) -> None:
        self.sh = sh

    def unary(self, test: str, operand: str) -> bool:
        if test == "-v":
            return access.is_set(self.sh, operand)
        if test == "-o":
            return self.sh.options.listing().get(operand, False)
        if test == "-R":
            variable = self.sh.variables.table.get(operand)
            return variable is not None and variable.target is not None
        return super().unary(test, operand)

    def file_status(self, path: str) -> os.stat_result | None:
        number = descriptor_named(path)
        if number is None:
            return super().file_status(path)
        stream = self.sh.descriptors.streams.get(number)
        return None if stream is None else os.fstat(stream.fileno())


def compile_conditional(node: nodes.Conditional) -> Action:
    test = _compile_test(node.test)

    def run(sh: Shell) -> int:
        sh.current = node
        if sh.traps and skips_command(sh):
            return 0
        try:
            status = 0 if test(sh) else 1
        except EvaluationError as error:
            sh.complain(f"[[: {error}")
            status = 1
        except regex.RegexError as error:
            sh.complain(f"[[: invalid regular expression: {error}")
            status = 2
        return conclude(sh, status)

    return run


def _compile_test(node: nodes.Test, shown_prefix: str = "") -> _Test:
    if isinstance(node, nodes.UnaryTest):
        compile_operand = compile_expression_text if node.operator == "-v" else compile_text
        return _compile_unary(node.operator, compile_operand(node.operand.parts), shown_prefix)
    if isinstance(node, nodes.BinaryTest):
        return _compile_binary(node, shown_prefix)
    tests = [_compile_test(operand, "! " * (node.operator == "!")) for operand in node.operands]
    if node.operator == "!":
        return lambda sh: not tests[0](sh)
    decisive = node.operator == "||"

    def chain(sh: Shell) -> bool:
        for test in tests:
            if test(sh) == decisive:
                return decisive
        return not decisive

    return chain


def _compile_unary(operator: str, expand: TextExpander, shown_prefix: str) -> _Test:
    def test(sh: Shell) -> bool:
        operand = expand(sh)
        if sh.options.xtrace:
            trace(sh, f"[[ {shown_prefix}{operator} {operand or repr(operand)} ]]")
        if operator in ("-n", "-z"):
            return bool(operand) == (operator == "-n")
        return ShellConditions(sh).unary(operator, operand)

    return test


def _compile_binary(node: nodes.BinaryTest, shown_prefix: str) -> _Test:
    operator = node.operator
    compare: Callable[[Shell, str, str], bool]
    if integers := conditions.INTEGER_COMPARISONS.get(operator):
        left, right = compile_expression_text(node.left.parts), compile_expression_text(node.right.parts)
        compare = lambda sh, first, second: integers(sh.evaluate(first), sh.evaluate(second))  # noqa: E731
    elif operator in _MATCHERS:
        compare, escape = _MATCHERS[operator]
        left, right = compile_text(node.left.parts), compile_pattern(node.right.parts, escape)
    else:
        left, right = compile_text(node.left.parts), compile_text(node.right.parts)
        compare = lambda sh, first, second: ShellConditions(sh).binary(first, operator, second)  # noqa: E731

    def test(sh: Shell) -> bool:
        first, second = left(sh), right(sh)
        if sh.options.xtrace:
            shown = second.replace("\0", "\\")
            trace(sh, f"[[ {shown_prefix}{first or repr(first)} {operator} {shown or repr(shown)} ]]")
        return compare(sh, first, second)

    return test


def matches_pattern(sh: Shell, text: str, pattern: str, extended: bool = True) -> bool:
    if not text.isascii():
        text, pattern = sh.narrow(text), sh.narrow(pattern)
    return patterns.compile_pattern(pattern, extended, sh.shopt.nocasematch).matches(text)


def _mark_quoted(text: str) -> str:
    """A NUL stands for a backslash until it is known whether the character is in a bracket expression."""
    return _REGEX_SPECIAL.sub("\0\\g<0>", text)


@lru_cache(maxsize=128)
def _compile_regex(marked: str, ignore_case: bool) -> regex.Regex[str]:
    source = _BRACKET_OR_ESCAPE.sub(lambda found: found[0].replace("\0", "\\" * (found[0][0] != "[")), marked)
    if _REPEATS_NOTHING.search(_BRACKET_OR_ESCAPE.sub("x", source)):
        raise regex.RegexError("nothing to repeat")
    return regex.compile(source, "extended", ignore_case=ignore_case)


def _matches_regex(sh: Shell, text: str, marked: str) -> bool:
    found = _compile_regex(sh.narrow(marked), sh.shopt.nocasematch).search(sh.narrow(text))
    groups = [found[0], *found.groups("")] if found else []
    if not text.isascii():
        groups = list(map(access.rejoined, groups))
    access.store_array(sh, access.Location("BASH_REMATCH", level=0), list(map(access.Element, groups)))
    return found is not None


_MATCHERS: dict[str, tuple[Callable[[Shell, str, str], bool], Callable[[str], str]]] = {
    "=": (matches_pattern, patterns.escape),
    "==": (matches_pattern, patterns.escape),
    "!=": (lambda sh, text, pattern: not matches_pattern(sh, text, pattern), patterns.escape),
    "=~": (_matches_regex, _mark_quoted),
}
