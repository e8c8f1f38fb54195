"""`while`, `until`, `for` and `select`."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from unixkit.escapes import to_text

from shell.execution.arithmetic import compile_clause, compile_loop_condition
from shell.execution.counting import compile_comparison
from shell.execution.signals import RECEIVER
from shell.execution.tracing import trace
from shell.execution.traps import count_command, skips_command
from shell.expansion.words import compile_words
from shell.state import access
from shell.state.errors import EvaluationError, LeaveLoop, VariableError
from shell.state.shell import Action, Shell
from shell.state.variables import NAMEREF
from shell.syntax import nodes, printer
from shell.syntax.words import is_name

_TRUE = nodes.Word([nodes.Literal("1")], "1")


def _listening(body: Action) -> Action:
    """A subshell has no traps of its own, but must end on a signal that the shell around it catches."""

    def run(sh: Shell) -> int:
        count_command(sh)
        return body(sh)

    return run


def _repeat(sh: Shell, goes_on: Callable[[Shell], object], body: Action) -> int:
    if RECEIVER.catching and not sh.traps:
        body = _listening(body)
    status = 0
    sh.loop_depth += 1
    try:
        while True:
            try:
                while goes_on(sh):
                    status = body(sh)
                break
            except LeaveLoop as jump:
                status = sh.status = jump.status
                if jump.levels > 1:
                    jump.levels -= 1
                    raise
                if not jump.resume:
                    break
    finally:
        sh.loop_depth -= 1
    sh.status = status
    return status


def compile_while(node: nodes.While, condition: Action, body: Action) -> Action:
    wants_success = node.keyword == "while"

    def goes_on(sh: Shell) -> bool:
        sh.tested += 1
        try:
            return (condition(sh) == 0) is wants_success
        finally:
            sh.tested -= 1

    holds: Callable[[Shell], object] = goes_on
    if wants_success and isinstance(node.condition, nodes.Arithmetic):
        holds = compile_loop_condition(node.condition, goes_on)
    elif wants_success:
        holds = compile_comparison(node.condition, goes_on)
    return lambda sh: _repeat(sh, holds, body)


def compile_for(node: nodes.For, body: Action) -> Action:
    name, expand = node.name, compile_words(node.words)

    def bind(sh: Shell, value: str | None) -> bool:
        if value is None:
            return False
        sh.current = node
        if sh.options.xtrace:
            trace(sh, printer.heading(node))
        if sh.traps:
            skips_command(sh)
        variable = sh.variables.table.get(name)
        if variable is not None and variable.flags & NAMEREF:
            access.store(sh, access.Location(name), value)
        else:
            access.set_text(sh, name, value)
        return True

    def run(sh: Shell) -> int:
        sh.current = node
        try:
            if not is_name(name):
                raise VariableError(f"`{name}': not a valid identifier")
            words = expand(sh)
            values = iter(words) if node.keyword == "for" else _choices(sh, words)
            return _repeat(sh, lambda sh: bind(sh, next(values, None)), body)
        except VariableError as error:
            if sh.current is not node:
                raise
            sh.report(error)
            sh.status = 1
            return 1

    return run


def _menu(sh: Shell, words: list[str]) -> str:
    """Columns as wide as the longest word, or one column if all would fit on a line."""
    digits, screen = len(str(len(words))), sh.text_of("COLUMNS") or ""
    width = digits + max(map(len, words), default=0) + len(")   ")
    rows = -(-len(words) // max((int(screen[:9]) if screen.isdecimal() else 80) // width, 1))
    rows = rows if rows > 1 else len(words)
    lines = [""] * rows
    for index, word in enumerate(words):
        column, row = divmod(index, rows)
        start, end = len(lines[row].expandtabs()), column * width
        tabs = end // 8 - start // 8
        gap = "\t" * tabs + " " * (end % 8 if tabs else end - start)
        lines[row] += f"{gap}{index + 1:{digits if column else len(str(rows))}}) {word}"
    return "".join(line + "\n" for line in lines)


def _choices(sh: Shell, words: list[str]) -> Iterator[str]:
    """Show the menu of `select`, and give each word that is chosen."""
    menu, reply = _menu(sh, words), ""
    while words:
        sh.write_error(("" if reply else menu) + (sh.text_of("PS3") or "#? "))
        line = to_text(sh.descriptors.get(0).read_until(ord("\n")))
        if not line.endswith("\n"):
            sh.write("\n")
            raise LeaveLoop(1, resume=False, status=1)
        access.assign(sh, "REPLY", line[:-1])
        if reply := line.strip():
            number = int(reply[:9]) if reply.isdecimal() else 0
            yield words[number - 1] if 0 < number <= len(words) else ""


def compile_arithmetic_for(node: nodes.ArithmeticFor, body: Action) -> Action:
    expressions = (node.start, node.condition if node.condition.source.strip() else _TRUE, node.step)
    clauses = [
        nodes.Arithmetic(node.line, replace(word, source=word.source.lstrip())) for word in expressions
    ]
    start, condition, step = [compile_clause(clause) for clause in clauses]

    def run(sh: Shell) -> int:
        advance = start

        def goes_on(sh: Shell) -> int:
            nonlocal advance
            advance(sh)
            advance = step
            return condition(sh)

        try:
            return _repeat(sh, goes_on, body)
        except EvaluationError as error:
            if not any(sh.current is clause for clause in clauses):
                raise
            sh.complain(f"((: {error}")
            sh.status = 1
            return 1

    return run
