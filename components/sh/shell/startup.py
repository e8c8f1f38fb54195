"""Making a shell from this process's environment."""

import os
import sys
from collections.abc import Iterable, Mapping

from shell.builtins import BUILTINS
from shell.execution.functions import import_functions
from shell.execution.interpreter import Interpreter
from shell.state.shell import MAX_DEPTH
from shell.state.special import initial_variables
from shell.state.streams import Descriptors, Stream

_PYTHON_CALLS_FOR_EACH_LEVEL = 40


def allow_deep_calls() -> None:
    sys.setrecursionlimit(MAX_DEPTH * _PYTHON_CALLS_FOR_EACH_LEVEL)


def new_shell(environment: Mapping[str, str]) -> Interpreter:
    allow_deep_calls()
    sh = Interpreter(BUILTINS)
    sh.pid = sh.own_pid = os.getpid()
    sh.umask = os.umask(0)
    os.umask(sh.umask)
    sh.directory = sh.real_directory = os.getcwd()
    inherited = environment.get("PWD", "")
    if (
        inherited != sh.directory
        and inherited.startswith("/")
        and os.path.realpath(inherited) == sh.directory
    ):
        sh.directory = inherited
    sh.variables.table.update(initial_variables(environment, sh.directory))
    import_functions(sh)
    return sh


def inherit_descriptors(numbers: Iterable[int], *, borrowed: bool = False) -> Descriptors:
    """If they are `borrowed`, the host's descriptors stay open whatever the script does."""
    streams = {number: Stream(number, users=int(borrowed)) for number in numbers}
    for stream in streams.values():
        stream.is_inherited = True
    return Descriptors(streams)
