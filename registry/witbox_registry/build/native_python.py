"""Building the `python` command again, with a sandbox's extension modules linked in."""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from witbox_registry.atomic import locked, write_atomically
from witbox_registry.build import source_digest
from witbox_registry.build.python import make_component, recorded_requirements
from witbox_registry.build.python.componentize import toolchain_digest
from witbox_registry.build.settings import read_settings
from witbox_registry.build.sources import digest_of
from witbox_registry.home import COMPONENTS, cache_folder
from witbox_registry.manifest import read_package_file
from witbox_registry.names import Digest
from witbox_registry.progress import Progress
from witbox_registry.store import Package
from witbox_registry.wheels import pyodide
from witbox_registry.wheels.pins import pins_table
from witbox_registry.wheels.target import EXTENSION_SUFFIX
from witbox_registry.wheels.wheel import Wheel, with_dependencies

_EARLY_IMPORTS = {
    "numpy": ("numpy", "numpy.fft", "numpy.linalg", "numpy.ma", "numpy.random"),
    "pandas": ("pandas", "pandas.io.formats.csvs", "pandas.io.formats.string", "pandas.core.methods.to_dict"),
    "pydantic": ("pydantic.main", "pydantic.fields", "pydantic.types", "pydantic.type_adapter"),
}
"""The modules that are slow to import, and that read no settings from the sandbox while they are imported."""
_CONVERTER = ("emscripten.wat", "pyodide.py", "unwinding.py")


def inputs_digest(standard: Package, wheels: Sequence[Wheel]) -> Digest:
    """Of all that decides the build. A pure package counts only if one that is imported early needs it."""
    inputs = [
        str(source_digest(COMPONENTS / "python")),
        str(toolchain_digest()),
        str(digest_of((name, Path(pyodide.__file__).with_name(name)) for name in _CONVERTER)),
        recorded_requirements(standard.read()),
        _early_imports(wheels),
        pins_table(wheel.pin for wheel in _built_in(wheels)),
    ]
    return Digest.of(json.dumps(inputs).encode())


def native_python(standard: Package, wheels: Sequence[Wheel], progress: Progress, *, offline: bool) -> bytes:
    """The component, from the cache if it is there. Its manifest, and so its needs, are `standard`'s."""
    path = cache_folder() / "wheels" / "python" / f"{inputs_digest(standard, wheels).hex}.wasm"
    with locked(path.with_suffix(".lock")):
        if not path.exists():
            package = read_package_file(COMPONENTS / "python")
            settings = read_settings(package)
            settings = replace(settings, requires=recorded_requirements(standard.read()) or settings.requires)
            names = ", ".join(wheel.name for wheel in wheels if wheel.pin.is_native)
            with progress.step(f"Building python with {names}"):
                component = make_component(package, settings, progress, _staged(wheels), offline=offline)
            write_atomically(path, standard.manifest.embed(component))
    return path.read_bytes()


def _early_imports(wheels: Sequence[Wheel]) -> list[str]:
    return [name for wheel in _imported_early(wheels) for name in _EARLY_IMPORTS[wheel.name]]


def _imported_early(wheels: Sequence[Wheel]) -> list[Wheel]:
    return [
        wheel
        for wheel in wheels
        if wheel.name in _EARLY_IMPORTS
        and any(each.pin.is_native for each in with_dependencies([wheel], wheels))
    ]


def _built_in(wheels: Sequence[Wheel]) -> list[Wheel]:
    needed = with_dependencies(_imported_early(wheels), wheels)
    return [wheel for wheel in wheels if wheel.pin.is_native or wheel in needed]


def _staged(wheels: Sequence[Wheel]) -> dict[str, bytes]:
    """The files, where `python_command.site_packages` looks for them."""
    files = {"early-imports.txt": "\n".join(_early_imports(wheels)).encode()}
    for wheel in _built_in(wheels):
        for name, content in wheel.files().items():
            # Such as `_bz2`, which `shutil` and `zipfile` look for as soon as they are imported.
            is_standard = name.removesuffix(EXTENSION_SUFFIX) in {*sys.stdlib_module_names, "_zstd"}
            files[name if is_standard else f"site-packages/{name}"] = content
    return files
