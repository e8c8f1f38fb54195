"""Compiling arithmetic expressions, in signed 64-bit integers."""

import operator
from collections.abc import Callable
from functools import lru_cache, reduce

from unixkit.escapes import single_quote

from shell.state import access
from shell.state.errors import EvaluationError, UnboundError
from shell.state.shell import Shell
from shell.syntax import arithmetic as tree
from shell.syntax.arithmetic import ExpressionError, wrap

Evaluator = Callable[[Shell], int]

_MAX_RECURSION = 1024
_LONGEST_NESTED_CHAIN = 8
_SMALL = (1 << 30) - 1  # Python compares numbers up to this fastest.


def _divide(dividend: int, divisor: int) -> int:
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def _remainder(dividend: int, divisor: int) -> int:
    return dividend % abs(divisor) if dividend >= 0 else -(-dividend % abs(divisor))


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ArithmeticError
    return pow(base, exponent, 1 << 64)


_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": _remainder,
    "**": _power,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda value, count: value << (count & 63),
    ">>": lambda value, count: value >> (count & 63),
    ",": lambda _, value: value,
}


def evaluate(sh: Shell, text: str) -> int:
    """The value of text, which may name variables that hold further expressions."""
    digits = text.removeprefix("-")
    if digits.isdigit() and digits.isascii() and len(digits) < 19 and (digits[0] != "0" or digits == "0"):
        return int(text)
    if sh.expression_depth >= _MAX_RECURSION:
        raise EvaluationError(str(ExpressionError(text, "expression recursion level exceeded", text)))
    sh.expression_depth += 1
    try:
        return compile_expression(text)(sh)
    finally:
        sh.expression_depth -= 1


@lru_cache(maxsize=1024)
def compile_expression(text: str) -> Evaluator:
    """A syntax error is raised only when the result is called."""
    try:
        return _compile(tree.parse_expression(text), text)
    except ExpressionError as error:
        message = str(error)

    def fail(sh: Shell) -> int:
        raise EvaluationError(message)

    return fail


def _compile(node: tree.Expression, text: str) -> Evaluator:
    if isinstance(node, int):
        return lambda sh: node
    if isinstance(node, tree.Name):
        return _compile_name(node.name, node.subscript)
    if isinstance(node, tree.Chain):
        return _compile_chain(node, text)
    if isinstance(node, tree.Assign):
        return _compile_assignment(node, text)
    if isinstance(node, tree.Choice):
        condition = _compile(node.condition, text)
        if_true, if_false = _compile(node.if_true, text), _compile(node.if_false, text)
        return lambda sh: if_true(sh) if condition(sh) else if_false(sh)
    operand = _compile(node.operand, text)
    if node.operator == "-":
        return lambda sh: wrap(-operand(sh))
    if node.operator == "~":
        return lambda sh: ~operand(sh)
    if node.operator == "!":
        return lambda sh: 0 if operand(sh) else 1
    return operand


def _read(sh: Shell, name: str, subscript: str | None) -> int:
    if subscript == "":
        sh.complain(f"{name}[]: bad array subscript")
        return 0
    value = access.read(sh, name, subscript)
    if value is None and sh.options.nounset:
        variable = access.lookup(sh, name)
        if variable is None or not variable.has_value():
            raise UnboundError(f"{name}: unbound variable")
    return evaluate(sh, value) if value else 0


def _compile_name(name: str, subscript: str | None) -> Evaluator:
    if subscript is not None:
        return lambda sh: _read(sh, name, subscript)

    def read_scalar(sh: Shell) -> int:
        variable = sh.variables.table.get(name)
        if variable is not None and variable.text is variable.number_text:
            return variable.number
        if variable is None or not (text := variable.text):
            return _read(sh, name, None)
        if text.isdigit() and text >= "1" and len(text) < 19 and text.isascii():
            variable.number, variable.number_text = int(text), text
            return variable.number
        return evaluate(sh, text)

    return read_scalar


def _failure(node: tree.Step | tree.Assign, text: str, token: str) -> EvaluationError:
    problem = "exponent less than 0" if node.operator == "**" else "division by 0"
    return EvaluationError(str(ExpressionError(text, problem, token)))


def _compile_chain(node: tree.Chain, text: str) -> Evaluator:
    first = _compile(node.first, text)
    if len(node.steps) <= _LONGEST_NESTED_CHAIN:
        return reduce(lambda left, step: _compile_step(left, step, text), node.steps, first)
    value = 0  # Each step reads it before anything else can run, so recursion doesn't disturb it.
    steps = [first, *[_compile_step(lambda sh: value, step, text) for step in node.steps]]

    def calculate(sh: Shell) -> int:
        nonlocal value
        for step in steps:
            value = step(sh)
        return value

    return calculate


def _compile_step(left: Evaluator, node: tree.Step, text: str) -> Evaluator:
    right = _compile(node.operand, text)
    if node.operator == "&&":
        return lambda sh: 1 if left(sh) and right(sh) else 0
    if node.operator == "||":
        return lambda sh: 1 if left(sh) or right(sh) else 0
    constant = node.operand if isinstance(node.operand, int) else None
    if compare := _COMPARISONS.get(node.operator):
        if constant is not None:
            return lambda sh: 1 if compare(left(sh), constant) else 0
        return lambda sh: 1 if compare(left(sh), right(sh)) else 0
    operation = _OPERATIONS[node.operator]

    def calculate(sh: Shell) -> int:
        try:
            result = operation(left(sh), constant or right(sh))
        except ArithmeticError:
            raise _failure(node, text, text[node.position :]) from None
        return result if 0 <= result <= _SMALL else wrap(result)

    return calculate


def _compile_assignment(node: tree.Assign, text: str) -> Evaluator:
    name, subscript, postfix = node.target.name, node.target.subscript, node.postfix
    value, operation = _compile(node.value, text), _OPERATIONS.get(node.operator)
    current, constant = _compile_name(name, None), node.value if isinstance(node.value, int) else None
    operand_text = text.rpartition("=")[2].lstrip()

    def assign_scalar(sh: Shell) -> int:
        try:
            new = operation(old := current(sh), constant or value(sh)) if operation else value(sh)
        except ArithmeticError:
            raise _failure(node, text, operand_text) from None
        if not 0 <= new <= _SMALL:
            new = wrap(new)
        access.set_number(sh, name, new)
        return old if postfix else new

    def count_up(sh: Shell) -> int:
        """`i++` is in most loops, and `set_number` would cost it as much again."""
        variables = sh.variables
        variable = variables.table.get(name)
        if (
            variable is None
            or variable.text is not variable.number_text
            or variable.owner is not variables.owner
            or variable.flags
            or sh.options.allexport
            or (old := variable.number) > _SMALL
        ):
            return assign_scalar(sh)
        variable.number = new = old + 1
        variable.text = variable.number_text = f"{new}"
        return old if postfix else new

    def assign_element(sh: Shell) -> int:
        if not operation or not subscript:
            access.assign(sh, name, str(new := value(sh)), subscript)
            return new
        # The subscript may have side effects, so it is worked out only once.
        is_key = access.is_associative(sh, name)
        fixed = single_quote(sh.expand_key(subscript)) if is_key else str(sh.expand_index(subscript))
        try:
            new = wrap(operation(old := _read(sh, name, fixed), value(sh)))
        except ArithmeticError:
            raise _failure(node, text, operand_text) from None
        access.assign(sh, name, str(new), fixed)
        return old if postfix else new

    if subscript is not None:
        return assign_element
    return count_up if node.operator == "+" and constant == 1 else assign_scalar
