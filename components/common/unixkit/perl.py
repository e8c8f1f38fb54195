"""Perl's regular expressions, rewritten where `re` spells them differently."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

from unixkit import regex_traits
from unixkit.errors import CommandError
from unixkit.regex_syntax import ASCII_CLASSES, Dialect, RegexError, parse

_TOKEN = re.compile(
    r"""\\Q(?P<quoted>.*?)(?:\\E|\Z)
    |\\x\{(?P<code>[0-9a-fA-F]{1,5})\}
    |\\x(?P<high>[89a-fA-F][0-9a-fA-F])
    |\\(?:k[<{']|g\{?)(?P<reference>\w+)[>}']?
    |\\[pP](?:\{\w+\}|\w)
    |\\.
    |\[\^?\]?(?:\[:\w+:\]|\\.|[^]])*\]
    |\(\?<(?=\w)
    |\(\?(?P<flags>[imsx]+)\)""",
    re.VERBOSE | re.DOTALL,
)
_SET_TOKEN = re.compile(
    r"\[:(?P<name>\w+):]|\\x\{(?P<code>[0-9a-fA-F]{1,5})\}|\\x[0-9a-fA-F]{2}|\\p\{\w+\}|\\."
)
_LITERAL_START = re.compile(r"(?:\^|\\b|\(\?<=)?([\w =:\"/,<>@-]+)(?![?*{])")
_PLAIN = r"(?:\\.|\[\^?]?(?:\\.|[^]\\])*+]|[^\\[()|])"
_LOOK_BEHIND = re.compile(rf"(?<!\\)\(\?<([=!])((?:{_PLAIN}*+\|)+{_PLAIN}*+)\)")
# What a POSIX expression lacks but can stand in for, and then, as `foreign`, what it can't.
_NOT_POSIX = re.compile(
    r"""(?P<group>\(\?(?::|P?<\w+>))
    |\\[AbBdDhHKnrsStwWzZ]
    |\[\^?\]?(?:\[:\w+:\]|\\.|[^]])*\]
    |(?P<same>\\[^0-9A-Za-z])
    |(?P<foreign>\\.|\(\?)""",
    re.VERBOSE | re.DOTALL,
)
_KEEP = "keep_"
_SPELLINGS = {
    "(?<": "(?P<",
    r"\e": r"\x1b",
    r"\h": r"[ \t\xa0]",
    r"\H": r"[^ \t\xa0]",
    r"\N": r"[^\n]",
    r"\R": r"(?:\r\n|[\n-\r])",
    r"\z": r"\Z",
    r"\Z": r"(?=\n?\Z)",
    r"\p{L}": r"(?u:[^\W\d_])",
    r"\pL": r"(?u:[^\W\d_])",
    r"\P{L}": r"(?u:[\W\d_])",
    r"\p{N}": r"(?u:\d)",
    r"\p{Nd}": r"(?u:\d)",
    r"\p{Lu}": "[A-Z\xc0-\xd6\xd8-\xde\u0391-\u03a9\u0400-\u042f]",
    r"\p{Ll}": "[a-z\xdf-\xf6\xf8-\xff\u03b1-\u03c9\u0430-\u045f]",
    r"\p{Han}": "[\u3400-\u4dbf\u4e00-\u9fff]",
    r"\p{Cyrillic}": "[\u0400-\u052f]",
    r"\p{Greek}": "[\u0370-\u03ff]",
}
_CLASSES = ASCII_CLASSES | {"ascii": r"\x00-\x7f", "word": r"\w"}


def compile(
    patterns: list[str], before: str, after: str, ignore_case: bool, *, unicode: bool = False
) -> re.Pattern[str]:
    if len(patterns) > 1:
        raise CommandError("the -P option only supports a single pattern")
    flags = ("u" if unicode else "a") + ("i" if ignore_case else "")

    def rewrite(token: re.Match[str]) -> str:
        nonlocal flags
        flags += token["flags"] or ""
        return "" if token["flags"] else _rewrite(token)

    source = _TOKEN.sub(rewrite, _LOOK_BEHIND.sub(_split_look_behind, patterns[0])) if patterns else "(?!)"
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(f"(?{flags}){before}(?:{source}){after}")
    except (re.error, RecursionError) as error:
        raise CommandError(getattr(error, "msg", "parentheses are too deeply nested")) from None


def required_literals(patterns: list[str]) -> list[str]:
    """Strings of which every match holds at least one, or none if that can't be said."""
    if len(patterns) != 1:
        return []
    (pattern,) = patterns
    if not any(token["foreign"] for token in _NOT_POSIX.finditer(pattern)):
        looser = _NOT_POSIX.sub(lambda token: "(" if token["group"] else token["same"] or ".", pattern)
        with suppress(RegexError):
            return regex_traits.required_literals(parse(looser, Dialect("extended")))
    if "|" in pattern or re.search(r"\(\?[a-z]|\)[?*{]", pattern):
        return []
    start = _LITERAL_START.match(pattern)
    return [start[1]] if start else []


def spans(pattern: re.Pattern[str], line: str) -> Iterator[tuple[int, int]]:
    r"""The matches that aren't empty, each without what came before its `\K`."""
    for match in pattern.finditer(line):
        if (start := start_of(match)) < match.end():
            yield start, match.end()


def start_of(match: re.Match[str]) -> int:
    r"""Where a match starts, less what came before its `\K`."""
    start = match.start()
    for name in match.re.groupindex:
        if name.startswith(_KEEP):
            start = max(start, match.start(name))
    return start


def _split_look_behind(found: re.Match[str]) -> str:
    """Perl lets the alternatives differ in length, but `re` needs a look-behind for each."""
    each = [f"(?<{found[1]}{branch})" for branch in re.findall(rf"({_PLAIN}*+)\|", found[2] + "|")]
    return f"(?:{('|' if found[1] == '=' else '').join(each)})"


def _rewrite(token: re.Match[str]) -> str:
    text = token[0]
    if token["quoted"] is not None:
        return re.escape(token["quoted"])
    if token["code"]:
        return re.escape(chr(int(token["code"], 16)))
    if token["high"]:
        return f"[{text}\\udc{token['high']}]"
    if name := token["reference"]:
        return f"(?:\\{name})" if name.isdigit() else f"(?P={name})"
    if text == r"\K":
        return f"(?P<{_KEEP}{token.start()}>)"
    if text[0] == "[":
        # Where a character is a byte, those past ASCII are held as surrogates.
        as_bytes = re.findall(r"\\x([89a-fA-F]\w)(?:-\\x([89a-fA-F]\w))?", text)
        extra = "".join(f"\\udc{low}-\\udc{high or low}" for low, high in as_bytes)
        return "[" + _SET_TOKEN.sub(_rewrite_in_set, text[1:-1]) + extra + "]"
    return _SPELLINGS.get(text, text)


def _rewrite_in_set(token: re.Match[str]) -> str:
    if token["code"]:
        return re.escape(chr(int(token["code"], 16)))
    if token["name"]:
        if token["name"] not in _CLASSES:
            raise CommandError("unknown POSIX class name")
        return _CLASSES[token["name"]]
    spelling = _SPELLINGS.get(token[0], token[0])
    return spelling[1:-1] if spelling[0] == "[" and spelling[1] != "^" else token[0]
