"""The commonest scripts treat every line alike and remember nothing. They can edit many lines in one step."""

from functools import partial
from itertools import compress, filterfalse, repeat
from operator import itemgetter

from coreutils.text.sed.machine import BulkEdit
from coreutils.text.sed.script import Command, Matching, Pattern, Substitution


def compile(commands: list[Command], *, quiet: bool) -> BulkEdit | None:
    """A function from input lines to output lines, if the script is of that kind."""
    if quiet and not commands:
        return None
    stages = [_stage(command, must_print=quiet and command is commands[-1]) for command in commands]
    usable = [stage for stage in stages if stage]

    def edit(lines: list[str]) -> list[str]:
        for stage in usable:
            lines = stage(lines)
        return lines

    return edit if len(usable) == len(stages) else None


def _stage(command: Command, *, must_print: bool) -> BulkEdit | None:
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
