"""A component as a row of sections, and the custom sections among them."""

from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from witbox_registry.binary.limits import MAX_COMPONENT_SIZE
from witbox_registry.binary.reader import MalformedError, Reader, encode_name, encode_sized
from witbox_registry.errors import WitboxError

MAGIC = b"\0asm"
COMPONENT_HEADER = MAGIC + b"\x0d\0\x01\0"
MODULE_HEADER = MAGIC + b"\x01\0\0\0"


class SectionId(IntEnum):
    CUSTOM = 0
    CORE_MODULE = 1
    CORE_INSTANCE = 2
    CORE_TYPE = 3
    COMPONENT = 4
    INSTANCE = 5
    ALIAS = 6
    TYPE = 7
    CANON = 8
    START = 9
    IMPORT = 10
    EXPORT = 11
    VALUE = 12


class Section(NamedTuple):
    id: int
    start: int
    """Where its id is. Its content begins at `body.position`, and ends with it at `body.end`."""
    body: Reader


def read_sections(reader: Reader, header: bytes = COMPONENT_HEADER) -> Iterator[Section]:
    """The sections of the component, or with `MODULE_HEADER` the core module, that `reader` covers."""
    if not reader.data.startswith(header, reader.position, reader.end):
        raise reader.error("it lacks the right WebAssembly header")
    reader.skip(len(header))
    while not reader.at_end:
        reader.budget.spend()
        start = reader.position
        yield Section(reader.byte(), start, reader.sized())


def encode_section(section_id: int, content: bytes) -> bytes:
    return bytes([section_id]) + encode_sized(content)


def read_component_file(path: Path) -> bytes:
    data = read_wasm_file(path)
    check_component(data, str(path))
    return data


def read_wasm_file(path: Path) -> bytes:
    """The bytes of a component or a core module, unchecked. A file over the limit is refused unread."""
    if path.exists() and not path.is_file():
        raise WitboxError(f"{path} is not a file. Name a component, such as dist/NAME-VERSION.wasm.")
    if path.stat().st_size > MAX_COMPONENT_SIZE:
        raise WitboxError(f"{path} is larger than the limit of {MAX_COMPONENT_SIZE >> 20} MiB.")
    return path.read_bytes()


def check_component(data: bytes, label: str) -> None:
    """Refuse, calling it `label`, whatever isn't a component made of whole sections."""
    if data.startswith(MODULE_HEADER):
        raise WitboxError(
            f"{label} is a core WebAssembly module, not a component. Build it for WASI 0.2, or wrap it "
            "with `wasm-tools component new` or `jco new` and the WASI preview 1 adapter."
        )
    if not data.startswith(MAGIC):
        problem = "isn't a WebAssembly file" if data else "is empty"
        raise WitboxError(f"{label} {problem}. Give a WASI 0.2 component, such as `witbox build` makes.")
    if len(data) >= len(COMPONENT_HEADER) and not data.startswith(COMPONENT_HEADER):
        raise WitboxError(
            f"{label} has an unknown version of the WebAssembly format ({data[4:8].hex(' ')}). "
            "Build it again as a WASI 0.2 component."
        )
    try:
        for section in read_sections(Reader(data)):
            if section.id > max(SectionId):
                raise section.body.unknown("section", section.id)
            if section.id == SectionId.CUSTOM:
                section.body.name()
    except MalformedError as error:
        raise MalformedError(error.problem, label) from None


def _custom_sections(data: bytes, name: str) -> list[Section]:
    return [
        section
        for section in read_sections(Reader(data))
        if section.id == SectionId.CUSTOM and section.body.name() == name
    ]


def custom_section(data: bytes, name: str) -> bytes | None:
    """The payload of the component's own section `name`. Those of nested components don't count."""
    found = _custom_sections(data, name)
    if len(found) > 1:
        # Two readers could each believe a different one.
        raise MalformedError(f"it has {len(found)} sections named {name}")
    return found[0].body.rest() if found else None


def with_custom_section(data: bytes, name: str, payload: bytes) -> bytes:
    """The component with `payload` as its last section, and no other section called `name`."""
    kept, position = [], 0
    for section in _custom_sections(data, name):
        kept.append(data[position : section.start])
        position = section.body.end
    added = encode_section(SectionId.CUSTOM, encode_name(name) + payload)
    return b"".join([*kept, data[position:], added])
