"""`git config`."""

import os
import re

from unixkit.errors import UsageError

from git_command.commands.declare import settings_here, standalone
from git_command.errors import Failure, Fatal
from git_command.options import Args
from git_command.patterns import compile_regex
from git_command.storage import config as store
from git_command.storage.config import Setting
from git_command.text import say

_VERBS = {"get": "--get", "set": "--replace-all", "unset": "--unset", "list": "--list"}
_ACTIONS = ("--get", "--get-all", "--get-regexp", "-l", "--add", "--replace-all", "--unset", "--unset-all")
_NO_SUCH_KEY = 5


@standalone(rewrite=lambda words: [_VERBS.get(word, word) for word in words[:1]] + words[1:])
def config(args: Args) -> int:
    """usage: git config [OPTION]... NAME [VALUE [PATTERN]]
    Read or change a setting. PATTERN chooses among the values of one that has several.

      --global                 the user's file
      --system
      --local                  the repository's file, which is the one that changes by default
      -f, --file=FILE
      --get
      --get-all
      --get-regexp
      -l, --list
      --add
      --replace-all
      --unset
      --unset-all
      --rename-section
      --remove-section
      --type=TYPE              bool, int or path
      --bool
      --int
      --path
      --default=VALUE
      --name-only
      --show-origin
      --show-scope
      -z, --null
    """
    repo, everything = settings_here()
    scope = (args.last_of("--global", "--system", "--local") or "--local")[2:]
    files = (
        [args.get("-f", "")]
        if "-f" in args
        else [everything.file]
        if scope == "local"
        else store.scope_files(scope)
    )
    action = args.last_of(*_ACTIONS, "--rename-section", "--remove-section") or (
        "--get" if len(args.words) < 2 else ""
    )
    reads = action.startswith(("--get", "-l"))
    if not repo and files == [everything.file] and ("--local" in args or not reads):
        raise Fatal("not in a git directory")
    if reads:
        is_scoped = args.any("-f", "--global", "--system", "--local")
        settings = (
            [each for file in files for each in store.read_settings(file, scope)]
            if is_scoped
            else everything.settings
        )
        return _print(args, action, settings, f"{repo.top}/" if repo else "")
    file = files[0] if os.path.exists(files[0]) and not os.path.exists(files[-1]) else files[-1]
    if action.endswith("section"):
        old, new = [*args.take(*[1 + (action == "--rename-section")] * 2), None][:2]
        if not store.rename_section(file, old or "", new):
            raise Fatal(f"no such section: {old}")
        return 0
    return _change(args, action, file)


def _typed(args: Args, key: str, value: str) -> str:
    kind = (
        args.choice("--type", ("bool", "int", "path"))
        or (args.last_of("--bool", "--int", "--path") or "")[2:]
    )
    if kind == "bool":
        return str(store.parse_boolean(key, value)).lower()
    return (
        str(store.parse_integer(key, value))
        if kind == "int"
        else os.path.expanduser(value)
        if kind
        else value
    )


def _matches(patterns: list[str], value: str) -> bool:
    return all(bool(compile_regex(p.removeprefix("!")).search(value)) != p.startswith("!") for p in patterns)


def _print(args: Args, action: str, settings: list[Setting], root: str) -> int:
    name, *patterns = ["", *args.take(0, 0)] if action == "-l" else args.take(1, 2)
    is_listing = action in ("-l", "--get-regexp")
    wanted = (
        compile_regex(name, ignore_case=True)
        if is_listing
        else re.compile(f"^{re.escape(store.canonical(name))}$")
    )
    found = [each for each in settings if wanted.search(each.key) and _matches(patterns, each.value)]
    if not found and "--default" in args:
        found = [Setting(name, args.get("--default", ""), "command", "")]
    for key, value, scope, file in found[-1:] if action == "--get" else found:
        origin = f"file:{file.removeprefix(root)}" if file else "command line:"
        start = f"{scope}\t" * ("--show-scope" in args) + f"{origin}\t" * ("--show-origin" in args)
        between = "\n" if "-z" in args else "=" if action == "-l" else " "
        text = key if "--name-only" in args else (key + between) * is_listing + _typed(args, key, value)
        say(start + text, "\0" if "-z" in args else "\n")
    return int(not found and action != "-l")


def _change(args: Args, action: str, file: str) -> int:
    removes = action.startswith("--unset")
    key, *rest = args.take(1, 2) if removes else args.take(2, 3)
    value, patterns = (None, rest) if removes else (_typed(args, key, rest[0]), rest[1:])
    if "." not in key:
        raise Failure(f"error: key does not contain a section: {key}", 2)
    if action == "--add" and patterns:
        raise UsageError("too many arguments")
    old = [
        each
        for each in store.read_settings(file, "")
        if each.key == store.canonical(key) and _matches(patterns, each.value)
    ]
    if len(old) > 1 and action in ("", "--unset"):
        raise Failure(
            f"warning: {key} has multiple values; use --replace-all, --unset-all or a pattern", _NO_SUCH_KEY
        )
    if removes and not old:
        return _NO_SUCH_KEY
    store.edit(file, key, value, lambda present: action != "--add" and _matches(patterns, present))
    return 0
