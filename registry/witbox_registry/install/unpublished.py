"""Packages that a sandbox takes from their source folders, for development."""

import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from witbox_registry.errors import WitboxError
from witbox_registry.install.prebuilt import is_prebuilt
from witbox_registry.manifest import PACKAGE_FILE, PackageFile, read_package_file
from witbox_registry.names import Digest, Name
from witbox_registry.progress import Progress
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.lock import Lock
from witbox_registry.store import Package, Store


def is_path(text: str) -> bool:
    """Whether an argument of `install` is a path. `acme/hello` is taken for a mistyped name."""
    if text.startswith((".", "/", "~")) or (text.endswith(".wasm") and ":" not in text):
        return True
    # A folder that merely has a package's name, such as js/, is not what was meant.
    return ":" not in text and (
        os.path.isdir(text) if "/" in text else os.path.exists(os.path.join(text, PACKAGE_FILE))
    )


def relative_path(folder: Path, base: Path) -> str:
    path = os.path.relpath(folder.resolve(), base.resolve())
    return path if path.split("/")[0] in (".", "..") else f"./{path}"


def find_sources(description: Description) -> dict[Name, tuple[PackageFile, str]]:
    """The folders that a sandbox lists, and those that they depend on, each with its path for the lock."""
    found: dict[Name, tuple[PackageFile, str]] = {}
    waiting = [
        (name, path)
        for name, path in description.packages.items()
        if isinstance(path, str) and not is_prebuilt(path, description.folder)
    ]
    while waiting:
        name, path = waiting.pop(0)
        folder = (description.folder / path).resolve()
        if name in found:
            if found[name][0].folder != folder:
                raise WitboxError(f"{name} is taken from both {found[name][1]} and {path}. Keep one.")
            continue
        source = read_package_file(folder)
        if source.manifest.name != name:
            raise WitboxError(
                f"{path} holds {source.manifest.name}, but the sandbox lists it as {name}. "
                f"Run `witbox remove {name}`, and install the folder again."
            )
        if source.kind == "sandbox":
            raise WitboxError(f"{path} holds a sandbox. Publish it, and then run `witbox install {name}`.")
        found[name] = source, path
        waiting += [
            (other, relative_path(place, description.folder))
            for other, place in source.paths.items()
            if (place / PACKAGE_FILE).exists()
        ]
    return found


def build_asks(description: Description, sources: Iterable[tuple[PackageFile, str]]) -> list[str]:
    """Describe what these builds need trust for: running a command, or reading files from elsewhere."""
    asks = []
    for source, _ in sources:
        purpose = f"to build {source.manifest.name}"
        if command := source.build.table().get("command"):
            asks.append(f"run `{shlex.join(command.each(str))}` in {source.folder}, {purpose}")
        if _compiles_c(source):
            asks.append(f"compile the C in {source.folder}, {purpose}")
        elsewhere = _inputs_outside(source, description.folder.resolve())
        asks += [f"read {path}, {purpose}" for path in elsewhere]
    return asks


def build_sources(
    sources: Mapping[Name, tuple[PackageFile, str]], lock: Lock, progress: Progress
) -> dict[Name, tuple[Package, str]]:
    """Build only what the store doesn't hold as its source now is."""
    store = Store()
    pinned = {locked.name: locked for locked in lock.packages.values() if locked.path}
    built = {}
    for name, (source, path) in sources.items():
        locked = pinned.get(name)
        current = locked and locked.source_digest == _source_digest(source.folder)
        package = store.get(locked.digest) if current and locked and locked.digest else None
        if package is None or not (store.holds(package.digest) and _has_locked_libraries(package, source)):
            from witbox_registry.build.package import build_for_use

            package = store.add(build_for_use(source.folder, progress))
        built[name] = package, path
    return built


def should_rebuild(lock: Lock, base: Path, progress: Progress) -> bool:
    """Whether sources have changed since this machine built them, and may be built again unasked."""
    built = [
        (locked, (base / locked.path).resolve())
        for locked in lock.packages.values()
        if locked.path and (base / locked.path / PACKAGE_FILE).exists()
    ]
    edited = [(locked, folder) for locked, folder in built if _source_digest(folder) != locked.source_digest]
    if edited and not all(locked.digest and Store().holds(locked.digest) for locked, _ in built):
        return False
    for locked, folder in edited:
        if not _is_self_contained(folder):
            progress.notice(f"The source of {locked.name} has changed. Run `witbox install` to build it.")
            return False
    return bool(edited)


def _is_self_contained(folder: Path) -> bool:
    """A guest with a writable mount may have made the edit, so the build must not reach the machine."""
    source = read_package_file(folder)
    return not ("command" in source.build.table() or _compiles_c(source) or _inputs_outside(source, folder))


def _compiles_c(source: PackageFile) -> bool:
    """The compiler runs on the machine, and C can include any file there."""
    from witbox_registry.build.settings import read_settings
    from witbox_registry.build.sources import source_files
    from witbox_registry.wheels.target import C_EXTENSION_SUFFIX

    settings = read_settings(source)
    if settings.method != "python":
        return settings.method == "c"
    names = (name for root in (source.folder, *settings.paths) for name in source_files(root))
    return any(name.endswith(C_EXTENSION_SUFFIX) for name in names)


def _inputs_outside(source: PackageFile, base: Path) -> list[Path]:
    """The folders and files that its build reads, by a setting or a link, beyond `base` and its own."""
    from witbox_registry.build.settings import read_settings
    from witbox_registry.build.sources import source_files

    def is_outside(path: Path) -> bool:
        return not (path.is_relative_to(base) or path.is_relative_to(source.folder))

    settings = read_settings(source)
    inputs: set[Path] = set()
    for root in filter(None, (source.folder, *settings.paths, *settings.files, settings.wit, settings.wasm)):
        inputs |= {root} if is_outside(root) else {path.resolve() for path in source_files(root).values()}
    return sorted(filter(is_outside, inputs))


def _has_locked_libraries(package: Package, source: PackageFile) -> bool:
    """With no witbox.lock, the libraries that it has stay, as the sandbox's own lock pins this build."""
    from witbox_registry.build.lock import agrees_with_lock
    from witbox_registry.build.sources import LOCK_FILE

    return not (source.folder / LOCK_FILE).exists() or agrees_with_lock(source.folder, package.manifest)


def _source_digest(folder: Path) -> Digest:
    from witbox_registry.build import source_digest

    return source_digest(folder.resolve())
