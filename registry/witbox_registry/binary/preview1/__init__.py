"""Wrapping a WASI preview 1 program as a WASI 0.2 command.

The program's module goes in beside an adapter that answers its imports with calls to WASI 0.2. The .wat files
here are that adapter. The usual one needs wasm-tools to be linked in, turns every failing exit status into
1, and keeps its state in the program's own memory.
"""

import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from witbox_registry.binary.core import CoreModule, CoreSectionId, Signature
from witbox_registry.binary.marks import READS_PWD
from witbox_registry.binary.reader import MalformedError, Reader
from witbox_registry.binary.sections import (
    MODULE_HEADER,
    SectionId,
    check_component,
    encode_section,
    read_sections,
    read_wasm_file,
)
from witbox_registry.binary.validation import validate_module
from witbox_registry.errors import WitboxError

_Import = tuple[str, Signature]

_PREVIEW1 = "wasi_snapshot_preview1"
_ADAPTER = ("adapter", "descriptors", "paths", "process")
_CORE_INSTANCES = ("heap", "program", "window")
_ADVICE = "Build it as a command for wasm32-wasip1, or as a WASI 0.2 component."


def read_as_component(path: Path) -> bytes:
    """The component in a file, or the one that wraps the program there."""
    component = as_component(read_wasm_file(path), str(path))
    check_component(component, str(path))
    return component


def as_component(data: bytes, label: str, *, reads_pwd: bool = False) -> bytes:
    """Wrap a core module, and leave anything else as it is.

    `reads_pwd` says that the program takes its working directory from the variable PWD.
    """
    if not data.startswith(MODULE_HEADER):
        return data
    from wasmtime import wat2wasm

    validate_module(data, label)
    adapter = "".join(map(_text, _ADAPTER))
    offered = CoreModule.read(Reader(bytes(wat2wasm(f"(module {adapter})")))).exported_functions()
    del offered["run"]
    try:
        used = _checked_imports(CoreModule.read(Reader(data)), offered, label)
        program = _with_numbered_imports(data)
    except MalformedError as error:
        raise type(error)(error.problem, label) from None
    wrapper = bytes(wat2wasm(_wrapper(adapter, used, reads_pwd)))
    gap = next(section for section in read_sections(Reader(wrapper)) if section.id == SectionId.CORE_MODULE)
    return wrapper[: gap.start] + encode_section(SectionId.CORE_MODULE, program) + wrapper[gap.body.end :]


def _checked_imports(program: CoreModule, offered: dict[str, Signature], label: str) -> list[_Import]:
    signatures, used = program.signatures(), []
    for module, name, entity in program.imports():
        if module != _PREVIEW1 or name not in offered:
            raise WitboxError(
                f"{label} is a core WebAssembly module that imports {name[:80]!a} from {module[:80]!a}, "
                f"which is not part of WASI preview 1. {_ADVICE}"
            )
        if not entity.is_function or signatures[entity.signature or 0] != offered[name]:
            raise WitboxError(f"{label} imports {name} with another type than WASI preview 1's. {_ADVICE}")
        used.append((name, offered[name]))
    if program.exported_functions().get("_start") != Signature((), ()):
        raise WitboxError(f"{label} is a core WebAssembly module with no `_start` function to run. {_ADVICE}")
    if not program.exports_memory("memory"):
        raise WitboxError(f"{label} is a core WebAssembly module that doesn't export its `memory`. {_ADVICE}")
    return used


def _with_numbered_imports(module: bytes) -> bytes:
    """Go imports some functions twice, and a module inside a component may not."""
    for section in read_sections(Reader(module), MODULE_HEADER):
        if section.id == CoreSectionId.IMPORT:
            imports = encode_section(section.id, CoreModule.read(Reader(module)).numbered_imports("stubs"))
            return module[: section.start] + imports + module[section.body.end :]
    return module


def _wrapper(adapter: str, used: list[_Import], reads_pwd: bool) -> str:
    """The component, with an empty module in the program's place.

    The program imports the adapter's functions, and the adapter needs the program's memory. So the program
    is given stubs that call through a table, which is filled last.
    """
    stubs = (_stub(place, signature) for place, (_, signature) in enumerate(used))
    targets = (
        f'(import "adapter" "{name}" (func ${name} {signature}))' for name, signature in dict(used).items()
    )
    return f"""(component
        {_text("imports")}
        (core module $program)
        {_text("memories")}
        (core module $stubs
            (import "heap" "clear" (func $clear))
            (table (export "table") {len(used)} funcref)
            {" ".join(stubs)})
        (core module $adapter {adapter})
        (core module $filler
            (import "stubs" "table" (table {len(used)} funcref))
            {" ".join(targets)}
            (elem (i32.const 0) func {" ".join(f"${name}" for name, _ in used)}))

        (core instance $stubs (instantiate $stubs (with "heap" (instance $heap))))
        (core instance $program (instantiate $program (with "stubs" (instance $stubs))))
        (core instance $window (instantiate $window (with "program" (instance $program))))
        {" ".join(_adapter_instance(adapter))}
        (core instance (instantiate $filler
            (with "stubs" (instance $stubs)) (with "adapter" (instance $adapter))))

        (func $run (result (result)) (canon lift (core func $adapter "run")))
        (instance $command (export "run" (func $run)))
        (export "wasi:cli/run@0.2.12" (instance $command))
        {f'(instance $mark) (export "{READS_PWD}" (instance $mark))' if reads_pwd else ""})"""


def _stub(place: int, signature: Signature) -> str:
    arguments = " ".join(f"(local.get {index})" for index in range(len(signature.parameters)))
    call = f"(call_indirect {signature} {arguments} (i32.const {place}))"
    return f'(func (export "{place}") {signature} (call $clear) {call})'


def _adapter_instance(adapter: str) -> Iterator[str]:
    """Lower each function of WASI 0.2 that the adapter imports, and instantiate it with them."""
    exports: dict[str, list[str]] = {}
    for number, (group, name) in enumerate(re.findall(r'\(import "(.+?)" "(.+?)"', adapter)):
        if group not in _CORE_INSTANCES:
            lowering = f'lower (func ${group} "{name}") (memory $memory) (realloc $realloc)'
            definition = f"resource.drop ${name}" if group == "drop" else lowering
            yield f"(core func $f{number} (canon {definition}))"
            exports.setdefault(group, []).append(f'(export "{name}" (func $f{number}))')
    instances = {name: f"${name}" for name in _CORE_INSTANCES}
    instances |= {group: " ".join(functions) for group, functions in exports.items()}
    arguments = " ".join(f'(with "{name}" (instance {instance}))' for name, instance in instances.items())
    yield f"(core instance $adapter (instantiate $adapter {arguments}))"


def _text(name: str) -> str:
    return files(__name__).joinpath(f"{name}.wat").read_text("utf-8")
