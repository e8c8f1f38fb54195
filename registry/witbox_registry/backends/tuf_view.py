"""Verifying an index's TUF metadata, which proves that what the index shows is complete and recent."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tuf.api import exceptions
from tuf.api.metadata import Metadata, Root
from tuf.ngclient import FetcherInterface, Updater

from witbox_registry.atomic import locked, write_atomically, writing
from witbox_registry.errors import CannotWrite, Expired, Tampered, WitboxError
from witbox_registry.home import home_folder
from witbox_registry.indexes.records import FIRST_ROOT, MissingFile, damaged, read_policy, target_blob
from witbox_registry.indexes.settings import STANDARD, IndexSettings
from witbox_registry.indexes.storage import AccessDenied, Source
from witbox_registry.names import Digest
from witbox_registry.signing.principals import PublicKey

MAX_ROOT_SIZE = 512_000


class TufView:
    """The index as it was when this was made. Its metadata is remembered, so it can never go back."""

    def __init__(self, settings: IndexSettings, source: Source, first_root: bytes, oldest: int = 0) -> None:
        self._settings = settings
        self._source = source
        self._cleanup = ExitStack()
        self.root = Digest.of(first_root)
        if settings.root not in (None, self.root):
            raise Tampered(
                f"The index {settings} has the root {self.root}, and {settings.root} was expected. "
                "It is another index, or was tampered with. Ask whoever runs it for its root."
            )
        metadata = self._metadata = self._metadata_folder()
        with locked(metadata / ".lock"), self._explained():
            self._updater = Updater(
                str(metadata), "metadata/", fetcher=_Fetcher(source), bootstrap=first_root
            )
            self._updater.refresh()
            # The updater has just verified these two, and has no public way to hand them over.
            read_policy(json.loads((metadata / "root.json").read_bytes())["signed"])
            timestamp = json.loads((metadata / "timestamp.json").read_bytes())["signed"]
        self.snapshot: int = timestamp["meta"]["snapshot.json"]["version"]
        if self.snapshot < oldest:
            raise self._rolled_back(f"it is at version {self.snapshot}, and the lock has seen {oldest}")

    def target(self, path: str) -> bytes | None:
        with self._explained():
            found = self._updater.get_targetinfo(path)
        if found is None:
            return None
        blob = target_blob(path, found.hashes.get("sha256", ""), found.length)
        return blob.load(self._source, self._settings)

    def root_keys(self) -> set[PublicKey]:
        """The key of every root so far, from the updater's verified copies."""
        files = self._metadata.glob("root_history/*.root.json")
        roots = [Metadata[Root].from_bytes(file.read_bytes()).signed for file in files]
        keys = [root.keys[keyid] for root in roots for keyid in root.roles["root"].keyids]
        return {PublicKey.parse(key.keyval["public"]) for key in keys}

    def close(self) -> None:
        self._cleanup.close()

    def _metadata_folder(self) -> Path:
        """Where the updater keeps the newest metadata that it has seen, and so refuses anything older."""
        remembered = home_folder() / "seen" / self.root.hex
        # The bundled index has one version only, and there is a new one with every build.
        if (self._settings.name, self._settings.namespaces) != (STANDARD, ("std",)):
            with suppress(CannotWrite), writing(remembered / ".lock"):
                tempfile.TemporaryFile(dir=remembered).close()
                return remembered
        # A read-only home learns nothing new, but what it has seen still counts.
        copy = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        for file in remembered.glob("**/*.json"):
            write_atomically(copy / file.relative_to(remembered), file.read_bytes())
        return copy

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with writing(self._metadata / "timestamp.json"):
                yield
        except exceptions.ExpiredMetadataError as error:
            remedy = "rotate" if "root.json" in str(error) else "refresh"
            raise Expired(
                f"The index {self._settings} has expired, so it may be a frozen copy that hides newer "
                f"releases and revocations. Check this machine's clock, or have `witbox index {remedy}` "
                "run on the index."
            ) from None
        except exceptions.BadVersionNumberError as error:
            raise self._rolled_back(str(error)) from None
        except exceptions.DownloadHTTPError as error:
            raise damaged(self._settings, str(error), MissingFile) from None
        except exceptions.RepositoryError as error:
            raise damaged(self._settings, f"its metadata fails verification ({error})") from None

    def _rolled_back(self, detail: str) -> WitboxError:
        return Tampered(
            f"The index {self._settings} was rolled back to an older state: {detail.rstrip('.')}. "
            "It may be a stale mirror, or be hiding newer releases and revocations. Tell whoever runs it."
        )


def read_first_root(source: Source) -> bytes | None:
    return source.read(FIRST_ROOT, MAX_ROOT_SIZE)


class _Fetcher(FetcherInterface):
    def __init__(self, source: Source) -> None:
        self._source = source

    def download_bytes(self, url: str, max_length: int) -> bytes:
        try:
            data = self._source.read(url, max_length)
        except AccessDenied:
            if not url.endswith(".root.json"):  # The updater always asks for one root too many.
                raise
            data = None
        if data is None:
            raise exceptions.DownloadHTTPError(f"{url} is missing", 404)
        return data

    def _fetch(self, url: str) -> Iterator[bytes]:
        yield self.download_bytes(url, MAX_ROOT_SIZE)
