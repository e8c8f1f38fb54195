"""The formatting behind `printf`, for the shell's builtin and for the command."""

import math
import re
import time
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from unixkit import escapes

MAX_WIDTH = 1 << 28

_DIRECTIVE = re.compile(r"%([-+ #0']*)(\*|\d+)?(?:\.(\*|-?\d*))?[hjlLtz]*(?:\((.*?)\)(?=T))?(.?)", re.DOTALL)
_INTEGER = re.compile(r"\s*([-+]?)(?:0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([0-9]{1,4000}))")
_FLOAT = re.compile(
    r"\s*([-+]?(?:0x[0-9a-f]+\.?[0-9a-f]*(?:p[-+]?\d{1,3})?|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,4})?|inf(?:inity)?|nan))",
    re.IGNORECASE | re.ASCII,
)
_EXACT = Context(prec=20_000)


class Printed(NamedTuple):
    text: str
    complaints: list[str]
    """Messages for standard error, without the program's name."""
    failed: bool
    counts: dict[str, int]
    """For each `%n`, its argument and the number of bytes before it."""


class _Directive(NamedTuple):
    flags: str
    width: str | None
    precision: str | None
    time_format: str | None
    conversion: str


def _utc_time(template: str, seconds: int) -> str:
    return time.strftime(template, time.gmtime(None if seconds in (-1, -2) else seconds))


def printf(
    template: str,
    arguments: Sequence[str],
    *,
    format_time: Callable[[str, int], str] = _utc_time,
    quote: Callable[[str], str] = escapes.backslash_quote,
) -> Printed:
    """Apply `template` as many times as it takes to use up `arguments`."""
    printer = _Printer(arguments, format_time, quote)
    pieces = _parse(template)
    while printer.apply(pieces) and 0 < printer.used < len(arguments):
        pass
    return Printed("".join(printer.output), printer.complaints, printer.failed, printer.counts)


@lru_cache(maxsize=256)
def _parse(template: str) -> list[str | _Directive]:
    pieces: list[str | _Directive] = []
    position = 0
    for found in _DIRECTIVE.finditer(template):
        pieces.append(escapes.decode(template[position : found.start()], escapes.PRINTF_FORMAT)[0])
        pieces.append("%" if found[0] == "%%" else _Directive(*found.groups()))
        position = found.end()
    pieces.append(escapes.decode(template[position:], escapes.PRINTF_FORMAT)[0])
    return [piece for piece in pieces if piece]


class _Printer:
    def __init__(
        self, arguments: Sequence[str], format_time: Callable[[str, int], str], quote: Callable[[str], str]
    ) -> None:
        self.arguments = arguments
        self.format_time = format_time
        self.quote = quote
        self.used = 0
        self.output: list[str] = []
        self.complaints: list[str] = []
        self.failed = False
        self.counts: dict[str, int] = {}

    def apply(self, pieces: list[str | _Directive]) -> bool:
        """Go through the template once, and say whether printing may go on."""
        for piece in pieces:
            if isinstance(piece, str):
                self.output.append(piece)
            elif not self._convert(piece):
                return False
        return True

    def _convert(self, directive: _Directive) -> bool:
        flags, width_text, precision_text, time_format, conversion = directive
        width = self._size(width_text) if width_text else 0
        precision = -1 if precision_text is None else self._size(precision_text)
        if width < 0:
            flags, width = flags + "-", -width
        if max(width, precision) > MAX_WIDTH:
            return self._fail(f"a field may be at most {MAX_WIDTH} bytes wide")
        stopped = False
        if conversion == "s":
            text = _truncate(self._next(), precision)
        elif not conversion:
            return self._fail("`%': missing format character")
        elif conversion in "diouxX":
            text = _format_integer(self._integer(conversion in "di"), conversion, flags, width, precision)
        elif conversion in "feEgGFaA":
            text = _format_float(self._float(), conversion, flags, width, precision)
        elif conversion == "b":
            text, stopped = escapes.decode(self._next(), escapes.PRINTF_ARGUMENT)
            text = _truncate(text, precision)
        elif conversion == "c":
            text = _truncate(self._next(), 1) or "\0"
        elif conversion == "q":
            text = _truncate(self.quote(self._next()), precision)
        elif conversion == "Q":
            text = self.quote(_truncate(self._next(), precision))
        elif conversion == "n":
            self.counts[self._next()] = len(escapes.to_bytes("".join(self.output)))
            return True
        elif time_format is not None:
            seconds = self._integer() if self.used < len(self.arguments) else -1
            text = _truncate(self.format_time(time_format or "%X", seconds), precision)
        else:
            return self._fail(f"`{conversion}': invalid format character")
        if width:
            padding = " " * (width - len(escapes.to_bytes(text)))
            text = text + padding if "-" in flags else padding + text
        self.output.append(text)
        return not stopped

    def _fail(self, message: str) -> bool:
        self.complaints.append(message)
        self.failed = True
        return False

    def _next(self) -> str:
        self.used += 1
        return self.arguments[self.used - 1] if self.used <= len(self.arguments) else ""

    def _size(self, text: str) -> int:
        return self._integer() if text == "*" else int(text[:20].rstrip("-") or "0")

    def _integer(self, signed: bool = True) -> int:
        text = self._next()
        if not text or text[0] in "'\"":
            return _character_code(text)
        found = _INTEGER.match(text)
        if not found or found.end() < len(text):
            base = "hex " if text[:2] == "0x" else "octal " if text[0] == "0" and text[1].isdigit() else ""
            self._fail(f"{text}: invalid {base}number")
        if not found:
            return 0
        sign, hexadecimal, octal, decimal = found.groups()
        magnitude = int(decimal) if decimal else int(octal, 8) if octal else int(hexadecimal, 16)
        limit = (1 << 63) - (sign != "-") if signed else (1 << 64) - 1
        if magnitude > limit:
            self.complaints.append(f"warning: {text}: Numerical result out of range")
            return -limit if signed and sign == "-" else limit
        value = -magnitude if sign == "-" else magnitude
        return value if signed else value % (1 << 64)

    def _float(self) -> Decimal:
        text = self._next()
        if not text or text[0] in "'\"":
            return Decimal(_character_code(text))
        found = _FLOAT.match(text)
        if not found or found.end() < len(text):
            self._fail(f"{text}: invalid number")
        if not found:
            return Decimal(0)
        try:
            return Decimal(float.fromhex(found[1])) if "x" in found[1].lower() else _long_double(found[1])
        except OverflowError:
            return Decimal("inf")


def _character_code(quoted: str) -> int:
    code = ord(quoted[1:2] or "\0")
    return code & 0xFF if 0xDC80 <= code <= 0xDCFF else code


def _truncate(text: str, size: int) -> str:
    return text if size < 0 else escapes.to_text(escapes.to_bytes(text)[:size])


def _long_double(text: str) -> Decimal:
    """The nearest number with a 64-bit mantissa. C's printf rounds that one, which decides ties."""
    number = Decimal(text)
    if not number.is_finite() or not number:
        return number
    exact = Fraction(number)
    scale = Fraction(2) ** (63 - exact.numerator.bit_length() + exact.denominator.bit_length())
    if abs(exact * scale) < 1 << 63:
        scale *= 2
    nearest = round(exact * scale) / scale
    return _EXACT.divide(nearest.numerator, nearest.denominator)


def _sign(negative: bool, flags: str) -> str:
    return "-" if negative else "+" if "+" in flags else " " if " " in flags else ""


def _zero_padded(prefix: str, digits: str, flags: str, width: int) -> str:
    return prefix + (digits.rjust(width - len(prefix), "0") if "0" in flags and "-" not in flags else digits)


def _format_integer(value: int, conversion: str, flags: str, width: int, precision: int) -> str:
    digits = format(abs(value), conversion if conversion in "oxX" else "d")
    if precision >= 0:
        digits = digits.lstrip("0").rjust(precision, "0")
    prefix = _sign(value < 0, flags) if conversion in "di" else ""
    if "#" in flags and conversion == "o" and not digits.startswith("0"):
        prefix = "0"
    elif "#" in flags and conversion in "xX" and value:
        prefix = "0" + conversion
    return _zero_padded(prefix, digits, flags, width if precision < 0 else 0)


def _format_float(value: Decimal, conversion: str, flags: str, width: int, precision: int) -> str:
    sign, magnitude, style = _sign(value.is_signed(), flags), value.copy_abs(), conversion.lower()
    if not value.is_finite():
        text = sign + ("nan" if value.is_nan() else "inf")
    elif style == "a":
        text = _zero_padded(sign + "0x", _hexadecimal(float(magnitude)), flags, width)
    else:
        digits = _decimal(magnitude, style, 6 if precision < 0 else precision, "#" in flags)
        text = _zero_padded(sign, digits, flags, width)
    return text.upper() if conversion.isupper() else text


def _decimal(value: Decimal, style: str, precision: int, keep_point: bool) -> str:
    trim = style == "g" and not keep_point
    if style == "g":
        precision = max(precision, 1) - 1
        power = int(f"{value:.{precision}e}".partition("e")[2]) if value else 0
        style, precision = ("f", precision - power) if -4 <= power <= precision else ("e", precision)
    digits, _, exponent = format(value, f".{precision}{style}").partition("e")
    if trim and "." in digits:
        digits = digits.rstrip("0").rstrip(".")
    if keep_point and "." not in digits:
        digits += "."
    return f"{digits}e{int(exponent) if value else 0:+03}" if exponent else digits


def _hexadecimal(value: float) -> str:
    """As for a long double, whose first digit holds four bits of the mantissa."""
    mantissa, exponent = math.frexp(value)
    digits = f"{int(mantissa * (1 << 64)):x}"
    return f"{digits[0]}.{digits[1:]}".rstrip("0").rstrip(".") + f"p{exponent - 4 if value else 0:+}"
