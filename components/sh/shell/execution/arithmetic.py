"""`(( ))`."""

from shell.execution.tracing import trace
from shell.execution.traps import fail, skips_command
from shell.expansion.arithmetic import Evaluator
from shell.expansion.parts import compile_expression_text, compile_number
from shell.state.errors import EvaluationError, ShellError, VariableError
from shell.state.shell import Action, Shell
from shell.syntax import nodes


def _observed(sh: Shell, node: nodes.Arithmetic, number: Evaluator, *, trim: bool = False) -> int:
    """Evaluate an expression that is traced and trapped like a command."""
    if sh.traps and skips_command(sh):
        return 1
    if not sh.options.xtrace:
        return number(sh)
    text = compile_expression_text(node.expression.parts)(sh)
    trace(sh, f"(( {text.lstrip() if trim else text} ))")
    return sh.evaluate(text)


def compile_clause(node: nodes.Arithmetic) -> Evaluator:
    """One of the three expressions of `for (( ))`."""
    number = compile_number(node.expression.parts)

    def evaluate(sh: Shell) -> int:
        sh.current = node
        return _observed(sh, node, number, trim=True) if sh.traps or sh.options.xtrace else number(sh)

    return evaluate


def _complain(sh: Shell, error: ShellError) -> None:
    sh.complain(f"((: {error}" if isinstance(error, EvaluationError) else str(error))


def compile_loop_condition(node: nodes.Arithmetic, in_full: Evaluator) -> Evaluator:
    """A short cut for `while (( ))`, if the expression runs no command and nothing observes it."""
    if any(not isinstance(part, nodes.Literal) for part in node.expression.parts):
        return in_full
    number = compile_number(node.expression.parts)

    def holds(sh: Shell) -> int:
        if sh.traps or sh.options.xtrace:
            return in_full(sh)
        sh.current = node
        try:
            value = number(sh)
        except (EvaluationError, VariableError) as error:
            _complain(sh, error)
            value = 0
        sh.status = sh.pipe_statuses = 0 if value else 1
        return value

    return holds


def compile_arithmetic(node: nodes.Arithmetic) -> Action:
    number = compile_number(node.expression.parts)

    def run(sh: Shell) -> int:
        sh.current = node
        try:
            value = _observed(sh, node, number) if sh.traps or sh.options.xtrace else number(sh)
            status = 0 if value else 1
        except (EvaluationError, VariableError) as error:
            _complain(sh, error)
            status = 1
        sh.status = sh.pipe_statuses = status
        if status and not sh.tested:
            fail(sh)
        return status

    return run
