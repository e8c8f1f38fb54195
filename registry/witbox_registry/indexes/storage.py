"""Where an index's files live. A backend only moves bytes: all checking is done above it."""

from abc import ABC, abstractmethod
from pathlib import Path

from filelock import FileLock

from witbox_registry.atomic import write_atomically
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import IndexSettings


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


def too_large(place: str, limit: int) -> WitboxError:
    return WitboxError(f"{place} is longer than the {limit:,} bytes that it may be. Tell whoever runs it.")


class FolderStorage(Storage):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, path: str, limit: int) -> bytes | None:
        file = self.folder / path
        try:
            if not file.is_file():
                return None
            if file.stat().st_size > limit:
                raise too_large(str(file), limit)
            return file.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise WitboxError(f"Cannot read {file}: {error.strerror}.") from None

    def create(self, path: str, data: bytes) -> bool:
        with self._lock():
            if (self.folder / path).exists():
                return False
            write_atomically(self.folder / path, data)
        return True

    def swap(self, path: str, old: bytes, new: bytes) -> bool:
        file = self.folder / path
        with self._lock():
            if not file.is_file() or file.read_bytes() != old:
                return False
            write_atomically(file, new)
        return True

    def delete(self, path: str) -> None:
        (self.folder / path).unlink(missing_ok=True)

    def _lock(self) -> FileLock:
        return FileLock(self.folder / ".lock")


def open_storage(location: str) -> Storage:
    """The storage at a location from `parse_location`, for those who hold the index's keys."""
    if location.startswith("/"):
        return FolderStorage(Path(location))
    if location.startswith("s3://"):
        from witbox_registry.indexes.s3 import S3Storage

        return S3Storage(location)
    raise WitboxError(f"{location} can't be changed from here. Give the index's folder or bucket.")


def open_source(settings: IndexSettings) -> Source:
    if settings.scheme in ("http", "https"):
        from witbox_registry.indexes.web import WebSource

        return WebSource(settings)
    return open_storage(settings.location)
