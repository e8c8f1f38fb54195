"""`kill` and `trap`."""

import os
import re

from unixkit.escapes import single_quote

from shell.builtins.arguments import USAGE_STATUS, number_in, parse_options
from shell.builtins.jobs import required_job
from shell.execution import signals
from shell.execution.traps import catch_signals, deliver_signals
from shell.state.errors import ShellError
from shell.state.shell import Shell
from witbox_guest import process

_HIGHEST_PID = (1 << 32) - 1
_ATTACHED_OPTION = re.compile(r"^(?:s(?=[A-Z])|n(?=[0-9]))")


def _signal_table() -> str:
    cells = [f"{number:2}) {name}" for number, name in signals.NAMES.items() if number]
    return "".join(cell + ("\t" if index % 5 else "\n") for index, cell in enumerate(cells, 1)) + "\n"


def _list_signals(sh: Shell, specs: list[str]) -> int:
    if not specs:
        sh.write(_signal_table())
    for spec in specs:
        number = number_in(spec)
        name = signals.signal_named(spec if number is None else str(number - 128 * (number > 128)))
        if name is None:
            raise ShellError(f"{spec}: invalid signal specification")
        sh.write(f"{signals.NUMBERS[name] if number is None else name.removeprefix('SIG')}\n")
    return 0


def kill(sh: Shell, arguments: list[str]) -> int:
    """Send a signal to jobs or to this shell, or with -l list the signals."""
    spec = "TERM"
    if arguments[:1] in (["-l"], ["-L"]):
        return _list_signals(sh, arguments[1:])
    if arguments[:1] in (["-s"], ["-n"]) and arguments[1:]:
        _, spec, *arguments = arguments
    elif arguments and arguments[0].startswith("-") and arguments[0] != "--":
        spec = _ATTACHED_OPTION.sub("", arguments.pop(0)[1:])
    targets, name = arguments[1:] if arguments[:1] == ["--"] else arguments, signals.signal_named(spec)
    if name is None:
        raise ShellError(f"{spec}: invalid signal specification")
    if name in signals.STOPPING:
        raise ShellError(f"{name}: stopping a process is not supported")
    if not targets:
        raise ShellError("usage: kill [-s sigspec | -n signum | -sigspec] pid | jobspec ...", USAGE_STATUS)
    status = 0
    for target in targets:
        try:
            _send(sh, target, name)
        except OSError as error:
            sh.complain(f"kill: ({target}) - {error.strerror}")
            status = 1
    sh.status = status
    deliver_signals(sh)
    return status


def _send(sh: Shell, target: str, name: str) -> None:
    number = signals.NUMBERS[name]
    pid = required_job(sh, target).pids[-1] if target.startswith("%") else number_in(target)
    if pid is None:
        raise ShellError(f"{target}: arguments must be process or job IDs")
    pid = abs(pid) or sh.own_pid
    if pid not in (sh.own_pid, os.getpid()):
        process.kill(min(pid, _HIGHEST_PID), 0 if name in signals.HARMLESS else number)
    elif number:
        sh.pending_signals.append((pid, name))


def _trap_name(spec: str) -> str | None:
    return spec.upper() if spec.upper() in signals.SHELL_EVENTS else signals.signal_named(spec)


def trap(sh: Shell, arguments: list[str]) -> int:
    """Set or show the commands that run on a signal, or on EXIT, ERR, DEBUG or RETURN."""
    options, operands = parse_options(arguments, "lp")
    if "l" in options:
        return _list_signals(sh, [])
    shows = "p" in options or not operands
    code = "-"
    if not shows and not (_trap_name(operands[0]) and (len(operands) == 1 or operands[0].isdecimal())):
        code, *operands = operands
        if not operands:
            raise ShellError("usage: trap [-lp] [[arg] signal_spec ...]", USAGE_STATUS)
    invalid = [spec for spec in operands if not _trap_name(spec)]
    for spec in invalid:
        sh.complain(f"trap: {spec}: invalid signal specification")
    for name in filter(None, map(_trap_name, operands or [*signals.NUMBERS, *signals.SHELL_EVENTS])):
        if shows:
            if (shown := (sh.parent_traps | sh.traps).get(name)) is not None:
                sh.write(f"trap -- {single_quote(shown)} {name.removeprefix('SIG' * sh.options.posix)}\n")
            continue
        sh.parent_traps = {}
        sh.traps.pop(name, None)
        if code != "-":
            sh.traps[name] = code
    catch_signals(sh)
    return int(bool(invalid))
