"""`witbox vendor` and `install --from`: taking all that a lock pins to a machine with no network."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from witbox_registry import native
from witbox_registry.atomic import write_atomically
from witbox_registry.build.linux_wheels import note_checked
from witbox_registry.indexes.settings import with_credentials
from witbox_registry.install.carried import carried_python
from witbox_registry.install.cleaning import keep_only
from witbox_registry.install.installer import Installer
from witbox_registry.install.outcome import Outcome
from witbox_registry.install.python import adopt_python, install_python, pinned_wheels
from witbox_registry.install.vendor_folder import FORMAT, LISTING, STORE, WHEELS, VendorFolder, owners_pin
from witbox_registry.names import Digest
from witbox_registry.progress import QUIET, Progress
from witbox_registry.sandbox.contents import Contents, OutOfDate, load_contents
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.files import SandboxFiles
from witbox_registry.sandbox.local_builds import pinned_build, record_build
from witbox_registry.sandbox.lock import Lock, Locked
from witbox_registry.sandbox.site_packages import PYTHON
from witbox_registry.sandbox.sources import Sources
from witbox_registry.signing import keyless
from witbox_registry.signing.principals import PublicKey
from witbox_registry.store import Package, Store
from witbox_registry.wheels.pins import Pin
from witbox_registry.wheels.releases import keep_carried


@dataclass(frozen=True)
class Vendored:
    packages: int
    wheels: int
    digest: Digest
    """Of the listing, which has the digest of everything else."""


def vendor(path: Path, folder: Path, progress: Progress = QUIET) -> Vendored:
    """Fill `folder` for the sandbox at `path`, which `install_locked` has just installed."""
    files = SandboxFiles.read_existing(path)
    lock, description = files.required_lock(), files.description()
    contents = load_contents(description, lock, progress)
    wanted = {key: locked for key, locked in lock.packages.items() if not locked.bundled}
    for key, locked in wanted.items():
        if key not in contents.packages or (key in contents.stand_ins and locked.built):
            raise OutOfDate(f"the sandbox does not use {key} as the lock pins it")
    with Sources(lock, description.indexes, progress=progress) as sources:
        signatures = _signatures(
            (one for one in wanted.values() if _is_signed(one, lock, description)), sources
        )

    packages = {key: contents.packages[key] for key in wanted}
    wheels = {
        wheel.pin.digest: wheel.path.read_bytes()
        for wheel in pinned_wheels(lock, contents.packages, progress)
    }
    listing = {
        "format": FORMAT,
        "packages": {key: str(package.digest) for key, package in packages.items()},
        "wheels": {str(pinned): str(Digest.of(content)) for pinned, content in wheels.items()},
        **signatures,
    }
    kept = list(packages.values())
    if built := _built_python(contents, progress):
        listing["python"] = {"standard": str(built[0].digest), "digest": str(built[1].digest)}
        kept.append(built[1])

    store = Store(folder / STORE)
    with progress.step("Copying packages"):
        for package in kept:
            if not store.holds(package.digest):
                store.add(package.read(), package.manifest)
        names = {f"{Digest.of(content).hex}.whl": content for content in wheels.values()}
        for name, content in names.items():
            write_atomically(folder / WHEELS / name, content)
    text = json.dumps(listing, indent=2).encode()
    write_atomically(folder / LISTING, text)
    keep_only(store, [package.digest for package in kept])
    for wheel in (folder / WHEELS).glob("*.whl"):
        if wheel.name not in names:
            wheel.unlink()
    return Vendored(len(packages), len(wheels), Digest.of(text))


def install_from(folder: Path, installer: Installer) -> Outcome:
    """Check what `folder` has for the sandbox, put it where an offline install finds it, and run one."""
    files, progress = SandboxFiles.read_existing(installer.path), installer.progress
    lock, description = files.required_lock(), files.description()
    source, store = VendorFolder.open(folder), Store()
    packages = [(locked, source.package(locked)) for locked in lock.packages.values() if not locked.bundled]
    with progress.step("Checking signatures"), source.trust():
        for locked, package in packages:
            if _is_signed(locked, lock, description):
                source.check_signature(package, lock)
    with progress.step("Copying packages"):
        for locked, package in packages:
            if locked.digest:
                store.add(source.component(package), package.manifest)
            elif not pinned_build(store, locked):
                record_build(store, store.add(source.component(package)), package.digest)
        for pin in lock.wheels:
            _keep_wheel(pin, source.wheel(pin))
    if "python" in source.tables:
        _take_python(source, load_contents(description, lock, QUIET), store, progress)
    return replace(installer, offline=True).install_locked()


def _is_signed(locked: Locked, lock: Lock, description: Description) -> bool:
    """Whether a namespace's owners vouch for it. In an OCI registry, a cosign key or a pin may instead."""
    namespace = locked.name.namespace
    anchored = (with_credentials(index).anchors.namespaces for index in description.indexes.values())
    return (
        locked.published and bool(owners_pin(lock, namespace)) and not any(namespace in x for x in anchored)
    )


def _signatures(packages: Iterable[Locked], sources: Sources) -> dict[str, Any]:
    tables: dict[str, Any] = {"signatures": {}, "owners": {}}
    for locked in packages:
        namespace = locked.name.namespace
        client, release = sources.client(namespace), sources.pinned_release(locked)
        tables["signatures"][locked.key] = {
            "signer": release.signer_id,
            "bundle": client.bundle(release).decode(),
        }
        tables["owners"][namespace] = [bundle.decode() for bundle in client.owner_lists(namespace)]
        owners = client.owners(namespace)
        if owners and not all(isinstance(one, PublicKey) for one in (*owners.members, *owners.revoked)):
            tables["sigstore"] = keyless.trust_configuration()
    return tables


def _built_python(contents: Contents, progress: Progress) -> tuple[Package, Package] | None:
    """`std:python`, and this machine's build of it with the sandbox's extension modules."""
    site = install_python(contents.lock, contents.packages, progress=progress)
    if site is None or site.python is None:
        return None
    (standard,) = (package for package in contents.packages.values() if package.manifest.name == PYTHON)
    bases = [contents.packages[key] for key in contents.lock.extended()]
    if carried_python(bases, standard, pinned_wheels(contents.lock, contents.packages, progress)):
        return None
    return standard, site.python


def _take_python(source: VendorFolder, contents: Contents, store: Store, progress: Progress) -> None:
    fields = source.tables["python"].fields("standard", "digest")
    made_from = fields["standard"].parsed(Digest.parse)
    if any(package.digest == made_from for package in contents.packages.values()):
        python = source.stored(fields["digest"].parsed(Digest.parse), "python")
        adopt_python(contents, made_from, store.add(source.component(python)))
    else:
        progress.notice(f"Another build of witbox made {source.path}, so its python can't be used.")


def _keep_wheel(pin: Pin, content: bytes) -> None:
    if pin.source != "recipe":
        keep_carried(pin, content)
    elif (recipe := native.recipes().get(pin.name)) and recipe.digest == pin.digest:
        native.keep_wheel(recipe, content)
    if pin.source == "linux":
        note_checked(pin)
