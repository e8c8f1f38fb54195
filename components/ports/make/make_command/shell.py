"""Running a command line."""

import os
import re
import shlex
from collections.abc import Mapping

from unixkit.errors import reason
from unixkit.streams import BLOCK_SIZE, decode, stdout

from make_command import messages
from make_command.syntax import words
from make_command.variables import Expander, Origin, Variable
from witbox_guest import process

DEFAULT_SHELL = "/bin/sh"
_NOT_FOUND = 127
_NEEDS_NO_SHELL = re.compile(r"""(?:[^#;"*?\[\]&|<>(){}$`^~!'\\\n]|'[^']*')*+""")


def run(expander: Expander, line: str, environment: Mapping[str, str]) -> int:
    child = _start(expander, line, environment, output=1)
    return _NOT_FOUND if child is None else process.wait(child)


def capture(expander: Expander, line: str) -> str:
    """What a command prints, on one line."""
    reading, writing = process.pipe()
    child = _start(expander, line, os.environ, output=writing)
    os.close(writing)
    output = decode(b"".join(iter(lambda: os.read(reading, BLOCK_SIZE), b"")))
    os.close(reading)
    status = _NOT_FOUND if child is None else process.wait(child)
    expander.globals.variables[".SHELLSTATUS"] = Variable(str(status), Origin.OVERRIDE)
    return output.replace("\r\n", "\n").rstrip("\n").replace("\n", " ")


def _start(expander: Expander, line: str, environment: Mapping[str, str], *, output: int) -> int | None:
    argv = _command(words(expander.value("SHELL")), words(expander.value(".SHELLFLAGS")), line, environment)
    stdout.flush()
    try:
        return process.spawn(argv, env=environment, fds={0: 0, 1: output, 2: 2})
    except OSError as error:
        messages.complain(f"{argv[0]}: {reason(error)}")
        return None


def _command(shell: list[str], flags: list[str], line: str, environment: Mapping[str, str]) -> list[str]:
    if shell not in ([DEFAULT_SHELL], []):
        return [*shell, *flags, line]
    if flags == ["-c"] and _NEEDS_NO_SHELL.fullmatch(line):
        argv = shlex.split(line)
        if argv and process.which(argv[0], environment.get("PATH")):
            return argv
    # Makefiles are written for the /bin/sh of Debian or macOS, whose echo reads backslashes.
    return [DEFAULT_SHELL, "-O", "xpg_echo", *flags, line]
