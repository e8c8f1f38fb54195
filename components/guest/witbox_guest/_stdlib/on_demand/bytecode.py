"""Turning a function's code into a generator's, for CPython 3.14.

Each call `f(x)` becomes, in effect:

    (yield from twin(x)) if (twin := pausable(f)) is not None else f(x)

The function's start and each loop's end gain `if is_turn_over(): yield`, and a `for` loop calls
`before_next(iterator)` before it takes each item. Lines and columns stay as they were, so tracebacks don't
change. InternalDocs in CPython's source describes the tables of locations and of handlers.
"""

import opcode
from collections.abc import Callable, Iterator
from itertools import accumulate, groupby
from types import CodeType
from typing import NamedTuple

_OP = opcode.opmap
_CACHES: dict[str, int] = opcode._inline_cache_entries  # type: ignore[attr-defined]
_JUMPS = {opcode.opname[number] for number in opcode.hasjrel}
_GENERATOR, _ALREADY_PAUSES = 0x20, 0x20 | 0x80 | 0x200
_MAX_UNITS = 1 << 16
"""A jump has one prefix, so it reaches no further."""
_EXTRA_STACK = 4
_LONG_LOCATION, _NO_LOCATION = 0xF0, 0xF8

Position = tuple[int | None, int | None, int | None, int | None]


class _Instruction(NamedTuple):
    """Places count two-byte units. They include an instruction's prefixes and its cache."""

    name: str
    argument: int
    start: int
    end: int


def as_generator(
    code: CodeType,
    pausable: Callable[[object], object],
    is_turn_over: Callable[[], bool] | None = None,
    before_next: Callable[[object], None] | None = None,
) -> CodeType | None:
    """None if the code is a generator or a coroutine already, or is too long."""
    if code.co_flags & _ALREADY_PAUSES:
        return None
    snippets = _Snippets(len(code.co_consts), takes_turns=bool(is_turn_over), prepares=bool(before_next))
    instructions = list(_decode(code.co_code))
    pieces = [snippets.replacing(each) for each in instructions]
    starts = [0, *accumulate(len(piece) // 2 for piece in pieces)]
    if starts[-1] >= _MAX_UNITS:
        return None
    moved = dict(zip([*(each.start for each in instructions), instructions[-1].end], starts, strict=True))
    for index, each in enumerate(instructions):
        if each.name in _JUMPS:
            target = each.end + (-each.argument if "BACKWARD" in each.name else each.argument)
            jump = _jump(each.name, abs(moved[target] - moved[each.end]))
            pieces[index] = pieces[index][: -len(jump)] + jump
    positions = list(code.co_positions())
    spans = ((positions[each.start], moved[each.end] - moved[each.start]) for each in instructions)
    return code.replace(
        co_code=b"".join(pieces),
        co_consts=(*code.co_consts, None, pausable, is_turn_over, before_next),
        co_flags=code.co_flags | _GENERATOR,
        co_stacksize=code.co_stacksize + _EXTRA_STACK,
        co_exceptiontable=bytes(_moved_handlers(code.co_exceptiontable, moved)),
        co_linetable=bytes(_location_table(spans, code.co_firstlineno)),
    )


class _Snippets:
    def __init__(self, first_constant: int, *, takes_turns: bool, prepares: bool) -> None:
        none, self._pausable, is_turn_over, before_next = (
            _op("LOAD_CONST", first_constant + n) for n in range(4)
        )
        relay = _op("YIELD_VALUE", 1) + _op("RESUME", 2)
        loop_length = _units(_op("SEND") + relay) + 1
        relay += _op("JUMP_BACKWARD_NO_INTERRUPT", loop_length)
        self._yield_from = none + _op("SEND", _units(relay)) + relay + _op("END_SEND")
        pause = none + _op("YIELD_VALUE") + _op("RESUME", 1) + _op("POP_TOP")
        check = is_turn_over + _op("PUSH_NULL") + _op("CALL") + _op("POP_JUMP_IF_FALSE", _units(pause))
        self._turn = check + pause if takes_turns else b""
        prepare = before_next + _op("COPY", 2) + self._call(_op("CALL"), 2) + _op("POP_TOP")
        self._before_jump = {"JUMP_BACKWARD": self._turn, "FOR_ITER": prepare if prepares else b""}

    def replacing(self, instruction: _Instruction) -> bytes:
        name, argument = instruction.name, instruction.argument
        if name in _JUMPS:
            return self._before_jump.get(name, b"") + _jump(name, 0)
        same = _op(name, argument)
        if name == "RESUME":
            return _op("RETURN_GENERATOR") + _op("POP_TOP") + same + self._turn
        depth = {"CALL": argument + 2, "CALL_KW": argument + 3, "CALL_FUNCTION_EX": 4}.get(name)
        return same if depth is None else self._call(same, depth)

    def _call(self, call: bytes, depth: int) -> bytes:
        """`depth` is how far down the stack the function lies."""
        look_up = self._pausable + _op("COPY", depth + 1) + _op("CALL") + _op("COPY", 1)
        plain = _op("POP_TOP") + call
        twin = _op("SWAP", depth + 1) + plain + self._yield_from + _op("JUMP_FORWARD", _units(plain))
        return look_up + _op("POP_JUMP_IF_NONE", _units(twin)) + twin + plain


def _decode(code: bytes) -> Iterator[_Instruction]:
    start = place = argument = 0
    while 2 * place < len(code):
        name, argument = opcode.opname[code[2 * place]], argument << 8 | code[2 * place + 1]
        place += 1 + _CACHES.get(name, 0)
        if name != "EXTENDED_ARG":
            yield _Instruction(name, argument, start, place)
            start, argument = place, 0


def _op(name: str, argument: int = 0) -> bytes:
    prefix = _op("EXTENDED_ARG", argument >> 8) if argument > 0xFF else b""
    return prefix + bytes([_OP[name], argument & 0xFF]) + bytes(2 * _CACHES.get(name, 0))


def _jump(name: str, distance: int) -> bytes:
    """It is as long whatever the distance, so the code can be laid out before distances are known."""
    return _op("EXTENDED_ARG", distance >> 8) + _op(name, distance & 0xFF)


def _units(code: bytes) -> int:
    return len(code) // 2


def _moved_handlers(table: bytes, moved: dict[int, int]) -> Iterator[int]:
    numbers, number = [], 0
    for byte in table:
        number = number << 6 | byte & 0x3F
        if not byte & 0x40:
            numbers.append(number)
            number = 0
    for start, length, target, depth in zip(*[iter(numbers)] * 4, strict=True):
        entry = [moved[start], moved[start + length] - moved[start], moved[target], depth]
        first, *rest = (byte for each in entry for byte in _marked(_digits(each)[::-1]))
        yield from (0x80 | first, *rest)


def _location_table(spans: Iterator[tuple[Position, int]], line: int) -> Iterator[int]:
    for (first, last, column, end_column), group in groupby(spans, key=lambda span: span[0]):
        for left in range(sum(units for _, units in group), 0, -8):
            yield (_NO_LOCATION if first is None else _LONG_LOCATION) | min(left, 8) - 1
            if first is not None:
                step, line = abs(first - line) << 1 | (first < line), first
                columns = (0 if each is None else each + 1 for each in (column, end_column))
                for number in (step, (last or first) - first, *columns):
                    yield from _marked(_digits(number))


def _digits(number: int) -> list[int]:
    """In base 64, the lowest first."""
    return [number] if number < 64 else [number & 0x3F, *_digits(number >> 6)]


def _marked(digits: list[int]) -> list[int]:
    """All but the last say that more follow."""
    return [digit | 0x40 for digit in digits[:-1]] + digits[-1:]
