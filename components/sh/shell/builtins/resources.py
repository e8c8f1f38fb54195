"""`umask`, `ulimit` and `times`."""

import os
import re

from unixkit.modes import Mode

from shell.builtins.arguments import parse_options
from shell.state.errors import ShellError
from shell.state.shell import Shell
from shell.state.streams import MAX_DESCRIPTOR

_OCTAL_MASK = re.compile(r"0*[0-7]{1,4}")
_SYMBOLIC_MASK = re.compile(r"[ugoa]*[-+=][rwx]*(?:,[ugoa]*[-+=][rwx]*)*")
_LIMITS = {
    "c": ("core file size", "0"),
    "d": ("data seg size", "unlimited"),
    "e": ("scheduling priority", "0"),
    "f": ("file size", "unlimited"),
    "i": ("pending signals", "unlimited"),
    "l": ("max locked memory", "unlimited"),
    "m": ("max memory size", "unlimited"),
    "n": ("open files", str(MAX_DESCRIPTOR + 1)),
    "q": ("POSIX message queues", "0"),
    "r": ("real-time priority", "0"),
    "s": ("stack size", "unlimited"),
    "t": ("cpu time", "unlimited"),
    "u": ("max user processes", "unlimited"),
    "v": ("virtual memory", "unlimited"),
    "x": ("file locks", "unlimited"),
}


def umask(sh: Shell, arguments: list[str]) -> int:
    """Set or show the permissions that new files don't get."""
    options, operands = parse_options(arguments, "pS")
    if operands:
        sh.umask = _parse_mask(operands[0], sh.umask)
        os.umask(sh.umask)
    if "S" in options:
        allowed = [~sh.umask >> shift for shift in (6, 3, 0)]
        letters = ["r" * (bits >> 2 & 1) + "w" * (bits >> 1 & 1) + "x" * (bits & 1) for bits in allowed]
        sh.write("umask -S " * ("p" in options) + "u={},g={},o={}\n".format(*letters))
    elif not operands:
        sh.write("umask " * ("p" in options) + f"{sh.umask:04o}\n")
    return 0


def _parse_mask(text: str, current: int) -> int:
    if text[:1].isdigit():
        if not _OCTAL_MASK.fullmatch(text):
            raise ShellError(f"{text}: octal number out of range")
        return int(text, 8) & 0o777
    if not _SYMBOLIC_MASK.fullmatch(text):
        raise ShellError(f"`{text}': invalid symbolic mode")
    return ~Mode(text).apply(~current & 0o777) & 0o777


def ulimit(sh: Shell, arguments: list[str]) -> int:
    """Show the shell's own limits. The sandbox's limits are set from outside."""
    options, operands = parse_options(arguments, "aHS" + "".join(_LIMITS))
    letters = (
        list(_LIMITS) if "a" in options else [letter for letter in options if letter in _LIMITS] or ["f"]
    )
    name, value = _LIMITS[letters[-1]]
    if operands and operands[0] not in (value, "hard", "soft"):
        raise ShellError(f"{name}: cannot modify limit: the sandbox's limits are set from outside")
    for letter in [] if operands else letters:
        name, value = _LIMITS[letter]
        sh.write(f"{name:36}(-{letter}) {value}\n" if len(letters) > 1 else value + "\n")
    return 0


def times(sh: Shell, arguments: list[str]) -> int:
    """Show processor times, which a sandbox doesn't count."""
    sh.write("0m0.000s 0m0.000s\n" * 2)
    return 0
