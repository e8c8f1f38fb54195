"""Taking exception handling out of a core module, which Emscripten encodes in a way that wasmtime lacks.

Each `try` becomes a plain block without its handlers, and a `throw` traps.
"""

from witbox_registry.binary.instructions import plain_instructions
from witbox_registry.binary.reader import Reader

_UNREACHABLE, _BLOCK, _LOOP, _IF, _TRY, _CATCH, _THROW, _RETHROW = 0, 2, 3, 4, 6, 7, 8, 9
_END, _BRANCH_TABLE, _DELEGATE, _CATCH_ALL = 0x0B, 0x0E, 0x18, 0x19


def without_handlers(body: Reader) -> bytes:
    """One function's locals and code."""
    start = body.position
    body.vector(lambda reader: (reader.number(), reader.byte()))
    kept = bytearray(body.since(start))
    depth, dropping_from = 1, None
    while depth:
        plain = plain_instructions(body)
        opcode, instruction = _control_instruction(body)
        if dropping_from is None:
            kept += plain
            if opcode in (_CATCH, _CATCH_ALL):
                dropping_from = depth
        if opcode in (_BLOCK, _LOOP, _IF, _TRY):
            depth += 1
        elif opcode in (_END, _DELEGATE):
            dropping_from = None if dropping_from == depth else dropping_from
            depth -= 1
        if dropping_from is None:
            kept += instruction
    body.finish()
    return bytes(kept)


def _control_instruction(body: Reader) -> tuple[int, bytes]:
    """Read one, and give its opcode and what takes its place."""
    start = body.position
    opcode = body.byte()
    if opcode == _BRANCH_TABLE:
        for _ in range(body.number() + 1):
            body.number()
    elif opcode in (_BLOCK, _LOOP, _IF, _TRY, _CATCH, _THROW, _RETHROW, _DELEGATE):
        body.number()
    elif opcode not in (_END, _CATCH_ALL):
        raise body.unknown("instruction", opcode)
    if opcode == _TRY:
        return opcode, bytes([_BLOCK]) + body.since(start + 1)
    if opcode in (_THROW, _RETHROW):
        return opcode, bytes([_UNREACHABLE])
    return opcode, bytes([_END]) if opcode == _DELEGATE else body.since(start)
