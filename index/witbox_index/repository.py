"""An index, for those who hold its keys: making it, admitting submissions, and keeping it fresh."""

import random
import time
from collections.abc import Callable, Collection, Container
from datetime import datetime, timedelta
from pathlib import Path
from typing import TypeVar

from tuf.api.metadata import Root

from witbox_index import roots
from witbox_index.admission import Admission, Application
from witbox_index.draft import Draft
from witbox_index.keyring import ONLINE, ROOT, IndexKey, Keyring, keyrings_folder
from witbox_index.packing import Packer
from witbox_index.submission import Refused, Submission
from witbox_registry.atomic import locked
from witbox_registry.backends.folder import FolderStorage
from witbox_registry.errors import Expired, WitboxError
from witbox_registry.indexes.records import FIRST_ROOT, MAX_FILE_SIZE, TIMESTAMP, MissingFile
from witbox_registry.indexes.storage import Storage
from witbox_registry.names import RESERVED_NAMESPACES, Digest
from witbox_registry.opening import open_storage
from witbox_registry.signing.owners import Owners
from witbox_registry.signing.principals import Principal
from witbox_registry.signing.statements import MAX_REASON

DEFAULT_LIFETIME = timedelta(days=7)
ROTATION_NOTICE = timedelta(days=90)
BIN_BITS = 8
MAX_ATTEMPTS = 100
CLEANING_TURN = 60.0
"""The seconds after which a writer takes a cleaner for dead, and goes on."""

_Seen = TypeVar("_Seen")


class AlreadyAnIndex(WitboxError):
    pass


class Repository:
    """Safe to use from many threads, processes and machines at once."""

    def __init__(self, location: str, storage: Storage | None = None, keyrings: Path | None = None) -> None:
        self.location = location
        self.storage = storage or open_storage(location)
        first_root = self.storage.read(FIRST_ROOT, MAX_FILE_SIZE)
        if first_root is None:
            raise WitboxError(f"There is no index at {location}. Make one with `witbox index init`.")
        self._first_root = first_root
        self.root = Digest.of(first_root)
        self.keyring = Keyring(self.root, keyrings)

    @classmethod
    def create(
        cls,
        location: str,
        storage: Storage | None = None,
        keyrings: Path | None = None,
        *,
        lifetime: timedelta | None = DEFAULT_LIFETIME,
        bin_bits: int = BIN_BITS,
    ) -> "Repository":
        """Make an empty index. Readers refuse it once it has gone unrefreshed for `lifetime`."""
        storage, keyrings = storage or open_storage(location), keyrings or keyrings_folder()
        if isinstance(storage, FolderStorage) and keyrings.resolve().is_relative_to(storage.folder.resolve()):
            raise WitboxError(
                f"The index's keys would be served with it, from {keyrings}. Choose another folder."
            )
        with locked(keyrings / ".lock", private=True):
            _check_vacant(location, storage)
            root_key, online_key = IndexKey(ROOT), IndexKey(ONLINE)
            root = roots.first_root(root_key, online_key, lifetime)
            root_file = roots.signed_file(root, root_key)
            for key in (root_key, online_key):
                Keyring(Digest.of(root_file), keyrings).save(key)
            draft = Draft(storage, location, root, online_key, storage.read(TIMESTAMP, MAX_FILE_SIZE))
            draft.start_empty(bin_bits)
            # The root comes last. Until it is there, this is no index, and a new attempt starts afresh.
            if not (draft.commit() and storage.create(FIRST_ROOT, root_file)):
                raise AlreadyAnIndex(f"Someone else is making an index at {location}.")
        return cls(location, storage, keyrings)

    @property
    def lifetime(self) -> timedelta | None:
        return roots.timestamp_lifetime(self._newest_root())

    @property
    def root_expires(self) -> datetime:
        """When readers will refuse the index unless it has been rotated. A refresh doesn't put that off."""
        return self._newest_root().expires

    def check_keys(self) -> None:
        """Refuse unless this machine can sign for the index."""
        roots.online_key(self._newest_root(), self.keyring)

    def submit(
        self,
        *submissions: Submission,
        reserved: Container[str] = RESERVED_NAMESPACES,
        packer: Packer | None = None,
    ) -> None:
        """Verify the submissions and take them all, or raise `Refused` and change nothing."""
        applications = [Application(submission) for submission in submissions]
        for application in applications:
            if application.namespace in reserved:
                raise Refused(f"The namespace {application.namespace} is reserved. Choose another.")

        def admit(draft: Draft) -> None:
            Admission(draft).admit(applications)
            packing = packer or Packer(self.storage)  # What an earlier attempt wrote may have been cleaned.
            for application in applications:
                if application.component:
                    packing.add(application.component.parts)

        self.change(admit)

    def reset_owners(self, namespace: str, owners: Collection[Principal], reason: str = "") -> Owners:
        """Give a namespace new owners on the root key's authority. Its publishers and releases stay."""
        reason = " ".join(reason.split())
        if len(reason) > MAX_REASON:
            raise WitboxError(f"Give a reason of up to {MAX_REASON:,} characters.")
        key, attempts = roots.root_key(self._newest_root(), self.keyring), []
        self.change(
            lambda draft: attempts.append(Admission(draft).reset_owners(namespace, owners, reason, key))
        )
        return attempts[-1]

    def refresh(self) -> datetime | None:
        """Say again that the index is current. Gives the time until which readers will believe that."""
        if self.root_expires <= roots.now():
            raise Expired(
                f"The root of the index {self.location} has expired, so readers refuse it. "
                "Run `witbox index rotate` on it."
            )
        expires = min(self.change(lambda draft: None).expires, self.root_expires)
        return None if expires == roots.NEVER else expires

    def rotation_warning(self) -> str | None:
        """What to tell the operator, if the root expires soon."""
        if (expires := self.root_expires) - roots.now() > ROTATION_NOTICE:
            return None
        return f"The index's root expires on {expires:%Y-%m-%d}. Run `witbox index rotate` before then."

    def rotate(self) -> None:
        """Replace all of the index's keys. Readers follow by themselves, and it can be read throughout."""
        root = self._newest_root()
        root = roots.admit_new_keys(self.storage, root, self.keyring)
        # This is also how an index that was restored from a backup gets past the versions that it lost.
        self.change(lambda draft: draft.skip_past(self.keyring.last_snapshot))
        roots.retire_old_keys(self.storage, root, self.keyring)

    def change(self, edit: Callable[[Draft], None], *, own_turn: bytes | None = None) -> Draft:
        """Commit an edit, making it again on the new state whenever another writer gets there first.

        `own_turn` is the timestamp with which this very caller began to clean.
        """
        for attempt in range(MAX_ATTEMPTS):
            # Read in this order, the timestamp is never older than the first, nor newer than the root.
            last_snapshot = self.keyring.last_snapshot
            timestamp = self._timestamp()
            try:
                draft = self._draft(timestamp)
                if draft.found_cleaning and timestamp != own_turn and self._is_replaced_in_time(timestamp):
                    continue
                edit(draft)
            except MissingFile:
                if self._timestamp() == timestamp:
                    raise
                continue
            if draft.snapshot_version < last_snapshot:
                raise WitboxError(
                    f"The files of the index {self.location} were rolled back from version {last_snapshot} "
                    f"to {draft.snapshot_version}. If you restored a backup, run `witbox index rotate`."
                )
            if draft.commit():
                self.keyring.note_snapshot(draft.snapshot_version)
                return draft
            time.sleep(random.uniform(0, min(0.05 * 2**attempt, 1)))
        raise WitboxError(f"The index {self.location} is too busy with other writers. Try again.")

    def read(self, look: Callable[[Draft], _Seen]) -> _Seen:
        """Look at the verified state without changing it, and again if it is cleaned away meanwhile."""
        while True:
            timestamp = self._timestamp()
            try:
                return look(self._draft(timestamp))
            except MissingFile:
                if self._timestamp() == timestamp:
                    raise

    def _draft(self, timestamp: bytes | None) -> Draft:
        root = self._newest_root()
        draft = Draft(self.storage, self.location, root, roots.online_key(root, self.keyring), timestamp)
        draft.load()
        return draft

    def _is_replaced_in_time(self, timestamp: bytes | None) -> bool:
        deadline = time.monotonic() + CLEANING_TURN
        while self._timestamp() == timestamp:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
        return True

    def _timestamp(self) -> bytes | None:
        return self.storage.read(TIMESTAMP, MAX_FILE_SIZE)

    def _newest_root(self) -> Root:
        return roots.newest_root(self.storage, self.location, self._first_root)


def _check_vacant(location: str, storage: Storage) -> None:
    if storage.read(FIRST_ROOT, MAX_FILE_SIZE) is not None:
        raise AlreadyAnIndex(f"There is already an index at {location}.")
    if isinstance(storage, FolderStorage) and storage.folder.exists():
        if not storage.folder.is_dir():
            raise WitboxError(f"{location} is not a folder.")
        found = {path.name for path in storage.folder.iterdir() if not path.name.startswith(".")}
        if found - {"metadata", "lost+found"}:
            raise WitboxError(f"{location} is not empty. Choose a new or empty folder for the index.")
