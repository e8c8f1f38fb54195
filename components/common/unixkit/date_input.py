"""Reading times as `date -d` does: `2024-03-01 12:00`, `@1700000000`, `last friday`, `3 days ago`."""

import re
import time
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from math import floor

from unixkit.dates import MONTHS, SECOND, WEEKDAYS, from_datetime, to_datetime
from unixkit.errors import CommandError, UsageError
from unixkit.zones import local_zone, zone_named

_MONTHS = {form.lower(): number for number, name in enumerate(MONTHS, 1) for form in (name, name[:3])}
_MONTHS["sept"] = 9
_WEEKDAYS = {form.lower(): number for number, name in enumerate(WEEKDAYS) for form in (name, name[:3])}
_WEEKDAYS |= {"tues": 2, "wednes": 3, "thur": 4, "thurs": 4}
_ORDINALS = {
    "last": -1,
    "this": 0,
    "next": 1,
    "first": 1,
    "third": 3,
    "fourth": 4,
    "fifth": 5,
    "sixth": 6,
    "seventh": 7,
    "eighth": 8,
    "ninth": 9,
    "tenth": 10,
    "eleventh": 11,
    "twelfth": 12,
}
# Months and days move the calendar, so they keep the time of day across a change of the clocks.
_UNITS = {
    "year": ("months", 12),
    "month": ("months", 1),
    "fortnight": ("days", 14),
    "week": ("days", 7),
    "day": ("days", 1),
    "hour": ("nanoseconds", 3600 * SECOND),
    "minute": ("nanoseconds", 60 * SECOND),
    "min": ("nanoseconds", 60 * SECOND),
    "second": ("nanoseconds", SECOND),
    "sec": ("nanoseconds", SECOND),
}
_DAY_WORDS = {"yesterday": -1, "today": 0, "now": 0, "tomorrow": 1}
_ZONE_HOURS = {
    "z": 0,
    "ut": 0,
    "utc": 0,
    "gmt": 0,
    "wet": 0,
    "west": 1,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "met": 1,
    "mest": 2,
    "mez": 1,
    "mesz": 2,
    "wat": 1,
    "eet": 2,
    "eest": 3,
    "cat": 2,
    "sast": 2,
    "eat": 3,
    "msk": 3,
    "ist": 5.5,
    "sgt": 8,
    "kst": 9,
    "jst": 9,
    "nzst": 12,
    "nzdt": 13,
    "brt": -3,
    "art": -3,
    "nst": -3.5,
    "ndt": -2.5,
    "ast": -4,
    "adt": -3,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "akst": -9,
    "akdt": -8,
    "hst": -10,
    **dict(zip("abcdefghiklm", range(1, 13), strict=True)),
    **dict(zip("nopqrstuvwxy", range(-1, -13, -1), strict=True)),
}

_END = r"(?![a-z])"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}){_END}\.?"
_WEEKDAY = rf"(?P<weekday>{'|'.join(_WEEKDAYS)}){_END}\.?,?"
_ORDINAL = "|".join(_ORDINALS)
_UNIT = rf"(?P<unit>{'|'.join(_UNITS)})s?{_END}"
_NOT_A_COUNT = rf"(?![\d:]|\s*(?:{'|'.join(_UNITS)})s?{_END})"
_MERIDIAN = rf"\s*(?P<meridian>[ap])\.?m{_END}\.?"
_SIGNED = r"\s*(?P<sign>[-+])\s*(?P<hours>\d+)(?:\s*:\s*(?P<minutes>\d+))?"
_CLOCK = r"(?P<hour>\d+):(?P<minute>\d+)(?::(?P<second>\d+(?:[.,]\d+)?))?"
_ZONE_PREFIX = re.compile(r'\s*TZ="([^"]*)"')
_TIMESTAMP = re.compile(r"\s*@\s*([-+]?\d+(?:[.,]\d+)?)\s*")
_COMMENT = re.compile(r"\([^()]*\)")
_DURATION = re.compile(r"\s*\+?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))([smhd]?)", re.ASCII)
_STAMP = re.compile(r"(\d\d|\d{4})??(\d\d)(\d\d)(\d\d)(\d\d)(?:\.(\d\d))?")


def parse_date(text: str, now: int | None = None, zone: tzinfo | None = None) -> int:
    """The time that `text` names, in nanoseconds since 1970. Text that names none is a `CommandError`."""
    items = text
    if prefix := _ZONE_PREFIX.match(text):
        zone, items = zone_named(prefix[1]), text[prefix.end() :]
    if timestamp := _TIMESTAMP.fullmatch(items):
        return _nanoseconds(timestamp[1])
    try:
        reading = _Reading(time.time_ns() if now is None else now, zone or local_zone())
        reading.scan(_COMMENT.sub(" ", items).lower())
        return reading.resolve()
    except (ValueError, OverflowError):
        raise CommandError(f"invalid date '{text}'") from None


def parse_stamp(text: str) -> int:
    """The time in `touch -t`'s form, `[[CC]YY]MMDDhhmm[.ss]`."""
    match = _STAMP.fullmatch(text)
    if not match:
        raise CommandError(f"invalid date '{text}'")
    year = _full_year(match[1]) if match[1] else to_datetime(time.time_ns()).year
    leap = match[6] == "60"
    seconds = "59" if leap else match[6] or "00"
    return parse_date(f"{year:04}-{match[2]}-{match[3]} {match[4]}:{match[5]}:{seconds}") + leap * SECOND


def parse_duration(text: str) -> float:
    """The seconds in `1.5`, `10m`, `2h` or `infinity`."""
    match = _DURATION.fullmatch(text)
    if not match:
        raise UsageError(f"invalid time interval '{text}'")
    return float(match[1]) * {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]


def _nanoseconds(seconds: str) -> int:
    return floor(Decimal(seconds.replace(",", ".")) * SECOND)


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) != 2 else year + (2000 if year < 69 else 1900)


def _offset(match: re.Match[str]) -> timedelta:
    if match["minutes"] is None and len(match["hours"]) > 2:
        hours, minutes = divmod(int(match["hours"]), 100)
    else:
        hours, minutes = int(match["hours"]), int(match["minutes"] or 0)
    return timedelta(hours=hours, minutes=minutes) * (-1 if match["sign"] == "-" else 1)


class _Reading:
    """The items of a date, which may come in any order but each only once."""

    def __init__(self, now: int, zone: tzinfo) -> None:
        self.now, self.zone = now, zone
        today = to_datetime(now, zone)
        self.year, self.month, self.day = today.year, today.month, today.day
        self.clock = (0, 0, 0)
        self.weekday = (0, 0)
        self.shift: Counter[str] = Counter()
        self.seen: set[str] = set()

    def scan(self, text: str) -> None:
        while text := text.lstrip():
            for pattern, take in _ITEMS:
                if match := pattern.match(text):
                    take(self, match)
                    text = text[match.end() :]
                    break
            else:
                raise ValueError(text)

    def resolve(self) -> int:
        if self.seen - {"zone"} == {"shift"}:
            current = to_datetime(self.now, self.zone)
            if not self.shift["months"] and not self.shift["days"]:
                return self.now + self.shift["nanoseconds"]
            self.clock = (current.hour, current.minute, current.second * SECOND + self.now % SECOND)
        hour, minute, nanoseconds = self.clock
        when = datetime(
            self.year, self.month, self.day, hour, minute, nanoseconds // SECOND, tzinfo=self.zone
        )
        if to_datetime(from_datetime(when), self.zone).hour != hour:
            raise ValueError("the clocks skip this time")
        if "weekday" in self.seen and "date" not in self.seen:
            ordinal, weekday = self.weekday
            ahead = (weekday - when.isoweekday()) % 7
            when += timedelta(days=ahead, weeks=ordinal - (ordinal > 0 and ahead > 0))
        year, month = divmod(when.year * 12 + when.month - 1 + self.shift["months"], 12)
        when = when.replace(year, month + 1, 1) + timedelta(days=when.day - 1 + self.shift["days"])
        return from_datetime(when) + nanoseconds % SECOND + self.shift["nanoseconds"]

    def mark(self, item: str) -> None:
        if item in self.seen:
            raise ValueError(f"two of {item}")
        self.seen.add(item)

    def take_date(self, match: re.Match[str]) -> None:
        self.mark("date")
        self.month, self.day = _MONTHS.get(match["month"]) or int(match["month"]), int(match["day"])
        if match["year"]:
            self.mark("year")
            self.year = _full_year(match["year"])

    def take_clock(self, match: re.Match[str]) -> None:
        self.mark("clock")
        fields = match.groupdict()
        hour = int(fields["hour"])
        if fields.get("meridian"):
            if not 1 <= hour <= 12:
                raise ValueError("not an hour of the 12-hour clock")
            hour = hour % 12 + (12 if fields["meridian"] == "p" else 0)
        self.clock = (hour, int(fields.get("minute") or 0), _nanoseconds(fields.get("second") or "0"))
        if fields.get("sign"):
            self.mark("zone")
            self.zone = timezone(_offset(match))

    def take_zone(self, match: re.Match[str]) -> None:
        self.mark("zone")
        offset = timedelta(hours=_ZONE_HOURS[match["zone"]] + bool(match["daylight"]))
        self.zone = timezone(offset + _offset(match) if match["sign"] else offset)

    def take_weekday(self, match: re.Match[str]) -> None:
        self.mark("weekday")
        self.weekday = (
            int(match["count"] or _ORDINALS.get(match["ordinal"], 0)),
            _WEEKDAYS[match["weekday"]],
        )

    def take_shift(self, match: re.Match[str]) -> None:
        self.seen.add("shift")
        field, size = _UNITS[match["unit"]]
        count = Decimal(
            match["count"].replace(",", ".") if match["count"] else _ORDINALS.get(match["word"], 1)
        )
        if count % 1 and size != SECOND:
            raise ValueError("only seconds have fractions")
        backwards = (match["sign"] == "-") != (match["direction"] == "ago")
        self.shift[field] += int(count * size) * (-1 if backwards else 1)

    def take_day_word(self, match: re.Match[str]) -> None:
        self.seen.add("shift")
        self.shift["days"] += _DAY_WORDS[match[0]]

    def take_number(self, match: re.Match[str]) -> None:
        """A bare number is a year, a date or a time of day, by its length and what came before."""
        digits = match["digits"]
        wants_year = "date" in self.seen and not self.seen & {"year", "shift"}
        if wants_year and ("clock" in self.seen or len(digits) > 2):
            self.mark("year")
            self.year = _full_year(digits)
        elif len(digits) > 4:
            self.mark("date")
            self.mark("year")
            self.year, self.month, self.day = _full_year(digits[:-4]), int(digits[-4:-2]), int(digits[-2:])
        else:
            self.mark("clock")
            self.clock = (*divmod(int(digits), 100), 0) if len(digits) > 2 else (int(digits), 0, 0)


_RULES: list[tuple[str, Callable[[_Reading, re.Match[str]], None]]] = [
    (r"(?P<year>\d+)-(?P<month>\d+)-(?P<day>\d+)(?:t(?=\d))?", _Reading.take_date),
    (r"(?P<year>\d{4,})/(?P<month>\d+)/(?P<day>\d+)", _Reading.take_date),
    (r"(?P<month>\d+)/(?P<day>\d+)(?:/(?P<year>\d+))?", _Reading.take_date),
    (rf"(?P<day>\d+)[\s-]*{_MONTH}(?:(?:\s*|-)(?P<year>\d+){_NOT_A_COUNT})?", _Reading.take_date),
    (rf"{_MONTH}(?:\s*|-)(?P<day>\d+)(?:(?:\s*,\s*|-)(?P<year>\d+){_NOT_A_COUNT})?", _Reading.take_date),
    (rf"{_CLOCK}(?:{_MERIDIAN}|{_SIGNED})?", _Reading.take_clock),
    (rf"(?P<hour>\d+){_MERIDIAN}", _Reading.take_clock),
    (
        rf"(?:(?P<sign>[-+]?)\s*(?P<count>\d+(?:[.,]\d+)?)|(?P<word>{_ORDINAL}))?\s*{_UNIT}"
        rf"(?:\s*(?P<direction>ago|hence){_END})?",
        _Reading.take_shift,
    ),
    (rf"(?:{'|'.join(_DAY_WORDS)}){_END}", _Reading.take_day_word),
    (rf"(?:(?:(?P<ordinal>{_ORDINAL})|(?P<count>\d\d?))\s+)?{_WEEKDAY}", _Reading.take_weekday),
    (
        rf"(?P<zone>{'|'.join(_ZONE_HOURS)}){_END}(?P<daylight>\s+dst)?(?:{_SIGNED}{_NOT_A_COUNT})?",
        _Reading.take_zone,
    ),
    (r"(?P<digits>\d+)(?:t(?=\d))?", _Reading.take_number),
]
_ITEMS = [(re.compile(pattern, re.ASCII), take) for pattern, take in _RULES]
