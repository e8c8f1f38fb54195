"""The guest's Python, as requirements and wheels' tags see it."""

import re
from collections.abc import Iterable

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag

from witbox_registry.wheels.pins import SOURCES, Source

PYTHON = "3.14.0"
EXTENSION_SUFFIX = ".cpython-314-wasm32-wasi.so"
C_EXTENSION_SUFFIX = EXTENSION_SUFFIX.removesuffix(".so") + ".c"
MARKERS = {
    "implementation_name": "cpython",
    "implementation_version": PYTHON,
    "os_name": "posix",
    "platform_machine": "wasm32",
    "platform_python_implementation": "CPython",
    "platform_release": "0.0.0",
    "platform_system": "wasi",
    "platform_version": "0.0.0",
    "python_full_version": PYTHON,
    "python_version": "3.14",
    "sys_platform": "wasi",
}

USUAL_TAGS: dict[Source, str] = {
    "pure": "py3-none-any",
    "wasi": "cp314-cp314-wasi_0_0_0_wasm32",
    "pyodide": "cp314-cp314-pyemscripten_2026_0_wasm32",
    "linux": "cp314-cp314-linux_x86_64",
}

_UP_TO_OURS = r"(\d|1[0-4])"
_ANY_ABI = rf"(py3{_UP_TO_OURS}?|cp314)-none"
_OUR_ABI = rf"({_ANY_ABI}|cp314-cp314|cp3{_UP_TO_OURS}-abi3)"
_TAGS: dict[Source, str] = {
    "pure": rf"{_ANY_ABI}-any",
    "wasi": rf"{_OUR_ABI}-(wasi_\d+_\d+_\d+_wasm32|wasm32_wasi)",
    "pyodide": rf"{_OUR_ABI}-(pyemscripten|pyodide)_2026_0_wasm32",
    # Only its Python files are kept, so a wheel for an earlier Python does as well.
    "linux": rf"(py3|cp3){_UP_TO_OURS}?-\w+-(many|musl)?linux\w+",
}


def source_of(tags: Iterable[Tag]) -> Source | None:
    """The kind of a wheel that has these tags. None if the guest has no use for it."""
    found = (source for tag in tags for source, pattern in _TAGS.items() if re.fullmatch(pattern, str(tag)))
    return min(found, key=SOURCES.index, default=None)


def runs_on_guest(requires_python: str | None) -> bool:
    try:
        return PYTHON in SpecifierSet(requires_python or "")
    except InvalidSpecifier:
        return True  # As pip has it.
