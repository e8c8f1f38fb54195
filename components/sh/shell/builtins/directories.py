"""`cd`, `pwd` and the directory stack."""

import os
import re

from shell.builtins.arguments import USAGE_STATUS, split_options
from shell.state import access
from shell.state.errors import ShellError
from shell.state.shell import Shell

_DOUBLE_ROOT = re.compile(r"//(?!/)")  # POSIX lets it differ from `/`, so bash keeps it.
_POSITION = re.compile(r"[-+][0-9]{1,9}")


def change_directory(sh: Shell, path: str, *, physical: bool = False) -> None:
    logical = None if physical else _logical_path(sh.directory, path)
    if logical is None and ".." in path:
        os.path.realpath(path, strict=True)  # The host would drop a missing name along with its `..`.
    if logical is not None and not os.path.isdir(logical):
        logical = None
    os.chdir(logical or path)
    sh.real_directory = os.getcwd()
    previous = sh.text_of("PWD") or sh.directory
    sh.directory = logical or sh.real_directory
    access.assign(sh, "OLDPWD", previous)
    access.assign(sh, "PWD", sh.directory)


def _logical_path(start: str, path: str) -> str | None:
    """Resolve `..` by dropping a name, and not by following links. None if that name is no folder."""
    names = [] if path.startswith("/") else [name for name in start.split("/") if name]
    for name in path.split("/"):
        if name == "..":
            if not os.path.isdir("/" + "/".join(names)) and "/" + "/".join(names) != start:
                return None
            del names[-1:]
        elif name not in ("", "."):
            names.append(name)
    return ("//" if _DOUBLE_ROOT.match(path) else "/") + "/".join(names)


def _is_physical(sh: Shell, options: list[tuple[str, str]]) -> bool:
    choices = [letter for letter, _ in options if letter in "LP"]
    return choices[-1] == "P" if choices else sh.options.physical


def cd(sh: Shell, arguments: list[str]) -> int:
    """Change the working directory."""
    options, operands = split_options(arguments, "LPe")
    if len(operands) > 1:
        raise ShellError("too many arguments")
    if operands in ([], ["-"]):
        name = "OLDPWD" if operands else "HOME"
        path, announces = sh.text_of(name), bool(operands)
        if path is None:
            raise ShellError(f"{name} not set")
    else:
        path, announces = _search(sh, operands[0])
    change_directory(sh, path, physical=_is_physical(sh, options))
    if announces:
        sh.write(sh.directory + "\n")
    return 0


def _search(sh: Shell, path: str) -> tuple[str, bool]:
    """Look through CDPATH, and say whether the folder was found somewhere that needs telling."""
    search = sh.text_of("CDPATH")
    if search and path.partition("/")[0] not in ("", ".", ".."):
        for folder in search.split(":"):
            if os.path.isdir(candidate := os.path.join(folder, path)):
                return candidate, bool(folder)
    if sh.shopt.cdable_vars and not os.path.isdir(path) and (value := sh.text_of(path)):
        return value, True
    return path, False


def pwd(sh: Shell, arguments: list[str]) -> int:
    """Show the working directory."""
    options, _ = split_options(arguments, "LP")
    sh.write((sh.real_directory if _is_physical(sh, options) else sh.directory) + "\n")
    return 0


def _stack_arguments(sh: Shell, arguments: list[str], accepted: str) -> tuple[str, int | None, list[str]]:
    """The options, the index that `+N` or `-N` picks in the stack, and the other operands."""
    options, index = "", None
    operands: list[str] = []
    for position, word in enumerate(arguments):
        if word == "--":
            return options, index, operands + arguments[position + 1 :]
        if _POSITION.fullmatch(word):
            size = len(sh.directory_stack) + 1
            index = int(word) if word[0] == "+" else size - 1 + int(word)
            if not 0 <= index < size:
                raise ShellError(
                    f"{word}: directory stack index out of range" if size > 1 else "directory stack empty"
                )
        elif len(word) == 2 and word[0] == "-" and word[1] in accepted:
            options += word[1]
        elif word.startswith(("-", "+")) and word != "-":
            raise ShellError(f"{word}: invalid number", USAGE_STATUS)
        else:
            operands.append(word)
    return options, index, operands


def pushd(sh: Shell, arguments: list[str]) -> int:
    """Change to a directory and remember the current one, or rotate the stack."""
    options, index, operands = _stack_arguments(sh, arguments, "n")
    stack = [sh.directory, *sh.directory_stack]
    if len(operands) > 1:
        raise ShellError("too many arguments")
    if operands:
        stack = [stack[0], operands[0], *stack[1:]] if options else [operands[0], *stack]
    elif index is not None:
        stack = stack[index:] + stack[:index]
    elif len(stack) > 1:
        stack[:2] = stack[1], stack[0]
    else:
        raise ShellError("no other directory")
    if not options:
        cd(sh, ["--", stack[0]])
    sh.directory_stack = stack[1:]
    return dirs(sh, [])


def popd(sh: Shell, arguments: list[str]) -> int:
    """Go back to the directory that `pushd` last left, or drop an entry of the stack."""
    options, index, operands = _stack_arguments(sh, arguments, "n")
    if operands:
        raise ShellError(f"{operands[0]}: invalid argument", USAGE_STATUS)
    if not sh.directory_stack:
        raise ShellError("directory stack empty")
    if not index and not options:
        change_directory(sh, sh.directory_stack[0])
    dropped = (index or 1) - 1
    sh.directory_stack = sh.directory_stack[:dropped] + sh.directory_stack[dropped + 1 :]
    return dirs(sh, [])


def dirs(sh: Shell, arguments: list[str]) -> int:
    """Show the directory stack."""
    options, index, operands = _stack_arguments(sh, arguments, "clpv")
    if operands:
        raise ShellError(f"{operands[0]}: invalid option", USAGE_STATUS)
    if "c" in options:
        sh.directory_stack = []
        return 0
    home = "" if "l" in options else (sh.text_of("HOME") or "").rstrip("/")
    lines = [
        (f"{number:2}  " if "v" in options else "")
        + ("~" + folder.removeprefix(home) if home and (folder + "/").startswith(home + "/") else folder)
        for number, folder in enumerate([sh.directory, *sh.directory_stack])
        if index in (None, number)
    ]
    sh.write(("\n" if "p" in options or "v" in options else " ").join(lines) + "\n")
    return 0
