"""Reading and printing dates. A zone is text such as `+0130`, as in a commit."""

import re
import time
from datetime import timedelta, timezone

from unixkit.date_input import parse_date
from unixkit.dates import SECOND, format_time
from unixkit.errors import CommandError

from git_command.errors import Fatal
from git_command.text import plural

_RAW = re.compile(r"(?:@(\d+)|(\d{9,}))(?: ([-+]\d{4}))?")
_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:\d{4} )?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$")
_TEMPLATES = {
    "default": "%a %b %-d %H:%M:%S %Y %z",
    "default-local": "%a %b %-d %H:%M:%S %Y",
    "iso": "%Y-%m-%d %H:%M:%S %z",
    "iso-strict": "%Y-%m-%dT%H:%M:%S%:z",
    "rfc": "%a, %-d %b %Y %H:%M:%S %z",
    "short": "%Y-%m-%d",
    "raw": "%s %z",
    "unix": "%s",
}
# Each unit, how many of the last one make it, and the count at which the next takes over.
_UNITS = (("second", 1, 90), ("minute", 60, 90), ("hour", 60, 36), ("day", 24, 14))


def local_zone(seconds: int) -> str:
    return format_time("%z", seconds * SECOND)


def parse(text: str) -> tuple[int, str]:
    """The seconds since 1970 and the zone, from git's own form, ISO 8601, RFC 2822 or `2 weeks ago`."""
    text = text.strip()
    if raw := _RAW.fullmatch(text):
        seconds = int(raw[1] or raw[2])
        return seconds, raw[3] or local_zone(seconds)
    plain = re.sub(r"\.(?=[a-z])|(?<=[a-z])\.", " ", text)
    plain = re.sub(r"(:\d\d) (\d{4}) ([-+]\d{4})$", r"\1 \3 \2", plain).replace("midnight", "00:00")
    if re.fullmatch(r"\d+ ?[a-z]+", plain):
        plain += " ago"
    try:
        seconds = parse_date(plain) // SECOND
    except CommandError:
        raise Fatal(f"invalid date format: {text}") from None
    if not (zone := _ZONE.search(text)):
        return seconds, local_zone(seconds)
    return seconds, "+0000" if zone[1].isalpha() else zone[1].replace(":", "").ljust(5, "0")


def parse_limit(text: str) -> int:
    """The time for `--since` and the like. As in git, a day by itself means this time on that day."""
    if re.fullmatch(r"\d{4}-\d\d?-\d\d?", text):
        text += format_time(" %H:%M:%S", time.time_ns())
    return parse(text)[0]


def show(seconds: int, zone: str, style: str) -> str:
    """The date in one of the styles of `--date`."""
    name, colon, template = ("default-local" if style == "local" else style).partition(":")
    name = name.replace("8601", "").replace("2822", "")
    if name.endswith("-local"):
        zone = local_zone(seconds)
    plain = name.removesuffix("-local")
    if plain == "relative":
        return _relative(int(time.time()) - seconds)
    if not (plain == "format" if colon else plain in _TEMPLATES):
        raise Fatal(f"unknown date format {style}")
    offset = timedelta(hours=int(zone[1:-2]) % 24, minutes=int(zone[-2:]) % 60)
    where = timezone(-offset if zone[0] == "-" else offset)
    if not colon:
        template = _TEMPLATES.get(name) or _TEMPLATES[plain]
    return format_time(template, seconds * SECOND, where)


def _relative(count: int) -> str:
    if count < 0:
        return "in the future"
    for unit, size, limit in _UNITS:
        count = (count + size // 2) // size
        if count < limit:
            return f"{plural(count, unit)} ago"
    if count < 70:
        return f"{plural((count + 3) // 7, 'week')} ago"
    if count < 365:
        return f"{plural((count + 15) // 30, 'month')} ago"
    if count >= 1825:
        return f"{plural((count + 183) // 365, 'year')} ago"
    years, months = divmod((count * 24 + 365) // 730, 12)
    return plural(years, "year") + (f", {plural(months, 'month')} ago" if months else " ago")
