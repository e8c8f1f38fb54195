"""Signatures on an OCI manifest, as cosign makes and checks them."""

import base64
from collections.abc import Sequence
from contextlib import suppress

from witbox_registry.backends.oci import layout
from witbox_registry.backends.oci.api import (
    MAX_REFERRERS,
    Descriptor,
    Image,
    OciRepository,
    fallback_tag,
)
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.names import Digest
from witbox_registry.signing.bundles import MAX_BUNDLE_SIZE, MEDIA_TYPE, Bundle
from witbox_registry.signing.principals import PublicKey, Signer
from witbox_registry.signing.statements import Statement, encode_statement

_PREDICATE = "https://sigstore.dev/cosign/sign/v1"
_SIMPLE_SIGNATURE = "dev.cosignproject.cosign/signature"


def sign_image(repository: OciRepository, image: Image, signer: Signer) -> None:
    bundle = signer.sign(encode_statement(_PREDICATE, repository.name, image.digest, {}))
    layout.attach(repository, image, MEDIA_TYPE, bundle, _PREDICATE)


def find_signer(repository: OciRepository, image: Digest, keys: Sequence[PublicKey]) -> PublicKey | None:
    """One of `keys` that signed the manifest. Anyone may attach anything, so all else is passed over."""
    for data in layout.attached(repository, image, MEDIA_TYPE):
        with suppress(WitboxError):
            bundle = Bundle.parse(data, "The signature")
            statement = Statement.read(bundle)
            key = next((key for key in keys if key.covers(bundle.signatory)), None)
            if key and (statement.type, statement.digest) == (_PREDICATE, image):
                bundle.verify(key)
                return key
    return _find_simple_signer(repository, image, keys)


def _find_simple_signer(
    repository: OciRepository, image: Digest, keys: Sequence[PublicKey]
) -> PublicKey | None:
    """Before version 3, cosign signed a small document that names the manifest, and kept it under a tag."""
    signatures = repository.image(f"{fallback_tag(image)}.sig")
    for layer in signatures.listed("layers")[:MAX_REFERRERS] if signatures else ():
        payload = repository.blob(Descriptor.read(layer), MAX_BUNDLE_SIZE)
        with suppress(WitboxError, ValueError):
            signature = base64.b64decode(
                layer.open_fields()["annotations"].open_fields()[_SIMPLE_SIGNATURE].text()
            )
            claim = parse_json(payload, "The signature")
            for step in ("critical", "image", "docker-manifest-digest"):
                claim = claim.open_fields()[step]
            key = next((key for key in keys if key.signed(payload, signature)), None)
            if key and claim.parsed(Digest.parse) == image:
                return key
    return None
