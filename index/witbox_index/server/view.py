"""The server reads its own index as any client does, so its pages show nothing that isn't verified."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from witbox_index.repository import Repository
from witbox_registry.backends.tuf_client import TufClient
from witbox_registry.indexes.catalog import Listing
from witbox_registry.indexes.records import MAX_FILE_SIZE, TIMESTAMP
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.names import Name


class View(TufClient):
    @cached_property
    def listings(self) -> dict[Name, Listing]:
        return {listing.name: listing for listing in self.catalog()}


class CurrentView:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._lock = threading.Lock()
        self._timestamp: bytes | None = None
        self._view: View | None = None

    @contextmanager
    def held(self) -> Iterator[View]:
        """The index as it is now, for one thread at a time."""
        repository = self._repository
        with self._lock:
            timestamp = repository.storage.read(TIMESTAMP, MAX_FILE_SIZE)
            if self._view is None or timestamp != self._timestamp:
                settings = IndexSettings("served", repository.location, repository.root)
                self._view, self._timestamp = View(settings, source=repository.storage), timestamp
            yield self._view
