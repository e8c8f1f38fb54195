"""What several of the text commands need."""

import os
import stat
import unicodedata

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


def display_width(text: str) -> int:
    """How many columns of a terminal the text fills."""
    if text.isascii() and text.isprintable():
        return len(text)
    return sum(map(_char_width, text))


def _char_width(char: str) -> int:
    if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Me", "Mn"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1
