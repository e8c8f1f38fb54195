"""Opening an index with the backend that its location calls for. Each is imported only when needed."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from witbox_registry.errors import WitboxError
from witbox_registry.indexes.client import IndexClient
from witbox_registry.indexes.settings import IndexSettings, all_indexes, check_addable, save_index
from witbox_registry.indexes.storage import Source, Storage
from witbox_registry.names import Digest
from witbox_registry.releases import NO_PINS, Pins


def open_index(settings: IndexSettings, pins: Pins = NO_PINS) -> IndexClient:
    """A client that verifies all that it reads. Nothing is read until it is asked something."""
    if settings.scheme == "oci":
        from witbox_registry.backends.oci.client import OciClient

        return OciClient(settings, pins)
    from witbox_registry.backends.tuf_client import TufClient

    return TufClient(settings, _open_source(settings), pins)


def open_storage(location: str) -> Storage:
    """The storage at a location from `parse_location`, for those who hold the index's keys."""
    if location.startswith("/"):
        from witbox_registry.backends.folder import FolderStorage

        return FolderStorage(Path(location))
    if location.startswith("s3://"):
        from witbox_registry.backends.s3 import S3Storage

        return S3Storage(location)
    raise WitboxError(f"{location} can't be changed from here. Give the index's folder or bucket.")


def _open_source(settings: IndexSettings) -> Source:
    if settings.scheme in ("http", "https"):
        from witbox_registry.backends.web import WebSource

        return WebSource(settings)
    return open_storage(settings.location)


def add_index(index: IndexSettings, confirm_root: Callable[[Digest], bool]) -> IndexSettings:
    """Verify the index and remember it. This is the one moment at which its root is taken on trust.

    A remote index needs its root given, known already, or confirmed.
    """
    check_addable(index)
    known = all_indexes().get(index.name)
    if known and known.location == index.location:
        index = replace(index, root=index.root or known.root, token_env=index.token_env or known.token_env)
    with open_index(index) as client:
        client.check_reachable()
        root = client.root
    if root and index.root is None and index.scheme != "file" and not confirm_root(root):
        raise WitboxError(
            f"The index at {index.location} says that its root is {root}. "
            "Check that with whoever runs it, and give it as --root."
        )
    return save_index(replace(index, root=root))
