"""Checking a component's code without compiling it, so that damage is found before anyone runs it."""

from collections.abc import Iterator

from witbox_registry.binary import limits
from witbox_registry.binary.reader import MalformedError, Reader
from witbox_registry.binary.sections import SectionId, read_sections
from witbox_registry.errors import WitboxError


def validate_code(component: bytes, label: str) -> None:
    """Raise `WitboxError` unless each of the component's core modules is one that a sandbox can compile."""
    try:
        modules = list(_core_modules(Reader(component), 0))
    except MalformedError as error:
        raise MalformedError(error.problem, label) from None
    for module in modules:
        validate_module(module, label)


def validate_module(module: bytes, label: str) -> None:
    import wasmtime

    config = wasmtime.Config()
    config.wasm_threads = config.wasm_memory64 = False  # As in a sandbox.
    config.parallel_compilation = False  # Its pool of threads would not survive a fork.
    try:
        wasmtime.Module.validate(wasmtime.Engine(config), module)
    except wasmtime.WasmtimeError as error:
        raise WitboxError(
            f"{label} has invalid code: {' '.join(str(error).split())}. Build or download it again."
        ) from None


def _core_modules(component: Reader, depth: int) -> Iterator[bytes]:
    if depth > limits.NESTING:
        raise component.error(f"it nests more than {limits.NESTING} deep")
    for section in read_sections(component):
        if section.id == SectionId.CORE_MODULE:
            yield section.body.rest()
        elif section.id == SectionId.COMPONENT:
            yield from _core_modules(section.body, depth + 1)
