"""The `time` keyword. A sandbox has a clock, but no account of processor time."""

import re
import time

from shell.state.shell import Action, Shell
from shell.syntax import nodes

_DEFAULT_FORMAT = "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS"
_PORTABLE_FORMAT = "real %2R\nuser %2U\nsys %2S"
_DIRECTIVE = re.compile(r"%(?:([0-9]?)(l?)([RUS])|[%P])")


def compile_timed(node: nodes.Timed, body: Action) -> Action:
    def run(sh: Shell) -> int:
        started = time.monotonic()
        status = body(sh)
        elapsed = time.monotonic() - started
        template = _PORTABLE_FORMAT if node.portable else sh.text_of("TIMEFORMAT")
        if template != "":
            sh.write_error(
                _DIRECTIVE.sub(lambda found: _fill(found, elapsed), template or _DEFAULT_FORMAT) + "\n"
            )
        return status

    return run


def _fill(directive: re.Match[str], elapsed: float) -> str:
    places, long_form, kind = directive.groups()
    if kind is None:
        return "%" if directive[0] == "%%" else "0.00"
    seconds, digits = elapsed if kind == "R" else 0.0, min(int(places or 3), 3)
    return f"{int(seconds // 60)}m{seconds % 60:.{digits}f}s" if long_form else f"{seconds:.{digits}f}"
