'''Declaring commands, choosing one by `argv[0]`, and turning failures into messages and statuses.

@command()
def shout(args: Arguments) -> None:
    """Usage: shout [OPTION]... [FILE]...
    Print each file in capitals.

      -q, --quiet  print nothing
    """
    for_each_input(args.files, lambda source: stdout.write(source.read_all().upper()))

status = dispatch({"shout": shout}, argv)
'''

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from unixkit.errors import CommandError, UsageError, describe, reason
from unixkit.options import Arguments, Parser
from unixkit.streams import Input, encode, stdout, write_all

if sys.platform == "wasi":
    import witbox_guest.process  # noqa: F401  (makes `os` and `open` behave as on Unix)

Command = Callable[[list[str]], int]
"""Takes the whole of argv, and returns the exit status."""

_BROKEN_PIPE = 141


@dataclass
class _Running:
    name: str = ""
    failed: bool = False


_running = _Running()


def command(
    *,
    failure: int = 1,
    usage: int | None = None,
    permute: bool = True,
    negative_numbers: bool = False,
    modernize: Callable[[list[str]], list[str]] = list,
) -> Callable[[Callable[[Arguments], int | None]], Command]:
    """Make a command of a function whose docstring is its `--help`, and so declares its options.

    Errors exit with `failure`, and wrong usage with `usage` if that differs. A function that returns None
    exits with 0, or with `failure` if it has called `report`. `modernize` may rewrite the words first,
    for old spellings that follow no rule. See `Parser` for the other settings.
    """

    def decorate(function: Callable[[Arguments], int | None]) -> Command:
        help_text = inspect.cleandoc(function.__doc__ or "")
        parser = Parser(help_text, permute=permute, negative_numbers=negative_numbers)

        def body(words: list[str]) -> int | None:
            args = parser.parse(modernize(words))
            if "--help" in args:
                return _answer(help_text)
            if "--version" in args:
                return _answer(f"{_running.name} (witbox)")
            return function(args)

        return lambda argv: _run(body, argv, failure, usage or failure)

    return decorate


def raw_command(*, failure: int = 1) -> Callable[[Callable[[list[str]], int | None]], Command]:
    """Like `command`, for a function that makes its own sense of the words after the command's name.

    It prints the docstring if the only word is `--help`.
    """

    def decorate(function: Callable[[list[str]], int | None]) -> Command:
        help_text = inspect.cleandoc(function.__doc__ or "")

        def body(words: list[str]) -> int | None:
            return _answer(help_text) if words == ["--help"] else function(words)

        return lambda argv: _run(body, argv, failure, failure)

    return decorate


def dispatch(commands: Mapping[str, Command], argv: list[str]) -> int:
    """Run the command that `argv[0]` names. Under the package's own name, the next word names it."""
    if _short_name(argv[0]) not in commands and argv[1:] and argv[1] in commands:
        argv = argv[1:]
    chosen = commands.get(_short_name(argv[0]))
    if chosen is None:
        write_all(2, encode(f"{argv[0]}: name one of these commands: {' '.join(sorted(commands))}\n"))
        return 127
    return chosen(argv)


def warn(message: str) -> None:
    """Print `NAME: message` on standard error."""
    stdout.flush()
    with suppress(OSError):
        write_all(2, encode(f"{_running.name}: {message}\n"))


def report(problem: str | OSError | None = None) -> None:
    """Warn of the problem, if it is given, and carry on, but fail in the end."""
    _running.failed = True
    if problem is not None:
        warn(problem if isinstance(problem, str) else describe(problem))


def has_failed() -> bool:
    return _running.failed


def for_each_input(
    names: Iterable[str], action: Callable[[Input], object], cannot_open: str = "{name}: {reason}"
) -> None:
    """Open each file in turn for `action`. One that can't be read is reported and skipped."""
    for name in names:
        try:
            source = Input(name)
        except OSError as error:
            report(cannot_open.format(name=name, reason=reason(error)))
            continue
        try:
            action(source)
        except OSError as error:
            if error.filename != name:
                raise
            report(error)
        finally:
            source.close()


def _answer(text: str) -> int:
    stdout.print(text)
    return 0


def _short_name(program: str) -> str:
    return program.rpartition("/")[2].rpartition(":")[2]


def _run(body: Callable[[list[str]], int | None], argv: list[str], failure: int, usage: int) -> int:
    _running.name, _running.failed = _short_name(argv[0]), False
    try:
        try:
            status = body(argv[1:])
        finally:
            stdout.flush()
    except BrokenPipeError:
        return _BROKEN_PIPE
    except UsageError as error:
        warn(f"{error}\nTry '{_running.name} --help' for more information.")
        return usage if error.status is None else error.status
    except CommandError as error:
        warn(str(error))
        return failure if error.status is None else error.status
    except OSError as error:
        warn(describe(error))
        return failure
    except OverflowError:  # A size that no memory could hold.
        warn("memory exhausted")
        return failure
    if status is None:
        return failure if _running.failed else 0
    return status
