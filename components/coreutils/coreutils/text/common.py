"""What several of the text commands need."""

import os
import stat

from unixkit.options import Arguments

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
