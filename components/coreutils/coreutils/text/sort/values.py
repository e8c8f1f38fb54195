"""Turns the text of keys into values that Python puts in the order that sort's modifiers ask for."""

import hashlib
import math
import re
import string
from collections.abc import Set
from contextlib import suppress
from decimal import Decimal
from itertools import repeat
from typing import Any

_NUMBER = re.compile(r"[ \t]*(-?(?:[0-9]+\.?[0-9]*|\.[0-9]+))?.*\n")
_LIKELY_NUMBER = re.compile(r"[ \t]*+([-.0-9]*+).*+\n")
_SIZE = re.compile(r"[ \t]*(?:(-?(?:[0-9]+\.?[0-9]*|\.[0-9]+))([kKMGTPEZY]?))?.*\n")
_FLOAT = re.compile(
    r"[ \t]*([-+]?(?:0x[0-9a-f]+\.?[0-9a-f]*(?:p[-+]?[0-9]{1,3})?"
    r"|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|nan))?.*\n",
    re.IGNORECASE,
)
_EXACT_DIGITS = 15  # A float holds this many.
_UNITS = {"": 0, "k": 1} | {unit: rank for rank, unit in enumerate("KMGTPEZY", 1)}
_MONTH_NAMES = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES, 1)}

_UPPER_CASE = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
_DICTIONARY = dict.fromkeys(set(range(256)) - set((string.ascii_letters + string.digits + " \t\n").encode()))
_PRINTABLE = dict.fromkeys([*range(32), *range(127, 256)])

_VERSION_PART = re.compile(r"([^0-9]*)0*([0-9]*)")
_FILE_SUFFIX = re.compile(r"(?<=.)(?:\.[A-Za-z~][A-Za-z0-9~]*)+\Z", re.DOTALL)
# A tilde comes before the end of the text, which is \1. Then come letters, and then all else.
_VERSION_RANKS = {code: code + 256 for code in range(256) if chr(code) not in string.ascii_letters} | {126: 0}


def comparable(texts: list[str], modifiers: Set[str], seed: bytes) -> list[Any]:
    if "d" in modifiers or "i" in modifiers:
        texts = list(map(str.translate, texts, repeat(_DICTIONARY if "d" in modifiers else _PRINTABLE)))
    if "f" in modifiers:
        texts = [text.upper() if text.isascii() else text.translate(_UPPER_CASE) for text in texts]
    if "n" in modifiers:
        return _numbers(_as_lines(texts))
    if "h" in modifiers:
        return [_size(float(number or 0), unit) for number, unit in _SIZE.findall(_as_lines(texts))]
    if "g" in modifiers:
        return list(map(_general_number, _FLOAT.findall(_as_lines(texts))))
    if "M" in modifiers:
        return [_MONTHS.get(text.lstrip(" \t")[:3].upper(), 0) for text in texts]
    if "R" in modifiers:
        return [hashlib.md5(seed + text.encode("latin-1")).digest() for text in texts]
    if "V" in modifiers:
        return list(map(file_version, texts))
    return texts


def _as_lines(texts: list[str]) -> str:
    joined = "\n".join(texts) + "\n"
    if joined.count("\n") == len(texts):
        return joined
    return "\n".join([text.replace("\n", " ") for text in texts]) + "\n"


def _numbers(lines: str) -> list[float] | list[Decimal]:
    texts = _LIKELY_NUMBER.findall(lines)
    if max(map(len, texts)) > _EXACT_DIGITS:
        return [Decimal(text or 0) for text in _NUMBER.findall(lines)]
    with suppress(ValueError):
        return list(map(float, texts))
    return [float(text or 0) for text in _NUMBER.findall(lines)]


def _size(number: float, unit: str) -> tuple[int, float]:
    return _UNITS[unit] * ((number > 0) - (number < 0)), number


def _general_number(text: str) -> tuple[int, float]:
    """What isn't a number comes first, then NaN, and then the numbers."""
    if not text:
        return 0, 0.0
    number = float.fromhex(text) if "x" in text.lower() else float(text)
    return (1, 0.0) if math.isnan(number) else (2, number)


def file_version(text: str) -> tuple[Any, ...]:
    """Hidden files come first, and suffixes such as `.tar.gz` only break ties."""
    if text in ("", ".", ".."):
        return (len(text),)
    return 3 if text[0] == "." else 4, _version(_FILE_SUFFIX.sub("", text)), _version(text)


def _version(text: str) -> list[tuple[str, int, str]]:
    parts = _VERSION_PART.findall(text)
    return [(other.translate(_VERSION_RANKS) + "\1", len(digits), digits) for other, digits in parts]
