"""`sprintf`, and the conversion of numbers to text, which is defined by it."""

import math
import os
import re
from collections.abc import Callable
from operator import call
from typing import Any, NamedTuple

from unixkit.streams import locale_encoding

from awk_command.errors import AwkError
from awk_command.runtime.values import UNSET, Value, as_number, non_finite_text, to_integer, to_number

_DIRECTIVE = re.compile(
    r"%(?:([0-9]+)\$)?([-+ #0']*)(\*|[0-9]*)(?:\.(\*|[0-9]*))?[hlLjzt]*([diouxXeEfFgGaAcs%])"
)
_AS_IN_PYTHON = re.compile(r"(?:[^%]|%%|%[-+ 0]*[0-9]*(?:[di]|(?:\.[0-9]+)?[sefg]))*+").fullmatch
_MAX_CACHED = 1 << 16


class _Directive(NamedTuple):
    before: str
    position: int | None
    flags: str
    width: str
    precision: str | None
    letter: str


class _Template(NamedTuple):
    directives: list[_Directive]
    tail: str
    converters: list[Callable[[Any], Value]]  # One for each argument, if Python's `%` can do the work.


class NumberKeys(dict[float, str]):
    """The subscript for each number. Looking one up is faster than formatting it."""

    def __init__(self, to_text: Callable[[Value], str]) -> None:
        self._to_text = to_text

    def __missing__(self, number: float) -> str:
        text = self._to_text(number)
        if number.is_integer() and len(self) < _MAX_CACHED:
            self[number] = text
        return text


class Formatter:
    def __init__(self) -> None:
        self.conversion_format = self.output_format = "%.6g"
        self._templates: dict[str, _Template] = {}

    def to_text(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if type(value) is float and value.is_integer():
            return str(int(value))
        return self._other_text(value, self.conversion_format)

    def to_output(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if type(value) is float and value.is_integer():
            return str(int(value))
        return self._other_text(value, self.output_format)

    def _other_text(self, value: Any, template: str) -> str:
        if value is UNSET:
            return ""
        if not math.isfinite(to_number(value)):
            return non_finite_text(value)
        return f"{value:.6g}" if template == "%.6g" or "%s" in template else self.sprintf(template, value)

    def sprintf(self, template: str, *arguments: Value) -> str:
        directives, tail, converters = self._templates.get(template) or self._parse(template)
        if converters:
            try:
                text = template % tuple(map(call, converters, arguments))
            except (TypeError, ValueError, OverflowError):
                pass
            else:
                if "nan" not in text and "inf" not in text:  # awk gives these a sign.
                    return text
        return self._fill(template, directives, arguments) + tail

    def _fill(self, template: str, directives: list[_Directive], arguments: tuple[Value, ...]) -> str:
        take = iter(arguments).__next__
        result = ""
        try:
            for before, position, flags, width, precision, letter in directives:
                if width == "*":
                    width = str(to_integer(to_number(take())))
                    flags, width = flags + "-" * width.startswith("-"), width.lstrip("-0")
                if precision == "*":
                    precision = str(to_integer(to_number(take())))
                    precision = None if precision.startswith("-") else precision
                value = take() if position is None else arguments[position]
                if letter == "s":
                    text = self.to_text(value)
                    text = text[: int(precision)] if precision else text
                elif letter == "c":
                    text = _character(value)
                else:
                    text = _number(to_number(value), flags, width, precision, letter)
                if width:
                    text = text.ljust(int(width)) if "-" in flags else text.rjust(int(width))
                result += before + text
        except (StopIteration, IndexError):
            raise AwkError(f"not enough arguments to satisfy the format {template!r}") from None
        return result

    def _parse(self, template: str) -> _Template:
        directives, literal, end = [], "", 0
        for match in _DIRECTIVE.finditer(template):
            literal, end = literal + template[end : match.start()], match.end()
            position, flags, width, precision, letter = match.groups()
            if letter == "%":
                literal += "%"
                continue
            index = int(position) - 1 if position else None
            precision = "0" if precision == "" else precision
            directives.append(_Directive(literal, index, flags.replace("'", ""), width, precision, letter))
            literal = ""
        parsed = _Template(directives, literal + template[end:], [])
        if _AS_IN_PYTHON(template):
            parsed.converters.extend(self.to_text if each.letter == "s" else to_number for each in directives)
        if len(self._templates) < _MAX_CACHED:
            self._templates[template] = parsed
        return parsed


def _character(value: Value) -> str:
    number = as_number(value)
    if number is None:
        return str(value)[:1] or "\0"
    code = to_integer(number)
    is_character = 0 <= code < 0x80 or (
        0 <= code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF and locale_encoding() == "utf-8"
    )
    return chr(code) if is_character else os.fsdecode(bytes([code & 0xFF]))


def _number(number: float, flags: str, width: str, precision: str | None, letter: str) -> str:
    if not math.isfinite(number):
        return non_finite_text(number).upper() if letter.isupper() else non_finite_text(number)
    if letter in "eEfFgG":
        return f"%{flags}{width}.{precision or 6}{letter}" % number
    if letter in "aA":
        text = re.sub(r"\.?0*p", "p", number.hex())
        return text.upper() if letter == "A" else text
    whole = int(number)
    if letter not in "di":
        if not -(2**63) <= whole < 2**64:
            return f"{number:g}"
        whole, flags = whole % 2**64, flags.replace("+", "").replace(" ", "")
    if precision is not None:
        flags = flags.replace("0", "")
    if "#" in flags and (letter == "o" or not whole):  # Python would write 0o17 and 0x0.
        flags = flags.replace("#", "")
        if letter == "o":
            precision = str(max(int(precision or 0), len(f"{whole:o}") + bool(whole)))
    if precision == "0" and not whole:
        return ""
    return f"%{flags}{width}.{precision or 0}{letter}" % whole
