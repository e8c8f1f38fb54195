"""Regular expressions and globs, as git's options take them."""

import re
from collections.abc import Iterable
from functools import cache

from dulwich import wildmatch
from unixkit import regex
from unixkit.patterns import matches
from unixkit.streams import encode

from git_command.errors import Fatal


def regex_source(pattern: str, flavour: str | None) -> str:
    """Source for `re`. The flavour is the option that chose it: -E, -F, -P, or else basic."""
    if flavour in ("-F", "-P"):
        return re.escape(pattern) if flavour == "-F" else pattern
    try:
        return regex.translate(pattern, "extended" if flavour == "-E" else "basic")
    except regex.RegexError as error:
        raise Fatal(f"'{pattern}': {error}") from None


def compile_regex(pattern: str, flavour: str | None = "-E", *, ignore_case: bool = False) -> re.Pattern[str]:
    return re.compile(regex_source(pattern, flavour), re.IGNORECASE if ignore_case else 0)


def matches_any(globs: Iterable[str], name: str) -> bool:
    """Whether one of the globs matches, where `*` also matches a slash."""
    return any(matches(glob, name) for glob in globs)


def matches_path(glob: str, path: str) -> bool:
    """Whether the glob matches, where only `**` matches a slash."""
    return bool(_path_regex(glob).fullmatch(encode(path)))


@cache
def _path_regex(glob: str) -> re.Pattern[bytes]:
    try:
        return re.compile(wildmatch.translate(encode(glob)), re.DOTALL)
    except wildmatch.MalformedPattern:
        return re.compile(b"(?!)")
