"""bc's numbers: exact decimals, with POSIX's rules for how many places each result keeps."""

import decimal
import math
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_GUARD_DIGITS = 20


class MathError(Exception):
    """Ends the line that is being run."""


class Number(NamedTuple):
    """Its value is `units / 10 ** scale`."""

    units: int
    scale: int = 0

    def at(self, scale: int) -> int:
        """Its units at another scale, cut towards zero."""
        if scale >= self.scale:
            return int(self.units * 10 ** (scale - self.scale))
        return _quotient(self.units, 10 ** (self.scale - scale))

    def cut(self, scale: int) -> "Number":
        return Number(self.at(scale), scale)

    @property
    def length(self) -> int:
        return max(len(str(abs(self.units))), self.scale)


ZERO, ONE = Number(0), Number(1)


def parse(text: str, base: int) -> Number:
    whole, _, fraction = text.partition(".")
    if len(text) == 1 and whole:  # So that `ibase=A` works in any base.
        return Number(_DIGITS.index(text))
    units = 0
    for digit in whole + fraction:
        units = units * base + min(_DIGITS.index(digit), base - 1)
    return Number(units * 10 ** len(fraction) // base ** len(fraction), len(fraction))


def spell(number: Number, base: int) -> str:
    if not number.units:
        return "0"
    whole, fraction = divmod(abs(number.units), 10**number.scale)
    if base == 10:
        before, after = str(whole or ""), str(fraction).zfill(number.scale)
    else:
        places = next(count for count in range(4 * number.scale + 1) if base**count >= 10**number.scale)
        before = _in_base(whole, base, 0)
        after = _in_base(fraction * base**places // 10**number.scale, base, places).lstrip()
    return "-" * (number.units < 0) + before + (f".{after}" if number.scale else "")


def add(a: Number, b: Number, scale: int) -> Number:
    places = max(a.scale, b.scale)
    return Number(a.at(places) + b.at(places), places)


def subtract(a: Number, b: Number, scale: int) -> Number:
    return add(a, Number(-b.units, b.scale), scale)


def multiply(a: Number, b: Number, scale: int) -> Number:
    exact = Number(a.units * b.units, a.scale + b.scale)
    return exact.cut(min(exact.scale, max(scale, a.scale, b.scale)))


def divide(a: Number, b: Number, scale: int) -> Number:
    if not b.units:
        raise MathError("Divide by zero")
    return Number(_quotient(a.units * 10 ** (scale + b.scale), b.units * 10**a.scale), scale)


def remainder(a: Number, b: Number, scale: int) -> Number:
    return subtract(a, multiply(divide(a, b, scale), b, scale + b.scale), scale)


def power(a: Number, b: Number, scale: int) -> Number:
    times = b.at(0)
    exact = Number(a.units ** abs(times), a.scale * abs(times))
    return divide(ONE, exact, scale) if times < 0 else exact.cut(min(exact.scale, max(scale, a.scale)))


def square_root(a: Number, scale: int) -> Number:
    if a.units < 0:
        raise MathError("Square root of a negative number")
    if a.units == 10**a.scale:
        return ONE
    places = max(scale, a.scale)
    return Number(math.isqrt(a.at(2 * places)), places)


def approximate(function: Callable[[Decimal], Decimal], a: Number, scale: int) -> Number:
    """A function of the maths library. Its working has room for terms as large as `e ** a`."""
    with decimal.localcontext(prec=scale + a.length + min(abs(a.at(0)), 100_000) + _GUARD_DIGITS):
        return Number(int(function(Decimal(a.units).scaleb(-a.scale)).scaleb(scale)), scale)


def _logarithm(x: Decimal) -> Decimal:
    if x <= 0:
        raise MathError("Logarithm of a number that is not positive")
    return x.ln()


def _series(term: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    total, step = term, 0
    while total + (term := term * ratio(step := step + 2)) != total:
        total += term
    return total


def _arctangent(x: Decimal) -> Decimal:
    if abs(x) > Decimal("0.2"):
        return 2 * _arctangent(x / (1 + (1 + x * x).sqrt()))
    return _series(x, lambda n: -x * x * (n - 1) / (n + 1))


LIBRARY: dict[str, Callable[[Decimal], Decimal]] = {
    "a": _arctangent,
    "c": lambda x: _series(Decimal(1), lambda n: -x * x / (n * (n - 1))),
    "e": Decimal.exp,
    "l": _logarithm,
    "s": lambda x: _series(x, lambda n: -x * x / (n * (n + 1))),
}


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _in_base(value: int, base: int, places: int) -> str:
    digits: list[str] = []
    while value or len(digits) < places:
        value, digit = divmod(value, base)
        digits.append(_DIGITS[digit] if base <= 16 else f" {digit:0{len(str(base - 1))}}")
    return "".join(reversed(digits))
