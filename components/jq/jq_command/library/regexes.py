"""Builtins that match regular expressions."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from purejq import JqError

from jq_command.data.values import Value, add, describe, kind
from jq_command.engine.filters import Constant, Env, Filter, combinations
from jq_command.library.oniguruma import compile_pattern, marks_in
from jq_command.library.table import builder, function, stream

_FLAGS = {"i": re.IGNORECASE, "x": re.VERBOSE, "m": re.DOTALL, "p": re.DOTALL, **dict.fromkeys("gnsl", 0)}


class _Regex(NamedTuple):
    pattern: re.Pattern[str]
    flags: str

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        position = 0
        while position <= len(text) and (match := self._search(text, position)):
            position = match.end() + (not match[0])
            if match[0] or "n" not in self.flags:
                yield match
                if "g" not in self.flags:
                    return

    def _search(self, text: str, position: int) -> re.Match[str] | None:
        first = self.pattern.search(text, position)
        if first is None or "l" not in self.flags:
            return first
        for length in range(len(text) - first.start(), len(first[0]), -1):
            for start in range(first.start(), len(text) - length + 1):
                if longer := self.pattern.fullmatch(text, start, start + length):
                    return longer
        return first


@lru_cache(256)
def _compile(source: str, flags: str, marks: str) -> _Regex:
    if not _FLAGS.keys() >= set(flags):
        raise JqError(f"{flags} is not a valid modifier string")
    try:
        return _Regex(compile_pattern(source, sum({_FLAGS[flag] for flag in flags}), marks), flags)
    except (re.error, OverflowError) as error:
        raise JqError(f"Regex failure: {getattr(error, 'msg', error)}") from None


def _regex(text: Value, source: Value, flags: Value, more_flags: str = "") -> _Regex:
    if type(text) is not str:
        raise JqError(f"{describe(text)} cannot be matched, as it is not a string")
    for argument in (source, "" if flags is None else flags):
        if type(argument) is not str:
            raise JqError(f"{describe(argument)} is not a string")
    return _compile(source, (flags or "") + more_flags, marks_in(text))


def _regex_from(text: Value, arguments: tuple[Value, ...]) -> _Regex:
    """A lone argument may be an array of the pattern and its flags."""
    if len(arguments) == 2:
        return _regex(text, *arguments)
    (argument,) = arguments
    if type(argument) is list and argument:
        return _regex(text, argument[0], argument[1] if argument[1:] else None)
    if type(argument) is not str:
        raise JqError(f"{kind(argument)} not a string or array")
    return _regex(text, argument, None)


@function("test/1", "test/2")
def _test(text: Value, *arguments: Value) -> bool:
    regex = _regex_from(text, arguments)
    return bool(next(regex.matches(text), None) if "n" in regex.flags else regex.pattern.search(text))


@stream("match/1", "match/2")
def _match(text: Value, *arguments: Value) -> Iterator[Value]:
    regex = _regex_from(text, arguments)
    names = {number: name for name, number in regex.pattern.groupindex.items()}
    for match in regex.matches(text):
        captures = [_group(match, number, names.get(number)) for number in range(1, match.re.groups + 1)]
        yield {"offset": match.start(), "length": len(match[0]), "string": match[0], "captures": captures}


def _group(match: re.Match[str], number: int, name: str | None) -> Value:
    found, offset = match[number], match.start(number)
    if found:
        return {"offset": offset, "length": len(found), "string": found, "name": name}
    return {"offset": offset, "string": found, "length": 0, "name": name}


@stream("capture/1", "capture/2")
def _capture(text: Value, *arguments: Value) -> Iterable[Value]:
    return (match.groupdict() for match in _regex_from(text, arguments).matches(text))


@stream("scan/1", "scan/2")
def _scan(text: Value, source: Value, flags: Value = None) -> Iterable[Value]:
    return (list(match.groups()) or match[0] for match in _regex(text, source, flags, "g").matches(text))


@stream("splits/1", "splits/2")
def _splits(text: Value, source: Value, flags: Value = None) -> Iterator[str]:
    position = 0
    for match in _regex(text, source, flags, "g").matches(text):
        yield text[position : match.start()]
        position = match.end()
    yield text[position:]


function("split/2")(lambda text, source, flags: list(_splits(text, source, flags)))


class _Substitute(Filter):
    """The nth result is made of the replacement's nth result for each match."""

    def __init__(self, more_flags: str, source: Filter, replacement: Filter, flags: Filter | None = None):
        self.more_flags, self.replacement = more_flags, replacement
        self.arguments = (source, flags or Constant(None))

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        for source, flags in combinations(self.arguments, value, env):
            results: list[list[str]] = []
            position = 0
            for match in _regex(value, source, flags, self.more_flags).matches(value):
                gap, position = value[position : match.start()], match.end()
                for number, inserted in enumerate(self.replacement.each(match.groupdict(), env)):
                    if number == len(results):
                        results.append([])
                    results[number].append(add(gap, inserted))
            yield from ["".join(pieces) + value[position:] for pieces in results] or [value]


builder("sub/2", "sub/3")(partial(_Substitute, ""))
builder("gsub/2", "gsub/3")(partial(_Substitute, "g"))
