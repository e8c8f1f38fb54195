"""Values and their conversions. A number is a `float`, and a string is exactly a `str`."""

import math
import re
from typing import Any

from awk_command.errors import AwkError


class Input(str):
    """Text from outside the program, which is a number if it looks like one."""

    __slots__ = ()


class Unset(float):
    """The value of what was never assigned: zero, but with an empty text."""

    __slots__ = ()

    def __hash__(self) -> int:
        return 1  # Not zero's hash, so that a table keyed by numbers tells the two apart.


UNSET = Unset()
Value = float | str

_DIGITS = r"[ \t\n\r\f\v]*([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[-+](?i:inf|nan)\Z)"
_PREFIX = re.compile(_DIGITS).match
_WHOLE = re.compile(_DIGITS + r"[ \t\n\r\f\v]*").fullmatch


def to_number(value: Any) -> float:
    if type(value) is float:
        return value
    if isinstance(value, str):
        if value.replace(".", "", 1).isdigit() and value.isascii():
            return float(value)
        match = _PREFIX(value)
        return float(match[1]) if match else 0.0
    if value is UNSET:
        return 0.0
    raise AwkError("attempt to use an array in a scalar context")


def as_number(value: Any) -> float | None:
    """The number that `value` is in a comparison, or None if it is a string."""
    if type(value) is Input:
        return float(value) if (value.isdigit() and value.isascii()) or _WHOLE(value) else None
    return None if type(value) is str else to_number(value)


def is_true(value: Value) -> bool:
    if type(value) is Input and _WHOLE(value):
        return float(value) != 0
    return bool(value)


def to_integer(number: float) -> int:
    """Truncate, taking the infinities as merely huge and NaN as zero."""
    if math.isfinite(number):
        return int(number)
    return 0 if math.isnan(number) else int(math.copysign(2**62, number))


def non_finite_text(number: float) -> str:
    return ("-" if math.copysign(1, number) < 0 else "+") + ("nan" if math.isnan(number) else "inf")
