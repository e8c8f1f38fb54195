"""Installing a sandbox's Python requirements: pinning and unpacking them, and linking the native ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from witbox_registry.atomic import locked, write_atomically
from witbox_registry.errors import WitboxError
from witbox_registry.names import Digest
from witbox_registry.progress import QUIET, Progress
from witbox_registry.sandbox.commands import SHELL_WORDS, assign_commands
from witbox_registry.sandbox.contents import Contents
from witbox_registry.sandbox.lock import Lock
from witbox_registry.sandbox.site_packages import PYTHON, Site, sites_folder
from witbox_registry.store import Package, Store

if TYPE_CHECKING:
    from witbox_registry.wheels.wheel import Wheel


def pin_python(
    contents: Contents,
    before: Lock,
    *,
    refresh: bool = False,
    offline: bool = False,
    verify: bool = False,
    progress: Progress = QUIET,
) -> Lock:
    """Pin the requirements, and install nothing yet. Earlier pins that fit stay, unless `refresh`."""
    requires, packages = contents.description.python, contents.packages
    pins = before.wheels if requires else ()
    if requires:
        from witbox_registry.install.carried import carried_pins
        from witbox_registry.wheels.choices import are_current, choose

        if refresh or requires != before.python_requires or not are_current(pins):
            # Of two pins for one project the later counts, and the nearest sandbox comes last.
            carried = [pin for package in reversed(_sandboxes(packages)) for pin in carried_pins(package)]
            preferred = [*(() if refresh else pins), *carried]
            pins = choose(requires, progress, preferred, offline=offline, refresh=refresh or verify)
    return replace(contents.lock, python_requires=requires, wheels=pins)


def install_python(
    lock: Lock,
    packages: Mapping[str, Package],
    *,
    offline: bool = False,
    verify: bool = False,
    progress: Progress = QUIET,
) -> Site | None:
    """Make sure that exactly the lock's wheels are installed. `verify` also looks for damage, and mends it.

    When they already are, this reads one small file.
    """
    if not lock.wheels:
        return None

    wheels = cache(lambda: pinned_wheels(lock, packages, progress, offline=offline))
    site = Site.of(lock.wheels)
    is_installed = site.is_intact if verify else site.folder.is_dir
    if not is_installed():
        with locked(site.lock_file):
            if not is_installed():
                _unpack(site, wheels(), progress)
    standard = next((each for each in packages.values() if each.manifest.name == PYTHON), None)
    if standard is None or not any(pin.is_native for pin in lock.wheels):
        return site
    receipt = _receipt(site, _sandboxes(packages))
    python = _built_already(receipt, standard)
    if python is None:
        from witbox_registry.build.native_python import native_python
        from witbox_registry.install.carried import carried_python

        component = carried_python(_sandboxes(packages), standard, wheels())
        python = Store().add(component or native_python(standard, wheels(), progress, offline=offline))
        write_atomically(receipt, f"{standard.digest} {python.digest}".encode())
    return replace(site, python=python)


def pinned_wheels(
    lock: Lock, packages: Mapping[str, Package], progress: Progress, *, offline: bool = False
) -> list[Wheel]:
    from witbox_registry.install.carried import unpack_wheels
    from witbox_registry.wheels.releases import fetch

    for package in _sandboxes(packages):
        unpack_wheels(package)
    return fetch(lock.wheels, lock.python_requires, progress, offline=offline)


def adopt_python(contents: Contents, made_from: Digest, python: Package) -> None:
    """Use a build that another machine made for this sandbox, from the same `std:python`."""
    receipt = _receipt(Site.of(contents.lock.wheels), _sandboxes(contents.packages))
    write_atomically(receipt, f"{made_from} {python.digest}".encode())


def built_pythons(site: str) -> Iterator[Digest]:
    """The builds of `python` that go with the site-packages folder of this name."""
    for receipt in sites_folder().glob(f"{site}.*.python"):
        with suppress(OSError, WitboxError):
            yield Digest.parse(receipt.read_text(errors="replace").partition(" ")[2])


def hidden_scripts(site: Site, lock: Lock) -> Iterator[str]:
    """A line for each console script that is left out, since something else has its name."""
    commands = assign_commands(lock.listed().values(), lock.commands)
    owners = dict.fromkeys(SHELL_WORDS.split(), "the shell") | {
        name: str(one.name) for name, one in commands.items()
    }
    for command, project in site.all_scripts():
        if (owner := owners.setdefault(command, project)) != project:
            yield f"The command {command} belongs to {owner}, so {project}'s script is left out."


def _sandboxes(packages: Mapping[str, Package]) -> list[Package]:
    return [package for package in packages.values() if package.manifest.kind == "sandbox"]


def _unpack(site: Site, wheels: Sequence[Wheel], progress: Progress) -> None:
    from witbox_registry.wheels.target import EXTENSION_SUFFIX

    if any(wheel.pin.source == "linux" for wheel in wheels):
        from witbox_registry.build.linux_wheels import check_linux_wheels

        check_linux_wheels(wheels, progress)
    with progress.step("Unpacking Python packages"):
        files = {name: content for wheel in wheels for name, content in wheel.files().items()}
        # An extension module's code is in `python` itself, but an import still looks for its file.
        site.unpack(
            {name: b"" if name.endswith(EXTENSION_SUFFIX) else content for name, content in files.items()}
        )


def _receipt(site: Site, sandboxes: Sequence[Package]) -> Path:
    """An extended sandbox may bring its own build, which only those that extend it have agreed to run."""
    scope = " ".join(sorted(package.digest.hex for package in sandboxes))
    return site.folder.with_suffix(f".{Digest.of(scope.encode()).hex}.python")


def _built_already(receipt: Path, standard: Package) -> Package | None:
    with suppress(OSError, ValueError, WitboxError):
        made_from, digest = map(Digest.parse, receipt.read_text().split())
        if made_from == standard.digest and (python := Store().get(digest)):
            python.check()
            return python
    return None
