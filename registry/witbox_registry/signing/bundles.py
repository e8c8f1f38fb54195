"""Sigstore bundles (v0.3) that hold a DSSE envelope.

sigstore-python neither makes nor checks bundles that are signed by a plain key, so those are handled here.
"""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass

from witbox_registry.document import Entry, parse_json
from witbox_registry.errors import Tampered
from witbox_registry.signing.principals import Principal, PublicKey, Signatory

MEDIA_TYPE = "application/vnd.dev.sigstore.bundle.v0.3+json"
PAYLOAD_TYPE = "application/vnd.in-toto+json"
MAX_BUNDLE_SIZE = 2 << 20


def signed_message(statement: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %s %d %s" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(statement), statement)


def key_bundle(statement: bytes, signature: bytes, key: PublicKey) -> bytes:
    bundle = {
        "mediaType": MEDIA_TYPE,
        "verificationMaterial": {"publicKey": {"hint": _encoded(bytes.fromhex(key.id))}, "tlogEntries": []},
        "dsseEnvelope": {
            "payload": _encoded(statement),
            "payloadType": PAYLOAD_TYPE,
            "signatures": [{"sig": _encoded(signature)}],
        },
    }
    return json.dumps(bundle, separators=(",", ":")).encode()


@dataclass(frozen=True)
class Bundle:
    """Well formed, and no more. Nothing in it is to be believed before `verify` has returned."""

    data: bytes
    label: str
    statement: bytes
    signature: bytes
    signatory: Signatory

    @classmethod
    def parse(cls, data: bytes, label: str) -> Bundle:
        """`label` starts a sentence, as in "The signature of acme:hello@1.0.0"."""
        whole = parse_json(data, label, MAX_BUNDLE_SIZE)
        fields = whole.fields("mediaType", "verificationMaterial", "dsseEnvelope")
        fields["mediaType"].choice(MEDIA_TYPE, "application/vnd.dev.sigstore.bundle+json;version=0.3")
        envelope = fields["dsseEnvelope"].fields("payload", "payloadType", "signatures")
        envelope["payloadType"].choice(PAYLOAD_TYPE)
        signatures = envelope["signatures"].elements()
        if len(signatures) != 1:
            raise envelope["signatures"].expected("exactly one signature")
        signature = _decoded(signatures[0].fields("sig", "keyid")["sig"])
        signer = _claimed_signer(fields["verificationMaterial"])
        return cls(data, label, _decoded(envelope["payload"]), signature, signer)

    def verify(self, principal: Principal) -> None:
        if not principal.covers(self.signatory):
            raise Tampered(f"{self.label} is by {self.signatory}, and not by {principal}.")
        if isinstance(principal, PublicKey):
            if not principal.signed(signed_message(self.statement), self.signature):
                raise Tampered(f"{self.label} is not valid: it was changed, or {principal} did not make it.")
            return
        from witbox_registry.signing.keyless import verify_keyless

        # That proves the whole certificate genuine, and so also the workflow that was read from it.
        identity = self.signatory.identity
        if not identity or verify_keyless(self.data, self.label, identity) != (PAYLOAD_TYPE, self.statement):
            raise Tampered(f"{self.label} is not valid: it is on another statement than the one it holds.")


def _claimed_signer(entry: Entry) -> Signatory:
    material = entry.fields("publicKey", "certificate", "tlogEntries", "timestampVerificationData")
    if ("publicKey" in material) == ("certificate" in material):
        raise entry.expected("either a public key or a certificate")
    if "publicKey" in material:
        return Signatory.of_key(_decoded(material["publicKey"].fields("hint")["hint"]).hex())
    from witbox_registry.signing.certificates import certified_signatory

    signatory = certified_signatory(_decoded(material["certificate"].fields("rawBytes")["rawBytes"]))
    if signatory is None:
        raise material["certificate"].error("this is not a Sigstore signing certificate.")
    return signatory


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _decoded(entry: Entry) -> bytes:
    try:
        return base64.b64decode(entry.text(MAX_BUNDLE_SIZE), validate=True)
    except ValueError:
        raise entry.expected("base64") from None
