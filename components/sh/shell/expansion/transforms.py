"""`${name@operator}`, and the escapes of prompts."""

import os
import re
import time
from collections.abc import Callable

from unixkit import dates, escapes, zones
from unixkit.errors import CommandError

from shell.expansion import operators, parameters
from shell.expansion.operators import Edit
from shell.expansion.pieces import Expander, Expansion, Items
from shell.state import access, listing
from shell.state.errors import ShellError
from shell.state.shell import Shell
from shell.state.variables import Variable
from shell.syntax.nodes import Parameter

_PROMPT_ESCAPE = re.compile(r"\\([0-7]{3}|D\{[^}]*\}?|.)", re.DOTALL)
_EXPANDABLE = re.compile(r"[$`\\]")
_PROMPT_TIMES = {"d": "%a %b %d", "t": "%H:%M:%S", "T": "%I:%M:%S", "@": "%I:%M %p", "A": "%H:%M"}
_PROMPT_CONSTANTS = {
    "a": "\a",
    "e": "\x1b",
    "n": "\n",
    "r": "\r",
    "[": "",
    "]": "",
    "$": "#",
    "\\": "\\",
    "u": "root",
    "h": "witbox",
    "H": "witbox",
    "v": "5.2",
    "V": "5.2.15",
    "l": "tty",
    "!": "1",
    "#": "1",
}
_EDITS: dict[str, Edit] = {
    "Q": escapes.quote,
    "E": lambda text: escapes.decode(text, escapes.ANSI_C)[0].partition("\0")[0],
}
_CASE_OPERATORS = {"U": "^^", "u": "^", "L": ",,"}


def format_time(sh: Shell, template: str, seconds: float) -> str:
    try:
        zone = zones.zone_named(sh.variables.environment().get("TZ", "UTC"))
        return dates.format_time(template, int(seconds) * dates.SECOND, zone)
    except CommandError as error:
        raise ShellError(str(error)) from None


def expand_prompt(sh: Shell, prompt: str) -> str:
    return sh.expand_text(_PROMPT_ESCAPE.sub(lambda found: _prompt_escape(sh, found[1]), prompt))


def _prompt_escape(sh: Shell, escape: str) -> str:
    if escape in _PROMPT_CONSTANTS:
        return _PROMPT_CONSTANTS[escape]
    if escape in _PROMPT_TIMES or escape.startswith("D{"):
        return format_time(sh, _PROMPT_TIMES.get(escape) or escape[2:].removesuffix("}") or "%X", time.time())
    if len(escape) == 3:
        return escapes.decode("\\" + escape, escapes.ANSI_C)[0]
    folder, home = sh.text_of("PWD") or sh.directory, sh.text_of("HOME")
    if home and home != "/" and (folder + "/").startswith(home + "/"):
        folder = "~" + folder.removeprefix(home)
    values = {
        "w": folder,
        "W": os.path.basename(folder) or folder,
        "s": os.path.basename(sh.name),
        "j": str(len(sh.jobs)),
    }
    return _EXPANDABLE.sub(r"\\\g<0>", values[escape]) if escape in values else "\\" + escape


def compile_transform(node: Parameter) -> Expander:
    letter = node.operator[1]
    if letter == "P":
        return operators.compile_edit(node, lambda sh: lambda text: expand_prompt(sh, text))
    if letter in _CASE_OPERATORS:
        return operators.compile_edit(node, operators.changing_case(_CASE_OPERATORS[letter], lambda sh: ""))
    if letter in _EDITS:
        return operators.compile_edit(node, lambda sh: _EDITS[letter])
    source, describe = parameters.compile_source(node), _DESCRIPTIONS[letter]

    def expand(sh: Shell) -> Expansion:
        value, location = source(sh), parameters.locate(sh, node)
        if value is None and sh.options.nounset:
            raise parameters.unbound(node)
        location = location and access.resolve(sh, location.name)
        if location is None:
            return ""
        words = describe(location.name, access.stored(sh, location), value)
        return Items(words, value.is_star) if isinstance(value, Items) else " ".join(words)

    return expand


def _each(value: parameters.Value) -> list[str]:
    return [] if value is None else [value] if isinstance(value, str) else value


def _attributes(name: str, variable: Variable | None, value: parameters.Value) -> list[str]:
    count = len(_each(value))
    return [variable.letters()] * max(count, 1) if variable else [""] * count


def _recreation(name: str, variable: Variable | None, value: parameters.Value) -> list[str]:
    if variable is None:
        return ["set", "--", *map(escapes.quote, value)] if value and isinstance(value, Items) else []
    if isinstance(value, Items) and variable.array is not None:
        return listing.declaration(name, variable).split(" ", 2)
    declare = ["declare", "-" + variable.letters()] if variable.letters() else []
    if values := _each(value):
        return [*declare, f"{name}={escapes.quote(values[0])}"]
    return [*declare, name] if declare else []


def _quoted_pairs(name: str, variable: Variable | None, value: parameters.Value) -> list[str]:
    if variable is None or variable.array is None or not isinstance(value, Items):
        return list(map(escapes.quote, _each(value)))
    pairs = variable.array.ordered().items()
    text = " ".join(f"{listing.quoted_key(key)} {escapes.double_quote(item)}" for key, item in pairs)
    return [text + " " * ("A" in variable.letters())] if pairs else []


def _pairs(name: str, variable: Variable | None, value: parameters.Value) -> list[str]:
    if variable is None or variable.array is None or not isinstance(value, Items):
        return list(map(escapes.quote, _each(value)))
    return [str(word) for pair in variable.array.ordered().items() for word in pair]


_DESCRIPTIONS: dict[str, Callable[[str, Variable | None, parameters.Value], list[str]]] = {
    "a": _attributes,
    "A": _recreation,
    "K": _quoted_pairs,
    "k": _pairs,
}
