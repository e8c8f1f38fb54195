"""How the file commands show names, sizes and owners."""

import os
import re
import stat
import unicodedata
from typing import NamedTuple

from unixkit.options import parse_size
from unixkit.streams import encode

OWNER = "root"
"""The one user, and the one group, that a sandbox has. Both have the id 0."""

BLOCK = 4096
_C_ESCAPES = dict(zip("\a\b\f\n\r\t\v\\", (rf"\{letter}" for letter in "abfnrtv\\"), strict=True))
_UNPRINTABLE = re.compile(r"([\x00-\x1f\x7f-\x9f\udc80-\udcff]+)")
_SHELL_SPECIAL = re.compile(r"""[\s!"$&'()*;<=>?\[\\^`|]|^[#~]|^[{}]?$""")
_PREFIXES = "KMGTPEZY"


def c_escape(name: str, also: str = "") -> str:
    """With backslashes as in C, and one before each character in `also`."""
    escaped = "".join("\\" + char if char in also or char == "\\" else char for char in name)
    return _UNPRINTABLE.sub(lambda match: "".join(map(_escape_character, match[0])), escaped)


def hide_controls(name: str) -> str:
    return _UNPRINTABLE.sub(lambda match: "?" * len(match[0]), name)


def quote(name: str) -> str:
    """In quotes that a shell would accept, as names appear in messages."""
    if "'" in name and not _UNPRINTABLE.search(name) and not re.search(r'[!"$&()*;<=>?\[\\^`|]', name):
        return f'"{name}"'
    pieces = _UNPRINTABLE.split(name.replace("'", "'\\''"))
    pieces[1::2] = [f"$'{c_escape(piece)}'" for piece in pieces[1::2]]
    pieces[0::2] = [f"'{piece}'" for piece in pieces[0::2]]
    return "".join(pieces[:-1] if len(pieces) > 1 and pieces[-1] == "''" else pieces)


def quote_if_needed(name: str) -> str:
    return quote(name) if _SHELL_SPECIAL.search(name) or _UNPRINTABLE.search(name) else name


def screen_width(text: str) -> int:
    if text.isascii() and text.isprintable():
        return len(text)
    visible = (char for char in text if unicodedata.category(char) not in ("Mn", "Cc", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)


def justify(text: str, flags: str, width: str, precision: str, *, numeric: bool = False) -> str:
    """Apply the parts of a directive such as `%-10.5s`. The precision comes with its dot."""
    if precision:
        size = int(precision[1:] or 0)
        text = text.zfill(size) if numeric else text[:size]
    if "-" in flags:
        return text.ljust(int(width or 0))
    return text.rjust(int(width or 0), "0" if numeric and "0" in flags else " ")


def disk_usage(status: os.stat_result) -> int:
    """The bytes that a file takes up. A sandbox counts whole blocks, and knows of no holes."""
    return 0 if stat.S_ISLNK(status.st_mode) else round_up(status.st_size, BLOCK) * BLOCK


def round_up(count: int, unit: int) -> int:
    """How many units it takes to hold `count`."""
    return -(-count // unit)


class Scale(NamedTuple):
    """A way to write sizes: in whole units, or if `human`, in the power of `unit` that suits each."""

    unit: int
    suffix: str = ""
    human: bool = False

    @classmethod
    def parse(cls, text: str) -> "Scale":
        """From the value of `--block-size`. A bare unit, such as `M`, is also shown."""
        if text in ("human-readable", "si"):
            return cls(1000 if text == "si" else 1024, human=True)
        suffix = "kB" if text == "KB" else text[0].upper() + text[1:] if text.isalpha() else ""
        return cls(max(parse_size(text, "--block-size argument"), 1), suffix)

    def __call__(self, size: int) -> str:
        if not self.human:
            return f"{round_up(size, self.unit)}{self.suffix}"
        if size < self.unit:
            return str(size)
        power = 1
        while round_up(size, self.unit**power) >= self.unit:
            power += 1
        prefix = "k" if (self.unit, power) == (1000, 1) else _PREFIXES[power - 1]
        tenths = round_up(size * 10, self.unit**power)
        return f"{tenths // 10}.{tenths % 10}{prefix}" if tenths < 100 else f"{round_up(tenths, 10)}{prefix}"


def _escape_character(char: str) -> str:
    return _C_ESCAPES.get(char) or "".join(f"\\{byte:03o}" for byte in encode(char))
