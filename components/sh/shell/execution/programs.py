"""Finding and starting external commands."""

import difflib
import errno
import os
import stat
from collections.abc import Iterator, Mapping
from functools import cache

from shell.execution.traps import receive_signals
from shell.state import access
from shell.state.shell import Shell
from shell.state.variables import EXPORTED
from witbox_guest import process

_COMMAND_FOLDERS = ("/usr/bin", "/bin")


@cache
def installed() -> frozenset[str]:
    return frozenset(process.installed())


def file_mode(path: str) -> int:
    """The type and permissions of what is at a path, or zero."""
    folder, _, name = path.rpartition("/")
    if folder in _COMMAND_FOLDERS and name in installed():
        return stat.S_IFREG | 0o755
    try:
        return os.stat(path).st_mode
    except (OSError, ValueError):
        return 0


def is_executable(path: str) -> bool:
    mode = file_mode(path)
    return stat.S_ISREG(mode) and bool(mode & 0o111)


def files_on_path(sh: Shell, name: str, search: str | None = None) -> Iterator[tuple[str, bool]]:
    """Each file of this name, and whether it is executable."""
    for folder in (search or sh.text_of("PATH") or "").split(":"):
        path = f"{folder.removesuffix('/') if folder else '.'}/{name}"
        mode = file_mode(path)
        if stat.S_ISREG(mode):
            yield path, bool(mode & 0o111)


def search_path(sh: Shell, name: str, search: str | None = None) -> str | None:
    """The first executable of this name, or failing that the first file."""
    fallback = None
    for path, executable in files_on_path(sh, name, search):
        if executable:
            return path
        fallback = fallback or path
    return fallback


def find_program(sh: Shell, name: str) -> str | None:
    if "/" in name:
        return name
    hashed = sh.hashed_commands()
    if sh.shopt.checkhash and name in hashed and not is_executable(hashed[name][0]):
        del hashed[name]
    path, runs = hashed.get(name) or (search_path(sh, name), 0)
    if path is None:
        return name if ":" in name else None  # A package's full name is the host's to look up.
    if sh.options.hashall:
        hashed[name] = path, runs + 1
    return path


def environment(sh: Shell) -> Mapping[str, str]:
    exported = sh.variables.environment()
    for name in ("SHELLOPTS", "BASHOPTS"):
        options = sh.variables.table.get(name)
        if options is not None and options.flags & EXPORTED:
            exported = {**exported, name: access.read(sh, name) or ""}
    return exported


def run_program(sh: Shell, path: str, argv: list[str], env: Mapping[str, str] | None = None) -> int:
    env = environment(sh) if env is None else env
    try:
        if sh.launched is not None:
            sh.launched.append(process.spawn(argv, executable=path, env=env, fds=sh.descriptors.for_child()))
            return 0
        status = sh.status = process.run(argv, executable=path, env=env, fds=sh.descriptors.for_child())
    except OSError as error:
        return _explain_failure(sh, path, error)
    receive_signals(sh)
    return status


def _explain_failure(sh: Shell, path: str, error: OSError) -> int:
    if error.errno == errno.ENOENT and "/" not in path:
        return report_not_found(sh, path)
    if error.errno == errno.ENOENT and os.path.exists(path):
        sh.complain(f"{path}: cannot execute: required file not found")
    elif error.errno == errno.ENOEXEC:
        sh.complain(f"{path}: cannot execute binary file: {error.strerror}")
    elif error.errno == errno.EAGAIN:
        sh.complain(f"{path}: cannot start: the sandbox's limit on processes is reached")
    else:
        sh.complain(f"{path}: {error.strerror}")
    return 127 if error.errno == errno.ENOENT else 126


def _suggest_install(sh: Shell, name: str) -> bool:
    """Have the host print how to install a command, and say whether it knew."""
    if (errors := sh.descriptors.streams.get(2)) is None:
        return False
    question = ["witbox", "search", "--command", name]
    try:
        return process.run(question, executable="witbox:installer", env={}, fds={1: errors.fileno()}) == 0
    except OSError:  # This sandbox has no installer.
        return False


def report_not_found(sh: Shell, name: str) -> int:
    sh.complain(f"{name}: command not found")
    if _suggest_install(sh, name):
        return 127
    known = [
        other for other in {*installed(), *sh.builtins, *sh.functions} if abs(len(other) - len(name)) < 3
    ]
    if near := name not in known and difflib.get_close_matches(name, known, n=3, cutoff=0.75):
        sh.write_error(f"Did you mean {' or '.join(near)}?\n")
    return 127
