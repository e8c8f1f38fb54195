"""Signatures on an OCI manifest, as cosign makes and checks them."""

import base64
import ssl
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from witbox_registry.backends.oci import layout
from witbox_registry.backends.oci.api import (
    MAX_REFERRERS,
    Descriptor,
    Image,
    OciRepository,
    fallback_tag,
)
from witbox_registry.document import Fields, parse_json
from witbox_registry.errors import Tampered, WitboxError
from witbox_registry.names import Digest
from witbox_registry.signing.bundles import MAX_BUNDLE_SIZE, MEDIA_TYPE, Bundle
from witbox_registry.signing.principals import Principal, PublicKey, Signatory, Signer
from witbox_registry.signing.statements import Statement, encode_statement

_PREDICATE = "https://sigstore.dev/cosign/sign/v1"
_SIMPLE_SIGNATURE = "dev.cosignproject.cosign/signature"
_CERTIFICATE = "dev.sigstore.cosign/certificate"
_RECEIPT = "dev.sigstore.cosign/bundle"

_Signature = tuple[Signatory, Callable[[Principal], None]]
"""Who it claims to be by, and a function that raises unless that is true."""


def sign_image(repository: OciRepository, image: Image, signer: Signer) -> None:
    bundle = signer.sign(encode_statement(_PREDICATE, repository.name, image.digest, {}))
    layout.attach(repository, image, MEDIA_TYPE, bundle, _PREDICATE)


def require_signer(
    repository: OciRepository, image: Digest, signers: Sequence[Principal], label: str
) -> Principal:
    """One of `signers` that signed the manifest. Anyone may attach anything, so all else is passed over."""
    others: set[str] = set()
    failure = ""
    for signatory, check in _signatures(repository, image, signers):
        signer = next((signer for signer in signers if signer.covers(signatory)), None)
        if signer is None:
            others.add(signatory.name)
            continue
        try:
            check(signer)
            return signer
        except Tampered as error:
            failure = f" {error}"
    claims = f" Its signatures claim to be by {' and '.join(sorted(others)[:3])}." if others else ""
    raise Tampered(
        f"{label} is not signed by {' or '.join(map(str, signers))}.{failure or claims} "
        "It was not installed. Choose another version, or ask its publisher."
    )


def _signatures(
    repository: OciRepository, image: Digest, signers: Sequence[Principal]
) -> Iterator[_Signature]:
    for data in layout.attached(repository, image, MEDIA_TYPE):
        with suppress(WitboxError):
            bundle = Bundle.parse(data, "The signature")
            statement = Statement.read(bundle)
            if (statement.type, statement.digest) == (_PREDICATE, image):
                yield bundle.signatory, bundle.verify
    # Before version 3, cosign signed a small document that names the manifest, and kept it under a tag.
    tagged = repository.image(f"{fallback_tag(image)}.sig")
    for layer in tagged.listed("layers")[:MAX_REFERRERS] if tagged else ():
        payload = repository.blob(Descriptor.read(layer), MAX_BUNDLE_SIZE)
        with suppress(WitboxError, ValueError):
            claim = parse_json(payload, "The signature")
            for step in ("critical", "image", "docker-manifest-digest"):
                claim = claim.open_fields()[step]
            if claim.parsed(Digest.parse) == image:
                yield from _simple_signatures(
                    payload, layer.open_fields()["annotations"].open_fields(), signers
                )


def _simple_signatures(
    payload: bytes, annotations: Fields, signers: Sequence[Principal]
) -> Iterator[_Signature]:
    signature = base64.b64decode(annotations[_SIMPLE_SIGNATURE].text())
    for key in signers:  # Such a signature does not say which key made it.
        if isinstance(key, PublicKey) and key.signed(payload, signature):
            yield Signatory.of_key(key.id), lambda signer: None
    if _CERTIFICATE in annotations:
        from witbox_registry.signing.certificates import certified_signatory
        from witbox_registry.signing.keyless import verify_detached

        certificate = ssl.PEM_cert_to_DER_cert(annotations[_CERTIFICATE].text(MAX_BUNDLE_SIZE).strip())
        receipt = annotations.get(_RECEIPT, "{}").text(MAX_BUNDLE_SIZE)
        signatory = certified_signatory(certificate)
        if signatory and (identity := signatory.identity):
            yield (
                signatory,
                lambda signer: verify_detached(payload, signature, certificate, receipt, identity),
            )
