"""Writing times as GNU's `strftime` does. A time is an integer of nanoseconds since 1970."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo

from unixkit.errors import CommandError
from unixkit.zones import local_zone

SECOND = 10**9
DAY = 86400 * SECOND
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FULL_ISO = "%Y-%m-%d %H:%M:%S.%N %z"
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

_HALF_YEAR = 31556952 // 2 * SECOND
_DIRECTIVE = re.compile(r"%([-_0^#+]*)(\d{0,4})[EO]?(:{1,3}z|.)", re.DOTALL)
_SHORTHANDS = {
    "c": "%a %b %e %H:%M:%S %Y",
    "D": "%m/%d/%y",
    "F": "%Y-%m-%d",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
    "T": "%H:%M:%S",
    "x": "%m/%d/%y",
    "X": "%H:%M:%S",
}
_WORDS: dict[str, Callable[[datetime], str]] = {
    "a": lambda when: WEEKDAYS[when.isoweekday() % 7][:3],
    "A": lambda when: WEEKDAYS[when.isoweekday() % 7],
    "b": lambda when: MONTHS[when.month - 1][:3],
    "B": lambda when: MONTHS[when.month - 1],
    "h": lambda when: MONTHS[when.month - 1][:3],
    "p": lambda when: "AM" if when.hour < 12 else "PM",
    "P": lambda when: "am" if when.hour < 12 else "pm",
    "Z": lambda when: when.tzname() or "",
    "n": lambda when: "\n",
    "t": lambda when: "\t",
    "%": lambda when: "%",
}
# Each number's usual width and padding flag, and its value.
_NUMBERS: dict[str, tuple[int, str, Callable[[datetime], int]]] = {
    "C": (2, "0", lambda when: when.year // 100),
    "d": (2, "0", lambda when: when.day),
    "e": (2, "_", lambda when: when.day),
    "g": (2, "0", lambda when: when.isocalendar().year % 100),
    "G": (4, "0", lambda when: when.isocalendar().year),
    "H": (2, "0", lambda when: when.hour),
    "I": (2, "0", lambda when: when.hour % 12 or 12),
    "j": (3, "0", lambda when: when.timetuple().tm_yday),
    "k": (2, "_", lambda when: when.hour),
    "l": (2, "_", lambda when: when.hour % 12 or 12),
    "m": (2, "0", lambda when: when.month),
    "M": (2, "0", lambda when: when.minute),
    "q": (1, "0", lambda when: (when.month + 2) // 3),
    "s": (1, "0", lambda when: (when - EPOCH) // timedelta(seconds=1)),
    "S": (2, "0", lambda when: when.second),
    "u": (1, "0", lambda when: when.isoweekday()),
    "U": (2, "0", lambda when: (when.timetuple().tm_yday + 6 - when.isoweekday() % 7) // 7),
    "V": (2, "0", lambda when: when.isocalendar().week),
    "w": (1, "0", lambda when: when.isoweekday() % 7),
    "W": (2, "0", lambda when: (when.timetuple().tm_yday + 6 - when.weekday()) // 7),
    "y": (2, "0", lambda when: when.year % 100),
    "Y": (4, "0", lambda when: when.year),
}


def to_datetime(nanoseconds: int, zone: tzinfo | None = None) -> datetime:
    """The clock's reading in `zone` or `$TZ`, in whole seconds. Only the years 1 to 9999 have one."""
    try:
        return (EPOCH + timedelta(seconds=nanoseconds // SECOND)).astimezone(zone or local_zone())
    except OverflowError:
        raise CommandError(f"time '{nanoseconds // SECOND}' is out of range") from None


def from_datetime(when: datetime) -> int:
    return (when - EPOCH) // timedelta(microseconds=1) * 1000


def format_time(template: str, nanoseconds: int, zone: tzinfo | None = None) -> str:
    """Fill in `template`, with GNU's flags and widths, `%N`, `%s` and `%:z`."""
    return _fill(template, to_datetime(nanoseconds, zone), nanoseconds % SECOND)


def is_recent(nanoseconds: int) -> bool:
    """Whether a listing shows this time with its hour and not its year."""
    return 0 <= time.time_ns() - nanoseconds < _HALF_YEAR


def listing_time(nanoseconds: int) -> str:
    """A time as `ls -l` shows it."""
    return format_time("%b %e %H:%M" if is_recent(nanoseconds) else "%b %e  %Y", nanoseconds)


def _fill(template: str, when: datetime, fraction: int) -> str:
    return _DIRECTIVE.sub(lambda match: _directive(match, when, fraction), template)


def _directive(match: re.Match[str], when: datetime, fraction: int) -> str:
    flags, digits, letter = match.groups()
    padding = next((flag for flag in reversed(flags) if flag in "-_0+"), "")
    if letter in _NUMBERS:
        usual_width, usual_padding, value = _NUMBERS[letter]
        return _pad(str(value(when)), int(digits or usual_width), padding or usual_padding)
    if letter == "N":
        return f"{fraction:09}".ljust(int(digits or 9), "0")[: int(digits or 9)]
    if letter.endswith("z"):
        return _offset(when, letter.count(":"), int(digits or 0), padding or "0")
    if letter in _SHORTHANDS:
        text = _fill(_SHORTHANDS[letter], when, fraction)
    elif letter in _WORDS:
        text = _WORDS[letter](when)
    else:
        return match[0]
    if "#" in flags and letter in "pZ":
        text = text.lower()
    elif letter != "P" and ("^" in flags or "#" in flags):
        text = text.upper()
    return _pad(text, int(digits or 0), padding or ("0" if letter == "F" else "_"))


def _pad(text: str, width: int, padding: str) -> str:
    if padding == "-":
        return text
    return text.rjust(width) if padding == "_" else text.zfill(width)


def _offset(when: datetime, colons: int, width: int, padding: str) -> str:
    total = int((when.utcoffset() or timedelta()).total_seconds())
    hours, minutes, seconds = abs(total) // 3600, abs(total) // 60 % 60, abs(total) % 60
    if colons == 3:
        colons = 2 if seconds else 1 if minutes else 3
    text, usual_width = (
        (f"{hours * 100 + minutes}", 5),
        (f"{hours}:{minutes:02}", 6),
        (f"{hours}:{minutes:02}:{seconds:02}", 9),
        (f"{hours}", 3),
    )[colons]
    return _pad(("-" if total < 0 else "+") + text, width or usual_width, padding)
