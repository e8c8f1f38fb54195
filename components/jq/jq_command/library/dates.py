"""Dates. A broken-down time is [year, month from 0, day, hours, minutes, seconds, weekday, day of year]."""

import _strptime  # noqa: F401 (`datetime.strptime` imports it, which at run time would be slow)
import math
import re
from datetime import UTC, datetime, timedelta, tzinfo

from purejq import JqError
from unixkit.dates import EPOCH, format_time, from_datetime
from unixkit.zones import local_zone

from jq_command.data.numbers import normal
from jq_command.data.values import NUMBERS, Value
from jq_command.library.table import function

_DIRECTIVE = re.compile("%[-_0EO]?(.)")
_SPELLED_OUT = {
    "F": "%Y-%m-%d",
    "T": "%H:%M:%S",
    "R": "%H:%M",
    "D": "%m/%d/%y",
    "r": "%I:%M:%S %p",
    "e": "%d",
    "k": "%H",
    "l": "%I",
    "h": "%b",
    "n": " ",
    "t": " ",
}
_ZONE_NAME = re.compile(r"\b[A-Z]{3,5}\b(?!.*\b[A-Z]{3,5}\b)")
_LEFT_OVER = "unconverted data remains: "


def _from_seconds(seconds: float, zone: tzinfo) -> datetime:
    try:
        return (EPOCH + timedelta(seconds=math.floor(seconds))).astimezone(zone)
    except (OverflowError, ValueError):
        raise JqError("error converting number of seconds since epoch to datetime") from None


def _from_parts(parts: Value, zone: tzinfo, caller: str) -> datetime:
    try:
        if type(parts) is not list or not NUMBERS.issuperset(map(type, parts[:8])):
            raise ValueError
        year, month, day, hours, minutes, seconds = map(int, [*parts, *[0] * 6][:6])
        start = datetime(year + month // 12, month % 12 + 1, 1, tzinfo=zone)
        return start + timedelta(days=day - 1, hours=hours, minutes=minutes, seconds=seconds)
    except (OverflowError, ValueError):
        raise JqError(f"{caller} requires parsed datetime inputs") from None


def _parts(when: datetime, fraction: float = 0.0) -> list[Value]:
    clock = [when.hour, when.minute, normal(when.second + fraction)]
    return [when.year, when.month - 1, when.day, *clock, when.isoweekday() % 7, when.timetuple().tm_yday - 1]


def _break_down(seconds: Value, zone: tzinfo, caller: str) -> list[Value]:
    if type(seconds) not in NUMBERS:
        raise JqError(f"{caller}() requires numeric inputs")
    return _parts(_from_seconds(seconds, zone), float(seconds % 1))


def _format(value: Value, template: Value, zone: tzinfo, caller: str) -> str:
    when = _from_seconds(value, zone) if type(value) in NUMBERS else _from_parts(value, zone, caller)
    if type(template) is not str:
        raise JqError(f"{caller} requires a string format")
    return format_time(template, from_datetime(when), zone)


function("gmtime/0")(lambda seconds: _break_down(seconds, UTC, "gmtime"))
function("localtime/0")(lambda seconds: _break_down(seconds, local_zone(), "localtime"))
function("strftime/1")(lambda value, template: _format(value, template, UTC, "strftime/1"))
function("strflocaltime/1")(lambda value, template: _format(value, template, local_zone(), "strflocaltime/1"))


@function("mktime/0")
def _mktime(parts: Value) -> int:
    if type(parts) is not list:
        raise JqError("mktime requires array inputs")
    return (_from_parts(parts, UTC, "mktime") - EPOCH) // timedelta(seconds=1)


@function("strptime/1")
def _parse(text: Value, template: Value) -> list[Value]:
    if type(text) is not str or type(template) is not str:
        raise JqError("strptime/1 requires string inputs and arguments")
    if template == "%s" and text.isdecimal():
        return _break_down(float(text), UTC, "strptime")
    simpler = _DIRECTIVE.sub(lambda found: _SPELLED_OUT.get(found[1], "%" + found[1]), template)
    try:  # C skips a zone's name, whatever it is.
        return _parts(datetime.strptime(_ZONE_NAME.sub("UTC", text) if "%Z" in simpler else text, simpler))
    except (ValueError, re.error) as error:
        rest = str(error).partition(_LEFT_OVER)[2]
    if not (rest[:1].isspace() and text.endswith(rest)):
        raise JqError(f'date "{text}" does not match format "{template}"')
    return [*_parse(text.removesuffix(rest), template), rest]
