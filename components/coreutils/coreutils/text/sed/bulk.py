"""The commonest scripts treat every line alike and remember nothing. They can edit many lines in one step."""

from collections.abc import Callable
from functools import partial
from itertools import compress, filterfalse, repeat, takewhile
from operator import itemgetter

import kernels
from unixkit.streams import encode, locale_encoding

from coreutils.text.sed.machine import BulkEdit
from coreutils.text.sed.script import Command, Matching, Pattern, Substitution

_Stage = Callable[[list[str]], list[str]]


def compile(commands: list[Command], end: str, *, quiet: bool) -> BulkEdit | None:
    """A function from input lines to output lines, if the script is of that kind."""
    if quiet and not commands:
        return None
    stages = [_stage(command, must_print=quiet and command is commands[-1]) for command in commands]
    if not all(stages):
        return None
    # The commands at the start that deal in plain text work on the bytes, with no need to split them.
    first = list(filter(None, takewhile(bool, (_literal_edit(command, end) for command in commands))))
    rest = list(filter(None, stages[len(first) :]))
    encoding = locale_encoding()

    def edit(block: bytes) -> bytes:
        for literal_edit in first:
            block = literal_edit(block)
        if not rest:
            return block
        lines = block.decode(encoding, "surrogateescape").split(end)[:-1]
        for stage in rest:
            lines = stage(lines)
        return encode(end.join([*lines, ""]))

    return edit


def _literal_edit(command: Command, end: str) -> BulkEdit | None:
    """For a command that has a stage."""
    substitution = command.substitution
    owner = command.first if isinstance(command.first, Matching) else substitution
    literal = owner.pattern.literal if owner and owner.pattern else None
    if not literal or end in literal:
        return None
    old, end_byte = encode(literal), end.encode()
    if not substitution:
        invert = command.negated == (command.name == "p")
        return lambda block: kernels.lines_with(block, end_byte, [old], False, invert)
    text = substitution.plain_text
    if text is None or end in text or substitution.occurrence > 1 or substitution.prints:
        return None
    return lambda block: kernels.replace(block, end_byte, old, encode(text), substitution.everywhere)


def _stage(command: Command, *, must_print: bool) -> _Stage | None:
    if command.last is not None:
        return None
    if isinstance(command.first, Matching) and command.first.pattern:
        if command.name != ("p" if must_print else "d"):
            return None
        test = command.first.pattern.test
        if command.negated == must_print:
            return lambda lines: list(filterfalse(test, lines))
        return lambda lines: list(filter(test, lines))
    if command.first is not None or command.negated or command.text:
        return None
    if command.name == "y" and not must_print:
        return lambda lines: list(map(str.translate, lines, repeat(command.table)))
    substitution = command.substitution
    if substitution and substitution.pattern and substitution.prints == must_print:
        return partial(_substitute, substitution, substitution.pattern)
    return None


def _substitute(substitution: Substitution, pattern: Pattern, lines: list[str]) -> list[str]:
    if substitution.occurrence == 1 and not substitution.prints:
        limit = 0 if substitution.everywhere else 1
        if pattern.literal and substitution.plain_text is not None:
            old, new = repeat(pattern.literal), repeat(substitution.plain_text)
            return list(map(str.replace, lines, old, new, repeat(limit or -1)))
        if substitution.template is not None and pattern.regex.is_plain:
            return list(map(pattern.regex.pattern.sub, repeat(substitution.template), lines, repeat(limit)))
    results = list(map(substitution.replacer(pattern), lines))
    edited = map(itemgetter(0), results)
    return list(compress(edited, map(itemgetter(1), results)) if substitution.prints else edited)
