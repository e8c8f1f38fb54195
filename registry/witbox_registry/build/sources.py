"""Which files a package is made from, and their digest."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from witbox_registry.build.settings import Settings, read_settings
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import PACKAGE_FILE, read_package_file
from witbox_registry.names import Digest

MAX_FILES = 50_000
MAX_BYTES = 1 << 30
LOCK_FILE = "witbox.lock"
FETCHED_MARK = ".witbox-fetched"
"""Marks a folder of WIT that the build put in wit/deps, and may replace."""

_SKIPPED_FOLDERS = ("__pycache__", "node_modules")
_SKIPPED_AT_THE_TOP = ("dist", LOCK_FILE, "sandbox.lock", "sandbox.toml")
_SIGNS_OF_OTHER_WORK = (PACKAGE_FILE, FETCHED_MARK, "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


def source_digest(folder: Path) -> Digest:
    """The digest that building this folder would put in its manifest."""
    return _source_digest(Path(folder), ())


def source_files(root: Path) -> dict[str, Path]:
    """A folder's files by relative path, but no hidden ones, build output, environments or packages."""
    if not root.is_dir():
        return {root.name: root} if root.is_file() else {}
    files: dict[str, Path] = {}
    size, pending, seen = 0, [("", root)], {root.resolve()}
    while pending:
        prefix, folder = pending.pop()
        for name in sorted(os.listdir(folder)):
            path = folder / name
            if name.startswith(".") or (not prefix and name in _SKIPPED_AT_THE_TOP):
                continue
            if path.is_file():
                files[prefix + name] = path
                size += path.stat().st_size
            elif path.is_dir() and _holds_sources(path) and path.resolve() not in seen:
                seen.add(path.resolve())
                pending.append((f"{prefix}{name}/", path))
        if len(files) > MAX_FILES or size > MAX_BYTES:
            raise WitboxError(
                f"{root} holds more than {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB. "
                "Give the package a folder of its own."
            )
    return files


def digest_of(files: Iterable[tuple[str, Path]], *extras: str) -> Digest:
    whole = hashlib.sha256(repr(extras).encode())
    for name, path in sorted(files):
        with path.open("rb") as file:
            whole.update(os.fsencode(name) + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return Digest(whole.hexdigest())


def _holds_sources(folder: Path) -> bool:
    return folder.name not in _SKIPPED_FOLDERS and not any(
        (folder / sign).exists() for sign in _SIGNS_OF_OTHER_WORK
    )


def _source_digest(folder: Path, dependents: tuple[Path, ...]) -> Digest:
    if not (folder / PACKAGE_FILE).exists() and dependents:
        return digest_of(source_files(folder).items())
    if folder.resolve() in dependents:
        chain = " -> ".join(path.name for path in (*dependents, folder))
        raise WitboxError(
            f"These folders depend on each other: {chain}. Move what they share to an interface."
        )
    package = read_package_file(folder)
    within = (*dependents, folder.resolve())
    dependencies = [str(_source_digest(package.paths[name], within)) for name in sorted(package.paths)]
    return digest_of(_inputs(folder, read_settings(package)), package.manifest.readme, *dependencies)


def _inputs(folder: Path, settings: Settings) -> Iterator[tuple[str, Path]]:
    roots = [folder.resolve(), *settings.paths]
    if settings.wit and not settings.wit.is_relative_to(roots[0]):
        roots.append(settings.wit)
    if settings.method == "sandbox":
        roots.append(folder / "sandbox.toml")
    if settings.wasm and not settings.command:
        roots.append(settings.wasm)
    roots += settings.files  # They may be hidden, or outside the folder.
    for place, root in enumerate(roots):
        for name, path in source_files(root).items():
            if not (settings.command and path == settings.wasm):
                yield f"{place}/{name}", path
