"""Starting a command, with the statuses that a shell would give if it can't start."""

import os
from collections.abc import Mapping, Sequence
from functools import cache

from unixkit.display import quote
from unixkit.errors import CommandError, reason
from unixkit.streams import encode, stdout

from witbox_guest import process

LINE_SIZE = 128 << 10
"""How many bytes of arguments `xargs` and `find` give one command, unless told otherwise."""

BROKEN_PIPE = 141


class NoRoom(CommandError):
    """The sandbox has as many processes as it allows."""


def start(
    argv: Sequence[str],
    *,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
    with_input: bool = True,
) -> int:
    """Start a command, and return its process id."""
    stdout.flush()
    try:
        return process.spawn(
            argv, env=env, cwd=cwd, fds=_inherited() | ({} if with_input else {0: _nothing()})
        )
    except OSError as error:
        status = 127 if isinstance(error, FileNotFoundError) else 126
        failure = NoRoom if isinstance(error, BlockingIOError) else CommandError
        raise failure(f"{quote(argv[0])}: {reason(error)}", status) from None


def run(
    argv: Sequence[str],
    *,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
    with_input: bool = True,
) -> int:
    """Run a command, and return its status."""
    return process.wait(start(argv, env=env, cwd=cwd, with_input=with_input))


def line_size(words: Sequence[str]) -> int:
    return sum(len(encode(word)) + 1 for word in words)


@cache
def _inherited() -> dict[int, int]:
    """Our descriptors, which a child needs for arguments like the `/dev/fd/63` of `<(...)`."""
    return {int(name): int(name) for name in os.listdir("/dev/fd")}


@cache
def _nothing() -> int:
    return os.open("/dev/null", os.O_RDONLY)
