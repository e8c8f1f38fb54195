"""Local time for `time` and `datetime`, which ask a libc that knows only UTC."""

import os
import time
from _datetime import date, datetime, timedelta, timezone, tzinfo  # type: ignore[import-not-found]
from time import gmtime
from time import localtime as _utc_fields
from time import mktime as _utc_seconds
from typing import Any

from witbox_guest._stdlib.hooks import load, override, supply

_YEAR = 31_557_600
_EARLIEST, _LATEST = -62_135_424_000, 253_402_128_000
"""`datetime`'s range, less a day or two at each end."""

_EPOCH = datetime(1970, 1, 1)
_now, _from_timestamp = vars(datetime)["now"], vars(datetime)["fromtimestamp"]
_date_from_timestamp, _today = vars(date)["fromtimestamp"], vars(date)["today"]
_timestamp, _as_timezone = datetime.timestamp, datetime.astimezone

_zone: tzinfo | None = None
"""None is UTC, for which the originals are right."""


def tzset() -> None:
    global _zone
    name = os.environ.get("TZ", "")
    if name in ("", "UTC", "UTC0"):
        if _zone:
            _zone = None
            vars(time).update(timezone=0, altzone=0, daylight=0, tzname=("UTC", "UTC"))
        return
    _zone = load("zones").zone_named(name)
    new_year = time.time() // _YEAR * _YEAR
    seasons = localtime(new_year), localtime(new_year + _YEAR // 2)
    winter, summer = sorted(seasons, key=lambda moment: moment.tm_gmtoff)
    vars(time).update(timezone=-winter.tm_gmtoff, altzone=-summer.tm_gmtoff)
    vars(time).update(daylight=int(time.timezone != time.altzone), tzname=(winter.tm_zone, summer.tm_zone))


def localtime(seconds: float | None = None, /) -> time.struct_time:
    if not _zone:
        return _utc_fields(seconds)
    whole = int((time.time() if seconds is None else seconds) // 1)
    local = _from_timestamp(datetime, _within_range(whole), _zone)
    offset = int(local.utcoffset().total_seconds())
    return time.struct_time((*gmtime(whole + offset)[:8], int(bool(local.dst())), local.tzname(), offset))


def mktime(moment: Any, /) -> float:
    seconds = _utc_seconds(moment)
    if not _zone:
        return seconds
    clock = (_EPOCH + timedelta(seconds=_within_range(seconds))).replace(tzinfo=_zone)
    # As in glibc, a flag for daylight time that doesn't fit takes its offset from the other season.
    others = (clock + timedelta(days) for days in (-91, 91, -182) if 1 < clock.year < 9999)
    readings = (clock, clock.replace(fold=1), *others)
    fitting = next((each for each in readings if moment[8] < 0 or bool(each.dst()) == bool(moment[8])), clock)
    return seconds - float(fitting.utcoffset().total_seconds())


def _within_range(seconds: float) -> float:
    return min(max(seconds, _EARLIEST), _LATEST)


def now(cls: Any, tz: tzinfo | None = None) -> Any:
    return _naive(cls, _now(datetime, _zone)) if _zone and tz is None else _now(cls, tz)


def fromtimestamp(cls: Any, timestamp: float, tz: tzinfo | None = None) -> Any:
    if _zone and tz is None:
        return _naive(cls, _from_timestamp(datetime, timestamp, _zone))
    return _from_timestamp(cls, timestamp, tz)


def date_fromtimestamp(cls: Any, timestamp: float, /) -> Any:
    return cls(*localtime(timestamp + 0)[:3]) if _zone else _date_from_timestamp(cls, timestamp)


def today(cls: Any) -> Any:
    return cls.fromtimestamp(time.time()) if _zone else _today(cls)


def timestamp(self: datetime) -> Any:
    if _zone and self.tzinfo is None:
        return _timestamp(datetime.combine(datetime.date(self), datetime.time(self), _zone))
    return _timestamp(self)


def astimezone(self: datetime, tz: tzinfo | None = None) -> Any:
    if _zone and datetime.utcoffset(self) is None:
        self = datetime.replace(self, tzinfo=_zone)
        self = _as_timezone(self, timezone.utc)  # Or a time in a gap would stay as it is.
    if _zone and tz is None:
        local = localtime(_timestamp(self))
        tz = timezone(timedelta(seconds=local.tm_gmtoff), local.tm_zone)
    return _as_timezone(self, tz)


def _naive(cls: Any, local: datetime) -> Any:
    return cls(*local.timetuple()[:6], local.microsecond, None, **({"fold": 1} if local.fold else {}))


supply(time, tzset=tzset, localtime=localtime, mktime=mktime)
supply(time, ctime=lambda seconds=None, /: time.asctime(localtime(seconds)))
supply(time, asctime=lambda *moment, asctime=time.asctime: asctime(*moment or [localtime()]))
override(date, fromtimestamp=classmethod(date_fromtimestamp), today=classmethod(today))
override(datetime, now=classmethod(now), fromtimestamp=classmethod(fromtimestamp))
override(datetime, timestamp=timestamp, astimezone=astimezone)
