"""Where an index's files live. A backend only moves bytes: all checking is done above it."""

from abc import ABC, abstractmethod

from witbox_registry.errors import Tampered, WitboxError


class AccessDenied(WitboxError):
    """Also what some buckets and web servers say of a file that isn't there."""


class Source(ABC):
    """Paths are relative, with forward slashes. Methods are called from several threads at once."""

    @abstractmethod
    def read(self, path: str, limit: int) -> bytes | None:
        """The whole file, or None if there is none. One of over `limit` bytes is an error, and isn't read."""

    def close(self) -> None:  # noqa: B027
        """Let go of any connections."""


class Storage(Source):
    """Every write is atomic and conditional, so writers need no lock, and may die at any moment."""

    @abstractmethod
    def create(self, path: str, data: bytes) -> bool:
        """Write a file unless it exists, and say whether it was written."""

    @abstractmethod
    def swap(self, path: str, old: bytes, new: bytes) -> bool:
        """Replace a file if it still holds `old`, and say whether it was replaced."""

    @abstractmethod
    def delete(self, path: str) -> None:
        """Remove a file if it exists."""

    @abstractmethod
    def sizes(self, folder: str) -> dict[str, int]:
        """The path and size of every file under a folder, at any depth."""


def too_large(place: str, limit: int) -> WitboxError:
    return Tampered(f"{place} is longer than the {limit:,} bytes that it may be. Tell whoever runs it.")
