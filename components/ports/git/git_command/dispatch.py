"""git's own options, aliases, and turning failures into messages and statuses."""

import os
import re
import shlex
import textwrap
import zlib
from contextlib import suppress

from dulwich import errors as dulwich_errors
from dulwich.file import FileLocked
from dulwich.refs import SymrefLoop
from unixkit.errors import UsageError, describe
from unixkit.options import Parser
from unixkit.streams import stdout

from git_command import programs
from git_command.commands import COMMANDS
from git_command.commands.declare import settings_here
from git_command.errors import Failure, Fatal
from git_command.storage.config import override
from git_command.text import note, say
from git_command.version import VERSION

_HELP = """usage: git [OPTION]... COMMAND [ARGUMENT]...

  -C FOLDER                run as if started there
  -c NAME=VALUE            change a setting for this command
  --git-dir=FOLDER
  --work-tree=FOLDER
  --literal-pathspecs      take no character in a path as a wildcard
  --no-optional-locks      let status and diff leave the index as it is
  -P, --no-pager           there is never a pager
  -p, --paginate
  -h, --help
  -v, --version
"""
_PARSER = Parser(_HELP, permute=False)
_VARIABLES = {
    "--git-dir": "GIT_DIR",
    "--work-tree": "GIT_WORK_TREE",
    "--literal-pathspecs": "GIT_LITERAL_PATHSPECS",
    "--no-optional-locks": "GIT_OPTIONAL_LOCKS",
}
_DAMAGE = (
    dulwich_errors.ApplyDeltaError,
    dulwich_errors.ChecksumMismatch,
    dulwich_errors.FileFormatException,
    SymrefLoop,
    zlib.error,
)
_BROKEN_PIPE, _USAGE = 141, 129


def run(words: list[str]) -> int:
    try:
        try:
            return _dispatch(words, ())
        finally:
            stdout.flush()
    except BrokenPipeError:
        return _BROKEN_PIPE
    except Failure as error:
        failure = error
    except UsageError as error:
        failure = Failure(f"error: {error}", _USAGE)
    except FileLocked as error:
        lock = os.fsdecode(error.lockfilename)
        failure = Fatal(
            f"Unable to create '{lock}': File exists.\n\nIf no other git is running, remove that file."
        )
    except OSError as error:
        failure = Fatal(describe(error))
    except re.error as error:
        failure = Fatal(f"invalid regular expression: {error}")
    except dulwich_errors.GitProtocolError as error:
        failure = Fatal(f"protocol error: {error}")
    except _DAMAGE as error:
        failure = Fatal(f"the repository is damaged: {error}")
    with suppress(OSError):
        if str(failure):
            note(str(failure))
    return failure.status


def _dispatch(words: list[str], aliases: tuple[str, ...]) -> int:
    args = _PARSER.parse(words)
    for option, value in args.given:
        if option == "-C" and value:
            os.chdir(value)
        elif option == "-c":
            key, equals, setting = value.partition("=")
            override(key, setting if equals else "true")
        elif option in _VARIABLES:
            os.environ[_VARIABLES[option]] = value or ("0" if option == "--no-optional-locks" else "1")
    name, *rest = ["version"] if "-v" in args else args.operands or ["help"]
    if name == "version":
        say(f"git version {VERSION} (witbox)")
        return 0
    if name == "help" and not rest:
        say(
            f"{_HELP}\nCommands, each with its own --help:\n"
            + textwrap.fill(
                " ".join(sorted(n for n in COMMANDS if " " not in n)), 100, break_on_hyphens=False
            )
        )
        return 0 if args.operands or "-h" in args else 1
    if name == "help" or "-h" in args:
        name, rest = rest[0] if name == "help" else name, ["--help"]
    return COMMANDS[name](rest) if name in COMMANDS else _run_alias(name, rest, aliases)


def _run_alias(name: str, rest: list[str], aliases: tuple[str, ...]) -> int:
    repo, config = settings_here()
    if not (re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", name) and (alias := config.get(f"alias.{name}"))):
        raise Failure(
            f"git: '{name}' is not a git command, or not one that witbox's git has. See 'git --help'."
        )
    if name in aliases:
        raise Fatal(f"alias loop detected: expansion of '{aliases[0]}' does not terminate")
    if alias.startswith("!"):
        return programs.shell(alias[1:], *rest, cwd=repo.top if repo else None)
    try:
        words = shlex.split(alias)
    except ValueError as error:
        raise Fatal(f"bad alias.{name} string: {error}") from None
    return _dispatch([*words, *rest], (*aliases, name))
