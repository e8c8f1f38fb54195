"""Getting extension modules that use exception handling through componentize-py, whose runtime lacks it.

It is given a stand-in for each, with the same functions and data, in which a `throw` traps. A snapshot leaves
code as it is, so the real code can then be put back in the finished component.
"""

from collections.abc import Iterable

from witbox_registry.binary.core import CoreModule, CoreSectionId
from witbox_registry.binary.instructions import plain_instructions
from witbox_registry.binary.reader import MalformedError, Reader, encode_number, encode_sized, encode_vector
from witbox_registry.binary.sections import (
    COMPONENT_HEADER,
    MODULE_HEADER,
    SectionId,
    encode_section,
    read_sections,
)

_UNREACHABLE, _BLOCK, _LOOP, _IF, _THROW, _THROW_REF, _END = 0x00, 0x02, 0x03, 0x04, 0x08, 0x0A, 0x0B
_BRANCH_TABLE, _SELECT, _TRY_TABLE, _REF_NULL = 0x0E, 0x1C, 0x1F, 0xD0
_EXNREF, _FUNCREF = b"\x69", b"\x70"
_BEFORE_TAGS = range(CoreSectionId.GLOBAL)


def uses_exceptions(module: bytes) -> bool:
    return CoreSectionId.TAG in CoreModule.read(Reader(module)).sections


def stand_in(module: bytes) -> bytes:
    """The module with no tags or handlers, and with funcref wherever it had exnref."""
    parts = [MODULE_HEADER]
    for section in read_sections(Reader(module), MODULE_HEADER):
        if section.id == CoreSectionId.TYPE:
            parts.append(encode_section(section.id, encode_vector(section.body.vector(_signature))))
        elif section.id == CoreSectionId.CODE:
            parts.append(encode_section(section.id, encode_vector(section.body.vector(_function))))
        elif section.id != CoreSectionId.TAG:
            parts.append(module[section.start : section.body.end])
    return b"".join(parts)


def with_real_code(component: bytes, pairs: Iterable[tuple[bytes, bytes]]) -> bytes:
    """`pairs` has each module, and the stand-in for it that went into `component`."""
    waiting = {_code_of(Reader(substitute)): module for module, substitute in pairs}
    if not waiting:
        return component
    parts, found = [COMPONENT_HEADER], set()
    for section in read_sections(Reader(component)):
        start, end = section.body.position, section.body.end
        if section.id == SectionId.CORE_MODULE and (code := _code_of(section.body)) in waiting:
            parts.append(encode_section(section.id, _restored(component[start:end], waiting[code])))
            found.add(code)
        else:
            parts.append(component[section.start : end])
    if found != waiting.keys():
        raise MalformedError("componentize-py changed the code of a module that uses exceptions")
    return b"".join(parts)


def _code_of(module: Reader) -> bytes:
    code = CoreModule.read(module).sections.get(CoreSectionId.CODE)
    return code.rest() if code else b""


def _restored(linked: bytes, module: bytes) -> bytes:
    real = {
        section.id: module[section.start : section.body.end]
        for section in read_sections(Reader(module), MODULE_HEADER)
        if section.id in (CoreSectionId.TYPE, CoreSectionId.TAG, CoreSectionId.CODE)
    }
    parts = [MODULE_HEADER]
    for section in read_sections(Reader(linked), MODULE_HEADER):
        if section.id not in _BEFORE_TAGS:
            parts.append(real.pop(CoreSectionId.TAG, b""))
        parts.append(real.get(section.id) or linked[section.start : section.body.end])
    return b"".join(parts)


def _signature(reader: Reader) -> bytes:
    form, parameters, results = reader.byte(), reader.vector(_type), reader.vector(_type)
    return bytes([form]) + encode_vector(parameters) + encode_vector(results)


def _type(reader: Reader) -> bytes:
    """A value's type, or a block's."""
    start = reader.position
    reader.number()
    return _FUNCREF if reader.since(start) == _EXNREF else reader.since(start)


def _function(section: Reader) -> bytes:
    body = section.sized()
    code = bytearray(encode_vector(body.vector(lambda one: encode_number(one.number()) + _type(one))))
    while not body.at_end:
        code += plain_instructions(body)
        code += _instruction(body)
    return encode_sized(bytes(code))


def _instruction(body: Reader) -> bytes:
    """Read one, and give what takes its place."""
    start = body.position
    opcode = body.byte()
    if opcode in (_BLOCK, _LOOP, _IF, _REF_NULL):
        return bytes([opcode]) + _type(body)
    if opcode == _SELECT:
        return bytes([opcode]) + encode_vector(body.vector(_type))
    if opcode == _TRY_TABLE:
        block = bytes([_BLOCK]) + _type(body)
        for _ in range(body.number()):
            if body.byte() < 2:  # `catch` and `catch_ref` name a tag before their label.
                body.number()
            body.number()
        return block
    if opcode in (_THROW, _THROW_REF):
        if opcode == _THROW:
            body.number()
        return bytes([_UNREACHABLE])
    if opcode == _BRANCH_TABLE:
        for _ in range(body.number() + 1):
            body.number()
    elif opcode != _END:
        raise body.unknown("instruction", opcode)
    return body.since(start)
