"""The steps that every build shares: skipping it, making the component, and labelling it."""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from witbox_registry.atomic import write_atomically
from witbox_registry.binary.sections import COMPONENT_HEADER, custom_section, with_custom_section
from witbox_registry.binary.support import check_supported
from witbox_registry.binary.validation import validate_code
from witbox_registry.binary.world import read_world
from witbox_registry.build.lock import agrees_with_lock, locked_wheels, write_lock
from witbox_registry.build.settings import Settings, output_path, read_settings
from witbox_registry.build.sources import source_digest
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import PACKAGE_FILE, Kind, PackageFile, read_manifest, read_package_file
from witbox_registry.names import Digest
from witbox_registry.progress import Progress

_TOOLCHAIN_SECTION = "witbox:toolchain"


def build_package(folder: Path, progress: Progress) -> Path:
    package = read_package_file(folder)
    settings, output = read_settings(package), output_path(package)
    toolchain = _toolchain(settings)
    if not _is_current(output, source_digest(folder), toolchain):
        with _turn_at(folder):
            if not _is_current(output, digest := source_digest(folder), toolchain):
                write_atomically(output, _labelled_component(package, settings, digest, toolchain, progress))
    return output


def build_for_use(folder: Path, progress: Progress) -> bytes:
    """The component for a sandbox to run. After small edits to Python, that is the last build, patched."""
    package = read_package_file(folder)
    with suppress(FileNotFoundError, WitboxError):  # A whole build replaces it, or says what is wrong.
        if edited := _with_edits(output_path(package).read_bytes(), package):
            return edited
    return build_package(folder, progress).read_bytes()


def _with_edits(built: bytes, package: PackageFile) -> bytes | None:
    settings, manifest, digest = read_settings(package), read_manifest(built), source_digest(package.folder)
    if settings.method != "python" or manifest is None or manifest.source_digest == digest:
        return None
    is_same_toolchain = custom_section(built, _TOOLCHAIN_SECTION) == _toolchain(settings)
    if not (is_same_toolchain and agrees_with_lock(package.folder, manifest)):
        return None
    from witbox_registry.build import python

    edited = python.with_edits(built, package, settings)
    return edited and replace(manifest, source_digest=digest).embed(edited)


def build_component(package: PackageFile, progress: Progress, *, offline: bool = False) -> bytes:
    """Build a package and leave no output in its folder, which may be read-only."""
    settings = read_settings(package)
    return _labelled_component(
        package, settings, source_digest(package.folder), _toolchain(settings), progress, offline=offline
    )


def inputs_digest(package: PackageFile) -> Digest:
    """Changes whenever building the package might give something else."""
    settings = read_settings(package)
    inputs = [source_digest(package.folder)]
    if settings.requires:
        from witbox_registry.native import recipes

        named = {re.split(r"[^\w-]", requirement)[0].lower() for requirement in settings.requires}
        inputs += [recipe.digest for name, recipe in sorted(recipes().items()) if name in named]
    return Digest.of(" ".join(map(str, inputs)).encode() + _toolchain(settings))


@contextmanager
def _turn_at(folder: Path) -> Iterator[None]:
    """A build's command writes into the folder, so two at once would spoil each other's work."""
    # Not the folder itself: an install locks its sandbox's folder, which may be this one.
    descriptor = os.open(folder / PACKAGE_FILE, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems can't lock a file that is open for reading.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _labelled_component(
    package: PackageFile,
    settings: Settings,
    digest: Digest,
    toolchain: bytes,
    progress: Progress,
    *,
    offline: bool = False,
) -> bytes:
    manifest, folder = package.manifest, package.folder
    with progress.step(f"Building {manifest.name}"):
        wheels, exact = locked_wheels(folder, settings.requires, progress, offline=offline)
        component = _make(package, replace(settings, requires=exact), progress, offline=offline)
    write_lock(folder, settings.requires, wheels)
    manifest = replace(manifest, libraries=tuple(wheel.library for wheel in wheels))
    if settings.method == "sandbox":
        from witbox_registry.sandbox.description import with_sandbox

        manifest = with_sandbox(manifest, folder)
    else:
        manifest = replace(manifest, kind=_kind(package, settings, component))
    if settings.method == "script":
        from witbox_registry.build.script import with_shell

        manifest = with_shell(manifest)
    if settings.command:
        digest = source_digest(folder)  # What the command left in the folder is not a reason to run it again.
    component = with_custom_section(component, _TOOLCHAIN_SECTION, toolchain) if toolchain else component
    return replace(manifest, source_digest=digest).embed(component)


def _make(package: PackageFile, settings: Settings, progress: Progress, *, offline: bool) -> bytes:
    if settings.method == "python" or settings.wit:
        from witbox_registry.build.dependencies import dependency_folders

        for folder in dependency_folders(package, settings):
            build_package(folder, progress)
    match settings.method:
        case "python":
            from witbox_registry.build import python

            return python.make_component(package, settings, progress, offline=offline)
        case "script":
            from witbox_registry.build import script

            return script.make_component(package, settings.files[0], progress)
        case "c":
            from witbox_registry.build import c

            return c.make_component(package, settings, progress, offline=offline)
        case "wasm":
            from witbox_registry.build import foreign

            return foreign.make_component(package, settings, progress)
        case "interface":
            from witbox_registry.build import interface

            return interface.make_component(package, settings, progress)
        case "sandbox":
            return COMPONENT_HEADER


def _toolchain(settings: Settings) -> bytes:
    """Tells apart the builds that different releases of witbox would make from one source."""
    if settings.method != "python":
        return b""
    from witbox_registry.build.python.componentize import toolchain_digest

    digests = [toolchain_digest()]
    if settings.requires:
        from witbox_registry.wheels.choices import named_recipes

        digests += named_recipes(settings.requires)
    return " ".join(map(str, digests)).encode()


def _is_current(output: Path, digest: Digest, toolchain: bytes) -> bool:
    try:
        component = output.read_bytes()
        manifest = read_manifest(component)
        built_with = custom_section(component, _TOOLCHAIN_SECTION)
    except (FileNotFoundError, WitboxError):
        return False
    if manifest is None or manifest.source_digest != digest or toolchain not in (b"", built_with):
        return False
    return agrees_with_lock(output.parent.parent, manifest)


def _kind(package: PackageFile, settings: Settings, component: bytes) -> Kind:
    label = str(package.manifest.name)
    world = read_world(component, label)
    check_supported(world, label)
    if settings.method == "wasm":
        validate_code(component, str(settings.wasm))
    if settings.method == "interface" or package.kind == "interface":
        return "interface"
    is_command = any(name.startswith("wasi:cli/run@") for name in world.exports)
    if not is_command and (package.kind == "command" or package.manifest.commands):
        raise WitboxError(
            f"{package.folder / PACKAGE_FILE} describes a command, but the component doesn't export "
            "wasi:cli/run. In Python, put @command above its main function."
        )
    return package.kind or ("command" if is_command else "tool")
