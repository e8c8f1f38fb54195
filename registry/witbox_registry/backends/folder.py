"""An index in a folder on this machine."""

from contextlib import AbstractContextManager, suppress
from pathlib import Path

from witbox_registry.atomic import locked, write_atomically, writing
from witbox_registry.errors import Unavailable
from witbox_registry.indexes.storage import Storage, too_large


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
            raise Unavailable(f"Cannot read {file}: {error.strerror}.") from None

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
        with writing(self.folder / path):
            (self.folder / path).unlink(missing_ok=True)

    def sizes(self, folder: str) -> dict[str, int]:
        found = {}
        for file in (self.folder / folder).rglob("*"):
            with suppress(FileNotFoundError):
                if file.is_file():
                    found[file.relative_to(self.folder).as_posix()] = file.stat().st_size
        return found

    def _lock(self) -> AbstractContextManager[None]:
        return locked(self.folder / ".lock")
