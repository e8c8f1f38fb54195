"""Private keys, and the user's own, in WITBOX_HOME/keys."""

from __future__ import annotations

import os
import re
from contextlib import AbstractContextManager
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from witbox_registry.atomic import locked, write_atomically, writing
from witbox_registry.document import read_text
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.home import home_folder
from witbox_registry.names import quoted
from witbox_registry.signing.bundles import key_bundle, signed_message
from witbox_registry.signing.principals import PublicKey, Signatory, tidy_pem

MAX_KEY_FILE = 64 << 10
_FIRST_KEY = "default"
_KEY_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


class PrivateKey:
    def __init__(self, secret: ec.EllipticCurvePrivateKey) -> None:
        self.secret = secret
        self.principal = PublicKey.of(secret.public_key())

    @property
    def signatory(self) -> Signatory:
        return Signatory.of_key(self.principal.id)

    @classmethod
    def generate(cls) -> PrivateKey:
        return cls(ec.generate_private_key(ec.SECP256R1()))

    @classmethod
    def load(cls, path: Path) -> PrivateKey:
        pem = tidy_pem(_read_pem(path))
        if b"ENCRYPTED" in pem:
            raise WitboxError(f"{path} is encrypted. Give a P-256 key in plain PEM, or use --keyless.")
        try:
            secret = serialization.load_pem_private_key(pem, password=None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            raise WitboxError(
                f"{path} is not a private key in PEM. Make one with `witbox key new`."
            ) from None
        if not isinstance(secret, ec.EllipticCurvePrivateKey) or not isinstance(secret.curve, ec.SECP256R1):
            raise WitboxError(f"{path} is not a P-256 key. Make one with `witbox key new`.")
        return cls(secret)

    def save(self, path: Path) -> None:
        pem = self.secret.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        with writing(path, private=True):
            write_atomically(path, pem, mode=0o600)

    def sign(self, statement: bytes) -> bytes:
        signature = self.secret.sign(signed_message(statement), ec.ECDSA(hashes.SHA256()))
        return key_bundle(statement, signature, self.principal)


def key_files() -> dict[str, Path]:
    """The user's keys, by name."""
    return {path.stem: path for path in sorted(_folder().glob("*.pem"))}


def default_key_name() -> str:
    choice = _folder() / "default.txt"
    return read_text(choice).strip() if choice.exists() else _FIRST_KEY


def choose_default_key(name: str) -> None:
    PrivateKey.load(_named_file(name))
    write_atomically(_folder() / "default.txt", f"{name}\n".encode())


def new_key(name: str | None = None) -> str:
    """Make a key, and give its name. No key is ever overwritten."""
    if name is not None and not _KEY_NAME.fullmatch(name):
        raise WitboxError(f"{quoted(name)} is not a key name. Use lower-case letters, digits, - and _.")
    with _lock():
        taken = key_files()
        if name is None:
            candidates = [_FIRST_KEY, *(f"key-{number}" for number in range(2, len(taken) + 2))]
            name = next(candidate for candidate in candidates if candidate not in taken)
        elif name in taken:
            raise WitboxError(f"There is already a key named {name}. Choose another name.")
        PrivateKey.generate().save(_folder() / f"{name}.pem")
    return name


def signing_key(choice: str | None = None) -> PrivateKey:
    """The key in a file, or the user's key of that name, or the default key, which is made on first use."""
    if choice is not None:
        return PrivateKey.load(Path(choice) if _is_path(choice) else _named_file(choice))
    name = default_key_name()
    if name == _FIRST_KEY and name not in key_files():
        with _lock():
            if name not in key_files():
                PrivateKey.generate().save(_folder() / f"{name}.pem")
    return PrivateKey.load(_named_file(name))


def public_key(choice: str) -> PublicKey:
    """A public key given as PEM, or in a file, or the public half of the user's key of that name."""
    if "-----BEGIN" in choice:
        return PublicKey.parse(choice)
    if not _is_path(choice):
        return signing_key(choice).principal
    pem = _read_pem(Path(choice))
    try:
        return PublicKey.parse(pem)
    except WitboxError as error:
        raise WitboxError(f"{choice}: {error}") from None


def _read_pem(path: Path) -> str:
    if not path.is_fifo():
        return read_text(path, MAX_KEY_FILE)
    with path.open("rb") as pipe:  # As in `--key <(printenv KEY)`, which keeps a key off the disk.
        return pipe.read(MAX_KEY_FILE).decode("utf-8-sig", errors="replace")


def _is_path(choice: str) -> bool:
    if "-----BEGIN" in choice:  # An error about a missing file would print the key.
        raise WitboxError("Give the path of the key's file, and not the key itself.")
    return not _KEY_NAME.fullmatch(choice) or os.path.isfile(choice)


def _named_file(name: str) -> Path:
    known = key_files()
    if name not in known:
        raise WitboxError(
            f"There is no key named {quoted(name)}.{did_you_mean(name, known)} See `witbox key list`."
        )
    return known[name]


def _folder() -> Path:
    return home_folder() / "keys"


def _lock() -> AbstractContextManager[None]:
    return locked(_folder() / ".lock", private=True)
