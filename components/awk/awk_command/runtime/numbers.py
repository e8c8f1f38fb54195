"""Arithmetic as C does it, where Python would raise, and the functions on bits and times."""

import math
import operator
import random
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import reduce

from unixkit.dates import format_time
from unixkit.zones import local_zone

from awk_command.errors import AwkError
from awk_command.runtime.values import Value, to_integer, to_number

_INVALID = -math.nan  # The sign that gawk shows on x86.
_PRECISE_BITS = 2**53 - 1
_WORD = 2**64 - 1
_HEXADECIMAL = re.compile(r"\s*0[xX][0-9a-fA-F]{1,255}")
_OCTAL = re.compile(r"\s*0[0-7]{1,255}(?![0-9.eE])")


def modulo(left: float, right: float) -> float:
    if not right:
        raise ZeroDivisionError
    return _INVALID if math.isinf(left) else math.fmod(left, right)


def power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except OverflowError:
        return -math.inf if base < 0 and exponent % 2 == 1 else math.inf
    except ValueError:
        return _INVALID if base else math.inf


def _total(function: Callable[[float], float]) -> Callable[[float], float]:
    def call(number: float) -> float:
        try:
            return function(number)
        except OverflowError:
            return math.inf
        except ValueError:
            return _INVALID if number else -math.inf

    return call


def _bits(number: float) -> int:
    if number < 0:
        raise AwkError("bit operations take no negative values")
    return to_integer(number) & _WORD


def _bitwise(operation: Callable[[int, int], int]) -> Callable[..., float]:
    return lambda *numbers: float(reduce(operation, map(_bits, numbers)))


def _strtonum(value: Value) -> float:
    for pattern, base in ((_HEXADECIMAL, 16), (_OCTAL, 8)):
        if isinstance(value, str) and (match := pattern.match(value)):
            return float(int(match[0], base))
    return to_number(value)


def _strftime(template: str = "%a %b %e %H:%M:%S %Z %Y", when: float | None = None, utc: float = 0) -> str:
    try:
        return format_time(
            template, time.time_ns() if when is None else int(when) * 10**9, UTC if utc else None
        )
    except (ValueError, OverflowError):
        return ""


def _mktime(text: str, utc: float = 0) -> float:
    try:
        year, month, day, hours, minutes, seconds = map(int, text.split()[:6])
        years, month = divmod(month - 1, 12)
        start = datetime(year + years, month + 1, 1, tzinfo=UTC if utc else local_zone())
        return (start + timedelta(days=day - 1, hours=hours, minutes=minutes, seconds=seconds)).timestamp()
    except (ValueError, OverflowError):
        return -1.0


class RandomNumbers:
    """Until `srand` is called, every run draws the same numbers, as in other awks."""

    def __init__(self) -> None:
        self._seed = 1.0
        self._generator = random.Random(1)
        self.rand = self._generator.random

    def srand(self, seed: float | None = None) -> float:
        previous, self._seed = self._seed, float(to_integer(time.time() if seed is None else seed))
        # A sandbox can run many commands in one second, and each should draw different numbers.
        self._generator.seed(None if seed is None else int(self._seed))
        return previous


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: _total(getattr(math, name)) for name in ("sin", "cos", "exp", "log", "sqrt")},
    "atan2": math.atan2,
    "int": lambda number: math.modf(number)[1],
    "and": _bitwise(operator.and_),
    "or": _bitwise(operator.or_),
    "xor": _bitwise(operator.xor),
    "lshift": _bitwise(lambda number, count: (number << min(count, 64)) & _WORD),
    "rshift": _bitwise(operator.rshift),
    "compl": lambda number: float(~_bits(number) & _PRECISE_BITS),
    "strtonum": _strtonum,
    "strftime": _strftime,
    "mktime": _mktime,
    "systime": lambda: float(int(time.time())),
}
