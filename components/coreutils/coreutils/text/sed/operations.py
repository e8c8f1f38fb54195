"""Turns each command into a closure over the machine."""

from collections.abc import Callable
from functools import cache, partial

from unixkit.errors import CommandError
from unixkit.streams import encode

from coreutils.text.sed.addresses import Range, Test, address_test, pattern_in_use
from coreutils.text.sed.machine import DELETE, FINISH, RESTART, Machine, Operation
from coreutils.text.sed.script import Command, Line, Pattern

_NAMED = dict(zip(b"\\\a\b\f\n\r\t\v", "\\abfnrtv", strict=True))
_UNAMBIGUOUS = [
    "\\" + _NAMED[byte] if byte in _NAMED else chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"
    for byte in range(256)
]


def compile(commands: list[Command], machine: Machine) -> list[Operation]:
    return [_guarded(command, machine) for command in commands]


def _guarded(command: Command, machine: Machine) -> Operation:
    """The command's action, run only on the lines that its addresses choose."""
    if command.name == "r" and command.first == Line(0) and command.last is None:
        return lambda: machine.copy_file(command.text) if machine.reader.number == 1 else None
    span = Range(command.first, command.last, machine) if command.first and command.last else None
    test: Test | None = None
    if command.first:
        test = span.test if span else address_test(command.first, machine)
    action = _substitute(command, machine) if command.name == "s" else _action(command, machine, span)
    otherwise = command.target if command.name == "{" else None
    if test is None:
        return (lambda: otherwise) if command.negated else action
    if command.negated:
        return lambda: otherwise if test() else action()
    return lambda: action() if test() else otherwise


def _action(command: Command, machine: Machine, span: Range | None) -> Operation:
    name, text = command.name, command.text
    if name in _PLAIN:
        return partial(_PLAIN[name], machine)
    if name in _WITH_OPERAND:
        return partial(_WITH_OPERAND[name], machine, command)
    if name == "c":
        return partial(_change, machine, text, span)
    if name in "wW":
        writer = machine.file_writer(text)
        return lambda: writer.write_line(
            *_first_line(machine) if name == "W" else (machine.space, machine.is_terminated)
        )
    return lambda: None  # { : v


def _substitute(command: Command, machine: Machine) -> Operation:
    substitution = command.substitution
    assert substitution
    pattern, prints = substitution.pattern, substitution.prints
    copy = machine.file_writer(command.text) if command.text else None

    @cache
    def replacer(chosen: Pattern) -> Callable[[str], tuple[str, int]]:
        if any(isinstance(part, int) and part > chosen.groups for part in substitution.parts):
            raise CommandError("invalid reference on `s' command's RHS")
        return substitution.replacer(chosen)

    def substitute() -> None:
        machine.space, count = replacer(pattern_in_use(pattern, machine))(machine.space)
        if count:
            machine.has_substituted = True
            if prints:
                _print(machine)
            if copy:
                copy.write_line(machine.space, machine.is_terminated)

    return substitute


def _print(machine: Machine) -> None:
    machine.writer.write_line(machine.space, machine.is_terminated)


def _first_line(machine: Machine) -> tuple[str, bool]:
    line, end, _ = machine.space.partition(machine.end)
    return line, bool(end) or machine.is_terminated


def _delete_first_line(machine: Machine) -> int:
    _, end, machine.space = machine.space.partition(machine.end)
    return RESTART if end else DELETE


def _next(machine: Machine) -> int | None:
    if not machine.reader.has_more():
        return FINISH
    if not machine.quiet:
        _print(machine)
    machine.space = _read_line(machine)
    return None


def _append_next(machine: Machine) -> int | None:
    if not machine.reader.has_more():
        return DELETE if machine.posix else FINISH
    # While a local holds the only reference, CPython can grow the string in place.
    space, machine.space = machine.space, ""
    space += machine.end + _read_line(machine)
    machine.space = space
    return None


def _read_line(machine: Machine) -> str:
    machine.print_appended()
    machine.is_terminated, machine.has_substituted = machine.reader.is_terminated, False
    return machine.reader.take()


def _get(machine: Machine) -> None:
    machine.space, machine.is_terminated = machine.hold, machine.hold_is_terminated


def _append_hold(machine: Machine) -> None:
    machine.space += machine.end + machine.hold
    machine.is_terminated = machine.hold_is_terminated


def _hold(machine: Machine) -> None:
    machine.hold, machine.hold_is_terminated = machine.space, machine.is_terminated


def _append_to_hold(machine: Machine) -> None:
    hold, machine.hold = machine.hold, ""
    hold += machine.end + machine.space
    machine.hold, machine.hold_is_terminated = hold, machine.is_terminated


def _exchange(machine: Machine) -> None:
    machine.space, machine.hold = machine.hold, machine.space
    machine.is_terminated, machine.hold_is_terminated = machine.hold_is_terminated, machine.is_terminated


def _clear(machine: Machine) -> None:
    machine.space = ""


def _change(machine: Machine, text: str, span: Range | None) -> int:
    if not (span and span.is_active):
        _insert(machine, text)
    return DELETE


def _insert(machine: Machine, text: str) -> None:
    if text:
        machine.writer.write_line(text[:-1])


def _append_line_of_file(machine: Machine, command: Command) -> None:
    if line := machine.next_line_of(command.text):
        machine.appended.append(partial(machine.writer.write, line))


def _branch_on_substitution(machine: Machine, command: Command) -> int | None:
    jumps = machine.has_substituted == (command.name == "t")
    machine.has_substituted = False
    return command.target if jumps else None


def _quit(machine: Machine, command: Command) -> int:
    machine.exit_status = (command.number or 0) & 0xFF
    if command.name == "q":
        machine.appended.append(partial(machine.writer.write, ""))  # Ends a line that lacks its end.
        return FINISH
    machine.appended.clear()
    return DELETE


def _transliterate(machine: Machine, command: Command) -> None:
    machine.space = machine.space.translate(command.table)


def _list(machine: Machine, command: Command) -> None:
    width = machine.line_length if command.number is None else command.number
    row = ""
    for byte in encode(machine.space):
        if width and len(row) + len(_UNAMBIGUOUS[byte]) >= width:
            machine.writer.write(row + "\\\n")
            row = ""
        row += _UNAMBIGUOUS[byte]
    machine.writer.write_line(row + "$")


_PLAIN: dict[str, Callable[[Machine], int | None]] = {
    "=": lambda machine: machine.writer.write_line(str(machine.reader.number)),
    "d": lambda machine: DELETE,
    "D": _delete_first_line,
    "F": lambda machine: machine.writer.write_line(machine.reader.name),
    "g": _get,
    "G": _append_hold,
    "h": _hold,
    "H": _append_to_hold,
    "n": _next,
    "N": _append_next,
    "p": _print,
    "P": lambda machine: machine.writer.write_line(*_first_line(machine)),
    "x": _exchange,
    "z": _clear,
}
_WITH_OPERAND: dict[str, Callable[[Machine, Command], int | None]] = {
    "a": lambda machine, command: machine.appended.append(partial(machine.writer.write, command.text)),
    "b": lambda machine, command: command.target,
    "i": lambda machine, command: _insert(machine, command.text),
    "l": _list,
    "q": _quit,
    "Q": _quit,
    "r": lambda machine, command: machine.appended.append(partial(machine.copy_file, command.text)),
    "R": _append_line_of_file,
    "t": _branch_on_substitution,
    "T": _branch_on_substitution,
    "y": _transliterate,
}
