"""`env`, `timeout`, `nohup` and `which`."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from unixkit.attempts import failing
from unixkit.date_input import parse_duration
from unixkit.display import quote
from unixkit.errors import CommandError, UsageError
from unixkit.main import command, warn
from unixkit.options import Arguments
from unixkit.streams import stdout

from findutils import children
from witbox_guest import process

_TIMED_OUT = 124
_SIGNAL_NAMES = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM"
_SIGNALS = {name: number for number, name in enumerate(_SIGNAL_NAMES.split(), 1)}
_SPLIT_PIECE = re.compile(
    r"""(?P<gap>\s+|\\_)|'(?P<single>(?:[^'\\]|\\.)*)'|"(?P<double>(?:[^"\\]|\\.)*)"|(?P<bare>\\.|[^\s'"\\]+)""",
    re.DOTALL,
)
_SPLIT_EXPANSION = re.compile(r"\\(.)|\$\{(\w+)\}", re.DOTALL)
_SPLIT_ESCAPES = dict(zip("fnrtv_#$\"'\\", "\f\n\r\t\v #$\"'\\", strict=True))


@command(failure=125, permute=False)
def env(args: Arguments) -> int:
    """Usage: env [OPTION]... [-] [NAME=VALUE]... [COMMAND [ARG]...]
    Run a command in a changed environment, or print the environment.

      -i, --ignore-environment   start from an empty one, as a lone - does
      -u, --unset=NAME           leave this variable out
      -C, --chdir=DIR            run the command in DIR
      -S, --split-string=STRING  split STRING into arguments, as a #! line needs
      -0, --null                 end each printed variable with NUL
    """
    words = args.operands
    if "-S" in args:  # Its words may be options themselves, so start again with them spliced in.
        options = [word for name, value in args.given if name != "-S" for word in (name, value) if word]
        return env(["env", *options, *(word for text in args.all("-S") for word in _split(text)), *words])
    variables = {} if "-i" in args or words[:1] == ["-"] else dict(os.environ)
    words = words[1:] if words[:1] == ["-"] else words
    for name in args.all("-u"):
        if not name or "=" in name:
            raise CommandError(f"cannot unset {quote(name)}: Invalid argument")
        variables.pop(name, None)
    while words and "=" in words[0]:
        name, _, variables[name] = words.pop(0).partition("=")
    if not words:
        if "-C" in args:
            raise UsageError("must specify command with --chdir (-C)")
        for name, value in variables.items():
            stdout.print(f"{name}={value}", "\0" if "-0" in args else "\n")
        return 0
    if "-0" in args:
        raise UsageError("cannot specify --null (-0) with command")
    if (directory := args.get("-C")) is not None:
        with failing("cannot change directory to {}", directory):
            os.chdir(directory)
    return children.run(words, env=variables)


def _split(text: str) -> Iterator[str]:
    pieces: list[str] = []
    while text and not text.startswith("\\c") and (pieces or text[0] != "#"):
        match = _SPLIT_PIECE.match(text)
        if not match:
            raise CommandError("no terminating quote in -S string")
        if match["single"] is not None:
            pieces.append(re.sub(r"\\([\\'])", r"\1", match["single"]))
        elif not match["gap"]:
            pieces.append(_SPLIT_EXPANSION.sub(_expand, match["bare"] or match["double"]))
        elif pieces:
            yield "".join(pieces)
            pieces = []
        text = text[match.end() :]
    if pieces:
        yield "".join(pieces)


def _expand(match: re.Match[str]) -> str:
    if match[2]:
        return os.environ.get(match[2], "")
    if match[1] not in _SPLIT_ESCAPES:
        raise CommandError(f"invalid sequence '{match[0]}' in -S")
    return _SPLIT_ESCAPES[match[1]]


@command(failure=125, permute=False)
def timeout(args: Arguments) -> int:
    """Usage: timeout [OPTION]... DURATION COMMAND [ARG]...
    Run a command, and end it with status 124 if it lasts longer than DURATION: a number of seconds,
    or one followed by s, m, h or d. 0 is no limit.

      -s, --signal=SIGNAL        end it with this signal, not TERM
      -k, --kill-after=DURATION  never needed, since no command can outlive a signal
      --preserve-status          exit with the command's status even then
      --foreground               has no effect, since there is no terminal
      -v, --verbose              say when the signal is sent
    """
    duration, *argv = args.expect(2)
    seconds = parse_duration(duration)
    parse_duration(args.get("-k", "0"))
    name = args.get("-s", "TERM").upper().removeprefix("SIG")
    signal = int(name) if name.isdecimal() else _SIGNALS.get(name, 0)
    if not 0 < signal <= 64:
        raise UsageError(f"{quote(args.get('-s', ''))}: invalid signal")
    try:
        child = children.start(argv)
    except CommandError as error:
        raise CommandError(f"failed to run command {error}", error.status) from None
    if ended := process.wait_any([child], seconds if 0 < seconds < math.inf else None):
        return ended[1]
    if "-v" in args:
        warn(f"sending signal {name} to command {quote(argv[0])}")
    with suppress(ProcessLookupError):
        process.kill(child, signal)
    status = process.wait(child)
    return status if "--preserve-status" in args or signal == _SIGNALS["KILL"] else _TIMED_OUT


@command(failure=125, permute=False)
def nohup(args: Arguments) -> int:
    """Usage: nohup COMMAND [ARG]...
    Run a command. A sandbox has no terminal that could hang up, so nothing is redirected.
    """
    return children.run(args.expect(1))


@command(failure=2)
def which(args: Arguments) -> int:
    """Usage: which [OPTION]... COMMAND...
    Print the file in $PATH that each command would run.

      -a, --all     print every such file, not only the first
      -s, --silent  print nothing, and answer with the status
    """
    status = 0 if args.operands else 1
    for name in args.operands:
        folders = [""] if "/" in name else os.environ.get("PATH", "/usr/bin").split(":")
        found = [path for folder in folders if (path := process.which(name, folder))]
        status |= not found
        if "-s" not in args:
            for path in found if "-a" in args else found[:1]:
                stdout.print(path)
    return status
