"""Simple commands."""

from typing import cast

from unixkit.errors import describe

from shell.execution import programs
from shell.execution.assignments import (
    Bindings,
    compile_assignment,
    compile_bindings,
    compile_declaration,
    run_with_bindings,
)
from shell.execution.functions import SPECIAL_BUILTINS, call_function
from shell.execution.redirects import RedirectionFailed, compile_redirect, run_redirected
from shell.execution.tracing import trace_words
from shell.execution.traps import conclude, fail, leave, run_to_end, skips_command, status_after
from shell.expansion.pieces import FieldExpander
from shell.expansion.words import compile_words
from shell.state.errors import FatalError, ShellError, VariableError
from shell.state.shell import Action, Builtin, Shell
from shell.syntax import nodes
from shell.syntax.simple import DECLARATIONS

_KEEP_REDIRECTIONS = (["exec"], ["exec", "--"], ["command", "exec"])


def invoke(sh: Shell, argv: list[str]) -> int:
    """Run a function, a builtin or a program."""
    name = argv[0]
    if name in sh.functions and not _is_special(sh, name):
        return call_function(sh, sh.functions[name], argv)
    if name in sh.builtins:
        return run_builtin(sh, sh.builtins[name], argv)
    return run_external(sh, argv)


def _invoke_with(sh: Shell, bindings: Bindings, argv: list[str]) -> int:
    name = argv[0]
    if not bindings:
        return invoke(sh, argv)
    if name in sh.functions and not _is_special(sh, name):
        return call_function(sh, sh.functions[name], argv, bindings)
    return run_with_bindings(sh, bindings, lambda sh: invoke(sh, argv), lasting=_is_special(sh, name))


def _is_special(sh: Shell, name: str) -> bool:
    return sh.options.posix and name in SPECIAL_BUILTINS


def run_builtin(sh: Shell, builtin: Builtin, argv: list[str]) -> int:
    try:
        return builtin(sh, argv[1:])
    except FatalError:
        raise
    except ShellError as error:
        if error.reported:  # It comes from a script that the builtin ran.
            raise
        if argv[1:] == ["--help"]:
            sh.write(f"{argv[0]}: {builtin.__doc__}\n")
            return error.status
        sh.complain(str(error) if isinstance(error, VariableError) else f"{argv[0]}: {error}")
        if _is_special(sh, argv[0]) and not sh.tested:
            leave(sh, error.status)
        return error.status
    except OSError as error:
        sh.complain(f"{argv[0]}: {describe(error)}")
        return 1


def run_external(sh: Shell, argv: list[str]) -> int:
    path = programs.find_program(sh, argv[0])
    if path is not None:
        return programs.run_program(sh, path, argv)
    if "command_not_found_handle" not in sh.functions:
        return programs.report_not_found(sh, argv[0])
    child = sh.fork()
    handler = child.functions.pop("command_not_found_handle")
    try:
        return run_to_end(child, lambda sh: call_function(sh, handler, ["command_not_found_handle", *argv]))
    finally:
        child.descriptors.close()


def compile_simple(node: nodes.Simple) -> Action:
    if node.redirects or (node.assignments and node.words):
        return _compile_general(node)
    return _compile_words_only(node) if node.words else _compile_assignments_only(node)


def _compile_arguments(words: list[nodes.Word | nodes.Assignment]) -> FieldExpander:
    declares = bool(words) and words[0].source in DECLARATIONS
    if declares or any(isinstance(word, nodes.Assignment) for word in words):
        return compile_declaration(words, declares=declares and words[0].source != "alias")
    return compile_words(cast(list[nodes.Word], words))


def _compile_words_only(node: nodes.Simple) -> Action:
    expand = _compile_arguments(node.words)

    def run(sh: Shell) -> int:
        sh.current = node
        if sh.traps and skips_command(sh):
            return 0
        sh.substitution_status = 0
        argv = expand(sh)
        if not argv:
            return conclude(sh, sh.substitution_status)
        if sh.options.xtrace:
            trace_words(sh, argv)
        trapped = "ERR" in sh.traps
        sh.status = sh.pipe_statuses = status = invoke(sh, argv)
        sh.last_argument = argv[-1]
        if status and not sh.tested:
            fail(sh, trapped=trapped)
        return status

    return run


def _compile_assignments_only(node: nodes.Simple) -> Action:
    assignments = [compile_assignment(assignment) for assignment in node.assignments]

    def run(sh: Shell) -> int:
        sh.current = node
        if sh.traps and skips_command(sh):
            return 0
        sh.substitution_status = 0
        for assign in assignments:
            assign(sh)
        sh.status = sh.pipe_statuses = status = sh.substitution_status
        sh.last_argument = ""
        if status and not sh.tested:
            fail(sh)
        return status

    return run


def _compile_general(node: nodes.Simple) -> Action:
    expand = _compile_arguments(node.words)
    expand_bindings = compile_bindings(node.assignments) if node.assignments else None
    redirections = [compile_redirect(redirect) for redirect in node.redirects]

    def run_without_command(sh: Shell) -> int:
        for assignment in node.assignments:
            compile_assignment(assignment)(sh)
        sh.last_argument = ""
        return run_redirected(sh, redirections, lambda sh: sh.substitution_status)

    def run_command(sh: Shell, argv: list[str]) -> int:
        bindings = expand_bindings(sh) if expand_bindings else {}
        if sh.options.xtrace:
            trace_words(sh, argv)
        try:
            if not redirections:
                return _invoke_with(sh, bindings, argv)
            keep = argv in _KEEP_REDIRECTIONS or node is sh.sole_command
            return run_redirected(sh, redirections, lambda sh: _invoke_with(sh, bindings, argv), keep=keep)
        except ShellError as error:
            if argv[0] in sh.functions or argv[0] in sh.builtins:
                raise
            # Bash expands a program's redirections in the child, so the shell goes on.
            return status_after(sh, error)
        finally:
            sh.last_argument = argv[-1]

    def run(sh: Shell) -> int:
        sh.current = node
        if sh.traps and skips_command(sh):
            return 0
        sh.substitution_status = 0
        argv, trapped = expand(sh), "ERR" in sh.traps
        try:
            status = run_command(sh, argv) if argv else run_without_command(sh)
        except RedirectionFailed:
            status = 1
            if argv and _is_special(sh, argv[0]):
                leave(sh, status)
        return conclude(sh, status, trapped=trapped)

    return run
