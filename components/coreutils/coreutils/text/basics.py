"""The commands that a shell also has built in, for `env`, `xargs` and `find -exec` to run."""

import re

from unixkit import escapes
from unixkit.conditions import ConditionError, Conditions
from unixkit.display import quote_if_needed
from unixkit.errors import CommandError, UsageError
from unixkit.main import raw_command, warn
from unixkit.printf import printf as apply_format
from unixkit.streams import stdout

# Unlike a shell's, this printf stops at `\c`, and at a `\x` with no digits.
_ESCAPE = re.compile(r"\\(?:(c|[xuU](?![0-9a-fA-F]))|.)")
_STOP = "\0stop\0"  # No argument can hold it.


@raw_command()
def echo(words: list[str]) -> None:
    r"""Usage: echo [-neE]... [WORD]...
    Print the words, with spaces between them.

      -n  leave out the newline
      -e  read escapes such as \n and \t
      -E  don't, as by default
    """
    flags = "E"
    while words and words[0][:1] == "-" and words[0][1:] and not words[0][1:].strip("neE"):
        flags += words.pop(0)
    text, stopped = " ".join(words), False
    if flags.rfind("e") > flags.rfind("E"):
        text, stopped = escapes.decode(text, escapes.PRINTF_ARGUMENT)
    stdout.print(text, end="" if stopped or "n" in flags else "\n")


@raw_command()
def printf(words: list[str]) -> int:
    """Usage: printf FORMAT [ARGUMENT]...
    Print the arguments as FORMAT says, using it again until they run out.

    Text: %s, %c, %b with escapes, and %q quoted for a shell. Numbers: %d %i %u %o %x %X %e %f %g %a.
    Each may have flags, a width and a precision, as in C.
    """
    words = words[1:] if words[:1] == ["--"] else words
    if not words:
        raise UsageError("missing operand")
    template = _ESCAPE.sub(lambda escape: _STOP + escape[1] if escape[1] else escape[0], words[0])
    printed = apply_format(template, words[1:], quote=quote_if_needed)
    text, _, stopped_by = printed.text.partition(_STOP)
    stdout.print(text, end="")
    if stopped_by[:1] not in "c":
        raise CommandError("missing hexadecimal number in escape")
    for complaint in printed.complaints:
        warn(complaint)
    if words[1:] and "%" not in template.replace("%%", "") and not stopped_by:
        warn(f"warning: ignoring excess arguments, starting with '{words[1]}'")
    return int(printed.failed)


@raw_command(failure=2)
def bracket(words: list[str]) -> int:
    """Usage: test EXPRESSION, or [ EXPRESSION ]
    Exit with 0 if the expression is true, 1 if it is false, and 2 if it is malformed.

    Files: -e -f -d -h -L -s -r -w -x FILE, and FILE -nt -ot -ef FILE.
    Strings: -n -z STRING, and STRING = != STRING.
    Integers: N -eq -ne -lt -le -gt -ge N.
    Combine them with ! -a -o ( ).
    """
    if words[-1:] != ["]"]:
        raise CommandError("missing ']'")
    try:
        return 0 if Conditions().evaluate(words[:-1]) else 1
    except ConditionError as error:
        raise CommandError(str(error)) from None


def test(argv: list[str]) -> int:
    return bracket([*argv, "]"])


@raw_command()
def true(words: list[str]) -> int:
    """Usage: true
    Do nothing, and succeed.
    """
    return 0


@raw_command()
def false(words: list[str]) -> int:
    """Usage: false
    Do nothing, and fail.
    """
    return 1
