"""What several of the text commands need."""

import os
import stat

from unixkit.options import Arguments

CANNOT_OPEN = "cannot open '{name}' for reading: {reason}"


def line_end(args: Arguments) -> bytes:
    return b"\0" if "-z" in args else b"\n"


def regular_size(name: str) -> int | None:
    """The size of a file or of standard input (`-`), if it is a regular file."""
    try:
        status = os.fstat(0) if name == "-" else os.stat(name)
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None
