"""`sub`, `gsub` and `gensub`, whose replacements become templates for `re`."""

import re
from functools import lru_cache
from itertools import islice

from awk_command.runtime.regexes import Regex

_MATCHED = r"\g<0>"
_BACKSLASH = r"\\"
_SUB_TOKEN = re.compile(r"\\{4}|\\{0,3}&|\\")
_SUB_TOKENS = {
    "&": _MATCHED,
    "\\": _BACKSLASH,
    r"\&": "&",
    r"\\&": _BACKSLASH + _MATCHED,
    r"\\\&": _BACKSLASH + "&",
    r"\\\\": _BACKSLASH * 2,
}
_GENSUB_TOKEN = re.compile(r"&|\\([0-9])|\\(.?)", re.DOTALL)


def sub(regex: Regex, replacement: str, text: str) -> tuple[str, int]:
    return regex.subn(_template(replacement), text, 1)


def gsub(regex: Regex, replacement: str, text: str) -> tuple[str, int]:
    return regex.subn(_template(replacement), text)


def gensub(regex: Regex, replacement: str, text: str, occurrence: int | None) -> str:
    """Replace one match, or all if `occurrence` is None."""
    template = _gensub_template(replacement, regex.groups)
    if occurrence is None:
        return str(regex.sub(template, text))
    for match in islice(regex.finditer(text), min(occurrence - 1, len(text) + 1), None):
        return text[: match.start()] + match.expand(template) + text[match.end() :]
    return str(text)


@lru_cache(256)
def _template(replacement: str) -> str:
    return _SUB_TOKEN.sub(lambda token: _SUB_TOKENS[token[0]], replacement)


@lru_cache(256)
def _gensub_template(replacement: str, groups: int) -> str:
    def translate(token: re.Match[str]) -> str:
        digit, escaped = token.groups()
        if digit:
            return rf"\g<{digit}>" if int(digit) <= groups else ""
        if escaped is None:
            return _MATCHED
        return _BACKSLASH if escaped in ("\\", "") else escaped

    return _GENSUB_TOKEN.sub(translate, replacement)
