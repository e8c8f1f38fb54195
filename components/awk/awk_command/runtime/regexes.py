from functools import lru_cache

from unixkit import regex
from unixkit.regex_syntax import is_stray_byte
from unixkit.streams import locale_encoding

from awk_command.errors import AwkError

Regex = regex.Regex[str]


@lru_cache(1024)
def compile_regex(source: str, ignore_case: bool) -> Regex:
    try:
        return regex.compile(source, "awk", ignore_case=ignore_case, wide=locale_encoding() == "utf-8")
    except regex.RegexError as error:
        raise AwkError(f"invalid regexp: {error}: /{source}/") from None


def is_literal(source: str) -> bool:
    return set(source).isdisjoint("\\.[]()*+?{}|^$") and not any(map(is_stray_byte, source))
