"""Replacing a piece of a text file, while keeping its encoding and its line ends."""

import codecs
import difflib
import itertools
import re
from collections.abc import Sequence

from witbox_registry.errors import WitboxError

_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_LINE_END = r"(?:\r\n|(?<!\r)\n)"
_LISTED = 10
_MAX_GROWTH = 64 << 20
_MAX_COMPARED, _COMPARED_WIDTH = 20_000, 120
_SHOWN_LINES, _SHOWN_WIDTH = 20, 200


def replace(data: bytes, old: str, new: str, *, everywhere: bool) -> tuple[bytes, list[int]]:
    """Give the new content, and the line where each replacement began. An error's message is for a model."""
    if not old:
        raise WitboxError("`old` is empty. To make a file or replace all of it, use write_file.")
    text, encoding = _decoded(data)
    pattern = re.compile(_LINE_END.join(map(re.escape, re.split(r"\r?\n", old))))
    matches = list(pattern.finditer(text))
    if not matches:
        raise WitboxError(f"`old` is not in the file.{_near_matches(text, old)}")
    if not everywhere and (second := pattern.search(text, matches[0].start() + 1)):
        lines = _line_numbers(text, matches if matches[1:] else [matches[0], second])
        listed = ", ".join(map(str, lines[:_LISTED])) + (", ..." if lines[_LISTED:] else "")
        raise WitboxError(
            f"`old` is in the file {len(lines):,} times, at lines {listed}. "
            "Add the lines around it to choose one, or set `all`."
        )
    if len(matches) * len(new) > _MAX_GROWTH:
        raise WitboxError("It would grow too large. Change it with a script.")
    new_lines, last_end = re.split(r"\r?\n", new), text.rfind("\n")

    def replacement(match: re.Match[str]) -> str:
        if len(new_lines) == 1:
            return new
        end = text.find("\n", match.start()) if match.start() <= last_end else last_end
        return ("\r\n" if end > 0 and text[end - 1] == "\r" else "\n").join(new_lines)

    try:
        return pattern.sub(replacement, text).encode(encoding), _line_numbers(text, matches)
    except UnicodeEncodeError as error:
        raise WitboxError(
            f"The file is not UTF-8, and as Latin-1 it cannot hold {error.object[error.start]!r}."
        ) from None


def _decoded(data: bytes) -> tuple[str, str]:
    """Latin-1 takes any bytes and gives the same back, so the rest of the file never changes."""
    encoding = _MARKS.get(data[:2], "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode(encoding := "latin-1")
    if "\0" in text:
        raise WitboxError("It is not text. Change it with a script.")
    return text, encoding


def _line_numbers(text: str, matches: Sequence[re.Match[str]]) -> list[int]:
    starts = itertools.pairwise([0, *(match.start() for match in matches)])
    return list(itertools.accumulate((text.count("\n", *span) for span in starts), initial=1))[1:]


def _near_matches(text: str, old: str) -> str:
    """Show the places that have a line most like the longest line of `old`."""

    def gist(line: str) -> str:
        return " ".join(line.split())[:_COMPARED_WIDTH]

    lines, wanted = text.split("\n", _MAX_COMPARED)[:_MAX_COMPARED], old.strip("\r\n").split("\n")
    gists, key = list(map(gist, lines)), max(map(gist, wanted), key=len)
    candidates = [one for one in gists if key in one] or difflib.get_close_matches(key, set(gists), 2)
    places = [gists.index(one) for one in list(dict.fromkeys(candidates))[:2]] if key else []
    shown = []
    for place in places:
        first = max(place - list(map(gist, wanted)).index(key), 0)
        window = enumerate(lines[first : first + min(len(wanted), _SHOWN_LINES)], first + 1)
        shown.append("\n".join(f"{number}| {line.rstrip(chr(13))[:_SHOWN_WIDTH]}" for number, line in window))
    return " Check its spaces and spelling against:\n" + "\n...\n".join(shown) if shown else ""
