"""Declaring a subcommand. Its function's docstring is its help, and so lists its options.

The function `ls_files` is `git ls-files`, and `stash__pop` is `git stash pop`.
"""

import inspect
from collections.abc import Callable

from unixkit.errors import UsageError

from git_command.options import Args, Options
from git_command.storage.config import Config
from git_command.storage.repository import NoRepository, Repository, discover
from git_command.text import Quoting, say

Command = Callable[[list[str]], int]
"""Takes the words after the command's name, and returns the exit status."""

COMMANDS: dict[str, Command] = {}


def repository_here() -> Repository:
    repo = discover()
    Quoting.escapes_non_ascii = repo.config.flag("core.quotePath", True)
    return repo


def settings_here() -> tuple[Repository | None, Config]:
    """For a command that also works outside a repository."""
    try:
        repo = repository_here()
    except NoRepository:
        return None, Config()
    return repo, repo.config


def standalone(
    *shared: str, rewrite: Callable[[list[str]], list[str]] = list
) -> Callable[[Callable[[Args], int | None]], Command]:
    """A command that needs no repository. `shared` is more help, and `rewrite` may change the words first."""
    return lambda function: _register(function, function, shared, rewrite)


def command(
    *shared: str, rewrite: Callable[[list[str]], list[str]] = list
) -> Callable[[Callable[[Repository, Args], int | None]], Command]:
    """Like `standalone`, for a function that also takes the repository."""
    return lambda function: _register(
        function, lambda args: function(repository_here(), args), shared, rewrite
    )


def subcommands(name: str, default: str = "") -> None:
    """Declare a command whose first word chooses another. Options alone go to the `default` one."""

    def run(words: list[str]) -> int:
        own = sorted(full for full in COMMANDS if full.startswith(f"{name} "))
        if words in (["--help"], ["-h"]):
            return max(COMMANDS[full](words) for full in own)
        if default and (not words or words[0].startswith("-")):
            words = [default, *words]
        if (chosen := " ".join([name, *words[:1]])) not in own:
            raise UsageError(f"use one of: {', '.join(own)}")
        return COMMANDS[chosen](words[1:])

    COMMANDS[name] = run


def _register(
    function: Callable[..., object],
    body: Callable[[Args], int | None],
    shared: tuple[str, ...],
    rewrite: Callable[[list[str]], list[str]],
) -> Command:
    name = function.__name__.rstrip("_").replace("__", " ").replace("_", "-")
    text = inspect.cleandoc(function.__doc__ or "") + "\n"
    help_text = text + "".join(shared)
    options = Options("".join(shared) + text)  # The command's own meaning of a letter wins.

    def run(words: list[str]) -> int:
        if words in (["--help"], ["-h"]):
            say(help_text, "")
            return 0 if words == ["--help"] else 129
        try:
            return body(options.parse(rewrite(words))) or 0
        except UsageError as error:
            advice = f"See 'git {name} --help' for the options that are supported."
            raise UsageError(f"{error}\n{text.splitlines()[0]}\n{advice}") from None

    COMMANDS[name] = run
    return run
