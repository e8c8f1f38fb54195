"""Printing, and git's conventions for quoting paths and tidying messages.

Paths, names and messages are `str`, with stray bytes kept as surrogates. File contents are `bytes`.
"""

import codecs
import os
import re

from unixkit.streams import decode, encode, stdout, write_all

_ESCAPES = dict(zip(b'\a\b\t\n\v\f\r"\\', 'abtnvfr"\\', strict=True))
_SPECIAL = re.compile(r'[\x00-\x1f"\\\x7f]')
_SPECIAL_OR_WIDE = re.compile(r'[^ -~]|["\\]')
SCISSORS = "# ------------------------ >8 ------------------------\n"

say = stdout.print


class Quoting:
    escapes_non_ascii = True
    """The setting `core.quotePath`."""


def note(text: str) -> None:
    """Print a line on standard error."""
    stdout.flush()
    write_all(2, encode(f"{text}\n"))


def hint(text: str) -> str:
    return "\n".join(f"hint: {line}" for line in text.split("\n"))


def quote(path: str, *, spaces: bool = False) -> str:
    """The path in C's quotes, if it has a character that needs them."""
    special = _SPECIAL_OR_WIDE if Quoting.escapes_non_ascii else _SPECIAL
    escaped = special.sub(_escape, path)
    return f'"{escaped}"' if escaped != path or (spaces and " " in path) else path


def _escape(match: re.Match[str]) -> str:
    return "".join("\\" + _ESCAPES.get(byte, f"{byte:03o}") for byte in encode(match[0]))


def unquote(text: str) -> str:
    if len(text) < 2 or text[0] != '"' or text[-1] != '"':
        return text
    return decode(codecs.decode(encode(text[1:-1]), "unicode_escape").encode("latin-1"))


def say_path(path: str, *, before: str = "", zero: bool = False) -> None:
    """Print a record that ends with a path: quoted on a line, or with `zero` as it is and then a NUL."""
    say(before + (path if zero else quote(path)), "\0" if zero else "\n")


def shared_length(first: str, second: str) -> int:
    """How many characters the two start with in common."""
    return len(os.path.commonprefix([first, second]))  # noqa: RUF071


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def lines_of(text: str) -> list[str]:
    """Unlike `splitlines`, this breaks only at a line feed."""
    return text.removesuffix("\n").split("\n") if text else []


def tidy(message: str, *, comments: bool = True) -> str:
    """Without trailing spaces or spare blank lines. Lines that start with # stay only with `comments`."""
    if not comments:
        message = re.sub(r"(?m)^#.*\n?", "", message.partition(SCISSORS)[0])
    text = "\n".join(line.rstrip(" \t\r") for line in message.split("\n")).strip("\n")
    return re.sub(r"\n{3,}", "\n\n", text) + "\n" if text else ""


def split_message(message: str) -> tuple[str, str]:
    """The first paragraph as one line, and the rest."""
    first, *rest = re.split(r"\n(?:[ \t\r]*\n)+", re.sub(r"\A(?:[ \t\r]*\n)+", "", message), maxsplit=1)
    return " ".join(line.rstrip(" \t\r") for line in lines_of(first)), "".join(rest)


def trailers(message: str) -> list[str]:
    """The lines of the last paragraph, if they are all like `Signed-off-by: someone`."""
    last = lines_of(split_message(message)[1].rstrip("\n").rpartition("\n\n")[2])
    return last if all(re.match(r"[\w-]+\s*:|\(cherry picked from|[ \t]", line) for line in last) else []


def add_trailer(message: str, line: str) -> str:
    message = message.rstrip("\n") + "\n"
    present = trailers(message)
    if present[-1:] == [line]:
        return message
    return f"{message}{line}\n" if present else f"{message}\n{line}\n"
