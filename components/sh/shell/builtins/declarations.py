"""`declare`, `local`, `export`, `readonly` and `unset`."""

import re
from dataclasses import dataclass

from shell.builtins.arguments import USAGE_STATUS, parse_options
from shell.execution.assignments import ArrayArgument
from shell.execution.functions import define
from shell.execution.tracing import trace_assignment
from shell.execution.traps import leave
from shell.expansion.words import compile_elements
from shell.state import access, listing
from shell.state.access import Element, Location
from shell.state.arrays import AssociativeArray, IndexedArray
from shell.state.errors import FatalError, ShellError, VariableError
from shell.state.shell import Shell
from shell.state.variables import (
    CAPITALIZED,
    EXPORTED,
    FLAGS,
    LOWER,
    NAMEREF,
    READONLY,
    TEMPORARY,
    UNASSIGNED,
    UPPER,
    Variable,
)
from shell.syntax import printer
from shell.syntax.parser import Parser
from shell.syntax.scanner import ParseError
from shell.syntax.words import NAME, is_name

_OPERAND = re.compile(rf"({NAME})(?:\[(.*?)\])?(?:(\+?=)(.*))?", re.DOTALL)
_CASES = LOWER | UPPER | CAPITALIZED


@dataclass(slots=True)
class _Request:
    command: str
    on: str = ""
    off: str = ""
    level: int | None = None
    """The scope to declare in. None is wherever the variable already is."""

    @property
    def only_marks(self) -> bool:
        return self.command in ("export", "readonly")


def _flags(letters: str) -> int:
    return sum([flag for letter, flag in FLAGS.items() if letter in letters]) if letters else 0


def declare(sh: Shell, arguments: list[str], command: str = "declare") -> int:
    """Set or show variables and their attributes."""
    request = _Request(command)
    while arguments and arguments[0].startswith(("-", "+")) and len(arguments[0]) > 1:
        word = arguments.pop(0)
        if word == "--":
            break
        if unknown := word[1:].lstrip("aAcfFgiIlnprtux"):
            raise ShellError(f"{word[0]}{unknown[0]}: invalid option", USAGE_STATUS)
        request.on += word[1:] * (word[0] == "-")
        request.off += word[1:] * (word[0] == "+")
    level = sh.variables.function_level
    request.level = 0 if "g" in request.on else level or None
    return _carry_out(sh, request, arguments)


def local(sh: Shell, arguments: list[str]) -> int:
    """Make variables that belong to the current function and those that it calls."""
    if not sh.variables.function_level:
        raise ShellError("can only be used in a function")
    if _declare_plain_locals(sh, arguments):
        return 0
    if "-" in arguments:
        sh.saved_options = sh.saved_options or sh.options.copy()
        arguments = [argument for argument in arguments if argument != "-"]
        if not arguments:
            return 0
    return declare(sh, arguments, "local")


def _declare_plain_locals(sh: Shell, arguments: list[str]) -> bool:
    """The usual `local a b=1`, which hides nothing with attributes. Otherwise do nothing, and say so."""
    variables, level = sh.variables, sh.variables.function_level
    operands = [argument.partition("=") for argument in arguments if type(argument) is str]
    if not arguments or len(operands) < len(arguments) or sh.options.allexport or sh.shopt.localvar_inherit:
        return False
    for name, _, _ in operands:
        outer = variables.table.get(name)
        if not is_name(name) or (outer is not None and (outer.flags or outer.level >= level)):
            return False
    for name, equals, text in operands:
        variable = variables.writable(name, level)
        if equals:
            variable.text = text
    return True


def export(sh: Shell, arguments: list[str]) -> int:
    """Pass variables, or with -f functions, to the commands that run later."""
    options, operands = parse_options(arguments, "fnpaA")
    kinds = "".join(letter for letter in options if letter in "faA")
    request = (
        _Request("export", kinds, "x") if "n" in options and operands else _Request("export", kinds + "x")
    )
    return _carry_out(sh, request, operands)


def readonly(sh: Shell, arguments: list[str]) -> int:
    """Forbid changes to variables, or with -f to functions."""
    options, operands = parse_options(arguments, "fpaA")
    return _carry_out(sh, _Request("readonly", "".join(options).replace("p", "") + "r"), operands)


def _carry_out(sh: Shell, request: _Request, operands: list[str]) -> int:
    if "f" in request.on or "F" in request.on:
        return _declare_functions(sh, request, operands)
    if not operands:
        _list_variables(sh, request)
        return 0
    status = 0
    for operand in operands:
        try:
            (_show if "p" in request.on else _declare)(sh, request, operand)
        except FatalError:
            raise
        except ShellError as error:
            is_own = not isinstance(error, VariableError) or not request.only_marks
            sh.complain(f"{request.command}: {error}" if is_own else str(error))
            status = 1
    if status and request.only_marks and sh.options.posix and not sh.tested:
        leave(sh, status)
    return status


def _show(sh: Shell, request: _Request, name: str) -> None:
    variable = access.stored(sh, Location(name))
    if variable is None or (request.command == "local" and variable.level != request.level):
        raise ShellError(f"{name}: not found")
    sh.write(listing.declaration(name, variable) + "\n")


def _list_variables(sh: Shell, request: _Request) -> None:
    wanted = set(request.on) - set("pg")
    if not request.on and request.command == "declare":
        list_all(sh)
        return
    lines = []
    for name in sorted(filter(is_name, sh.variables.table)):
        variable = access.stored(sh, Location(name))
        if variable is None or (request.command == "local" and variable.level != request.level):
            continue
        letters, kinds = set(variable.letters()), wanted & set("aA")
        if kinds <= letters and (wanted == kinds or (wanted - kinds) & letters):
            line = listing.declaration(name, variable)
            if sh.options.posix and request.only_marks:
                line = f"{request.command} {line.split(' ', 2)[2]}"
            lines.append(line + "\n")
    sh.write("".join(lines))


def list_all(sh: Shell) -> None:
    """Every variable and function, as `set` shows them."""
    variables = [
        (name, access.stored(sh, Location(name))) for name in sorted(filter(is_name, sh.variables.table))
    ]
    lines = [listing.assignment(name, found) for name, found in variables if found and found.has_value()]
    if not sh.options.posix:
        lines += [
            printer.function_source(name, sh.functions[name].code.tree) for name in sorted(sh.functions)
        ]
    sh.write("".join(line + "\n" for line in lines))


def _declare(sh: Shell, request: _Request, operand: str) -> None:
    found = _OPERAND.fullmatch(operand)
    if not found or (request.only_marks and found[2] is not None):
        raise ShellError(f"`{operand}': not a valid identifier")
    name, subscript, equals, text = found.groups()
    assigns = bool(equals) or isinstance(operand, ArrayArgument)
    if "n" in request.on:
        _check_reference(sh, name, subscript, text if equals == "=" else None)
    location = _locate(sh, request, name, subscript)
    variable = _prepare(sh, request, location, assigns)
    _set_attributes(request, location, variable, request.on if assigns or not request.only_marks else "")
    if isinstance(operand, ArrayArgument):
        access.store_array(sh, location, operand.elements, operand.append)
    elif equals and _is_quoted_array(request, location, variable, text):
        elements = _parse_elements(sh, text, variable)
        access.store_array(sh, location._replace(subscript=None), elements, equals == "+=")
    elif equals:
        if sh.options.xtrace and request.only_marks:
            trace_assignment(sh, name + equals, text)
        access.store(sh, location, text, equals == "+=")
    if "r" in request.on:
        variable.flags |= READONLY
    if "x" in request.on:
        sh.variables.export(variable)
    # After `name=value export name`, the value outlasts the command.
    if variable.flags & TEMPORARY and ("x" in request.on or "r" in request.on):
        sh.variables.make_lasting(location.name)


def _is_quoted_array(request: _Request, location: Location, variable: Variable, text: str) -> bool:
    if variable.array is None or not text.startswith("(") or not text.endswith(")"):
        return False
    return "a" in request.on or "A" in request.on or not (request.only_marks or location.subscript)


def _check_reference(sh: Shell, name: str, subscript: str | None, target: str | None) -> None:
    if subscript is not None:
        raise ShellError(f"{name}[{subscript}]: reference variable cannot be an array")
    if target is not None and not access.parse_reference(target):
        raise ShellError(f"`{target}': invalid variable name for name reference")
    if target == name and not sh.variables.function_level:
        raise ShellError(f"{name}: nameref variable self references not allowed")


def _locate(sh: Shell, request: _Request, name: str, subscript: str | None) -> Location:
    """Follow a name reference, unless it is itself being declared, or hidden by a new local variable."""
    variable = sh.variables.table.get(name)
    follows = variable is not None and variable.target is not None and "n" not in request.on + request.off
    if (
        follows
        and variable
        and request.level in (None, variable.level)
        and (target := access.resolve(sh, name))
    ):
        return target._replace(subscript=subscript or target.subscript)
    if request.level and variable and variable.level > request.level:  # In `name=value eval 'local name'`.
        return Location(name, subscript, variable.level)
    return Location(name, subscript, request.level)


def _prepare(sh: Shell, request: _Request, location: Location, assigns: bool) -> Variable:
    name, _, level = location
    variables = sh.variables
    outer = variables.table.get(name) if level is None else variables.find(name, level)
    is_new = outer is None or (level is not None and outer.level != level)
    if outer and outer.flags & READONLY:
        changes = assigns or "r" in request.off or "n" in request.on
        if outer.level == 0 if is_new else changes:
            raise VariableError(f"{name}: readonly variable")
    variable = variables.writable(name, level)
    if is_new and outer:
        variable.flags = outer.flags & EXPORTED
        if outer.flags & TEMPORARY or "I" in request.on or sh.shopt.localvar_inherit:
            variable.text, variable.array = outer.text, outer.array and outer.array.copy()
            variable.flags = outer.flags & ~(READONLY | TEMPORARY | NAMEREF)
        if variable.flags & EXPORTED:
            variables.export(variable)
    if level:
        variable.flags &= ~TEMPORARY
    return variable


def _set_attributes(request: _Request, location: Location, variable: Variable, kinds: str) -> None:
    name = location.name
    if variable.array is not None and ("a" in request.off or "A" in request.off):
        raise ShellError(f"{name}: cannot destroy array variables in this way")
    if "A" in kinds or "a" in kinds or location.subscript is not None:
        _make_array(name, variable, kinds)
    on, off = _flags(request.on) & ~(READONLY | EXPORTED), _flags(request.off)
    if on & _CASES:
        off |= _CASES & ~on if (on & _CASES).bit_count() == 1 else _CASES
    if on & NAMEREF and not variable.flags & NAMEREF:
        if variable.array is not None:
            raise ShellError(f"{name}: reference variable cannot be an array")
        if variable.text is not None and not access.parse_reference(variable.text):
            raise ShellError(f"`{variable.text}': invalid variable name for name reference")
        variable.text, variable.target = None, variable.text
    elif off & variable.flags & NAMEREF:
        variable.text, variable.target = variable.target, None
    variable.flags = (variable.flags | on) & ~off


def _make_array(name: str, variable: Variable, kinds: str) -> None:
    if "A" in kinds and isinstance(variable.array, IndexedArray):
        raise ShellError(f"{name}: cannot convert indexed to associative array")
    if "a" in kinds and "A" not in kinds and isinstance(variable.array, AssociativeArray):
        raise ShellError(f"{name}: cannot convert associative to indexed array")
    if variable.array is None:
        variable.flags |= UNASSIGNED if variable.text is None else 0
        if "A" in kinds:
            variable.array = AssociativeArray({} if variable.text is None else {"0": variable.text})
            variable.text = None
        else:
            access.as_indexed(variable)


def _parse_elements(sh: Shell, text: str, variable: Variable) -> list[Element]:
    """An array's value may also come quoted, as `declare -p` once printed it."""
    parser = Parser(text[1:])
    try:
        elements = parser.array_elements()
    except ParseError as error:
        raise ShellError(str(error)) from None
    return compile_elements(elements)(sh, isinstance(variable.array, AssociativeArray))


def _declare_functions(sh: Shell, request: _Request, names: list[str]) -> int:
    if any("=" in name and name not in sh.functions for name in names):
        raise ShellError("cannot use `-f' to make functions")
    on, off = _flags(request.on), _flags(request.off)
    status = 0
    for name in names or sorted(sh.functions):
        function = sh.functions.get(name)
        if function is None:
            if request.only_marks or "p" in request.on:
                sh.complain(
                    f"{request.command}: {name}: {'not found' if 'p' in request.on else 'not a function'}"
                )
            status = 1
        elif names and (on or off):
            define(sh, name, function._replace(flags=(function.flags | on) & ~(off & ~READONLY)))
        elif not on or function.flags & on:
            heading = f"declare -f{Variable(None, function.flags).letters()} {name}\n"
            if "F" not in request.on:
                sh.write(printer.function_source(name, function.code.tree) + "\n")
                sh.write(heading if function.flags and (not names or "p" in request.on) else "")
            elif names and sh.shopt.extdebug:
                sh.write(f"{name} {function.line} {function.file}\n")
            else:
                sh.write(name + "\n" if names and "p" not in request.on else heading)
    return status


def unset(sh: Shell, arguments: list[str]) -> int:
    """Remove variables, elements of arrays, or with -f functions."""
    options, names = parse_options(arguments, "fvn")
    if "f" in options and "v" in options:
        raise ShellError("cannot simultaneously unset a function and a variable")
    status = 0
    for name in names:
        try:
            _unset(sh, name, options)
        except FatalError:
            raise
        except ShellError as error:
            sh.complain(f"unset: {error}")
            status = 1
    return status


def _unset(sh: Shell, name: str, options: dict[str, str]) -> None:
    location = access.parse_reference(name)
    if "f" in options or (not options and name not in sh.variables.table and name in sh.functions):
        if name in sh.functions and sh.functions[name].flags & READONLY:
            raise ShellError(f"{name}: cannot unset: readonly function")
        define(sh, name, None)
    elif location is None:
        if "v" in options:
            raise ShellError(f"`{name}': not a valid identifier")
    elif "n" in options:
        if name in sh.variables.table and sh.variables.table[name].flags & NAMEREF:
            access.unset(sh, location)
    else:
        target = access.resolve(sh, location.name) or location
        access.unset(sh, target._replace(subscript=location.subscript or target.subscript))
