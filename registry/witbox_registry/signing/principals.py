"""Those who can sign: a P-256 key, or an identity that Sigstore vouches for."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.names import Digest, quoted

SHORT_ID = 16


@dataclass(frozen=True)
class PublicKey:
    der: bytes
    """The SubjectPublicKeyInfo."""

    @classmethod
    def parse(cls, pem: str) -> PublicKey:
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives import serialization

        if "PRIVATE KEY" in pem:
            raise WitboxError("This is a private key. Give its public half, from `witbox key export`.")
        try:
            return cls.of(serialization.load_pem_public_key(tidy_pem(pem)))
        except (ValueError, UnsupportedAlgorithm):
            raise WitboxError("This is not a public key in PEM. Get one from `witbox key export`.") from None

    @classmethod
    def of(cls, key: object) -> PublicKey:
        from cryptography.hazmat.primitives.asymmetric import ec
        from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

        if not isinstance(key, ec.EllipticCurvePublicKey) or not isinstance(key.curve, ec.SECP256R1):
            raise WitboxError("This is not a P-256 key. Make one with `witbox key new`.")
        return cls(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))

    @property
    def id(self) -> str:
        return Digest.of(self.der).hex

    @property
    def line(self) -> str:
        """Its PEM on one line, without the first and the last."""
        return base64.b64encode(self.der).decode()

    @property
    def pem(self) -> str:
        text = self.line
        lines = [text[start : start + 64] for start in range(0, len(text), 64)]
        return "\n".join(["-----BEGIN PUBLIC KEY-----", *lines, "-----END PUBLIC KEY-----", ""])

    def signed(self, message: bytes, signature: bytes) -> bool:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives import hashes, serialization
        from cryptography.hazmat.primitives.asymmetric import ec

        key = serialization.load_der_public_key(self.der)
        assert isinstance(key, ec.EllipticCurvePublicKey)
        try:
            key.verify(signature, message, ec.ECDSA(hashes.SHA256()))
        except InvalidSignature:
            return False
        return True

    def to_json(self) -> dict[str, str]:
        return {"key": self.pem}

    def __str__(self) -> str:
        return f"key {self.id[:SHORT_ID]}"


@dataclass(frozen=True)
class Identity:
    """Both parts are matched exactly, never as patterns."""

    identity: str
    issuer: str

    def __post_init__(self) -> None:
        for text in (self.identity, self.issuer):
            if not text or not text.isprintable() or text != text.strip() or len(text) > 1000:
                raise WitboxError(f"{quoted(text)} is not an identity or an issuer. Give it on one line.")
        if not self.issuer.startswith(("https://", "http://")):
            raise WitboxError(f"The issuer {quoted(self.issuer)} is not a URL. Give it as its tokens do.")

    @property
    def id(self) -> str:
        return Digest.of(f"{self.issuer}\n{self.identity}".encode()).hex

    def to_json(self) -> dict[str, str]:
        return {"identity": self.identity, "issuer": self.issuer}

    def __str__(self) -> str:
        return f"{self.identity} (from {self.issuer})"


Principal: TypeAlias = PublicKey | Identity


class Signer(Protocol):
    @property
    def principal(self) -> Principal: ...

    def sign(self, statement: bytes) -> bytes:
        """A Sigstore bundle for an in-toto statement."""


def read_principal(entry: Entry) -> Principal:
    if "key" in entry.table():
        return entry.fields("key")["key"].parsed(PublicKey.parse)
    fields = entry.fields("identity", "issuer")
    return Identity(fields["identity"].text(), fields["issuer"].text())


def tidy_pem(text: str) -> bytes:
    """Undo what editors and pasting do: indents, trailing spaces, blank lines and CRLF."""
    return "".join(f"{line.strip()}\n" for line in text.splitlines() if line.strip()).encode(errors="replace")
