"""`envsubst`."""

import os
import re

from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import Input, decode, stdout

_REFERENCE = re.compile(r"\$(\{)?(?P<name>[A-Za-z_]\w*)(?(1)\})", re.ASCII)


@command()
def envsubst(args: Arguments) -> None:
    """Usage: envsubst [OPTION] [SHELL-FORMAT]
    Copy standard input, with the value of each environment variable in place of $NAME or ${NAME}.
    With SHELL-FORMAT, replace only the variables that it names.

      -v, --variables  print the names in SHELL-FORMAT instead
    """
    formats = args.expect("-v" in args, 1)
    named = [found["name"] for text in formats for found in _REFERENCE.finditer(text)]
    if "-v" in args:
        stdout.write_lines([name.encode() for name in named])
        return

    def replacement(found: re.Match[str]) -> str:
        return os.environ.get(found["name"], "") if not formats or found["name"] in named else found[0]

    for block in Input("-").line_blocks():
        stdout.print(_REFERENCE.sub(replacement, decode(block)), end="")
