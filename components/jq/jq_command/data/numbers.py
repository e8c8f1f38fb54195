"""jq computes with doubles, but a number that it only passes on keeps the digits that it was written with.

A whole result is an `int`. That leaves the float 1.0 free to mean the literal `1.0`, so most
documents hold only plain numbers, which Python's C encoder writes just as jq does.
"""

import math
import sys
from decimal import Decimal, InvalidOperation

Number = int | float

MAX_EXACT = 2**53
_MAX_PADDING = 15
_MAX_EXPONENT = 999_999_999


class Literal(float):
    """A number whose text is not Python's for it, such as `1.50` or `1E+3`."""

    __slots__ = ("text",)
    text: str
    in_use = False

    @classmethod
    def of(cls, text: str) -> "Literal":
        literal = cls(text)
        literal.text = text
        cls.in_use = True
        return literal


def parse_fraction(text: str) -> float:
    number = float(text)
    if text[-1] != "0" and len(text) < 16 and abs(number) > 1e-4 and "e" not in text and "E" not in text:
        return number
    if repr(number) == text and "e" not in text:
        return number
    try:
        return Literal.of(str(Decimal(text)))
    except InvalidOperation:
        return _with_huge_exponent(text)


def _with_huge_exponent(text: str) -> float:
    """jq keeps exponents that are beyond `Decimal` on a 32-bit machine."""
    mantissa, _, exponent = text.upper().partition("E")
    digits, _, shift = f"{Decimal(mantissa):E}".partition("E")
    power = float(exponent) + int(shift)
    return Literal.of(f"{digits}E{power:+.0f}") if abs(power) <= _MAX_EXPONENT else normal(float(text))


def parse_number(text: str) -> Number:
    """`text` is a valid number, though perhaps only to jq: `+1`, `.5`, `01` or `nan`."""
    if text[-1].isalpha():
        return float(text)
    digits = text.lstrip("+-")
    is_whole = digits.isdigit() and len(digits) < sys.int_info.str_digits_check_threshold
    return int(text) if is_whole else parse_fraction(text if digits[-1] != "." else text + "e0")


def double(number: Number) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def normal(number: float) -> Number:
    """The form in which a computed number is kept."""
    if not (number.is_integer() and -1e16 < number < 1e16):
        return number
    if not -MAX_EXACT < number < MAX_EXACT:
        return Literal.of(str(int(number)))  # As an `int` it would be compared exactly.
    return int(number) if number or math.copysign(1, number) > 0 else Literal.of("-0")


def negated(number: Number) -> Number:
    if type(number) is not Literal:
        return -number if number else abs(number)
    return parse_number(number.text[1:] if number.text[0] == "-" else "-" + number.text)


def exact(number: Number) -> Decimal:
    try:
        return Decimal(number.text if type(number) is Literal else repr(number))
    except InvalidOperation:
        return Decimal(float(number))


def number_text(number: Number) -> str:
    if type(number) is Literal:
        return number.text
    if type(number) is int or -1e16 < number < 1e16:
        return repr(number)
    if math.isnan(number):
        return "null"
    shortest = repr(max(-sys.float_info.max, min(number, sys.float_info.max)))
    digits = Decimal(shortest)
    return f"{digits:f}" if int(digits.as_tuple().exponent) <= _MAX_PADDING else shortest
