"""`bc`."""

import os
import sys

from unixkit.main import command, warn
from unixkit.options import Arguments
from unixkit.streams import decode, read_file

from coreutils.text.bc.compiler import BadSyntax, Compiler
from coreutils.text.bc.machine import Jump, Machine
from coreutils.text.bc.numbers import MathError


@command()
def bc(args: Arguments) -> None:
    """Usage: bc [OPTION]... [FILE]...
    Calculate with decimals of any size. It runs the files, and then standard input.

      -l, --mathlib  set scale to 20, and define s, c, a, l and e
      -q, --quiet    has no effect, since there is no banner
    """
    sys.set_int_max_str_digits(0)
    length = os.environ.get("BC_LINE_LENGTH", "")
    machine = Machine(with_library="-l" in args, line_length=int(length) if length.isdecimal() else 70)
    for name in [*args.operands, "-"]:
        if not _run(decode(read_file(name)), "(standard_in)" if name == "-" else name, machine):
            break


def _run(text: str, name: str, machine: Machine) -> bool:
    """False if it asks to stop. An error ends only its own line, and as in GNU's, leaves the status 0."""
    compiler = Compiler(text, machine)
    while not compiler.finished:
        try:
            compiler.line()()
        except BadSyntax:
            warn(f"{name} {compiler.skip_line()}: syntax error")
        except MathError as error:
            warn(f"Runtime error: {error}")
        except RecursionError:
            warn("Runtime error: nested too deeply")
            return False
        except Jump as jump:
            if jump.keyword in ("halt", "quit"):
                return False
            warn(f"{name}: there is nothing to {jump.keyword} from")
    return True
