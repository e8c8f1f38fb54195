"""The standard set: an ordinary index that ships inside witbox, and is trusted as far as witbox itself is."""

import json
import os
from contextlib import suppress
from pathlib import Path

from witbox_registry.atomic import write_atomically
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import IndexSettings, standard_index
from witbox_registry.names import Digest, Name
from witbox_registry.progress import QUIET, Progress
from witbox_registry.store import Package, Store

FORMAT = 1


def standard_packages(progress: Progress = QUIET) -> dict[Name, Package]:
    """The bundled packages, checked. The first use of a bundle verifies it and installs it into the store."""
    store = Store()
    while True:
        index = standard_index()
        try:
            packages = _already_installed(index, store)
            if packages is None:
                packages = _install(index, store, progress)
            return {package.manifest.name: package for package in packages}
        except WitboxError:
            if standard_index() == index:  # Otherwise it was rebuilt while we read it.
                raise


def installed_standard_set() -> tuple[Digest, ...]:
    """The digests of this witbox's standard packages, or none if it has yet to install them."""
    return _read_receipt(_receipt(standard_index(), Store()))


def stored_standard_sets() -> list[list[Package]]:
    """What the store still has of each standard set that it was ever given, oldest first, unchecked."""
    store = Store()
    receipts = sorted((store.folder / "standard").glob("[!.]*"), key=os.path.getmtime)
    return [list(filter(None, map(store.get, _read_receipt(receipt)))) for receipt in receipts]


def _receipt(index: IndexSettings, store: Store) -> Path:
    return store.folder / "standard" / Path(index.location).name


def _read_receipt(path: Path) -> tuple[Digest, ...]:
    """Empty if it is missing or damaged."""
    with suppress(FileNotFoundError, WitboxError):
        receipt = parse_json(path.read_bytes(), "The standard set's receipt")
        receipt.check_format(FORMAT)
        return receipt.fields("format", "packages")["packages"].each(Digest.parse)
    return ()


def _already_installed(index: IndexSettings, store: Store) -> list[Package] | None:
    with suppress(WitboxError):
        digests = _read_receipt(_receipt(index, store))
        packages = [package for digest in digests if (package := store.get(digest))]
        for package in packages:
            package.check()
        if digests and len(packages) == len(digests):
            return packages
    return None


def _install(index: IndexSettings, store: Store, progress: Progress) -> list[Package]:
    from witbox_registry.opening import open_index

    with progress.step("Installing the standard set"), open_index(index) as client:
        packages = client.fetch([client.releases(listing.name)[0] for listing in client.catalog()], store)
    receipt = {"format": FORMAT, "packages": [str(package.digest) for package in packages]}
    write_atomically(_receipt(index, store), json.dumps(receipt).encode())
    return packages
