"""An index's own keys. They sign its TUF metadata, and never live in the folder that is served."""

import os
from contextlib import suppress
from pathlib import Path

from securesystemslib.signer import CryptoSigner

from witbox_registry.atomic import write_atomically
from witbox_registry.errors import WitboxError
from witbox_registry.home import home_folder
from witbox_registry.names import Digest
from witbox_registry.signing.keys import PrivateKey

ROOT = "root"
"""Says which keys are the index's. Only `rotate` and `owner reset` need it, so it can be kept offline."""
ONLINE = "online"
"""Signs all other metadata, at every publish and refresh."""


def keyrings_folder() -> Path:
    chosen = os.environ.get("WITBOX_INDEX_KEYS")
    return Path(chosen).expanduser().absolute() if chosen else _own_keyrings()


def _own_keyrings() -> Path:
    return home_folder() / "index-keys"


class IndexKey:
    def __init__(self, purpose: str, private: PrivateKey | None = None) -> None:
        self.purpose = purpose
        self.private = private or PrivateKey.generate()
        self.signer = CryptoSigner(self.private.secret)
        self.public = self.signer.public_key


class Keyring:
    """The keys of the index whose first root has this digest."""

    def __init__(self, root: Digest, keyrings: Path | None = None) -> None:
        self.folder = (keyrings or keyrings_folder()) / root.hex
        if not self.folder.exists() and (_own_keyrings() / root.hex).exists():
            self.folder = _own_keyrings() / root.hex  # Such as `local`, when the variable names a team's.

    def save(self, key: IndexKey) -> None:
        key.private.save(self._file(key.purpose, key.public.keyid))

    def load(self, purpose: str, keyid: str) -> IndexKey:
        file = self._file(purpose, keyid)
        if not file.exists():
            remedy = "Publish through its server, or set" if purpose == ONLINE else "Set"
            raise WitboxError(
                f"The index's {purpose} key is not on this machine: there is no {file}. "
                f"{remedy} WITBOX_INDEX_KEYS to a copy of the index-keys folder of whoever made it."
            )
        key = IndexKey(purpose, PrivateKey.load(file))
        if key.public.keyid != keyid:
            raise WitboxError(f"{file} holds another key than its name says. Restore it from a backup.")
        return key

    @property
    def last_snapshot(self) -> int:
        """The newest snapshot known to be committed from here. Racing writers may leave it a little low."""
        try:
            return int((self.folder / "last-snapshot").read_bytes())
        except (FileNotFoundError, ValueError):
            return 0

    def note_snapshot(self, version: int) -> None:
        with suppress(OSError):  # Keys are often mounted read-only.
            if version > self.last_snapshot:
                write_atomically(self.folder / "last-snapshot", b"%d\n" % version)

    def _file(self, purpose: str, keyid: str) -> Path:
        return self.folder / f"{purpose}-{keyid[:16]}.pem"
