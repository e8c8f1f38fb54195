"""The variables that the shell sets or computes itself."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

from shell.state.arrays import Array, AssociativeArray, IndexedArray
from shell.state.options import Switches
from shell.state.shell import DEFAULT_IFS, Shell
from shell.state.variables import DYNAMIC, EXPORTED, INTEGER, READONLY, Variable
from shell.syntax import printer

DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin"
MACHINE = "wasm32-unknown-linux-gnu"
VERSION = "5.2.15(1)-release"

POSIX_SWITCH = "POSIXLY_CORRECT"

_FIXED = {"BASH": "/usr/bin/bash", "BASH_VERSION": VERSION, "IFS": DEFAULT_IFS, "OPTERR": "1"}
_DEFAULTS = {
    "HOSTNAME": "witbox",
    "HOSTTYPE": "wasm32",
    "MACHTYPE": MACHINE,
    "OSTYPE": "linux-gnu",
    "PS4": "+ ",
    "SHELL": "/bin/bash",
    "TERM": "dumb",
}


def _random(sh: Shell) -> str:
    """Bash's generator, so that a seed gives the same numbers."""
    seed, previous = sh.random_state or (int.from_bytes(os.urandom(4)), 0)
    value = previous
    while value == previous:
        seed = (seed or 123459876) * 16807 % 0x7FFFFFFF
        value = (seed >> 16 ^ seed) & 0x7FFF
    sh.random_state = seed, value
    return str(value)


def _pipe_statuses(sh: Shell) -> Array:
    return IndexedArray(
        map(str, [sh.pipe_statuses] if isinstance(sh.pipe_statuses, int) else sh.pipe_statuses)
    )


def _function_names(sh: Shell) -> Array:
    names = [frame.name for frame in reversed(sh.frames)]
    return IndexedArray(names if sh.variables.function_level else ())


def _call_arguments(sh: Shell) -> list[Sequence[str]]:
    """Those of each call, innermost first. Bash keeps them only under `extdebug`."""
    return [frame.arguments for frame in reversed(sh.frames)] if sh.shopt.extdebug else []


def _enabled(options: Switches) -> str:
    return ":".join(name for name, enabled in options.listing().items() if enabled)


_COMPUTED: dict[str, Callable[[Shell], str | Array]] = {
    "_": lambda sh: sh.last_argument,
    "BASH_ALIASES": lambda sh: AssociativeArray(sh.aliases.copy()),
    "BASH_ARGC": lambda sh: IndexedArray(str(len(words)) for words in _call_arguments(sh)),
    "BASH_ARGV": lambda sh: IndexedArray(word for words in _call_arguments(sh) for word in reversed(words)),
    "BASH_ARGV0": lambda sh: sh.name,
    "BASH_CMDS": lambda sh: AssociativeArray({name: path for name, (path, _) in sh.hashed.items()}),
    "BASH_COMMAND": lambda sh: printer.heading(sh.trapped[0] if sh.trapped else sh.current),
    "BASH_LINENO": lambda sh: IndexedArray(str(frame.called_from_line) for frame in reversed(sh.frames)),
    "BASH_SOURCE": lambda sh: IndexedArray(frame.file for frame in reversed(sh.frames)),
    "BASH_SUBSHELL": lambda sh: str(sh.subshell_level),
    "BASHOPTS": lambda sh: _enabled(sh.shopt),
    "BASHPID": lambda sh: str(sh.own_pid),
    "DIRSTACK": lambda sh: IndexedArray([sh.directory, *sh.directory_stack]),
    "EPOCHREALTIME": lambda sh: f"{time.time():.6f}",
    "EPOCHSECONDS": lambda sh: str(int(time.time())),
    "FUNCNAME": _function_names,
    "GROUPS": lambda sh: IndexedArray(["0"]),
    "LINENO": lambda sh: str(sh.current.line),
    "PIPESTATUS": _pipe_statuses,
    "RANDOM": _random,
    "SECONDS": lambda sh: str(int(time.time() - sh.started)),
    "SHELLOPTS": lambda sh: _enabled(sh.options),
    "SRANDOM": lambda sh: str(int.from_bytes(os.urandom(4))),
}
_ATTRIBUTES = {
    "BASHOPTS": READONLY,
    "BASHPID": INTEGER,
    "RANDOM": INTEGER,
    "SHELLOPTS": READONLY,
    "SRANDOM": INTEGER,
}


def is_computed(name: str) -> bool:
    return name in _COMPUTED


def computed(sh: Shell, name: str, variable: Variable) -> Variable:
    """A dynamic variable as it is at this moment."""
    if name not in _COMPUTED:
        return variable
    value = _COMPUTED[name](sh)
    return (
        Variable(value, variable.flags) if isinstance(value, str) else Variable(None, variable.flags, value)
    )


def absorb(sh: Shell, name: str, key: str | None, value: str) -> bool:
    """Act on an assignment to a dynamic variable, and say whether that leaves nothing to store."""
    if name == "PATH":
        sh.hashed = {}
    elif name == "RANDOM":
        sh.random_state = sh.evaluate(value) & 0xFFFFFFFF, 0
    elif name == "SECONDS":
        sh.started = time.time() - sh.evaluate(value)
    elif name == "BASH_ARGV0":
        sh.name = value
    elif name == "BASH_ALIASES" and key:
        sh.aliases[sh.expand_key(key)] = value
    elif name == "BASH_CMDS" and key:
        sh.hashed_commands()[sh.expand_key(key)] = value, 0
    elif name == "DIRSTACK" and key and 0 < (index := sh.expand_index(key)) <= len(sh.directory_stack):
        sh.directory_stack = [*sh.directory_stack[: index - 1], value, *sh.directory_stack[index:]]
    return name in _COMPUTED


def initial_variables(environment: Mapping[str, str], directory: str) -> Iterable[tuple[str, Variable]]:
    """What a new shell starts with. A later entry replaces an earlier one."""
    level = environment.get("SHLVL", "0")
    exported = {
        **environment,
        "PWD": directory,
        "SHLVL": str(int(level) + 1 if level.isdecimal() and len(level) < 4 else 1),
    }
    if "OLDPWD" in exported and not os.path.isdir(exported["OLDPWD"]):
        del exported["OLDPWD"]
    yield from ((name, Variable(text)) for name, text in _DEFAULTS.items())
    yield "OLDPWD", Variable(None, EXPORTED)
    yield from ((name, Variable(text, EXPORTED)) for name, text in exported.items())
    yield from ((name, Variable(text)) for name, text in _FIXED.items())
    yield from ((name, Variable(None, DYNAMIC | _ATTRIBUTES.get(name, 0))) for name in _COMPUTED)
    yield from ((name, Variable("0", INTEGER | READONLY)) for name in ("UID", "EUID"))
    yield "PPID", Variable("1", INTEGER | READONLY)
    yield (
        "PATH",
        Variable(environment.get("PATH", DEFAULT_PATH), DYNAMIC | EXPORTED * ("PATH" in environment)),
    )
    yield "OPTIND", Variable("1", INTEGER)
    yield "BASH_VERSINFO", Variable(None, READONLY, IndexedArray(["5", "2", "15", "1", "release", MACHINE]))
