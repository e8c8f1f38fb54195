"""What happens around commands: traps, `set -e`, and the end of a shell."""

import os
from typing import NoReturn

from unixkit.errors import describe

from shell.execution import signals
from shell.execution.signals import RECEIVER
from shell.state.errors import Exit, Jump, Return, ShellError, UnboundError, drop_traceback
from shell.state.shell import Action, Shell

_COMMANDS_BETWEEN_FETCHES = 100


def run_trap(sh: Shell, name: str) -> int:
    """Run a trap if it is set, and leave `$?` and its like as they were."""
    code = sh.traps.get(name)
    if not code or name in sh.running_traps:
        return 0
    saved = sh.status, sh.pipe_statuses, sh.last_argument, sh.current, sh.trapped, sh.running_traps
    sh.trapped = sh.trapped[0] if sh.trapped else sh.current, sh.status
    sh.running_traps += (name,)
    try:
        return sh.run_text(code, sh.current.line if name in signals.SHELL_EVENTS else 1, "trap")
    finally:
        sh.status, sh.pipe_statuses, sh.last_argument, sh.current, sh.trapped, sh.running_traps = saved


def skips_command(sh: Shell) -> bool:
    """Run the traps that are due before a command. Under `extdebug`, a failure of DEBUG skips it."""
    count_command(sh)
    status = run_trap(sh, "DEBUG") if "DEBUG" in sh.traps else 0
    if status == 2 and sh.shopt.extdebug and sh.variables.function_level:
        raise Return(status)
    return status != 0 and sh.shopt.extdebug


def conclude(sh: Shell, status: int, *, trapped: bool = True) -> int:
    """Record the status of a command whose failure counts."""
    sh.status = sh.pipe_statuses = status
    if status and not sh.tested:
        fail(sh, trapped=trapped)
    return status


def fail(sh: Shell, *, trapped: bool = True) -> None:
    """`trapped` says whether ERR had a trap when the command began. One that it set itself doesn't run."""
    if trapped and "ERR" in sh.traps:
        run_trap(sh, "ERR")
    if sh.options.errexit:
        raise Exit(sh.status)


def leave(sh: Shell, status: int) -> NoReturn:
    """Exit. The EXIT trap runs right here, so it sees the local variables and redirections."""
    sh.status = status
    if "EXIT" not in sh.running_traps:
        sh.tested = 0
        try:
            run_trap(sh, "EXIT")
        finally:
            sh.traps.pop("EXIT", None)
    raise Exit(status)


def catch_signals(sh: Shell) -> None:
    """Have the host hold back the signals that the traps need, if this shell is a process of its own."""
    if (sh.traps or RECEIVER.catching) and sh.own_pid == os.getpid():
        trapped = {name for name in sh.traps if name.startswith("SIG")}
        RECEIVER.catch(trapped.union(signals.ENDING) if sh.traps.get("EXIT") else trapped)


def receive_signals(sh: Shell) -> None:
    """Act on the signals from other processes."""
    if not RECEIVER.catching:
        return
    RECEIVER.fetch()
    while RECEIVER.arrived:
        name = RECEIVER.arrived.pop(0)
        targets = {os.getpid(), sh.own_pid} if name in signals.ENDING else {os.getpid()}
        sh.pending_signals += [(pid, name) for pid in targets]
    deliver_signals(sh)


def count_command(sh: Shell) -> None:
    """Asking for signals costs more than a builtin does, so ask only now and then."""
    RECEIVER.commands_since_fetch += 1
    if RECEIVER.commands_since_fetch > _COMMANDS_BETWEEN_FETCHES:
        receive_signals(sh)


def deliver_signals(sh: Shell) -> None:
    """Act on the signals that `kill` has sent to this shell."""
    while pending := next((pending for pending in sh.pending_signals if pending[0] == sh.own_pid), None):
        sh.pending_signals.remove(pending)
        name = pending[1]
        if name == "SIGKILL":
            sh.traps.clear()
        if name in sh.traps:
            run_trap(sh, name)
        elif name not in signals.HARMLESS:
            raise Exit(128 + signals.NUMBERS[name])


def run_to_end(sh: Shell, action: Action) -> int:
    """Run all that a shell or subshell has to do, and then its EXIT trap."""
    status = _contain(sh, action)
    if "EXIT" in sh.traps:
        return _contain(sh, lambda sh: leave(sh, status))
    return status


def status_after(sh: Shell, error: ShellError) -> int:
    is_bash_c = "c" in sh.invocation_flags and not sh.subshell_level
    return 127 if isinstance(error, UnboundError) and is_bash_c and not sh.options.errexit else error.status


def _contain(sh: Shell, action: Action) -> int:
    try:
        return action(sh)
    except Jump as jump:
        drop_traceback(jump)
        return jump.status
    except ShellError as error:
        drop_traceback(error)
        sh.report(error)
        return status_after(sh, error)
    except OSError as error:
        sh.complain(describe(error))
    except RecursionError as error:
        drop_traceback(error)
        sh.complain("the script is nested too deeply")
    return 1
