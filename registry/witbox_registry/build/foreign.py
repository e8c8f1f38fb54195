"""Taking a component from another language's tools."""

import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from witbox_registry.binary.docs import SECTION
from witbox_registry.binary.preview1 import read_as_component
from witbox_registry.binary.sections import custom_section
from witbox_registry.build.dependencies import Gathered, gather
from witbox_registry.build.docs import with_docs
from witbox_registry.build.settings import Settings
from witbox_registry.build.sources import FETCHED_MARK
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import PackageFile
from witbox_registry.progress import Progress

_SHOWN_LINES = 60


def make_component(package: PackageFile, settings: Settings, progress: Progress) -> bytes:
    assert settings.wasm is not None
    gathered = gather(package, settings, progress) if settings.wit else None
    if gathered and settings.world:
        gathered.chosen_world(settings.world)
    if settings.command:
        if gathered and settings.wit:
            _supply_wit(settings.wit, gathered)
        _run(settings.command, package.folder)
    if not settings.wasm.is_file():
        cause = (
            f"`{shlex.join(settings.command)}` did not make it" if settings.command else "it does not exist"
        )
        raise WitboxError(f"[build] wasm is {settings.wasm}, but {cause}.")
    component = read_as_component(settings.wasm)
    if gathered and custom_section(component, SECTION) is None:
        # With several worlds, or with WIT that only its own tools have, the component goes without docs.
        with suppress(WitboxError):
            if world := gathered.chosen_world(settings.world):
                return with_docs(component, gathered.library.world(world), gathered.library)
    return component


def _supply_wit(wit: Path, gathered: Gathered) -> None:
    """Put the dependencies' WIT in wit/deps, where every language's tools look for it."""
    assert gathered.own is not None
    needed = [each for each in gathered.library.needed_by(gathered.own) if each not in gathered.vendored]
    if needed and not wit.is_dir():
        raise WitboxError(f"{wit} uses other packages, which need a folder to go in. Move it into wit/.")
    for mark in wit.glob(f"deps/*/{FETCHED_MARK}"):
        shutil.rmtree(mark.parent)
    for source in needed:
        folder = wit / "deps" / source.folder_name
        folder.mkdir(parents=True)
        (folder / FETCHED_MARK).write_text("witbox build wrote this folder, and will replace it.\n")
        (folder / ".gitignore").write_text("*\n")
        for name, text in source.by_file_name().items():
            (folder / name).write_text(text, encoding="utf-8", errors="replace")


def _run(command: tuple[str, ...], folder: Path) -> None:
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
    except OSError as error:
        raise WitboxError(
            f"Cannot run {command[0]}: {error.strerror}. Install it, or change [build] command."
        ) from None
    if done.returncode:
        said = "\n".join(done.stdout.decode(errors="replace").splitlines()[-_SHOWN_LINES:])
        raise WitboxError(f"`{shlex.join(command)}` failed with status {done.returncode}.\n{said}".strip())
