"""Reading, assigning and unsetting variables, through name references, subscripts and attributes."""

import re
from typing import NamedTuple

from unixkit.escapes import single_quote, to_bytes, to_text

from shell.state import special
from shell.state.arrays import Array, AssociativeArray, IndexedArray
from shell.state.errors import EvaluationError, ShellError, UnwindingError, VariableError
from shell.state.shell import Shell
from shell.state.variables import (
    CAPITALIZED,
    DYNAMIC,
    INTEGER,
    LOWER,
    NAMEREF,
    READONLY,
    TEMPORARY,
    UNASSIGNED,
    UPPER,
    Variable,
)
from shell.syntax.arithmetic import wrap
from shell.syntax.words import NAME

_MAX_NAME_REFERENCES = 8
_BALANCED = re.compile(r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\\'"])*""", re.DOTALL)
_REFERENCE = re.compile(rf"({NAME})(?:\[(.+)\])?", re.DOTALL)


class Location(NamedTuple):
    name: str
    subscript: str | None = None
    level: int | None = None
    """The scope, if not the one in which the name is visible."""


class Element(NamedTuple):
    """An expanded word of `name=( ... )`."""

    value: str
    key: str | None = None
    append: bool = False


def parse_reference(text: str) -> Location | None:
    """`name` or `name[subscript]`."""
    found = _REFERENCE.fullmatch(text)
    return Location(found[1], found[2]) if found else None


def resolve(sh: Shell, name: str) -> Location | None:
    """Where a name leads through name references, or None if they go in a circle."""
    start, subscript = name, None
    for _ in range(_MAX_NAME_REFERENCES):
        variable = sh.variables.table.get(name)
        if variable is None or variable.target is None or subscript is not None:
            return Location(name, subscript)
        name, bracket, rest = variable.target.partition("[")
        subscript = rest[:-1] if bracket else None
        if name == start:
            break
    sh.complain(f"warning: {start}: circular name reference")
    return Location(start, subscript, 0) if sh.variables.table[start].level else None


def stored(sh: Shell, location: Location) -> Variable | None:
    name, _, level = location
    variable = sh.variables.table.get(name) if level is None else sh.variables.find(name, level)
    return special.computed(sh, name, variable) if variable and variable.flags & DYNAMIC else variable


def lookup(sh: Shell, name: str) -> Variable | None:
    """The variable that a name stands for, only to be read."""
    variable = sh.variables.table.get(name)
    if variable is None or not variable.flags & (NAMEREF | DYNAMIC):
        return variable
    location = resolve(sh, name)
    if location is None or location.subscript is None:
        return location and stored(sh, location)
    return Variable(_element(sh, location.name, stored(sh, location), location.subscript))


def read(sh: Shell, name: str, subscript: str | None = None) -> str | None:
    variable = lookup(sh, name)
    if subscript is None:
        return None if variable is None else variable.scalar()
    return _element(sh, name, variable, subscript)


def values_of(variable: Variable | None) -> list[str]:
    if variable is None or variable.array is None:
        return [] if variable is None or variable.text is None else [variable.text]
    return list(variable.array.ordered().values())


def is_set(sh: Shell, reference: str) -> bool:
    """The test `-v`."""
    if reference.isdecimal():
        return int(reference[:18]) <= len(sh.arguments)
    location = parse_reference(reference)
    if location is None:
        return False
    if location.subscript in ("@", "*") and not is_associative(sh, location.name):
        return bool(values_of(lookup(sh, location.name)))
    return read(sh, location.name, _prefer_literal_key(sh, location)) is not None


def _prefer_literal_key(sh: Shell, location: Location) -> str | None:
    """In `unset "map[$key]"` the key is already expanded, and its own quotes and `$` mean nothing."""
    variable, subscript = lookup(sh, location.name), location.subscript
    if not (subscript and variable and isinstance(variable.array, AssociativeArray)):
        return subscript
    is_literal = subscript in variable.array.elements or not _BALANCED.fullmatch(subscript)
    return single_quote(subscript) if is_literal else subscript


def is_associative(sh: Shell, name: str) -> bool:
    variable = lookup(sh, name)
    return variable is not None and isinstance(variable.array, AssociativeArray)


def _element(sh: Shell, name: str, variable: Variable | None, subscript: str) -> str | None:
    array = None if variable is None else variable.array
    if isinstance(array, AssociativeArray):
        key = sh.expand_key(subscript)
        if not key:
            sh.complain(f"{name}: bad array subscript")
        return array.elements.get(key)
    if subscript in ("@", "*"):
        return " ".join(values_of(variable))
    index = sh.expand_index(subscript)
    if index < 0 and (array is None or (index := index + array.end) < 0):
        sh.complain(f"{name}: bad array subscript")
        return None
    if array is None:
        return variable.text if variable and not index else None
    return array.elements.get(index)


def assign(sh: Shell, name: str, value: str, subscript: str | None = None, append: bool = False) -> None:
    variable = sh.variables.table.get(name)
    if variable is None or variable.target is None:
        store(sh, Location(name, subscript), value, append)
    else:
        store(sh, _destination(sh, name, subscript), value, append)


def set_text(sh: Shell, name: str, value: str) -> None:
    """`assign`, with a short cut for a variable that has no attributes."""
    variables = sh.variables
    variable = variables.table.get(name)
    if (
        variable is not None
        and variable.owner is variables.owner
        and not variable.flags
        and variable.array is None
        and not sh.options.allexport
    ):
        variable.text = value
    else:
        assign(sh, name, value)


def set_number(sh: Shell, name: str, number: int) -> None:
    """The same for a number, which arithmetic then needn't parse again."""
    variable = sh.variables.table.get(name)
    if (
        variable is not None
        and variable.text is variable.number_text
        and variable.owner is sh.variables.owner
        and variable.flags in (0, INTEGER)
        and not sh.options.allexport
    ):
        variable.number = number
        variable.text = variable.number_text = f"{number}"
    else:
        set_text(sh, name, text := str(number))
        if variable is not None and variable.text is text:
            variable.number, variable.number_text = number, text


def assign_reference(sh: Shell, reference: str, value: str) -> None:
    """Assign to a builtin's argument, which may have a subscript."""
    location = parse_reference(reference)
    if location is None:
        raise ShellError(f"`{reference}': not a valid identifier")
    assign(sh, location.name, value, location.subscript)


def _destination(sh: Shell, name: str, subscript: str | None) -> Location:
    location = resolve(sh, name)
    if location is None:
        raise VariableError(f"{name}: circular name reference")
    if subscript is not None and location.subscript is not None:
        raise VariableError(f"`{location.name}[{location.subscript}]': not a valid identifier")
    return location if subscript is None else location._replace(subscript=subscript)


def changeable(sh: Shell, name: str, level: int | None = None) -> Variable:
    variable = sh.variables.writable(name, level)
    if variable.flags & READONLY:
        raise VariableError(f"{name}: readonly variable")
    return variable


def store(sh: Shell, location: Location, value: str, append: bool = False) -> None:
    """Assign to a location itself, even if it is a name reference."""
    name, subscript, level = location
    if subscript == "":
        raise VariableError(f"{name}[]: bad array subscript")
    variable = changeable(sh, name, level)
    if name == special.POSIX_SWITCH:
        sh.options.posix = True
    if variable.flags & DYNAMIC and special.absorb(sh, name, subscript, value):
        return
    if isinstance(variable.array, AssociativeArray):
        key = "0" if subscript is None else sh.expand_key(subscript)
        _store_key(sh, name, variable, variable.array, Element(value, key, append))
    elif subscript is not None or variable.array is not None:
        if subscript in ("@", "*"):
            raise VariableError(f"{name}[{subscript}]: bad array subscript")
        index = 0 if subscript is None else sh.expand_index(subscript)
        _store_index(sh, name, variable, as_indexed(variable), index, Element(value, subscript, append))
    elif variable.flags & NAMEREF:
        target = (variable.target or "") + value if append else value
        if not parse_reference(target):
            raise VariableError(f"`{target}': not a valid identifier")
        variable.target = target
    else:
        variable.text = _convert(sh, variable.flags, variable.text if append else None, value)
        if sh.options.allexport:
            sh.variables.export(variable)


def as_indexed(variable: Variable) -> IndexedArray:
    """Make a scalar the first element of an array."""
    if not isinstance(variable.array, IndexedArray):
        variable.array = IndexedArray(() if variable.text is None else [variable.text])
        variable.text = variable.target = None
        variable.flags &= ~NAMEREF
    return variable.array


def _store_key(sh: Shell, name: str, variable: Variable, array: AssociativeArray, element: Element) -> None:
    value, key, append = element
    if not key:
        raise VariableError(f"{name}[]: bad array subscript")
    array.set(key, _convert(sh, variable.flags, array.elements.get(key) if append else None, value))
    variable.flags &= ~UNASSIGNED


def _store_index(
    sh: Shell, name: str, variable: Variable, array: IndexedArray, index: int, element: Element
) -> int:
    value, key, append = element
    if index < 0 and (index := index + array.end) < 0:
        raise VariableError(f"{name}[{key}]: bad array subscript")
    array.set(index, _convert(sh, variable.flags, array.elements.get(index) if append else None, value))
    variable.flags &= ~UNASSIGNED
    return index


def rejoined(text: str) -> str:
    """Bytes that came one at a time may form a character together."""
    return to_text(to_bytes(text))


def _convert(sh: Shell, flags: int, previous: str | None, value: str) -> str:
    """What is stored for a value, given the attributes and what it is appended to."""
    if flags & INTEGER:
        try:
            return str(wrap(sh.evaluate(previous) + sh.evaluate(value)) if previous else sh.evaluate(value))
        except EvaluationError as error:
            raise UnwindingError(str(error)) from None
    if previous:
        value = previous + value if value.isascii() else rejoined(previous + value)
    if flags & (LOWER | UPPER | CAPITALIZED):
        return value.lower() if flags & LOWER else value.upper() if flags & UPPER else value.capitalize()
    return value


def assign_array(sh: Shell, name: str, elements: list[Element], append: bool = False) -> None:
    store_array(sh, _destination(sh, name, None), elements, append)


def set_array(sh: Shell, name: str, values: list[str]) -> None:
    """Make a variable an indexed array of these values."""
    if is_associative(sh, name):
        raise ShellError(f"{name}: not an indexed array")
    assign_array(sh, name, list(map(Element, values)))


def store_array(sh: Shell, location: Location, elements: list[Element], append: bool = False) -> None:
    name, subscript, level = location
    if subscript is not None:
        raise VariableError(f"{name}[{subscript}]: cannot assign list to array member")
    variable = changeable(sh, name, level)
    if variable.flags & DYNAMIC and special.is_computed(name):
        return
    variable.flags &= ~UNASSIGNED
    if isinstance(variable.array, AssociativeArray):
        _fill_associative(sh, name, variable, variable.array, elements, append)
        return
    array = as_indexed(variable)
    if not append:
        array = variable.array = IndexedArray()
    index = array.end
    for element in elements:
        try:
            position = index if element.key is None else sh.evaluate(element.key)
            index = _store_index(sh, name, variable, array, position, element) + 1
        except VariableError as error:
            sh.report(error)


def _fill_associative(
    sh: Shell, name: str, variable: Variable, old: AssociativeArray, elements: list[Element], append: bool
) -> None:
    array = variable.array = old if append else AssociativeArray()
    if elements and elements[0].key is None:  # Keys and values take turns.
        words = [value if key is None else f"[{key}]={value}" for value, key, _ in elements] + [""]
        elements = [Element(value, key) for key, value in zip(words[::2], words[1::2], strict=False)]
    for element in elements:
        if element.key is None:
            sh.complain(f"{name}: {element.value}: must use subscript when assigning associative array")
        elif not element.key:
            sh.complain(f"{name}[]: bad array subscript")
        else:
            if element.append:  # To what was there before this assignment.
                array.set(element.key, old.elements.get(element.key, ""))
            _store_key(sh, name, variable, array, element)


def unset(sh: Shell, location: Location) -> None:
    name, subscript, level = location
    variables = sh.variables
    variable = variables.table.get(name)
    if variable is None:
        return
    if variable.flags & READONLY:
        raise ShellError(f"{name}: cannot unset: readonly variable")
    if name == special.POSIX_SWITCH:
        sh.options.posix = False
    if subscript is not None and variable.array is not None:
        array = variables.writable(name, level).array
        assert array
        _unset_element(sh, array, _prefer_literal_key(sh, location) or subscript)
    elif subscript is not None and (subscript in ("@", "*") or sh.expand_index(subscript)):
        raise ShellError(f"{name}: not an array variable")
    elif _stays_local(sh, variable):
        variable = variables.writable(name)
        variable.text = variable.array = variable.target = None
        variable.flags = 0
    else:
        variables.remove(name)


def _stays_local(sh: Shell, variable: Variable) -> bool:
    """Unset by the function that made it, a local variable goes on hiding the caller's."""
    if not variable.level or variable.flags & TEMPORARY:
        return False
    return variable.level >= sh.variables.function_level or sh.shopt.localvar_unset


def _unset_element(sh: Shell, array: Array, subscript: str) -> None:
    if isinstance(array, AssociativeArray):
        array.remove(sh.expand_key(subscript))
    elif subscript in ("@", "*"):
        array.elements, array.end = {}, 0
    else:
        index = sh.expand_index(subscript)
        if index < 0 and (index := index + array.end) < 0:
            raise ShellError(f"[{subscript}]: bad array subscript")
        array.remove(index)
