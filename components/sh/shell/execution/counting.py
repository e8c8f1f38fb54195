"""A short cut for `while [ $i -lt $n ]`, which is how most scripts count."""

import re
from collections.abc import Callable

from unixkit.conditions import INTEGER_COMPARISONS

from shell.state.shell import DEFAULT_IFS, Shell
from shell.syntax import nodes
from shell.syntax.words import NAME

_Condition = Callable[[Shell], bool]
_Operand = Callable[[Shell], int | None]

_NUMBER = re.compile(r"[0-9]{1,18}")
_VARIABLE = re.compile(rf'("?)\$(?:({NAME})|\{{({NAME})\}})\1')


def compile_comparison(node: nodes.Command, in_full: _Condition) -> _Condition:
    """It falls back on `in_full` unless both sides are plain numbers, and nothing observes the command."""
    if not isinstance(node, nodes.Simple) or node.assignments or node.redirects:
        return in_full
    match [word.source for word in node.words]:
        case ["[", first, operator, second, "]"] if operator in INTEGER_COMPARISONS:
            left, right = _compile_operand(first), _compile_operand(second)
        case _:
            return in_full
    if left is None or right is None:
        return in_full
    compare = INTEGER_COMPARISONS[operator]

    def holds(sh: Shell) -> bool:
        ifs = sh.variables.table.get("IFS")
        if (
            sh.traps
            or sh.options.xtrace
            or "[" in sh.functions
            or "[" not in sh.builtins
            or (ifs is not None and ifs.text != DEFAULT_IFS)
            or (one := left(sh)) is None
            or (other := right(sh)) is None
        ):
            return in_full(sh)
        sh.current, sh.last_argument = node, "]"
        sh.status = sh.pipe_statuses = 0 if (result := compare(one, other)) else 1
        return result

    return holds


def _compile_operand(source: str) -> _Operand | None:
    if _NUMBER.fullmatch(source):
        number = int(source)
        return lambda sh: number
    if not (found := _VARIABLE.fullmatch(source)):
        return None
    name = found[2] or found[3]

    def read(sh: Shell) -> int | None:
        variable = sh.variables.table.get(name)
        if variable is None or (text := variable.text) is None:
            return None
        if text is variable.number_text:
            return variable.number
        return int(text) if text.isdigit() and text.isascii() and len(text) < 19 else None

    return read
