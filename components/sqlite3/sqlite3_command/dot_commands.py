"""The commands that start with a dot. Each one's docstring is its line in `.help`."""

import inspect
import os
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress

from unixkit.errors import CommandError
from unixkit.options import Arguments, Parser, parse_integer
from unixkit.streams import Input, Output, decode, stdout

from sqlite3_command import catalog, database
from sqlite3_command.importing import Import
from sqlite3_command.modes import GRID_MODES, MODES, SEPARATORS
from sqlite3_command.shell import Quit, Shell

_WORD = re.compile(r"""'([^']*)'?|"((?:[^"\\]|\\.)*)"?|(\S+)""")
_ESCAPE = re.compile(r"\\([0-7]{1,3}|.)")
_CONTROLS = dict(zip("abtnvfr", "\a\b\t\n\v\f\r", strict=True))
_SWITCHES = {
    **dict.fromkeys(["on", "yes", "true", "1"], True),
    **dict.fromkeys(["off", "no", "false", "0"], False),
}
_DEFAULT_WRAP = 60

_Handler = Callable[..., None]
_COMMANDS: dict[str, _Handler] = {}


def run_dot_command(shell: Shell, line: str) -> None:
    name, *words = [
        single or _unescape(double or bare) for single, double, bare in _WORD.findall(line[1:])
    ] or [""]
    candidates = {handler for known, handler in _COMMANDS.items() if known.startswith(name)}
    handler = _COMMANDS.get(name) or (candidates.pop() if len(candidates) == 1 else None)
    if handler is None:
        raise CommandError(f'unknown command or invalid arguments:  "{name}". Enter ".help" for help')
    try:
        inspect.signature(handler).bind(shell, *words)
    except TypeError:
        raise CommandError(f"Usage: {handler.__doc__}") from None
    handler(shell, *words)


def _unescape(word: str) -> str:
    def replace(match: re.Match[str]) -> str:
        return chr(int(match[1], 8)) if match[1][0] in "01234567" else _CONTROLS.get(match[1], match[1])

    return _ESCAPE.sub(replace, word)


def _command(*names: str) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        _COMMANDS.update(dict.fromkeys(names, handler))
        return handler

    return register


def _switch(word: str) -> bool:
    if word.lower() not in _SWITCHES:
        raise CommandError(f'not a boolean value: "{word}"')
    return _SWITCHES[word.lower()]


def _options(words: tuple[str, ...], *declarations: str) -> Arguments:
    """Here, as on the command line, an option may have one dash or two."""
    doubled = ["-" + word if re.match("-[a-z]", word) else word for word in words]
    return Parser("".join(f" {declaration}\n" for declaration in declarations)).parse(doubled)


@_command("backup", "save")
def _backup(shell: Shell, path: str) -> None:
    """.backup FILE  copy the database to FILE (also .save)"""
    with closing(database.connect(path)) as copy:
        shell.connection.backup(copy)


@_command("bail")
def _bail(shell: Shell, setting: str) -> None:
    """.bail on|off  stop at the first error"""
    shell.bail = _switch(setting)


@_command("cd")
def _cd(_: Shell, folder: str) -> None:
    """.cd FOLDER  change the working directory"""
    os.chdir(folder)


@_command("changes")
def _changes(shell: Shell, setting: str) -> None:
    """.changes on|off  say how many rows each statement changes"""
    shell.show_changes = _switch(setting)


@_command("databases")
def _databases(shell: Shell) -> None:
    """.databases  list the attached databases"""
    for _, name, path in shell.connection.execute("PRAGMA database_list").fetchall():
        access = "r/o" if path and not os.access(path, os.W_OK) else "r/w"
        shell.write([f"""{name}: {path or '""'} {access}\n"""])


@_command("dump")
def _dump(shell: Shell, *words: str) -> None:
    """.dump [--data-only] [PATTERN]...  write the database as SQL"""
    args = _options(words, "--data-only")
    shell.write(catalog.dump(shell.connection, args.operands, data_only="--data-only" in args))


@_command("echo")
def _echo(shell: Shell, setting: str) -> None:
    """.echo on|off  print each command before running it"""
    shell.echo = _switch(setting)


@_command("exit", "quit")
def _exit(_: Shell, status: str = "0") -> None:
    """.exit [STATUS]  stop (also .quit)"""
    raise Quit(parse_integer(status, "status") & 0xFF)


@_command("headers")
def _headers(shell: Shell, setting: str) -> None:
    """.headers on|off  show the names of the columns"""
    shell.style.headers = _switch(setting)


@_command("help")
def _help(shell: Shell, prefix: str = "") -> None:
    """.help [COMMAND]  list these commands"""
    texts = {
        handler.__doc__ or "" for name, handler in _COMMANDS.items() if name.startswith(prefix.lstrip("."))
    }
    shell.write("{:<24}  {}\n".format(*text.split("  ")) for text in sorted(texts))


@_command("import")
def _import(shell: Shell, *words: str) -> None:
    """.import [--csv|--ascii] [--skip N] [--schema NAME] FILE TABLE  add a file's rows to a table"""
    args = _options(words, "--csv", "--ascii", "--skip=N", "--schema=NAME")
    path, table = args.expect(2, 2)
    chosen = args.last_of("--csv", "--ascii")
    separators = SEPARATORS[chosen[2:]] if chosen else (shell.style.separator, shell.style.newline)
    if not chosen and shell.style.newline == "\r\n":
        shell.style.newline = "\n"  # As in SQLite's own shell, for the output that follows too.
    job = Import(path, *separators, shell.warn)
    job.into(shell.connection, args.get("--schema"), table, args.integer("--skip", 0, "number of rows"))


@_command("indexes", "indices")
def _indexes(shell: Shell, pattern: str = "%") -> None:
    """.indexes [TABLE]  list the indexes"""
    shell.write(catalog.indexes(shell.connection, pattern))


@_command("mode")
def _mode(shell: Shell, *words: str) -> None:
    """.mode MODE [TABLE] [--wrap N]  list, csv, json, column, line, table, box, markdown, insert and more"""
    args, style = _options(words, "--wrap=N"), shell.style
    if not args.expect(0, 2):
        return shell.write([f"current output mode: {style.mode}\n"])
    name, *table = args.operands
    matches = [mode for mode in sorted(MODES) if mode.startswith(name) or f"{mode}s" == name]
    if not matches:
        raise CommandError(f"mode should be one of: {' '.join(sorted(MODES))}")
    style.mode, style.table = matches[0], table[0] if table else "table"
    style.separator, style.newline = SEPARATORS.get(style.mode, (style.separator, "\n"))
    if style.mode in GRID_MODES:
        style.wrap = args.integer("--wrap", _DEFAULT_WRAP, "width")
    if style.mode == "column" and style.headers is None:
        style.headers = True
    return None


@_command("nullvalue")
def _nullvalue(shell: Shell, text: str) -> None:
    """.nullvalue TEXT  show NULL as TEXT"""
    shell.style.null = text


@_command("once")
def _once(shell: Shell, path: str) -> None:
    """.once FILE  send the next command's output to FILE"""
    shell.redirect(_open_output(path), once=True)


@_command("open")
def _open(shell: Shell, *words: str) -> None:
    """.open [--new] [--readonly] [FILE]  close the database and open another"""
    args = _options(words, "--new", "--readonly")
    (path,) = args.expect(0, 1) or [":memory:"]
    shell.switch_to(path, read_only="--readonly" in args)
    if "--new" in args:
        with suppress(FileNotFoundError):
            os.unlink(path)
    shell.connection.execute("")


@_command("output")
def _output(shell: Shell, path: str = "stdout") -> None:
    """.output [FILE]  send output to FILE, or back to standard output"""
    shell.redirect(_open_output(path))


def _open_output(path: str) -> Output:
    if path.startswith("|"):
        raise CommandError("output can't go to a command: pipe sqlite3's own output instead")
    return stdout if path in ("stdout", "/dev/stdout") else Output.create(path)


@_command("print")
def _print(shell: Shell, *words: str) -> None:
    """.print TEXT...  print a line"""
    shell.write([" ".join(words) + "\n"])


@_command("read")
def _read(shell: Shell, path: str) -> None:
    """.read FILE  run the commands in FILE"""
    with Input(path) as source:
        if shell.run_script(map(decode, source.lines())):
            raise CommandError("")  # Each error has been reported already.


@_command("restore")
def _restore(shell: Shell, path: str) -> None:
    """.restore FILE  replace the database with a copy of FILE"""
    with closing(database.connect(path, read_only=True)) as original:
        original.backup(shell.connection)


@_command("schema")
def _schema(shell: Shell, pattern: str = "%") -> None:
    """.schema [TABLE]  show the statements that made the tables"""
    if pattern.startswith("-"):
        raise CommandError(f'unknown option "{pattern}"')
    shell.write(catalog.schema(shell.connection, pattern))


@_command("separator")
def _separator(shell: Shell, column: str, row: str | None = None) -> None:
    """.separator COLUMN [ROW]  set the separators for output and for .import"""
    shell.style.separator = column
    shell.style.newline = shell.style.newline if row is None else row


@_command("tables")
def _tables(shell: Shell, pattern: str = "%") -> None:
    """.tables [PATTERN]  list the tables and views"""
    shell.write(catalog.tables(shell.connection, pattern))


@_command("timeout")
def _timeout(shell: Shell, milliseconds: str) -> None:
    """.timeout MILLISECONDS  wait this long for a locked database"""
    shell.connection.execute(f"PRAGMA busy_timeout = {parse_integer(milliseconds, 'time')}")


@_command("version")
def _version(shell: Shell) -> None:
    """.version  print SQLite's version"""
    shell.write([f"SQLite {sqlite3.sqlite_version}\n"])


@_command("width")
def _width(shell: Shell, *widths: str) -> None:
    """.width N...  set the widths of columns: 0 fits the data, and a negative one aligns right"""
    shell.style.widths = [parse_integer(width, "width", minimum=None) for width in widths]
