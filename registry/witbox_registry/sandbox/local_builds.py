"""Finding the ports and PyPI packages that were built for this store.

A lock pins these by their source, since the bytes differ from one build to the next. So each build leaves a
receipt, `built/NAMESPACE.NAME/INPUTS`, that leads from the digest of its inputs to the stored package.
"""

import json
import os
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from witbox_registry.atomic import write_atomically
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.names import Digest, Name
from witbox_registry.sandbox.lock import Locked
from witbox_registry.store import Package, Store

FORMAT = 1


def record_build(store: Store, package: Package, inputs: Digest) -> None:
    receipt = {"format": FORMAT, "package": str(package.digest)}
    write_atomically(_folder(store, package.manifest.name) / inputs.hex, json.dumps(receipt).encode())


def find_build(store: Store, name: Name, inputs: Digest) -> Package | None:
    """The build from exactly these inputs, if the store has it undamaged."""
    package = _read_receipt(store, _folder(store, name) / inputs.hex)
    return package if package and is_intact(package) else None


def pinned_build(store: Store, locked: Locked) -> Package | None:
    """The latest undamaged build of the source that a lock pins."""
    fitting = (package for package in builds_of(store, locked.name) if locked.has_source_of(package.manifest))
    return next(filter(is_intact, fitting), None)


def builds_of(store: Store, name: Name) -> list[Package]:
    """Every build of a package, the latest first. They have not been checked for damage."""
    receipts = sorted(_folder(store, name).glob("[!.]*"), key=_written, reverse=True)
    return [package for receipt in receipts if (package := _read_receipt(store, receipt))]


def forget_builds(store: Store, deleted: Container[str]) -> None:
    """Remove the receipts of the packages with these digests."""
    for receipt in (store.folder / "built").glob("*/[!.]*"):
        if (digest := _received(receipt)) and digest.hex in deleted:
            receipt.unlink(missing_ok=True)


def is_intact(package: Package) -> bool:
    try:
        package.check()
    except WitboxError:
        return False
    return True


def _written(receipt: Path) -> float:
    with suppress(FileNotFoundError):  # A clean may have just removed it.
        return os.path.getmtime(receipt)
    return 0


def _folder(store: Store, name: Name) -> Path:
    return store.folder / "built" / f"{name.namespace}.{name.short}"


def _read_receipt(store: Store, path: Path) -> Package | None:
    with suppress(WitboxError):
        return store.get(digest) if (digest := _received(path)) else None
    return None


def _received(path: Path) -> Digest | None:
    with suppress(FileNotFoundError, WitboxError):  # A damaged receipt only costs another install.
        receipt = parse_json(path.read_bytes(), str(path))
        receipt.check_format(FORMAT)
        return receipt.fields("format", "package")["package"].parsed(Digest.parse)
    return None
