"""What lasts from one run to the next, as JSON. It goes into users' snapshots, so old versions must load."""

import json
import os
from contextlib import suppress
from typing import Any

from shell.execution.functions import parse_function
from shell.state.arrays import AssociativeArray, IndexedArray
from shell.state.shell import Function, Shell
from shell.state.variables import DYNAMIC, FLAGS, UNASSIGNED, Variable
from shell.syntax import printer

VERSION = 1


def fingerprint(sh: Shell) -> tuple[object, ...]:
    """A value that is equal to a later one only if there is nothing new to save.

    It compares variables by identity, so it has the shell copy each one before its next change.
    """
    sh.variables.owner = object()
    tables = (sh.variables.table, sh.functions, sh.aliases, sh.traps, vars(sh.options), vars(sh.shopt))
    return *[table.copy() for table in tables], sh.arguments, sh.directory, sh.directory_stack, sh.umask


class Saver:
    """Encodes only the variables and functions that changed since the last time."""

    def __init__(self) -> None:
        self._encoded: dict[tuple[str, str], tuple[object, str]] = {}

    def save(self, sh: Shell) -> str:
        previous, self._encoded = self._encoded, {}

        def table(kind: str, entries: dict[str, Any], encode: Any) -> str:
            members = []
            for name, entry in entries.items():
                known = previous.get((kind, name))
                if known is None or known[0] is not entry:
                    known = entry, f"{json.dumps(name)}:{json.dumps(encode(entry))}"
                self._encoded[kind, name] = known
                members.append(known[1])
            return f'"{kind}":{{{",".join(members)}}}'

        rest = {
            "version": VERSION,
            "aliases": sh.aliases,
            "traps": sh.traps,
            "options": vars(sh.options),
            "shopt": vars(sh.shopt),
            "arguments": sh.arguments,
            "directory": sh.directory,
            "directory_stack": sh.directory_stack,
            "umask": sh.umask,
        }
        variables = table("variables", sh.variables.table, _encode_variable)
        return f"{json.dumps(rest)[:-1]},{variables},{table('functions', sh.functions, _encode_function)}}}"


def _encode_variable(variable: Variable) -> dict[str, object]:
    value: object = variable.text if variable.target is None else variable.target
    if variable.array is not None and variable.has_value():
        value = variable.array.elements
    return {"attributes": variable.letters(), "value": value, "special": bool(variable.flags & DYNAMIC)}


def _encode_function(function: Function) -> dict[str, object]:
    return {
        "source": printer.function_source("", function.code.tree),
        "attributes": Variable(None, function.flags).letters(),
        "file": function.file,
        "line": function.line,
    }


def restore(sh: Shell, text: str) -> None:
    """Take up a saved state, or raise `ValueError`."""
    try:
        state = json.loads(text)
        if state["version"] > VERSION:
            raise ValueError(f"the shell's state has version {state['version']}, and needs a newer std:sh")
        _apply(sh, state)
    except (KeyError, TypeError, AttributeError, json.JSONDecodeError) as error:
        raise ValueError(f"the shell's state is damaged: {error!r}") from None


def _apply(sh: Shell, state: Any) -> None:
    sh.variables = type(sh.variables)()
    sh.variables.table = {name: _decode_variable(entry) for name, entry in state["variables"].items()}
    sh.functions = {name: _decode_function(name, entry) for name, entry in state["functions"].items()}
    sh.aliases, sh.traps = _texts(state["aliases"]), _texts(state["traps"])
    for switches, saved in ((sh.options, state["options"]), (sh.shopt, state["shopt"])):
        for name, value in saved.items():
            switches.switch(name, bool(value))
    sh.arguments = list(map(str, state["arguments"]))
    sh.directory_stack = list(map(str, state["directory_stack"]))
    sh.umask = int(state["umask"]) & 0o777
    os.umask(sh.umask)
    with suppress(OSError):  # If the folder is gone, the shell stays where it started.
        os.chdir(state["directory"])
        sh.directory, sh.real_directory = state["directory"], os.getcwd()


def _texts(table: Any) -> dict[str, str]:
    return {name: str(text) for name, text in table.items()}


def _flags(attributes: str) -> int:
    return sum(flag for letter, flag in FLAGS.items() if letter in attributes)


def _decode_variable(entry: Any) -> Variable:
    attributes, value = entry["attributes"], entry["value"]
    variable = Variable(None, _flags(attributes) | DYNAMIC * bool(entry["special"]))
    if "A" in attributes:
        variable.array = AssociativeArray(_texts(value or {}))
    elif "a" in attributes:
        variable.array = IndexedArray()
        for index, element in _texts(value or {}).items():
            variable.array.set(int(index), element)
    elif value is not None:
        variable.text, variable.target = (None, str(value)) if "n" in attributes else (str(value), None)
    if variable.array is not None and value is None:
        variable.flags |= UNASSIGNED
    return variable


def _decode_function(name: str, entry: Any) -> Function:
    code = parse_function(entry["source"])
    if code is None:
        raise ValueError(f"the shell's state is damaged: function {name} doesn't parse")
    return Function(code, str(entry["file"]), int(entry["line"]), _flags(entry["attributes"]))
