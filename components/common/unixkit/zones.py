"""The time zone that `TZ` names. WASI has none of its own."""

import io
import os
import re
import struct
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from zoneinfo import ZoneInfo

_ABBREVIATION = re.compile(r"[A-Za-z]{3,}")
_DEFAULT_DAYLIGHT_RULE = ",M3.2.0,M11.1.0"


def _read_database() -> dict[str, bytes]:
    """The zones in the `tzdata` package, if this component has it. Its files are gone after the build."""
    spec = find_spec("tzdata")
    if spec is None or spec.origin is None:
        return {}
    folder = Path(spec.origin).parent
    distinct: dict[bytes, bytes] = {}
    zones = {}
    for name in (folder / "zones").read_text().split():
        data = (folder / "zoneinfo" / name).read_bytes()
        zones[name] = distinct.setdefault(data, data)
    return zones


_DATABASE = _read_database()


def local_zone() -> tzinfo:
    return zone_named(os.environ.get("TZ", "UTC"))


@cache
def zone_named(name: str) -> tzinfo:
    """The zone for `Europe/Berlin` or a POSIX rule like `CET-1CEST`. As in libc, anything else is UTC."""
    name = name.removeprefix(":").removeprefix("/usr/share/zoneinfo/")
    if name in ("", "UTC", "UTC0"):
        return UTC
    if name in _DATABASE:
        return ZoneInfo.from_file(io.BytesIO(_DATABASE[name]))
    if re.search(r"\d", name):
        for rule in (name, name + _DEFAULT_DAYLIGHT_RULE):
            try:
                return ZoneInfo.from_file(io.BytesIO(_zone_file(rule)))
            except ValueError:
                continue
    abbreviation = _ABBREVIATION.match(name)
    return timezone(timedelta(), abbreviation[0] if abbreviation else "")


def _zone_file(rule: str) -> bytes:
    """A TZif file (RFC 8536) with no history, so that its closing POSIX rule covers all time."""
    block = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 1, 1) + bytes(7)
    return block + block + f"\n{rule}\n".encode()
