"""Defining and calling functions."""

from dataclasses import replace

from shell.execution import signals
from shell.execution.traps import conclude, run_trap
from shell.state.errors import FatalError, Return, ShellError
from shell.state.shell import NO_FILE, Action, Code, Frame, Function, Shell
from shell.state.variables import EXPORTED, READONLY, TRACED
from shell.syntax import nodes, printer
from shell.syntax.parser import parse
from shell.syntax.scanner import ParseError

SPECIAL_BUILTINS = frozenset(
    [
        *(".", ":", "break", "continue", "eval", "exec", "exit", "export"),
        *("readonly", "return", "set", "shift", "source", "times", "trap", "unset"),
    ]
)
"""In POSIX mode no function hides these, their errors end the shell, and assignments before them last."""

_EXPORT_PREFIX, _EXPORT_SUFFIX = "BASH_FUNC_", "%%"


def compile_definition(node: nodes.FunctionDefinition) -> Action:
    name, code = node.name.literal, Code(node.body)

    def run(sh: Shell) -> int:
        sh.current, sh.status = node, 1
        previous = sh.functions.get(name or "")
        flags = previous.flags if previous else 0
        if name is None or "$" in name:
            sh.complain(f"`{node.name.source}': not a valid identifier")
        elif sh.options.posix and name in SPECIAL_BUILTINS:
            raise FatalError(f"`{name}': is a special builtin", 2)
        elif flags & READONLY:
            sh.complain(f"{name}: readonly function")
        else:
            define(
                sh, name, Function(code, sh.source_file(), node.line, flags | EXPORTED * sh.options.allexport)
            )
            sh.status = 0
        return sh.status and conclude(sh, sh.status)

    return run


def define(sh: Shell, name: str, function: Function | None) -> None:
    """Set or remove a function. An exported one is also a variable, spelled as bash spells it."""
    variable_name = _EXPORT_PREFIX + name + _EXPORT_SUFFIX
    if function is None:
        sh.functions.pop(name, None)
    else:
        sh.functions[name] = function
    if function and function.flags & EXPORTED:
        variable = sh.variables.writable(variable_name)
        variable.text = printer.function_source("", function.code.tree).lstrip()
        sh.variables.export(variable)
    elif variable_name in sh.variables.table:
        sh.variables.remove(variable_name)


def parse_function(source: str) -> Code | None:
    """The body of `() { ...; }`. If anything follows the definition, nothing is taken."""
    try:
        commands = parse("function _ " + source).commands
    except ParseError:
        return None
    if len(commands) == 1 and isinstance(commands[0], nodes.FunctionDefinition):
        return Code(commands[0].body)
    return None


def import_functions(sh: Shell) -> None:
    for name, text in sh.variables.environment().items():
        if (
            name.startswith(_EXPORT_PREFIX)
            and name.endswith(_EXPORT_SUFFIX)
            and (code := parse_function(text))
        ):
            sh.functions[name[len(_EXPORT_PREFIX) : -len(_EXPORT_SUFFIX)]] = Function(
                code, NO_FILE, 0, EXPORTED
            )


def call_function(
    sh: Shell, function: Function, argv: list[str], bindings: dict[str, str] | None = None
) -> int:
    variables, caller = sh.variables, sh.current
    if "FUNCNEST" in variables.table:
        _check_nesting(sh, argv[0])
    sh.descend(argv[0])
    saved = sh.arguments, variables.function_level, sh.loop_depth, sh.saved_options
    hidden = hide_traps(sh, signals.SHELL_EVENTS, function.flags) if sh.traps else None
    sh.arguments, variables.function_level, sh.loop_depth = argv[1:], variables.push_scope(), 0
    sh.saved_options = None
    sh.frames.append(Frame(argv[0], function.file, caller.line, sh.arguments))
    try:
        if bindings:
            variables.bind_temporarily(bindings)
        if "DEBUG" in sh.traps:
            sh.current = replace(caller, line=function.code.tree.line)
            run_trap(sh, "DEBUG")
        try:
            status = function.code.run(sh)
        except Return as jump:
            status = jump.status
        if "RETURN" in sh.traps:
            run_trap(sh, "RETURN")
        # An ERR trap sees the caller's line, but the function's last command.
        sh.current = replace(sh.current, line=caller.line) if status and (hidden or sh.traps) else caller
        return status
    except ShellError as error:
        sh.report(error)
        raise
    finally:
        sh.frames.pop()
        variables.pop_scope()
        sh.options = sh.saved_options or sh.options
        sh.arguments, variables.function_level, sh.loop_depth, sh.saved_options = saved
        sh.depth -= 1
        if hidden:
            sh.traps = hidden | sh.traps


def hide_traps(sh: Shell, names: tuple[str, ...], flags: int = 0) -> dict[str, str]:
    """Take away the traps that a function or a sourced file doesn't inherit."""
    inherited = [name for name in names if sh.inherits(name) or (flags & TRACED and name != "ERR")]
    return {name: sh.traps.pop(name) for name in names if name in sh.traps and name not in inherited}


def _check_nesting(sh: Shell, name: str) -> None:
    text = sh.text_of("FUNCNEST") or ""
    limit = int(text[:9]) if text.isdecimal() else 0
    if 0 < limit <= sum(frame.name not in ("main", "source") for frame in sh.frames):
        raise ShellError(f"{name}: maximum function nesting level exceeded ({limit})")
