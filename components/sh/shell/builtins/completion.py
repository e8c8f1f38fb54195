"""Listing names: `compgen`, and completion at a prompt."""

import os
import re
from collections.abc import Callable, Iterable

from unixkit import escapes, patterns

from shell.builtins.arguments import USAGE_STATUS, split_options
from shell.execution import programs, signals
from shell.execution.conditional import matches_pattern
from shell.execution.functions import call_function
from shell.expansion.globbing import matching_paths
from shell.expansion.words import expand_word_list
from shell.state import access
from shell.state.errors import ShellError
from shell.state.shell import Shell
from shell.syntax.parser import KEYWORDS
from shell.syntax.words import is_name

_LAST_WORD = re.compile(r"(?:\\.|[^\s;&|()<>`])*\Z")
_COMMAND_POSITION = re.compile(r"(?:^|[;&|(`{!\n]|\b(?:if|then|else|elif|do|while|until|time))\s*\Z")
_AMPERSAND = re.compile(r"(?<!\\)&")
_FALLBACKS = {"default": "file", "dirnames": "directory", "plusdirs": "directory"}
_VARIABLE = re.compile(r"(.*\$\{?)(\w*)")


def _entries(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder or "."))
    except OSError:
        return []


def _files(word: str) -> list[str]:
    folder = word[: word.rfind("/") + 1]
    return [folder + name for name in _entries(folder)]


def _commands(sh: Shell, word: str) -> list[str]:
    folders = (sh.text_of("PATH") or "").split(":")
    on_path = [(folder, name) for folder in folders for name in _entries(folder) if name.startswith(word)]
    found = [name for folder, name in on_path if programs.is_executable(os.path.join(folder, name))]
    return [*sh.aliases, *KEYWORDS, *sorted(sh.functions), *sorted(sh.builtins), *found]


def _variables(sh: Shell, kind: str = "") -> list[str]:
    table = sh.variables.table
    return sorted(name for name in filter(is_name, table) if kind in table[name].letters().lower())


_ACTIONS: dict[str, Callable[[Shell, str], Iterable[str]]] = {
    "alias": lambda sh, _: sorted(sh.aliases),
    "arrayvar": lambda sh, _: _variables(sh, "a"),
    "builtin": lambda sh, _: sorted(sh.builtins),
    "command": _commands,
    "directory": lambda _, word: filter(os.path.isdir, _files(word)),
    "enabled": lambda sh, _: sorted(sh.builtins),
    "export": lambda sh, _: _variables(sh, "x"),
    "file": lambda _, word: _files(word),
    "function": lambda sh, _: sorted(sh.functions),
    "group": lambda sh, _: ["root"],
    "helptopic": lambda sh, _: sorted(sh.builtins),
    "hostname": lambda sh, _: ["localhost"],
    "job": lambda sh, _: [job.source.partition(" ")[0] for job in reversed(sh.jobs) if job.number],
    "keyword": lambda sh, _: KEYWORDS,
    "setopt": lambda sh, _: sh.options.listing(),
    "shopt": lambda sh, _: sh.shopt.listing(),
    "signal": lambda sh, _: signals.NUMBERS,
    "user": lambda sh, _: ["root"],
    "variable": lambda sh, _: _variables(sh),
}
_LETTERS = {
    name[0]: name
    for name in (
        "alias",
        "builtin",
        "command",
        "directory",
        "export",
        "file",
        "group",
        "job",
        "keyword",
        "user",
        "variable",
    )
}


def compgen(sh: Shell, arguments: list[str]) -> int:
    """List the commands, variables, files or given words that start with some text."""
    given, operands = split_options(arguments, "".join(_LETTERS) + "o:A:F:G:W:P:S:X:")
    options, word = dict(given), operands[0] if operands else ""
    actions = [_LETTERS.get(letter, value) for letter, value in given if letter in (*_LETTERS, "A")]
    if unknown := [action for action in actions if action not in _ACTIONS]:
        raise ShellError(f"{unknown[0]}: invalid action name", USAGE_STATUS)
    names = [name for action in actions for name in _named(sh, action, word)]
    names += _generated(sh, options, word)
    if unwanted := options.get("X"):
        pattern = _AMPERSAND.sub(lambda _: patterns.escape(word), unwanted.removeprefix("!"))
        names = [name for name in names if matches_pattern(sh, name, pattern) == unwanted.startswith("!")]
    names = [options.get("P", "") + name + options.get("S", "") for name in names]
    for letter, fallback in given:
        if letter == "o" and fallback in _FALLBACKS and (not names or fallback == "plusdirs"):
            names += _named(sh, _FALLBACKS[fallback], word)
    sh.write("".join(name + "\n" for name in names))
    return 0 if names or not options else 1


def _named(sh: Shell, action: str, word: str) -> list[str]:
    return [name for name in _ACTIONS[action](sh, word) if name.startswith(word)]


def _generated(sh: Shell, options: dict[str, str], word: str) -> list[str]:
    """The words from a glob, a list and a function."""
    names = matching_paths(sh, options["G"]) if "G" in options else []
    if "W" in options:
        names += [name for name in expand_word_list(sh, options["W"]) if name.startswith(word)]
    if "F" in options:
        if options["F"] not in sh.functions:
            raise ShellError(f"function `{options['F']}' not found")
        call_function(sh, sh.functions[options["F"]], [options["F"], "compgen", word, ""])
        names += access.values_of(access.lookup(sh, "COMPREPLY"))
    return names


def complete_line(sh: Shell, line: str) -> list[str]:
    """The words that can replace the last one, quoted for the shell."""
    last = _LAST_WORD.search(line)
    assert last
    if variable := _VARIABLE.fullmatch(last[0]):
        return [variable[1] + name for name in _variables(sh) if name.startswith(variable[2])]
    word = patterns.unescape(last[0])
    if "/" not in word and _COMMAND_POSITION.search(line[: last.start()]):
        return sorted({name for name in _commands(sh, word) if name.startswith(word)})
    shows_hidden = os.path.basename(word).startswith(".")
    paths = [path for path in _files(word) if shows_hidden or not os.path.basename(path).startswith(".")]
    return [
        escapes.backslash_quote(path) + "/" * os.path.isdir(path) for path in paths if path.startswith(word)
    ]
