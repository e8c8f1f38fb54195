"""The `sh` and `bash` commands, and `kill` for what can't run a builtin, such as `xargs`."""

import os

from unixkit.escapes import to_text

from shell import startup
from shell.builtins import signalling
from shell.builtins.arguments import USAGE_STATUS
from shell.builtins.flow import source
from shell.builtins.settings import set_option
from shell.execution import children, programs
from shell.execution.interpreter import Interpreter
from shell.execution.simple import run_builtin
from shell.state import access
from shell.state.errors import ShellError
from shell.state.options import LETTERS
from shell.state.shell import Action, Frame, Shell
from shell.state.special import MACHINE, POSIX_SWITCH, VERSION
from shell.syntax.parser import Parser

_USAGE = """Usage: bash [OPTION]... [FILE | -c SCRIPT [NAME] | -s] [ARGUMENT]...
  or:  bash --script TEXT [OPTION]... NAME [ARGUMENT]...
Run a script from a file, from an argument or from standard input.
With --script, run TEXT as if it were the file NAME.
The options are those of `set`, and -O or +O with one of `shopt`'s.
"""
_ANSWERS = {
    "--help": _USAGE,
    "--version": f"witbox sh, compatible with GNU bash, version {VERSION} ({MACHINE})\n",
}
_LONG_OPTIONS = {"--posix": ["-o", "posix"], "--verbose": ["-v"], "--login": ["-l"]}
_START_UP_OPTIONS = {"--norc": 0, "--noprofile": 0, "--noediting": 0, "--rcfile": 1, "--init-file": 1}
"""With the number of values that each takes. There are no start-up files for them to affect."""


def main(argv: list[str]) -> int:
    if len(argv) == 3 and argv[1] == children.RESUME_OPTION:
        startup.allow_deep_calls()
        return children.resume_subshell(int(argv[2]))
    sh = startup.new_shell(os.environ)
    sh.name = sh.last_argument = argv[0]
    sh.descriptors = startup.inherit_descriptors(map(int, os.listdir("/dev/fd")))
    if os.path.basename(sh.name) == "kill":
        return children.run_as_process(sh, lambda sh: _kill(sh, argv[1:]))
    for name in os.environ.get("SHELLOPTS", "").split(":"):
        sh.options.switch(name, True)
    for name in os.environ.get("BASHOPTS", "").split(":"):
        sh.shopt.switch(name, True)
    sh.options.posix |= POSIX_SWITCH in os.environ
    try:
        script = _prepare(sh, argv[1:])
    except ShellError as error:
        sh.write_error(f"{argv[0]}: {error}\n")
        return error.status

    def run(_: Shell) -> int:
        _source_environment_file(sh)
        return script(sh)

    return children.run_as_process(sh, run)


def _kill(sh: Shell, arguments: list[str]) -> int:
    sh.name = "bash"
    return run_builtin(sh, signalling.kill, ["kill", *arguments])


def _source_environment_file(sh: Interpreter) -> None:
    path = sh.expand_text(sh.text_of("BASH_ENV") or "")
    if path and os.path.isfile(path):
        source(sh, [os.path.abspath(path)])


def _prepare(sh: Interpreter, words: list[str]) -> Action:
    """Apply the command line, and return what it asks to run."""
    text = None
    if words[:1] == ["--script"] and len(words) > 2:
        _, text, *words = words
    while words and words[0].startswith("--") and words[0] != "--":
        word = words.pop(0)
        if word in _ANSWERS:
            sh.write(_ANSWERS[word])
            return lambda _: 0
        if word not in _LONG_OPTIONS and word not in _START_UP_OPTIONS:
            raise ShellError(f"{word}: invalid option", USAGE_STATUS)
        words[: _START_UP_OPTIONS.get(word, 0)] = _LONG_OPTIONS.get(word, [])
    modes = _apply_options(sh, words)
    if "c" in modes:
        if not words:
            raise ShellError("-c: option requires an argument", USAGE_STATUS)
        sh.name, sh.arguments = words[1] if words[1:] else sh.name, words[2:]
        sh.invocation_flags += "c"
        access.assign(sh, "BASH_EXECUTION_STRING", words[0])
        return lambda _: sh.run_text(words[0], 1, "-c")
    if "s" in modes or not words:
        sh.invocation_flags, sh.arguments = sh.invocation_flags + "s", words
        return lambda _: sh.run_script(Parser("", more=lambda: _next_line(sh)))
    text = _read_script(sh, words[0]) if text is None else text
    sh.name, sh.arguments, sh.frames = words[0], words[1:], [Frame("main", words[0], 0, words[1:])]
    return lambda _: sh.run_text(text, 1)


def _apply_options(sh: Interpreter, words: list[str]) -> str:
    """Take the short options off the words, and return those that aren't `set`'s."""
    modes = ""
    while words and words[0].startswith(("-", "+")):
        word = words.pop(0)
        if word in ("-", "--"):
            break
        for letter in word[1:]:
            if letter in "oO" and not words:
                raise ShellError(f"{word[0]}{letter}: option requires an argument", USAGE_STATUS)
            if letter == "o" or letter in LETTERS:
                set_option(sh, LETTERS.get(letter) or words.pop(0), word[0] == "-")
            elif letter == "O":
                if not sh.shopt.switch(name := words.pop(0), word[0] == "-"):
                    raise ShellError(f"{name}: invalid shell option name", USAGE_STATUS)
            elif letter in "csli":
                modes += letter
            else:
                raise ShellError(f"{word[0]}{letter}: invalid option", USAGE_STATUS)
    sh.shopt.login_shell = "l" in modes
    if "i" in modes:
        sh.invocation_flags, sh.shopt.expand_aliases = "i", True
    return modes


def _next_line(sh: Interpreter) -> str:
    """A script on standard input leaves the lines after the current one for its commands to read."""
    stream, line = sh.descriptors.streams.get(0), b""
    while stream and not line.endswith(b"\n") and (chunk := stream.read_until(ord("\n"))):
        line += chunk
    return to_text(line.replace(b"\0", b""))


def _read_script(sh: Interpreter, path: str) -> str:
    found = path if "/" in path or os.path.exists(path) else programs.search_path(sh, path) or path
    try:
        data = sh.descriptors.read_file(found)
    except OSError as error:
        raise ShellError(
            f"{path}: {error.strerror}", 127 if isinstance(error, FileNotFoundError) else 126
        ) from None
    if b"\0" in data[:80].partition(b"\n")[0]:
        raise ShellError(f"{path}: cannot execute binary file", 126)
    return to_text(data.replace(b"\0", b""))
