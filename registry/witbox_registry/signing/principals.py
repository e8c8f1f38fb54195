"""Those who can sign: a P-256 key, or an identity or a CI workflow that Sigstore vouches for."""

from __future__ import annotations

import base64
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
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

    def covers(self, signatory: Signatory) -> bool:
        return self.id == signatory.id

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
        _check_line(self.identity, "an identity")
        _check_url(self.issuer, "issuer", "Give it as its tokens do.")

    @property
    def id(self) -> str:
        return Digest.of(f"{self.issuer}\n{self.identity}".encode()).hex

    def covers(self, signatory: Signatory) -> bool:
        return self.id == signatory.id

    def to_json(self) -> dict[str, str]:
        return {"identity": self.identity, "issuer": self.issuer}

    def __str__(self) -> str:
        return f"{self.identity} (from {self.issuer})"


@dataclass(frozen=True)
class Workflow:
    """The runs of one CI workflow in one source repository, whichever reusable workflows they call."""

    repository: str
    path: str
    issuer: str
    ref: str = "*"
    """A shell pattern for the branch or tag, such as `refs/tags/v*`."""

    def __post_init__(self) -> None:
        _check_url(self.repository, "repository", "Give it as https://HOST/OWNER/NAME.")
        _check_url(self.issuer, "issuer", "Give it as its tokens do.")
        _check_line(self.path, "a workflow's path")
        _check_line(self.ref, "a ref")

    @property
    def id(self) -> str:
        return Digest.of("\n".join(self.to_json().values()).encode()).hex

    def covers(self, signatory: Signatory) -> bool:
        run = signatory.run
        return run is not None and replace(run, ref=self.ref) == self and fnmatchcase(run.ref, self.ref)

    def to_json(self) -> dict[str, str]:
        return {"repository": self.repository, "workflow": self.path, "issuer": self.issuer, "ref": self.ref}

    def __str__(self) -> str:
        ref = "" if self.ref == "*" else f" at {self.ref}"
        return f"{self.path} of {self.repository}{ref} (from {self.issuer})"


Principal: TypeAlias = PublicKey | Identity | Workflow


@dataclass(frozen=True)
class Signatory:
    """Who made one signature, as its key hint or its certificate says. Several principals may cover it."""

    id: str
    name: str
    identity: Identity | None = None
    run: Workflow | None = None
    """For a CI job, its workflow with the very ref that it ran on."""

    @classmethod
    def of_key(cls, key_id: str) -> Signatory:
        return cls(key_id, f"key {key_id[:SHORT_ID]}")

    @classmethod
    def certified(cls, identity: Identity, run: Workflow | None) -> Signatory:
        return cls(identity.id, str(run or identity), identity, run)

    def __str__(self) -> str:
        return self.name


class Signer(Protocol):
    @property
    def principal(self) -> Principal:
        """What becomes the owner when this signer claims a namespace."""

    @property
    def signatory(self) -> Signatory: ...

    def sign(self, statement: bytes) -> bytes:
        """A Sigstore bundle for an in-toto statement."""


def read_principal(entry: Entry) -> Principal:
    if "key" in entry.table():
        return entry.fields("key")["key"].parsed(PublicKey.parse)
    if "repository" in entry.table():
        fields = entry.fields("repository", "workflow", "issuer", "ref")
        parts = (fields["repository"], fields["workflow"], fields["issuer"], fields.get("ref", "*"))
        return Workflow(*(part.text() for part in parts))
    fields = entry.fields("identity", "issuer")
    return Identity(fields["identity"].text(), fields["issuer"].text())


def tidy_pem(text: str) -> bytes:
    """Undo what editors and pasting do: indents, trailing spaces, blank lines and CRLF."""
    return "".join(f"{line.strip()}\n" for line in text.splitlines() if line.strip()).encode(errors="replace")


def _check_line(text: str, what: str) -> None:
    if not text or not text.isprintable() or text != text.strip() or len(text) > 1000:
        raise WitboxError(f"{quoted(text)} is not {what}. Give it on one line.")


def _check_url(text: str, what: str, advice: str) -> None:
    _check_line(text, "a URL")
    if not text.startswith(("https://", "http://")):
        raise WitboxError(f"The {what} {quoted(text)} is not a URL. {advice}")
