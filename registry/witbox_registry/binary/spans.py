"""Extra exports through which a host passes a function's bytes as places in the guest's memory.

wasmtime's C API spends 32 bytes on each item of a list, and refuses a list of a few million. But to the
guest a `list<u8>` is just an address and a length, exactly as a `tuple<u32, u32>`, a *span*, is. So the
same core function can be lifted again with spans in its type, and the host can copy the bytes itself.
The result must stay where it is until then, so a call is split into these steps:

    allocate   the function's `realloc`, to make room for an argument
    call       the function. If its result has bytes, this gives only the result's address
    read       the result at that address
    release    the function's `post-return`, if it has one
"""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, TypeAlias

from witbox_registry.binary import definitions
from witbox_registry.binary.canon import MEMORY, POST_RETURN, REALLOC, Lift, Options, read_lift
from witbox_registry.binary.definitions import CoreAlias, Sort
from witbox_registry.binary.evaluate import Evaluation, Instance, Scope, Value
from witbox_registry.binary.reader import Reader, encode_name, encode_number, encode_vector
from witbox_registry.binary.sections import MODULE_HEADER, SectionId, encode_section, read_sections
from witbox_registry.binary.value_types import PRIMITIVES
from witbox_registry.binary.world import read_world
from witbox_registry.errors import WitboxError
from witbox_registry.wit import types

Step: TypeAlias = Literal["allocate", "call", "read", "release"]

SPAN = types.Tuple((types.U32, types.U32))

_CORE_FUNCTION, _CORE_MEMORY = 0, 2
_CODES = {primitive: bytes([code]) for code, primitive in PRIMITIVES.items()}
_IDENTITY = MODULE_HEADER + bytes.fromhex("01060160017f017f 03020100 07050101660000 0a06010400 20000b")
"""`(module (func (export "f") (param i32) (result i32) local.get 0))`"""


def step_name(interface: str | None, function: str, step: Step) -> str:
    """The name of one of a function's extra exports."""
    return f"witbox-{step}-x{hashlib.sha256(f'{interface}#{function}'.encode()).hexdigest()[:16]}"


def has_bytes(whole: types.Type | types.Function | None) -> bool:
    return whole is not None and types.BYTES in types.walk(whole)


def with_spans(given: types.Type) -> types.Type:
    """The type with a span in place of each `list<u8>`."""
    match given:
        case types.BYTES:
            return SPAN
        case types.List(item) | types.Option(item):
            return type(given)(with_spans(item))
        case types.Tuple(items):
            return types.Tuple(tuple(map(with_spans, items)))
        case types.Result(ok, err):
            return types.Result(ok and with_spans(ok), err and with_spans(err))
        case types.Record(fields):
            return types.Record(tuple(replace(field, type=with_spans(field.type)) for field in fields))
        case types.Variant(cases):
            return types.Variant(tuple((case, payload and with_spans(payload)) for case, payload in cases))
    return given


def span_exports(data: bytes) -> bytes:
    """The sections to append to a component, or to its skeleton. Most components need none.

    A function gets them if it has bytes and no handles, and the outermost component lifts it.
    """
    try:
        wanted = list(_functions_with_bytes(read_world(data)))
    except WitboxError:
        return b""  # If it is broken, the compiler will say how.
    if not wanted:
        return b""
    outline = definitions.read_component(Reader(data))
    root = Evaluation().run(outline.definitions, None, {})
    appendix = _Appendix(data, outline, root)
    for interface, function in wanted:
        if lift := appendix.lifts.get(_label(root.exports, interface, function.name)):
            appendix.add_steps(interface, function, lift)
    return b"".join(appendix.sections)


def _functions_with_bytes(world: types.World) -> Iterator[tuple[str | None, types.Function]]:
    for name, member in world.exports.items():
        is_interface = isinstance(member, types.Interface)
        for function in member.functions.values() if isinstance(member, types.Interface) else [member]:
            is_plain = not any(
                isinstance(part, types.Handle | types.Unsupported) for part in types.walk(function)
            )
            if is_plain and has_bytes(function):
                yield name if is_interface else None, function


def _label(exports: Instance, interface: str | None, name: str) -> str:
    """That of the lift behind an exported function. A WIT package's functions have none."""
    value: Value = exports
    for step in filter(None, [interface, name]):
        value = value[step].value if isinstance(value, dict) and step in value else None
    return value.name if isinstance(value, types.Function) else ""


class _Appendix:
    """Definitions that follow a component's own, and so go on counting where its index spaces end."""

    def __init__(self, data: bytes, outline: definitions.Component, root: Scope) -> None:
        self.sections: list[bytes] = []
        aliases = [item for item in outline.definitions if isinstance(item, CoreAlias)]
        memories = [alias.name for alias in aliases if alias.kind == _CORE_MEMORY]
        entries: list[Lift | None] = []
        self._modules, self._instances = root.size(Sort.CORE_MODULE), 0
        for section in read_sections(Reader(data)):
            if section.id == SectionId.CANON:
                entries += section.body.vector(read_lift)
            elif section.id == SectionId.CORE_MODULE:
                self._modules += 1
            elif section.id == SectionId.CORE_INSTANCE:
                self._instances += section.body.number()
        # A host finds a memory only by this name.
        found = [index for index, name in enumerate(memories) if name == "memory"]
        self.lifts = {lift.label: lift for lift in entries if lift and lift.options.get(MEMORY) in found}
        self._identity = entries.count(None) + sum(alias.kind == _CORE_FUNCTION for alias in aliases)
        self._sizes = {sort: root.size(sort) for sort in (Sort.TYPE, Sort.FUNCTION)}
        self._types = dict(_CODES)

    def add_steps(self, interface: str | None, function: types.Function, lift: Lift) -> None:
        def add(
            step: Step, core: int, options: Options, *given: types.Type, result: types.Type | None
        ) -> None:
            lifted = self._lift(core, options, self._function_type(given, result))
            self._export(step_name(interface, function.name, step), Sort.FUNCTION, lifted)

        if not self.sections:
            self._define_identity()
        options, address = lift.options, types.U32
        parameters = [with_spans(parameter.type) for parameter in function.parameters]
        if (realloc := options.get(REALLOC)) is not None:
            add("allocate", realloc, {}, *[types.U32] * 4, result=address)
        if function.result is None or not has_bytes(function.result):
            add("call", lift.core_function, options, *parameters, result=function.result)
            return
        kept = {code: index for code, index in options.items() if code != POST_RETURN}
        add("call", lift.core_function, kept, *parameters, result=address)
        add("read", self._identity, kept, address, result=with_spans(function.result))
        if (post_return := options.get(POST_RETURN)) is not None:
            add("release", post_return, {}, address, result=None)

    def _define_identity(self) -> None:
        self.sections.append(encode_section(SectionId.CORE_MODULE, _IDENTITY))
        self._append(SectionId.CORE_INSTANCE, b"\0" + encode_number(self._modules) + b"\0")
        self._append(SectionId.ALIAS, b"\0\0\x01" + encode_number(self._instances) + encode_name("f"))

    def _append(self, section: SectionId, entry: bytes) -> None:
        self.sections.append(encode_section(section, encode_vector([entry])))

    def _define(self, section: SectionId, sort: Sort, entry: bytes) -> int:
        self._append(section, entry)
        self._sizes[sort] += 1
        return self._sizes[sort] - 1

    def _export(self, name: str, sort: Sort, index: int) -> int:
        entry = b"\0" + encode_name(name) + bytes([sort.value]) + encode_number(index) + b"\0"
        return self._define(SectionId.EXPORT, sort, entry)

    def _lift(self, core_function: int, options: Options, type_index: int) -> int:
        spelled = [bytes([code]) + (b"" if at is None else encode_number(at)) for code, at in options.items()]
        entry = b"\0\0" + encode_number(core_function) + encode_vector(spelled) + encode_number(type_index)
        return self._define(SectionId.CANON, Sort.FUNCTION, entry)

    def _function_type(self, parameters: tuple[types.Type, ...], result: types.Type | None) -> int:
        named = [encode_name(f"p{place}") + self._type(given) for place, given in enumerate(parameters)]
        outcome = b"\x01\0" if result is None else b"\0" + self._type(result)
        return self._define(SectionId.TYPE, Sort.TYPE, b"\x40" + encode_vector(named) + outcome)

    def _type(self, given: types.Type) -> bytes:
        """How other definitions refer to a type. An export may use a record or the like only by name."""
        if given not in self._types:
            index = self._define(SectionId.TYPE, Sort.TYPE, self._definition(given))
            if isinstance(given, types.Record | types.Variant | types.Enum | types.Flags):
                index = self._export(f"witbox-type-x{index}", Sort.TYPE, index)
            self._types[given] = _signed(index)
        return self._types[given]

    def _optional(self, given: types.Type | None) -> bytes:
        return b"\0" if given is None else b"\x01" + self._type(given)

    def _definition(self, given: types.Type) -> bytes:
        match given:
            case types.List(item):
                return b"\x70" + self._type(item)
            case types.Option(item):
                return b"\x6b" + self._type(item)
            case types.Tuple(items):
                return b"\x6f" + encode_vector([self._type(item) for item in items])
            case types.Result(ok, err):
                return b"\x6a" + self._optional(ok) + self._optional(err)
            case types.Record(fields):
                return b"\x72" + encode_vector(
                    [encode_name(one.name) + self._type(one.type) for one in fields]
                )
            case types.Variant(cases):
                spelled = [encode_name(case) + self._optional(payload) + b"\0" for case, payload in cases]
                return b"\x71" + encode_vector(spelled)
        assert isinstance(given, types.Enum | types.Flags)
        code, labels = (b"\x6d", given.cases) if isinstance(given, types.Enum) else (b"\x6e", given.labels)
        return code + encode_vector([encode_name(label) for label in labels])


def _signed(index: int) -> bytes:
    """As a signed number, since the primitive types are the negative ones."""
    *head, last = encode_number(index)
    return bytes([*head, last | 0x80, 0] if last & 0x40 else [*head, last])
