"""What a value of `TZ` means."""

import io
import re
import struct
from contextlib import suppress
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from witbox_guest._archive import APP

_DATABASE = f"{APP}/tzdata/zoneinfo"
_USUAL_CHANGES = ",M3.2.0,M11.1.0"
_NO_HISTORY = 2 * (b"TZif2" + struct.pack(">15x6l7x", 0, 0, 0, 0, 1, 1))
"""The start of a TZif file (RFC 8536) whose closing rule covers all time."""


def zone_named(name: str) -> tzinfo:
    """As in glibc: a zone's name, a file or a POSIX rule. Anything else is UTC under another name."""
    name = name.removeprefix(":").removeprefix("/usr/share/zoneinfo/")
    with (
        suppress(OSError, ValueError),
        open(name if name[:1] == "/" else f"{_DATABASE}/{name}", "rb") as file,
    ):
        return ZoneInfo.from_file(file)
    for rule in (name, name + _USUAL_CHANGES) if re.search(r"\d", name) else ():
        with suppress(ValueError):
            return ZoneInfo.from_file(io.BytesIO(_NO_HISTORY + f"\n{rule}\n".encode()))
    letters = re.match(r"[A-Za-z]{3,}", name)
    return timezone(timedelta(), letters[0] if letters else "UTC")
