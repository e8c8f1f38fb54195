"""The canonical section. Only a lift matters to a component's type, but the rest must be stepped over."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from witbox_registry.binary.reader import Reader
from witbox_registry.binary.value_types import read_result

Options: TypeAlias = dict[int, int | None]
"""Each option's code, with its index if it has one."""

MEMORY, REALLOC, POST_RETURN = 3, 4, 5

_LIFT = 0x00
_BARE_OPTIONS = frozenset([0, 1, 2, 6, 9])
_OPTIONS_WITH_INDEX = frozenset([MEMORY, REALLOC, POST_RETURN, 7, 8])


@dataclass(frozen=True)
class Lift:
    """A core function, made into one of the component's."""

    label: str
    """Where it is in the file. A function has no name until it is exported, so it goes by this."""
    core_function: int
    options: Options
    type_index: int


def _option(reader: Reader) -> tuple[int, int | None]:
    code = reader.byte()
    if code not in _OPTIONS_WITH_INDEX | _BARE_OPTIONS:
        raise reader.unknown("canonical option", code)
    return code, reader.number() if code in _OPTIONS_WITH_INDEX else None


def _options(reader: Reader) -> Options:
    return dict(reader.vector(_option))


_number = Reader.number

# Lowering, resources, and the built-ins of async components, which are read so as to be refused by name.
_OPERANDS: dict[int, tuple[Callable[[Reader], object], ...]] = {
    0x01: (_number, _number, _options),
    0x09: (read_result, _options),
    **dict.fromkeys([0x05, 0x08, 0x0D, 0x1E, 0x1F, 0x22, 0x23, 0x24, 0x25, 0x26], ()),
    **dict.fromkeys([0x02, 0x03, 0x04, 0x06, 0x07, 0x0C, 0x0E, 0x13, 0x14, 0x15, 0x1A, 0x1B], (_number,)),
    **dict.fromkeys([0x0A, 0x0B, 0x11, 0x12, 0x18, 0x19, 0x20, 0x21, 0x27], (_number, _number)),
    **dict.fromkeys([0x0F, 0x10, 0x16, 0x17], (_number, _options)),
    **dict.fromkeys([0x1C, 0x1D], (_options,)),
}


def read_lift(reader: Reader) -> Lift | None:
    """Read one entry. Any but a lift defines a core function, and gives None."""
    opcode = reader.byte()
    if opcode == _LIFT:
        reader.skip(1)
        return Lift(str(reader.position), reader.number(), _options(reader), reader.number())
    if opcode not in _OPERANDS:
        raise reader.unknown("built-in, from after WASI 0.2", opcode)
    for read in _OPERANDS[opcode]:
        read(reader)
    return None
