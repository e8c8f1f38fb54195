"""`echo`, `printf` and `test`."""

import re
import time

from unixkit import escapes
from unixkit.conditions import INTEGER_COMPARISONS, ConditionError
from unixkit.printf import printf as format_text

from shell.builtins.arguments import USAGE_STATUS, parse_options
from shell.execution.conditional import ShellConditions
from shell.expansion.transforms import format_time
from shell.state import access
from shell.state.errors import ShellError
from shell.state.shell import Shell

_ECHO_OPTIONS = re.compile(r"-[neE]+")


def echo(sh: Shell, arguments: list[str]) -> int:
    """Print the arguments. -n leaves out the newline, and -e reads backslash escapes."""
    ending, decodes = "\n", sh.shopt.xpg_echo
    takes_options = not (decodes and sh.options.posix)
    while (
        takes_options and arguments and arguments[0].startswith("-") and _ECHO_OPTIONS.fullmatch(arguments[0])
    ):
        for letter in arguments.pop(0)[1:]:
            ending, decodes = ("", decodes) if letter == "n" else (ending, letter == "e")
    text = " ".join(arguments)
    if decodes:
        text, stopped = escapes.decode(text, escapes.ECHO)
        ending = "" if stopped else ending
    sh.write(text + ending)
    return 0


def printf(sh: Shell, arguments: list[str]) -> int:
    """Print the arguments by a format, or with -v NAME assign the result."""
    options, operands = parse_options(arguments, "v:")
    if not operands:
        raise ShellError("usage: printf [-v var] format [arguments]", USAGE_STATUS)
    if "v" in options and not access.parse_reference(options["v"]):
        raise ShellError(f"`{options['v']}': not a valid identifier", USAGE_STATUS)

    def local_time(template: str, seconds: int) -> str:
        return format_time(
            sh, template, time.time() if seconds == -1 else sh.started if seconds == -2 else seconds
        )

    printed = format_text(operands[0], list(map(sh.narrow, operands[1:])), format_time=local_time)
    for complaint in printed.complaints:
        sh.complain(f"printf: {complaint}")
    for name, count in printed.counts.items():
        access.assign_reference(sh, name, str(count))
    if "v" in options:
        access.assign_reference(sh, options["v"], access.rejoined(printed.text.partition("\0")[0]))
    elif printed.text:
        sh.write(printed.text)
    return int(printed.failed)


def test(sh: Shell, arguments: list[str]) -> int:
    """Evaluate a condition."""
    try:
        return 0 if ShellConditions(sh).evaluate(arguments) else 1
    except ConditionError as error:
        raise ShellError(str(error), USAGE_STATUS) from None


def bracket(sh: Shell, arguments: list[str]) -> int:
    """Evaluate a condition that ends in `]`."""
    if not arguments or arguments.pop() != "]":
        raise ShellError("missing `]'", USAGE_STATUS)
    if len(arguments) == 3:  # Counting loops spend their time here.
        left, operator, right = arguments
        compare, digits = INTEGER_COMPARISONS.get(operator), left + right
        if compare and left and right and digits.isdigit() and digits.isascii() and len(digits) < 19:
            return 0 if compare(int(left), int(right)) else 1
    return test(sh, arguments)
