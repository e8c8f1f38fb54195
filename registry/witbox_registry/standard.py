"""The standard set: an ordinary index that ships inside witbox, and is trusted as far as witbox itself is."""

import json
from contextlib import suppress
from pathlib import Path

from witbox_registry import home
from witbox_registry.atomic import write_atomically
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import STANDARD, IndexSettings
from witbox_registry.names import Digest, Name
from witbox_registry.progress import QUIET, Progress
from witbox_registry.store import Package, Store

FORMAT = 1
POINTER = "current.json"
"""Names the root of the bundled index, which is in a folder beside it, so that one write swaps the whole."""


def standard_folder() -> Path:
    return home.BUNDLED / "index"


def standard_index(folder: Path | None = None) -> IndexSettings:
    pointer = (folder or standard_folder()) / POINTER
    try:
        document = parse_json(pointer.read_bytes(), str(pointer))
    except FileNotFoundError:
        raise WitboxError("This copy of witbox lacks its standard packages. Install witbox again.") from None
    document.check_format(FORMAT)
    root = document.fields("format", "root")["root"].parsed(Digest.parse)
    return IndexSettings(STANDARD, str(pointer.parent / root.hex[:16]), root, ("std",))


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


def _receipt(index: IndexSettings, store: Store) -> Path:
    return store.folder / "standard" / Path(index.location).name


def _already_installed(index: IndexSettings, store: Store) -> list[Package] | None:
    with suppress(FileNotFoundError, WitboxError):
        receipt = parse_json(_receipt(index, store).read_bytes(), "The standard set's receipt")
        receipt.check_format(FORMAT)
        digests = receipt.fields("format", "packages")["packages"].each(Digest.parse)
        packages = [package for digest in digests if (package := store.get(digest))]
        for package in packages:
            package.check()
        if len(packages) == len(digests):
            return packages
    return None


def _install(index: IndexSettings, store: Store, progress: Progress) -> list[Package]:
    from witbox_registry.indexes.client import open_index

    with progress.step("Installing the standard set"), open_index(index) as client:
        packages = client.fetch([client.releases(listing.name)[0] for listing in client.catalog()], store)
    receipt = {"format": FORMAT, "packages": [str(package.digest) for package in packages]}
    write_atomically(_receipt(index, store), json.dumps(receipt).encode())
    return packages
