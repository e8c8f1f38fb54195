"""`time.strftime` as glibc has it, a process clock, and the time zone that `TZ` names."""

import os
import re
import time
from time import strftime as _strftime
from typing import Any

from witbox_guest import _runtime
from witbox_guest._stdlib import local_time
from witbox_guest._stdlib.hooks import supply

_DIRECTIVE = re.compile(r"%([-_0^#]*)(\d{0,4})[EO]?(.?)", re.DOTALL)
_ONLY_PLAIN = re.compile(r"(?:[^%]++|%[aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyY%])*+")
"""WASI's libc gets these right. For any other directive, it gives up on the whole template."""
_NUMBERS, _WORDS = set("CdegGHIjklmMSuUVwWyY"), set("aAbBcDFhnprRtTxX%")
_SPACE_PADDED = {"e": "d", "k": "H", "l": "I"}

_started = 0


def strftime(template: str, moment: Any = None, /) -> str:
    moment = time.localtime() if moment is None else moment
    if not isinstance(template, str) or _ONLY_PLAIN.fullmatch(template):
        return _strftime(template, moment)
    return _DIRECTIVE.sub(lambda directive: _expand(directive, moment), template)


def _expand(directive: re.Match[str], moment: Any) -> str:
    flags, digits, letter = directive.groups()
    padding, width = flags.replace("^", "").replace("#", "")[-1:], int(digits or 0)
    if letter in _NUMBERS:
        usual = _strftime("%" + _SPACE_PADDED.get(letter, letter), moment)
        return _number(int(usual), len(usual), padding or ("_" if letter in _SPACE_PADDED else "0"), width)
    if letter == "z":
        offset = getattr(moment, "tm_gmtoff", None) or 0
        hours, minutes = divmod(abs(offset) // 60, 60)
        number = _number(hours * 100 + minutes, 4, padding or "0", width)
        return "" if moment[8] < 0 else ("-" if offset < 0 else "+") + number
    text = _word(letter, moment)
    if text is None:
        text = directive[0].upper() if "^" in flags else directive[0]
    elif "#" in flags and letter in "pZ":
        text = text.lower()
    elif ("^" in flags and letter != "P") or ("#" in flags and letter in "aAbBh"):
        text = text.upper()
    return text.rjust(width, "0" if padding == "0" else " ")


def _number(value: int, usual_width: int, padding: str, width: int) -> str:
    width = width if padding == "-" else max(width, usual_width)
    return str(value).zfill(width) if padding == "0" else str(value).rjust(width)


def _word(letter: str, moment: Any) -> str | None:
    if letter == "P":
        return _strftime("%p", moment).lower()
    if letter == "s":
        return str(int(time.mktime(moment)))
    if letter == "Z":
        return getattr(moment, "tm_zone", None) or ("" if moment[8] < 0 else time.tzname[moment[8] > 0])
    return _strftime("%" + letter, moment) if letter in _WORDS else None


def process_time_ns() -> int:
    """WASI has no CPU clock, and libc's stand-in counts from the build."""
    return time.monotonic_ns() - _started


def process_time() -> float:
    return process_time_ns() / 1e9


def _start() -> None:
    global _started
    _started = time.monotonic_ns()
    local_time.tzset()


supply(time, strftime=strftime, process_time=process_time, process_time_ns=process_time_ns)
supply(time, thread_time=process_time, thread_time_ns=process_time_ns)
supply(os, times=lambda: os.times_result((process_time(), 0.0, 0.0, 0.0, time.monotonic())))
_runtime.on_start.append(_start)
