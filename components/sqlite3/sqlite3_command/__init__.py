"""The `sqlite3` command: SQLite's shell, on the library that comes with Python."""

import inspect
import sqlite3

import sqlite_vfs
from unixkit.errors import UsageError
from unixkit.main import raw_command
from unixkit.options import Arguments, Parser
from unixkit.streams import Input, decode, stdout

import witbox_guest
from sqlite3_command.dot_commands import run_dot_command
from sqlite3_command.modes import MODES, SEPARATORS
from sqlite3_command.shell import Quit, Shell

_TAKE_A_VALUE = ("--cmd", "--init", "--newline", "--nullvalue", "--separator")

sqlite_vfs.install()


def sqlite_shell(words: list[str]) -> int:
    """Usage: sqlite3 [OPTION]... [DATABASE [SQL | .COMMAND]...]
    Run SQL and dot commands on DATABASE, from standard input if none are given. `.help` lists the latter.
    An option may have one dash or two.

      --ascii           separate with ASCII's unit and record separators
      --box             draw a table with box characters
      --column          align in columns
      --csv             write comma-separated values
      --html            write the rows of an HTML table
      --json            write a JSON array of objects
      --line            write a value on each line
      --list            separate with `|` (the default)
      --markdown        write a Markdown table
      --quote           write SQL literals
      --table           draw a table in ASCII
      --tabs            separate with tabs
      --header          show the names of the columns
      --noheader        don't show them
      --separator=TEXT  put TEXT between columns
      --newline=TEXT    put TEXT after rows
      --nullvalue=TEXT  show NULL as TEXT
      --init=FILE       run FILE first
      --cmd=COMMAND     run COMMAND first
      --bail            stop at the first error
      --echo            print each command before running it
      --readonly        don't change the database
      --batch           always so: nothing prompts
    """
    args = _parser.parse(_in_gnu_form(words))
    if "--help" in args or "--version" in args:
        stdout.print(_HELP if "--help" in args else sqlite3.sqlite_version)
        return 0
    path, *commands = args.operands or [":memory:"]
    shell = Shell(path, run_dot_command, read_only="--readonly" in args)
    try:
        return _run(shell, args, commands)
    except Quit as quit:
        return quit.status
    finally:
        shell.redirect(stdout)
        shell.close_database()


def _in_gnu_form(words: list[str]) -> list[str]:
    """SQL may start with a comment, whose dashes don't make it an option."""
    options, operands = [], []
    rest = iter(words)
    for word in rest:
        if not word.startswith("-") or not word.lstrip("-").isalpha():
            operands.append(word)
            continue
        option = "--" + word.lstrip("-").replace("headers", "header")
        if option in _TAKE_A_VALUE:
            if (value := next(rest, None)) is None:
                raise UsageError(f"missing argument to {word}")
            option += f"={value}"
        options.append(option)
    return [*options, "--", *operands]


def _run(shell: Shell, args: Arguments, commands: list[str]) -> int:
    shell.bail = "--bail" in args
    if (path := args.get("--init")) is not None:
        with Input(path) as source:
            if shell.run_script(map(decode, source.lines())) and shell.bail:
                return 1
    for option, value in args.given:
        if option != "--cmd":
            _apply(shell, option.removeprefix("--"), value)
        elif (status := shell.run_argument(value)) and shell.bail:
            return status
    if not commands:
        return shell.run_script(map(decode, Input("-").lines()))
    return next(filter(None, map(shell.run_argument, commands)), 0)


def _apply(shell: Shell, name: str, value: str) -> None:
    style = shell.style
    if name in MODES:
        style.mode = name
        if name in SEPARATORS and name != "list":
            style.separator, style.newline = SEPARATORS[name][0], SEPARATORS[name][1].lstrip("\r")
    elif name in ("header", "noheader"):
        style.headers = name == "header"
    elif name in ("separator", "newline", "nullvalue"):
        setattr(style, name.removesuffix("value"), value)
    elif name == "echo":
        shell.echo = True


_HELP = inspect.cleandoc(sqlite_shell.__doc__ or "")
_parser = Parser(_HELP)


@witbox_guest.command
def main(argv: list[str]) -> int:
    return raw_command()(sqlite_shell)(argv)
