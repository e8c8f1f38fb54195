"""Signing as an identity, with no key to keep: Sigstore certifies a one-time key, and logs its use.

sigstore-python raises many kinds of exception, from many libraries. Here each one is a refusal.
"""

from __future__ import annotations

import base64
import glob
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from cryptography.hazmat.primitives.serialization import Encoding

from witbox_registry.document import parse_json, read_text
from witbox_registry.errors import Tampered, Unavailable, WitboxError
from witbox_registry.signing.certificates import certified_signatory
from witbox_registry.signing.principals import Identity, Principal

if TYPE_CHECKING:
    from sigstore.models import ClientTrustConfig
    from sigstore.oidc import IdentityToken

TRUST_VARIABLE = "WITBOX_SIGSTORE_CONFIG"
TOKEN_VARIABLE = "SIGSTORE_ID_TOKEN"

_stored_trust: ContextVar[str | None] = ContextVar("stored_trust", default=None)


class KeylessSigner:
    def __init__(self, *, interactive: bool = False) -> None:
        """The identity is that of the CI job, or if `interactive`, of whoever logs in through a browser."""
        from sigstore.sign import Signer, SigningContext

        trust = _trust()
        with _refusing("Keyless signing failed"):
            self._signer = Signer(
                _identity_token(trust, interactive), SigningContext.from_trust_config(trust)
            )
            # The certificate's identity isn't always the token's, and there is no public way to get it.
            signatory = certified_signatory(self._signer._signing_cert().public_bytes(Encoding.DER))
        if signatory is None:
            raise WitboxError(
                "Keyless signing failed: the certificate names no email address or URL. Use --key."
            )
        self.signatory = signatory

    @property
    def principal(self) -> Principal:
        """A run on a tag stands for its workflow on any tag, so that the next release can be signed too."""
        if run := self.signatory.run:
            return replace(
                run, ref="refs/tags/*" if run.ref.startswith("refs/tags/") else glob.escape(run.ref)
            )
        assert self.signatory.identity
        return self.signatory.identity

    def sign(self, statement: bytes) -> bytes:
        from sigstore import dsse

        with _refusing("Keyless signing failed"):
            return self._signer.sign_dsse(dsse.Statement(statement)).to_json().encode()


def verify_keyless(bundle: bytes, label: str, identity: Identity) -> tuple[str, bytes]:
    """Check the certificate's chain, identity and issuer, the log's entry, and the signature.

    Returns the type and the bytes of the payload that was signed.
    """
    from sigstore import models
    from sigstore.verify import Verifier, policy

    trust = _trust()
    with _refusing(f"{label} is not valid", Tampered):
        return Verifier(trusted_root=trust.trusted_root).verify_dsse(
            models.Bundle.from_json(bundle),
            policy.Identity(identity=identity.identity, issuer=identity.issuer),
        )


def verify_detached(
    message: bytes, signature: bytes, certificate: bytes, receipt: str, identity: Identity
) -> None:
    """Check a signature in the form of cosign 2. `certificate` is in DER, and `receipt` is the log's JSON.

    A receipt is the log's signed promise to include the entry, without the proof that sigstore-python asks
    for. cosign takes the promise as enough, and so does this. Every other check is the library's own.
    """
    from sigstore import models
    from sigstore.verify import Verifier, policy

    trust = _trust()
    with _refusing("The signature is not valid", Tampered):
        promise = parse_json(receipt, "The log's receipt").value
        logged = promise["Payload"]
        no_proof = {
            "logIndex": "0",
            "treeSize": "1",
            "rootHash": "",
            "hashes": [],
            "checkpoint": {"envelope": ""},
        }
        entry = {
            "logIndex": str(logged["logIndex"]),
            "logId": {"keyId": _base64(bytes.fromhex(logged["logID"]))},
            "kindVersion": {"kind": "hashedrekord", "version": "0.0.1"},
            "integratedTime": str(logged["integratedTime"]),
            "inclusionPromise": {"signedEntryTimestamp": promise["SignedEntryTimestamp"]},
            "inclusionProof": no_proof,
            "canonicalizedBody": logged["body"],
        }
        table = {
            "mediaType": models.Bundle.BundleType.BUNDLE_0_3.value,
            "verificationMaterial": {
                "certificate": {"rawBytes": _base64(certificate)},
                "tlogEntries": [entry],
            },
            "messageSignature": {"signature": _base64(signature)},
        }
        bundle = models.Bundle.from_json(json.dumps(table))
        bundle.log_entry._verify = bundle.log_entry._verify_set  # type: ignore[method-assign]
        expected = policy.Identity(identity=identity.identity, issuer=identity.issuer)
        Verifier(trusted_root=trust.trusted_root).verify_artifact(message, bundle, expected)


def trust_configuration() -> str:
    """The JSON of the Sigstore trust configuration in use, to store for `trusting`."""
    return _trust()._inner.to_json()  # There is no public way to write one.


@contextmanager
def trusting(configuration: str) -> Iterator[None]:
    """In this thread, verify with a stored configuration, and don't fetch the public one."""
    token = _stored_trust.set(configuration)
    try:
        yield
    finally:
        _stored_trust.reset(token)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _identity_token(trust: ClientTrustConfig, interactive: bool) -> IdentityToken:
    from sigstore import oidc

    if token := os.environ.get(TOKEN_VARIABLE, "").strip() or oidc.detect_credential():
        return oidc.IdentityToken(token)
    if interactive:
        return oidc.Issuer(trust.signing_config.get_oidc_url()).identity_token()
    raise WitboxError(
        "Keyless signing found no identity here. Let the CI job ask for an OIDC token, "
        f"or set {TOKEN_VARIABLE} to one for the audience `sigstore`."
    )


def _trust() -> ClientTrustConfig:
    from sigstore.models import ClientTrustConfig

    if not (file := os.environ.get(TRUST_VARIABLE)):
        if (stored := _stored_trust.get()) is None:
            return _public_trust()
        with _refusing("The stored Sigstore trust configuration is damaged", advise=False):
            return ClientTrustConfig.from_json(stored)
    text = read_text(Path(file))
    with _refusing(
        f"{file}, from {TRUST_VARIABLE}, is not a Sigstore client trust configuration", advise=False
    ):
        return ClientTrustConfig.from_json(text)


@lru_cache(maxsize=1)
def _public_trust_on(day: int) -> ClientTrustConfig:
    from sigstore.models import ClientTrustConfig

    with _refusing("Cannot get the public Sigstore's trust root", Unavailable):
        return ClientTrustConfig.production()


def _public_trust() -> ClientTrustConfig:
    """Fetched anew each day, since a server outlives the services' keys."""
    return _public_trust_on(date.today().toordinal())


@contextmanager
def _refusing(what: str, kind: type[WitboxError] = WitboxError, advise: bool = True) -> Iterator[None]:
    try:
        yield
    except WitboxError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300] or str(error.__cause__ or type(error).__name__)
        advice = f" For a private Sigstore, {TRUST_VARIABLE} must name its trust configuration."
        raise kind(f"{what}: {cause.rstrip('.')}.{advice if advise else ''}") from None
