"""Building a component from Python. The author's code is read here, but runs only inside WebAssembly."""

import json
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from witbox_registry.binary.forms import with_forms
from witbox_registry.binary.sections import custom_section, with_custom_section
from witbox_registry.build.dependencies import gather
from witbox_registry.build.docs import with_docs
from witbox_registry.build.python import edits, entry_points
from witbox_registry.build.python.adapters import TIME_MODULES, time_zone_files
from witbox_registry.build.python.componentize import componentize, guest_library_files
from witbox_registry.build.python.import_time import early_reads
from witbox_registry.build.python.modules import Program
from witbox_registry.build.python.project import metadata_files
from witbox_registry.build.python.stand_ins import with_own_names
from witbox_registry.build.python.world import Design
from witbox_registry.build.settings import Settings
from witbox_registry.build.sources import source_files
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.home import COMPONENTS
from witbox_registry.manifest import PackageFile
from witbox_registry.native import compile_module
from witbox_registry.progress import Progress
from witbox_registry.wheels import resolve
from witbox_registry.wheels.target import C_EXTENSION_SUFFIX, EXTENSION_SUFFIX

_NOT_FOR_THE_GUEST = (".so", ".pyd", ".dylib", ".pyc", "componentize-py.toml")
_TAKEN_NAMES = ("wit_world", "witbox_guest")
_TEXT_SUFFIX = EXTENSION_SUFFIX.removesuffix(".so") + ".wat"
_REWINDABLE = "witbox:rewindable"
"""Tells a host that the component keeps all of its state in memory, so that an instance can be reused."""
_REQUIREMENTS = "witbox:requirements"
_READING_SOURCE = threading.Lock()  # Neither `catch_warnings` nor Python 3.11's `ast` is safe among threads.


def make_component(
    package: PackageFile,
    settings: Settings,
    progress: Progress,
    staged: Mapping[str, bytes] = {},
    *,
    offline: bool = False,
) -> bytes:
    """`staged` are more files for the build to see, and to link, which the component doesn't keep."""
    gathered = gather(package, settings, progress)
    wheels = resolve(settings.requires, progress, offline=offline)
    required = {name: content for wheel in wheels for name, content in wheel.files().items()}
    required |= metadata_files(package.folder, str(package.manifest.version))
    own = _own_files([package.folder, *settings.paths])
    # Nobody edits witbox's own packages in place, and they do without the room for it.
    is_ours = package.manifest.name.namespace == "std" or package.folder.is_relative_to(COMPONENTS)
    editable = None if is_ours else edits.Sources(package, settings, own)
    sources = dict(_read(name, path, progress, offline) for name, path in own.items())
    files = required | sources | guest_library_files()
    files = {name: content for name, content in files.items() if _is_for_the_guest(name)}
    program = Program(files, own)
    with _reading_source():
        if ":" in settings.module:
            source = entry_points.commands_module(settings.module, package, wheels, program)
            files[f"{entry_points.MODULE}.py"] = source
            settings = replace(settings, module=entry_points.MODULE)
        else:
            _check_main_module(settings.module, program, package.folder)
        design = Design(program, settings, gathered, package.manifest.needs)
        for warning in early_reads(program, settings.module):
            progress.notice(warning)
    packages = design.packages | {name.partition("/")[0] for name in required}
    if packages & TIME_MODULES and "tzdata" not in packages and not settings.bare_library:
        files |= time_zone_files()
        packages.add("tzdata")
    # The build can't see what compiled code imports. A bare package answers for its own.
    unseen = required if settings.bare_library else files
    whole_library = settings.whole_library or any(name.endswith(EXTENSION_SUFFIX) for name in unseen)
    plan = design.plan() | {
        "packages": sorted(packages),
        "settings": {name: setting.default for name, setting in package.manifest.settings.items()},
        "whole_library": whole_library,
        "bytecode": settings.whole_library,
        "edits": editable and {"files": list(editable.modules), "slot_size": edits.SLOT_SIZE},
        "stripped": {wheel.name: wheel.top_level_names() for wheel in wheels if wheel.pin.source == "linux"},
    }
    files |= {name: content for name, content in staged.items() if _is_for_the_guest(name)}
    component = componentize(files, design.wit(), design.binding_names(), plan, str(package.manifest.name))
    component = with_docs(with_own_names(component, design.stand_ins), design.world, gathered.library)
    component = with_forms(component, design.forms())
    if editable:
        with _reading_source():
            component = editable.with_outlines(component)
    pins = json.dumps([wheel.requirement for wheel in wheels]).encode()
    return with_custom_section(with_custom_section(component, _REQUIREMENTS, pins), _REWINDABLE, b"")


def with_edits(component: bytes, package: PackageFile, settings: Settings) -> bytes | None:
    """An earlier build with the package's present source in it, if the edits since then allow that."""
    sources = edits.Sources(package, settings, _own_files([package.folder, *settings.paths]))
    with _reading_source():
        return sources.patched(component)


@contextmanager
def _reading_source() -> Iterator[None]:
    with _READING_SOURCE, warnings.catch_warnings(action="ignore"):  # Those are for the guest to give.
        yield


def recorded_requirements(component: bytes) -> tuple[str, ...]:
    """The wheels that went into a Python component, each as `NAME==VERSION --hash=sha256:HEX`."""
    return parse_json(custom_section(component, _REQUIREMENTS) or b"[]", _REQUIREMENTS).each(str)


def _read(name: str, path: Path, progress: Progress, offline: bool) -> tuple[str, bytes]:
    """An extension module may be written in freestanding C, or in WebAssembly's text format."""
    if name.endswith(C_EXTENSION_SUFFIX):
        library = compile_module(path, progress, offline=offline)
        return name.removesuffix(C_EXTENSION_SUFFIX) + EXTENSION_SUFFIX, library
    if not name.endswith(_TEXT_SUFFIX):
        return name, path.read_bytes()
    from wasmtime import WasmtimeError, wat2wasm

    try:
        return name.removesuffix(_TEXT_SUFFIX) + EXTENSION_SUFFIX, bytes(wat2wasm(path.read_bytes()))
    except WasmtimeError as error:
        raise WitboxError(f"{path}: {error}") from None


def _is_for_the_guest(name: str) -> bool:
    return name.endswith(EXTENSION_SUFFIX) or not name.endswith(_NOT_FOR_THE_GUEST)


def _own_files(roots: list[Path]) -> dict[str, Path]:
    """As on an import path, the first folder to have a top-level name hides it in the others."""
    files: dict[str, Path] = {}
    for root in roots:
        taken = {*_TAKEN_NAMES, *(name.partition("/")[0] for name in files)}
        files |= {
            name: path for name, path in source_files(root).items() if name.partition("/")[0] not in taken
        }
    return files


def _check_main_module(name: str, program: Program, folder: Path) -> None:
    if name.partition(".")[0] in (*sys.stdlib_module_names, *_TAKEN_NAMES):
        raise WitboxError(
            f"The module name {name} is one of Python's own. Rename it, and set [build] module."
        )
    if not program.is_own(name):
        path = name.replace(".", "/")
        raise WitboxError(
            f"There is no {path}.py or {path}/__init__.py in {folder}. "
            "Set [build] module in witbox.toml to the module that has the package's code."
        )
