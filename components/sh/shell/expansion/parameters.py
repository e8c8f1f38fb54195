"""Finding the value of a parameter, before any operator is applied to it."""

import re
from collections.abc import Callable

from unixkit.escapes import to_bytes

from shell.expansion.pieces import Items, TextExpander, to_text
from shell.state import access, options
from shell.state.access import Location
from shell.state.errors import ShellError, UnboundError
from shell.state.shell import Shell
from shell.syntax.nodes import Parameter

Value = str | Items | None
Source = Callable[[Shell], Value]

ALL = ("@", "*")
_NOT_A_NAME = re.compile(r"[0-9]+|[-@*#?$!]")


def _option_letters(sh: Shell) -> str:
    letters = (letter for letter, name in options.LETTERS.items() if getattr(sh.options, name))
    return "".join(letters) + sh.invocation_flags


_SPECIAL: dict[str, Source] = {
    "@": lambda sh: Items(sh.arguments, False),
    "*": lambda sh: Items(sh.arguments, True),
    "#": lambda sh: str(len(sh.arguments)),
    "?": lambda sh: str(sh.status),
    "$": lambda sh: str(sh.pid),
    "!": lambda sh: None if sh.last_job_pid is None else str(sh.last_job_pid),
    "-": _option_letters,
}


def lists_keys(node: Parameter) -> bool:
    """Whether it is `${!name[@]}`, and not an indirection."""
    return node.prefix == "!" and node.subscript in ALL and not node.operator


def is_scalar(node: Parameter) -> bool:
    return node.prefix == "#" or not (node.prefix or node.name in ALL or node.subscript in ALL)


def label(node: Parameter) -> str:
    """The parameter's name in messages."""
    name = node.prefix.strip("#") + node.name
    return name if node.subscript is None else f"{name}[{node.subscript}]"


def unbound(node: Parameter) -> UnboundError:
    sigil = "$" if _NOT_A_NAME.fullmatch(node.name) and not node.prefix else ""
    return UnboundError(f"{sigil}{label(node)}: unbound variable")


def compile_source(node: Parameter) -> Source:
    """A function that gives the value, or None if the parameter is unset."""
    if node.prefix != "!":
        return _direct_source(node.name, node.subscript)
    if node.operator in ALL:
        return lambda sh: Items(_names_starting(sh, node.name), node.operator == "*")
    if lists_keys(node):
        return lambda sh: Items(_keys(sh, node.name), node.subscript == "*")

    def indirect(sh: Shell) -> Value:
        variable = sh.variables.table.get(node.name)
        if variable is not None and variable.target is not None and node.subscript is None:
            target = access.resolve(sh, node.name)
            return target and label(Parameter(target.name, target.subscript))
        location = locate(sh, node)
        return location and _direct_source(location.name, location.subscript)(sh)

    return indirect


def compile_plain(node: Parameter) -> TextExpander:
    """A scalar with no operator. Scripts spend much of their time here."""
    name, source = node.name, compile_source(node)

    def required(sh: Shell) -> str:
        value = source(sh)
        if isinstance(value, str):
            return value
        if sh.options.nounset:
            raise unbound(node)
        return ""

    def variable_text(sh: Shell) -> str:
        variable = sh.variables.table.get(name)
        return required(sh) if variable is None or variable.text is None else variable.text

    return variable_text if node.subscript is None and name.isidentifier() else required


def compile_length(node: Parameter) -> TextExpander:
    if node.name in ALL:
        return lambda sh: str(len(sh.arguments))

    def count(sh: Shell) -> str:
        variable = access.lookup(sh, node.name)
        if sh.options.nounset and (variable is None or not variable.has_value()):
            raise ShellError(f"{node.name}: unbound variable")
        if variable is None or variable.array is None:
            return str(len(access.values_of(variable)))
        return str(len(variable.array.elements))

    source = compile_source(node)

    def measure(sh: Shell) -> str:
        text = source(sh)
        if not isinstance(text, str):
            if sh.options.nounset and (node.subscript is None or not access.lookup(sh, node.name)):
                raise unbound(node)
            return "0"
        return str(len(text if text.isascii() or not sh.counts_bytes() else to_bytes(text)))

    return count if node.subscript in ALL else measure


def locate(sh: Shell, node: Parameter) -> Location | None:
    """The parameter that is meant, after any indirection."""
    if node.prefix != "!":
        return Location(node.name, node.subscript)
    value = _direct_source(node.name, node.subscript)(sh)
    if not value and not isinstance(value, str):
        if node.name.isidentifier() and access.lookup(sh, node.name) is None:
            raise ShellError(f"{label(node)[1:]}: invalid indirect expansion")
        return None
    text = to_text(sh, value)
    location = Location(text) if _NOT_A_NAME.fullmatch(text) else access.parse_reference(text)
    if location is None:
        raise ShellError(f"{text}: invalid variable name")
    return location


def _direct_source(name: str, subscript: str | None) -> Source:
    if name in _SPECIAL:
        return _SPECIAL[name]
    if name.isdigit():
        index = int(name.lstrip("0")[:18] or "0") - 1
        if index < 0:
            return lambda sh: sh.name
        return lambda sh: sh.arguments[index] if index < len(sh.arguments) else None
    if subscript in ALL:
        return lambda sh: Items(access.values_of(access.lookup(sh, name)), subscript == "*")
    return lambda sh: access.read(sh, name, subscript)


def _names_starting(sh: Shell, prefix: str) -> list[str]:
    names = sorted(name for name in sh.variables.table if name.startswith(prefix) and name.isidentifier())
    return [name for name in names if (found := access.stored(sh, Location(name))) and found.has_value()]


def _keys(sh: Shell, name: str) -> list[str]:
    variable = access.lookup(sh, name)
    if variable is None or variable.array is None:
        return ["0"] * len(access.values_of(variable))
    return list(map(str, variable.array.ordered()))
