"""Components that a sandbox takes as they are, with no index and no signature to vouch for them.

Each is listed as `local:NAME`, by its path or its address in a registry. The lock pins the digest of the
given bytes as the package's source digest, and the owner consents to that digest. The store keeps a copy
that has a manifest.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from witbox_registry.binary.sections import read_wasm_file
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import read_manifest
from witbox_registry.names import Digest, Name, Version, quoted
from witbox_registry.ranges import Range
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.lock import Lock, Locked
from witbox_registry.store import Package, Store

NAMESPACE = "local"
OCI = "oci://"
_NO_VERSION = Version(0, 0, 0)


def is_prebuilt(path: str, base: Path = Path()) -> bool:
    """Whether a path that starts from `base` means a finished component, and not a package's folder."""
    place = base / path
    return path.startswith(OCI) or place.is_file() or (place.suffix == ".wasm" and not place.is_dir())


def local_name(text: str) -> Name:
    """The name for a file such as `My_Tool-1.2.0.wasm`, or for what `--as` says."""
    stem = re.sub(r"([-_]v?\d+\.\d+\.\d+.*)?\.wasm$", "", text)
    try:
        return Name.parse(f"{NAMESPACE}:{'-'.join(re.split(r'[-_ .+]+', stem.lower()))}")
    except WitboxError:
        raise WitboxError(
            f"{quoted(text)} makes no name for a package. Give it one with --as, such as `--as my-tool`."
        ) from None


def name_for(file: Path, alias: str | None, description: Description) -> Name:
    """The name under which to list a file. A published package keeps its own."""
    name = local_name(alias or file.name)
    if isinstance(description.packages.get(name), Range):
        raise WitboxError(f"The sandbox already has a published {name}. Give {file} another name with --as.")
    return name


def package_of(data: bytes, name: Name, label: str, version: Version | None = None) -> Package:
    """Check a component or a preview 1 program, and store it by this name with the rest of its manifest."""
    from witbox_registry.binary.preview1 import as_component
    from witbox_registry.binary.support import check_supported
    from witbox_registry.binary.validation import validate_code
    from witbox_registry.binary.world import read_world
    from witbox_registry.indexes.bare import bare_manifest

    digest, data = Digest.of(data), as_component(data, label)
    check_supported(read_world(data, label), label)
    validate_code(data, label)
    manifest = read_manifest(data) or bare_manifest(data, name, version or _NO_VERSION)
    if manifest.kind == "sandbox":
        raise WitboxError(f"{label} holds a sandbox. Publish it, and then install it by name.")
    return Store().add(replace(manifest, name=name, source_digest=digest).embed(data))


def load_prebuilt(
    description: Description, lock: Lock, *, offline: bool = False
) -> dict[Name, tuple[Package, str]]:
    """The components that a sandbox lists by path, each with that path."""
    pinned = {(locked.name, locked.path): locked for locked in lock.packages.values()}
    loaded = {}
    for name, path in description.packages.items():
        if isinstance(path, str) and is_prebuilt(path, description.folder):
            stored = _stored(pinned.get((name, path)))
            if path.startswith(OCI):
                loaded[name] = stored or _pull(name, path, offline), path
            else:
                loaded[name] = _load(name, description.folder / path, stored), path
    return loaded


def arrivals(before: Lock, after: Lock, base: Path) -> Iterator[str]:
    """A line for each component whose bytes the owner has not yet agreed to."""
    agreed = {locked.name: locked.source_digest for locked in before.packages.values()}
    for locked in after.packages.values():
        if locked.path and is_prebuilt(locked.path, base) and agreed.get(locked.name) != locked.source_digest:
            verb = "is now" if locked.name in agreed else "is"
            unsigned = "" if locked.path.startswith(OCI) else " unsigned,"
            yield f"{locked.name} {verb} {locked.path},{unsigned} with the digest {locked.source_digest}."


def _stored(locked: Locked | None) -> Package | None:
    store = Store()
    return store.get(locked.digest) if locked and locked.digest and store.holds(locked.digest) else None


def _pull(name: Name, address: str, offline: bool) -> Package:
    from witbox_registry.backends.oci.references import Reference

    reference = Reference.parse(address)
    if reference.digest is None:
        raise WitboxError(
            f"{name} is listed as {reference}, with no digest. "
            f"Pin it with `witbox install {reference} --as {name.short}`."
        )
    if offline:
        raise WitboxError(f"{name} is not in this machine's store. Leave out --offline to fetch it.")
    return package_of(reference.pull(), name, address, reference.version)


def _load(name: Name, file: Path, stored: Package | None) -> Package:
    if not file.exists():
        if stored:
            return stored
        raise WitboxError(f"There is no file {file}, which {name} is to come from.")
    data = read_wasm_file(file)
    if stored and stored.manifest.source_digest == Digest.of(data):
        return stored
    return package_of(data, name, str(file))
