"""Doing one thing to each of many files: saying what went wrong with one, and asking before another."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from unixkit.display import quote
from unixkit.errors import CommandError, describe, reason
from unixkit.main import report
from unixkit.streams import encode, stdout, write_all


@contextmanager
def failing(message: str, *names: str) -> Iterator[None]:
    """Turn an `OSError` into `message: reason`. Each `{}` in the message stands for a quoted name."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(f"{message.format(*map(quote, names))}: {reason(error)}") from None


@contextmanager
def reporting() -> Iterator[None]:
    """Report a failure and carry on after the block."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        report(describe(error))
    except CommandError as error:
        report(str(error))


@contextmanager
def replacing(path: str) -> Iterator[str]:
    """A name to write to. It becomes `path` only if the block succeeds, so a failure loses nothing."""
    draft = os.path.join(os.path.dirname(path), f".draft-{os.urandom(6).hex()}")
    try:
        yield draft
        os.replace(draft, path)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and error.filename == draft:
            error.filename = path
        raise


def report_unreadable(path: str, error: OSError) -> None:
    report(f"cannot access {quote(path)}: {reason(error)}")


def status_of(path: str, *, follow: bool = False) -> os.stat_result | None:
    """What is at `path`, if anything."""
    try:
        return os.stat(path, follow_symlinks=follow)
    except (FileNotFoundError, NotADirectoryError):
        return None


def ask(question: str) -> str:
    """Put a question on standard error, and take exactly one line of standard input as the answer."""
    stdout.flush()
    write_all(2, encode(question))
    answer = b""
    while (byte := os.read(0, 1)) not in (b"", b"\n"):
        answer += byte
    return os.fsdecode(answer)


def confirm(question: str) -> bool:
    return ask(question).startswith(("y", "Y"))
