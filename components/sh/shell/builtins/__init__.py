"""The commands that are part of the shell."""

from unixkit import patterns

from shell.builtins import (
    commands,
    completion,
    declarations,
    directories,
    flow,
    jobs,
    output,
    reading,
    resources,
    settings,
    signalling,
)
from shell.builtins.arguments import parse_options
from shell.execution.functions import SPECIAL_BUILTINS
from shell.execution.programs import installed
from shell.state.errors import ShellError
from shell.state.shell import Builtin, Shell


def help_(sh: Shell, arguments: list[str]) -> int:
    """Describe the builtins whose names match, or list all commands."""
    _, topics = parse_options(arguments, "dms")
    names = [
        name for name in sorted(BUILTINS) if any(patterns.matches(topic, name) for topic in topics or "*")
    ]
    if not names:
        raise ShellError(f"no help topics match `{topics[-1]}'. For an installed command, try --help")
    sh.write("".join(f"{name} - {BUILTINS[name].__doc__}\n" for name in names))
    if not topics:
        sh.write(f"\nInstalled commands, which take --help:\n{' '.join(sorted(installed()))}\n")
    return 0


def enable(sh: Shell, arguments: list[str]) -> int:
    """Turn builtins on, or with -n off."""
    options, names = parse_options(arguments, "anps")
    if unknown := [name for name in names if name not in BUILTINS]:
        raise ShellError(f"{unknown[0]}: not a shell builtin")
    if not names:
        shown = [
            name
            for name in sorted(SPECIAL_BUILTINS if "s" in options else BUILTINS)
            if "a" in options or (name in sh.builtins) != ("n" in options)
        ]
        sh.write("".join(f"enable {'-n ' * (name not in sh.builtins)}{name}\n" for name in shown))
    enabled = sh.builtins.keys() - names if "n" in options else sh.builtins.keys() | names
    sh.builtins = {name: BUILTINS[name] for name in enabled}
    return 0


def needs_terminal(sh: Shell, arguments: list[str]) -> int:
    """Not supported: it needs a terminal."""
    raise ShellError("not supported: this shell has no terminal and no job control")


BUILTINS: dict[str, Builtin] = {
    ".": flow.source,
    ":": flow.true,
    "[": output.bracket,
    "alias": commands.alias,
    "break": flow.break_,
    "builtin": commands.builtin,
    "caller": flow.caller,
    "cd": directories.cd,
    "command": commands.command,
    "compgen": completion.compgen,
    "continue": flow.continue_,
    "declare": declarations.declare,
    "dirs": directories.dirs,
    "disown": jobs.disown,
    "echo": output.echo,
    "enable": enable,
    "eval": flow.eval_,
    "exec": flow.exec_,
    "exit": flow.exit_,
    "export": declarations.export,
    "false": flow.false,
    "getopts": settings.getopts,
    "hash": commands.hash_,
    "help": help_,
    "jobs": jobs.jobs_,
    "kill": signalling.kill,
    "let": flow.let,
    "local": declarations.local,
    "mapfile": reading.mapfile,
    "popd": directories.popd,
    "printf": output.printf,
    "pushd": directories.pushd,
    "pwd": directories.pwd,
    "read": reading.read,
    "readarray": reading.mapfile,
    "readonly": declarations.readonly,
    "return": flow.return_,
    "set": settings.set_,
    "shift": settings.shift,
    "shopt": settings.shopt,
    "source": flow.source,
    "test": output.test,
    "times": resources.times,
    "trap": signalling.trap,
    "true": flow.true,
    "type": commands.type_,
    "typeset": declarations.declare,
    "ulimit": resources.ulimit,
    "umask": resources.umask,
    "unalias": commands.unalias,
    "unset": declarations.unset,
    "wait": jobs.wait,
    **dict.fromkeys(
        ["bg", "bind", "complete", "compopt", "fc", "fg", "history", "logout", "suspend"], needs_terminal
    ),
}
