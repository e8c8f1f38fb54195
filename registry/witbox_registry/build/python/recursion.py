"""Making deep recursion in libpython raise RecursionError, where it would exhaust WebAssembly's stack.

CPython measures how deep it is by the stack in linear memory. A C function whose variables all fit in
WebAssembly's own locals takes none of that stack, so it could recurse unseen. We wrap each such function
in one that takes a little.
"""

from witbox_registry.binary.core import CoreModule, CoreSectionId
from witbox_registry.binary.reader import Reader, encode_number, encode_sized, encode_vector
from witbox_registry.binary.sections import (
    COMPONENT_HEADER,
    MODULE_HEADER,
    SectionId,
    encode_section,
    read_sections,
)

_UNSEEN_RECURSION = (
    "_Py_Dealloc",  # CPython puts off freeing the rest of a long chain once the stack is low.
    *("ast2obj_expr", "astfold_expr", "list_richcompare", "tuple_richcompare"),
    "scan_once_unicode",  # JSON's parser.
)
_FRAME = 48
"""CPython allows itself 1 MB, so about 21,000 levels."""

_FUNCTION, _GLOBAL = 0, 3
_FUNCTION_NAMES = 1
_CALL, _LOCAL_GET, _GLOBAL_GET, _GLOBAL_SET, _CONST, _ADD, _SUB, _END = b"\x10\x20\x23\x24\x41\x6a\x6b\x0b"


def with_recursion_checks(component: bytes) -> bytes:
    parts = [COMPONENT_HEADER]
    for section in read_sections(Reader(component)):
        whole = component[section.start : section.body.end]
        if section.id == SectionId.CORE_MODULE and b"scan_once_unicode" in whole:
            whole = encode_section(section.id, _wrapped(section.body.rest()))
        parts.append(whole)
    return b"".join(parts)


def _wrapped(code: bytes) -> bytes:
    """Each wrapper takes its function's index, and the function moves to the end."""
    module = CoreModule.read(Reader(code))
    indexes = _function_indexes(code)
    if not indexes.keys() >= set(_UNSEEN_RECURSION):
        return code
    imports = module.imports()
    imported = sum(entity.kind == _FUNCTION for _, _, entity in imports)
    pointer = [name for _, name, entity in imports if entity.kind == _GLOBAL].index("__stack_pointer")
    types = module.sections[CoreSectionId.FUNCTION].vector(Reader.number)
    bodies = module.sections[CoreSectionId.CODE].vector(lambda reader: reader.sized().rest())
    parameters = module.sections[CoreSectionId.TYPE].vector(_parameter_count)
    for name in _UNSEEN_RECURSION:
        place = indexes[name] - imported
        types.append(types[place])
        bodies.append(bodies[place])
        bodies[place] = _wrapper(imported + len(bodies) - 1, parameters[types[place]], pointer)
    changed: dict[int, bytes] = {
        CoreSectionId.FUNCTION: encode_vector([encode_number(index) for index in types]),
        CoreSectionId.CODE: encode_vector([encode_sized(body) for body in bodies]),
    }
    sections = read_sections(Reader(code), MODULE_HEADER)
    return MODULE_HEADER + b"".join(
        encode_section(one.id, changed.get(one.id, one.body.rest())) for one in sections
    )


def _wrapper(function: int, parameters: int, pointer: int) -> bytes:
    def move(direction: int) -> bytes:
        return bytes([_GLOBAL_GET, pointer, _CONST, _FRAME, direction, _GLOBAL_SET, pointer])

    arguments = b"".join(bytes([_LOCAL_GET, index]) for index in range(parameters))
    call = arguments + bytes([_CALL]) + encode_number(function)
    return encode_vector([]) + move(_SUB) + call + move(_ADD) + bytes([_END])


def _parameter_count(signature: Reader) -> int:
    signature.byte()
    parameters, _ = signature.vector(Reader.byte), signature.vector(Reader.byte)
    return len(parameters)


def _function_indexes(code: bytes) -> dict[str, int]:
    for section in read_sections(Reader(code), MODULE_HEADER):
        reader = section.body
        if section.id == SectionId.CUSTOM and reader.name() == "name":
            while not reader.at_end:
                kind, names = reader.byte(), reader.sized()
                if kind == _FUNCTION_NAMES:
                    return {
                        name: index for index, name in names.vector(lambda one: (one.number(), one.name()))
                    }
    return {}
