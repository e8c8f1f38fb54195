"""What several of the text commands need."""

import os
import stat
from collections.abc import Callable

from unixkit.options import Arguments
from unixkit.streams import Input, stdout

CANNOT_OPEN = "cannot open '{name}' for reading: {reason}"


def line_end(args: Arguments) -> bytes:
    return b"\0" if "-z" in args else b"\n"


def locale_encoding() -> str:
    """UTF-8, unless `LC_ALL=C` asks for each byte to be a character. Use it with `surrogateescape`."""
    return "ascii" if os.environ.get("LC_ALL") in ("C", "POSIX") else "utf-8"


def regular_size(name: str) -> int | None:
    """The size of a file or of standard input (`-`), if it is a regular file."""
    try:
        status = os.fstat(0) if name == "-" else os.stat(name)
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def output_detector() -> Callable[[Input], bool]:
    """A test of whether an input is the file that is being written, which would grow without end."""
    output = os.fstat(stdout.fd)
    return lambda source: stat.S_ISREG(output.st_mode) and os.path.samestat(output, os.fstat(source.fd))
