"""Builtins that decide what runs next."""

import os

from unixkit.escapes import to_text

from shell.builtins.arguments import USAGE_STATUS, parse_options, sole_number
from shell.execution import programs
from shell.execution.functions import hide_traps
from shell.execution.traps import leave, run_trap
from shell.state.errors import EvaluationError, Exit, LeaveLoop, Return, ShellError, VariableError
from shell.state.shell import Frame, Shell
from shell.state.streams import descriptor_named


def true(sh: Shell, arguments: list[str]) -> int:
    """Succeed."""
    return 0


def false(sh: Shell, arguments: list[str]) -> int:
    """Fail."""
    return 1


def exit_(sh: Shell, arguments: list[str]) -> int:
    """End the script, with a status or that of the last command."""
    last = sh.trapped[1] if sh.trapped and sh.running_traps[-1] == "EXIT" else sh.status
    status = sole_number(sh, "exit", arguments, last)
    sh.exited = True
    leave(sh, USAGE_STATUS if status is None else status & 0xFF)


def return_(sh: Shell, arguments: list[str]) -> int:
    """Leave a function or a sourced file."""
    status = sole_number(sh, "return", arguments, sh.status)
    if not sh.variables.function_level and not any(frame.name == "source" for frame in sh.frames):
        raise ShellError("can only `return' from a function or sourced script", USAGE_STATUS)
    raise Return(USAGE_STATUS if status is None else status & 0xFF)


def break_(sh: Shell, arguments: list[str]) -> int:
    """Leave one or more loops."""
    return _leave_loop(sh, "break", arguments)


def continue_(sh: Shell, arguments: list[str]) -> int:
    """Start the next turn of a loop."""
    return _leave_loop(sh, "continue", arguments)


def _leave_loop(sh: Shell, name: str, arguments: list[str]) -> int:
    if not sh.loop_depth:
        if not sh.options.posix:
            sh.complain(f"{name}: only meaningful in a `for', `while', or `until' loop")
        return 0
    levels = sole_number(sh, name, arguments, 1)
    if levels is None:
        leave(sh, sh.status | 128)
    if levels < 1:
        sh.complain(f"{name}: {levels}: loop count out of range")
        raise LeaveLoop(sh.loop_depth, resume=False, status=1)
    raise LeaveLoop(min(levels, sh.loop_depth), resume=name == "continue")


def eval_(sh: Shell, arguments: list[str]) -> int:
    """Run the arguments as a script."""
    _, words = parse_options(arguments, "")
    caller = sh.current
    sh.descend("eval")
    sh.trace_depth += 1
    try:
        status = sh.run_text(" ".join(words), caller.line, "eval")
    finally:
        sh.depth -= 1
        sh.trace_depth -= 1
    sh.current = caller
    return status


def source(sh: Shell, arguments: list[str]) -> int:
    """Run a file in this shell."""
    _, operands = parse_options(arguments, "")
    if not operands:
        raise ShellError("filename argument required", USAGE_STATUS)
    path = operands[0]
    if "/" not in path and sh.shopt.sourcepath:
        path = next((found for found, _ in programs.files_on_path(sh, path)), path)
    if descriptor_named(path) is None and os.path.isdir(path):
        raise ShellError(f"{path}: is a directory")
    try:
        text = to_text(sh.descriptors.read_file(path).replace(b"\0", b""))
    except OSError as error:
        raise VariableError(f"{path}: {error.strerror}") from None
    status = _run_file(sh, path, text, operands[1:])
    run_trap(sh, "RETURN")
    return status


def _run_file(sh: Shell, path: str, text: str, arguments: list[str]) -> int:
    caller, outer_arguments = sh.current, sh.arguments
    sh.descend(path)
    sh.trace_depth += 1
    sh.frames.append(Frame("source", path, caller.line, arguments or [path]))
    sh.arguments = arguments or outer_arguments
    hidden = hide_traps(sh, ("DEBUG",))
    try:
        return sh.run_text(text, 1)
    except Return as jump:
        return jump.status
    finally:
        if arguments and (
            sh.arguments is arguments or sh.variables.function_level or _was_shifted(sh, arguments)
        ):
            sh.arguments = outer_arguments
        sh.traps = hidden | sh.traps
        sh.frames.pop()
        sh.current = caller
        sh.depth -= 1
        sh.trace_depth -= 1


def _was_shifted(sh: Shell, arguments: list[str]) -> bool:
    """Arguments that a sourced file gave to `set` outlast it, and those that it only shifted don't."""
    return sh.arguments == arguments[len(arguments) - len(sh.arguments) :]


def exec_(sh: Shell, arguments: list[str]) -> int:
    """Run a program and end the script, or with no program make the redirections last."""
    options, argv = parse_options(arguments, "cla:")
    if not argv:
        return 0
    path = programs.find_program(sh, argv[0])
    if path is None:
        sh.complain(f"exec: {argv[0]}: not found")
        if sh.shopt.execfail:
            return 127
        leave(sh, 127)
    argv[0] = "-" * ("l" in options) + options.get("a", argv[0])
    status = programs.run_program(sh, path, argv, {} if "c" in options else None)
    sh.traps.pop("EXIT", None)
    raise Exit(status)


def let(sh: Shell, arguments: list[str]) -> int:
    """Evaluate arithmetic, and fail if the last value is zero."""
    expressions = arguments[1:] if arguments[:1] == ["--"] else arguments
    if not expressions:
        raise EvaluationError("expression expected")
    return 0 if [sh.evaluate(expression) for expression in expressions][-1] else 1


def caller(sh: Shell, arguments: list[str]) -> int:
    """Show where the current function, or the one N calls further out, was called."""
    frames = sh.frames[::-1]
    if not frames:
        return 1
    if not arguments:
        sh.write(f"{frames[0].called_from_line} {frames[1].file if frames[1:] else 'NULL'}\n")
        return 0
    if not arguments[0].isdecimal():
        raise ShellError(f"{arguments[0]}: invalid number", USAGE_STATUS)
    depth = int(arguments[0][:9])
    if depth + 1 >= len(frames):
        return 1
    sh.write(f"{frames[depth].called_from_line} {frames[depth + 1].name} {frames[depth + 1].file}\n")
    return 0
