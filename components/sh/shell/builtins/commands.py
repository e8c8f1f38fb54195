"""Builtins about what a name runs: `command`, `builtin`, `type`, `hash` and aliases."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from unixkit.escapes import single_quote

from shell.builtins.arguments import USAGE_STATUS, parse_options, split_options
from shell.execution import programs
from shell.execution.functions import SPECIAL_BUILTINS
from shell.execution.simple import run_builtin, run_external
from shell.state.errors import ShellError
from shell.state.shell import Shell
from shell.syntax import printer
from shell.syntax.parser import KEYWORDS

_STANDARD_PATH = "/usr/bin:/bin"
_ALIAS_NAME = re.compile(r"""[^\s;&|()<>'"\\$`/]+""")


class _Meaning(NamedTuple):
    kind: str
    short: str
    """As `command -v` shows it."""
    description: str


def _shell_meanings(sh: Shell, name: str) -> Iterator[_Meaning]:
    if name in sh.aliases and (sh.shopt.expand_aliases or sh.options.posix):
        yield _Meaning("alias", _alias_source(sh, name), f"aliased to `{sh.aliases[name]}'")
    if name in KEYWORDS:
        yield _Meaning("keyword", name, "a shell keyword")
    if name in sh.functions:
        source = printer.function_source(name, sh.functions[name].code.tree)
        yield _Meaning("function", name, f"a function\n{source}")
    if name in sh.builtins:
        special = "special " if sh.options.posix and name in SPECIAL_BUILTINS else ""
        yield _Meaning("builtin", name, f"a {special}shell builtin")


def _files(sh: Shell, name: str, every: bool, search: str | None = None) -> list[_Meaning]:
    if "/" in name:
        paths = [name] if programs.is_executable(name) else []
    elif every:
        paths = [path for path, executable in programs.files_on_path(sh, name) if executable]
    elif not search and (hashed := sh.hashed_commands().get(name)):
        return [_Meaning("file", hashed[0], f"hashed ({hashed[0]})")]
    else:
        paths = list(filter(None, [programs.search_path(sh, name, search)]))
    return [_Meaning("file", path, path) for path in paths]


def type_(sh: Shell, arguments: list[str]) -> int:
    """Say what each name would run."""
    given, names = split_options(arguments, "afptP")
    options = dict(given)
    style = "".join(letter for letter, _ in given if letter in "tpP")[-1:]
    status = 0
    for name in names:
        meanings = [] if "P" in options else list(_shell_meanings(sh, name))
        if "f" in options:
            meanings = [meaning for meaning in meanings if meaning.kind != "function"]
        if "a" in options or not meanings:
            meanings += _files(sh, name, "a" in options)
        if not meanings:
            status = 1
            if not style:
                sh.complain(f"type: {name}: not found")
        for meaning in meanings if "a" in options else meanings[:1]:
            if style == "t":
                sh.write(meaning.kind + "\n")
            elif not style:
                sh.write(f"{name} is {meaning.description}\n")
            elif meaning.kind == "file":
                sh.write(meaning.short + "\n")
    return status


def command(sh: Shell, arguments: list[str]) -> int:
    """Run a builtin or a program even if a function has its name, or with -v say what would run."""
    options, argv = parse_options(arguments, "pvV")
    search = _STANDARD_PATH if "p" in options else None
    if not argv:
        return 0
    if "v" in options or "V" in options:
        known = [_describe(sh, name, "V" in options, search) for name in argv]
        return 0 if any(known) else 1
    if argv[0] in sh.builtins:
        return builtin(sh, argv)
    if search and "/" not in argv[0]:
        path = programs.search_path(sh, argv[0], search)
        return programs.run_program(sh, path, argv) if path else programs.report_not_found(sh, argv[0])
    return run_external(sh, argv)


def _describe(sh: Shell, name: str, verbose: bool, search: str | None) -> bool:
    meanings = list(_shell_meanings(sh, name)) or _files(sh, name, False, search)
    if meanings:
        sh.write(f"{name} is {meanings[0].description}\n" if verbose else meanings[0].short + "\n")
    elif verbose:
        sh.complain(f"command: {name}: not found")
    return bool(meanings)


def builtin(sh: Shell, arguments: list[str]) -> int:
    """Run a builtin even if a function has its name."""
    _, argv = parse_options(arguments, "")
    if not argv:
        return 0
    if argv[0] not in sh.builtins:
        raise ShellError(f"{argv[0]}: not a shell builtin")
    sh.tested += sh.options.posix  # Reached this way, a special builtin's error doesn't end the shell.
    try:
        return run_builtin(sh, sh.builtins[argv[0]], argv)
    finally:
        sh.tested -= sh.options.posix


def hash_(sh: Shell, arguments: list[str]) -> int:
    """Remember, forget or show where programs are."""
    options, names = parse_options(arguments, "dlrtp:")
    if not sh.options.hashall:
        raise ShellError("hashing disabled")
    hashed = sh.hashed_commands()
    if not names and (needy := options.keys() & {"d", "t"}):
        raise ShellError(f"-{min(needy)}: option requires an argument")
    if "r" in options:
        hashed.clear()
    elif not names and "l" in options:
        sh.write("".join(f"builtin hash -p {path} {name}\n" for name, (path, _) in hashed.items()))
    elif not names:
        rows = "".join(f"{runs:4}\t{path}\n" for path, runs in hashed.values())
        sh.write(f"hits\tcommand\n{rows}" if rows else "hash: hash table empty\n")
    missing = [name for name in names if not _hash_one(sh, name, options, labelled=len(names) > 1)]
    for name in missing:
        sh.complain(f"hash: {name}: not found")
    return int(bool(missing))


def _hash_one(sh: Shell, name: str, options: dict[str, str], *, labelled: bool) -> bool:
    if "d" in options:
        return sh.hashed.pop(name, None) is not None
    if "t" in options:
        if name in sh.hashed:
            path, runs = sh.hashed[name]
            sh.hashed[name] = path, runs + 1
            sh.write(
                f"builtin hash -p {path} {name}\n" if "l" in options else f"{name}\t" * labelled + path + "\n"
            )
        return name in sh.hashed
    if "p" not in options and ("/" in name or name in sh.builtins or name in sh.functions):
        return True
    if found := options.get("p") or programs.search_path(sh, name):
        sh.hashed[name] = found, 0
    return bool(found)


def _alias_source(sh: Shell, name: str) -> str:
    return f"alias {'-- ' * name.startswith('-')}{name}={single_quote(sh.aliases[name])}"


def alias(sh: Shell, arguments: list[str]) -> int:
    """Define or show aliases. A script must first run `shopt -s expand_aliases`."""
    options, operands = parse_options(arguments, "p")
    omitted = "alias " if sh.options.posix and not options else ""

    def show(name: str) -> None:
        sh.write(_alias_source(sh, name).removeprefix(omitted) + "\n")

    for name in sorted(sh.aliases) if options or not operands else ():
        show(name)
    status = 0
    for operand in operands:
        name, equals, value = operand.partition("=")
        if equals and _ALIAS_NAME.fullmatch(name):
            sh.aliases[name] = value
        elif operand in sh.aliases:
            show(name)
        else:
            sh.complain(
                f"alias: `{name}': invalid alias name" if name and equals else f"alias: {operand}: not found"
            )
            status = 1
    return status


def unalias(sh: Shell, arguments: list[str]) -> int:
    """Remove aliases, or with -a all of them."""
    options, names = parse_options(arguments, "a")
    if options:
        sh.aliases.clear()
        return 0
    if not names:
        raise ShellError("usage: unalias [-a] name [name ...]", USAGE_STATUS)
    missing = [name for name in names if sh.aliases.pop(name, None) is None]
    for name in missing:
        sh.complain(f"unalias: {name}: not found")
    return int(bool(missing))
