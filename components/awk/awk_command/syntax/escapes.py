"""Backslash sequences in strings and in values given on the command line."""

import os
import re

from unixkit.streams import recode

CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", re.DOTALL)
_LETTERS = {letter.encode(): control.encode() for letter, control in CONTROLS.items()} | {b"\n": b""}


def unescape(text: str) -> str:
    """This works on bytes, so that several octal sequences can spell one UTF-8 character."""
    return recode(os.fsdecode(_ESCAPE.sub(_replace, os.fsencode(text))) if "\\" in text else text)


def _replace(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, letter = match.groups()
    if letter:
        return _LETTERS.get(letter, letter)
    return bytes([int(octal, 8) & 0xFF if octal else int(hexadecimal, 16)])
