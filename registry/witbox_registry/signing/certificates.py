"""Reading whom a Sigstore signing certificate is for. Nothing here checks that it is genuine."""

from contextlib import suppress

from cryptography import x509
from cryptography.hazmat import asn1

from witbox_registry.errors import WitboxError
from witbox_registry.signing.principals import Identity, Signatory, Workflow

# Fulcio's extensions. The first holds bare text, and the others a DER string.
_ISSUER, _REPOSITORY, _REF, _BUILD_CONFIG = (
    x509.ObjectIdentifier(f"1.3.6.1.4.1.57264.1.{number}") for number in (1, 12, 14, 18)
)


def certified_signatory(der: bytes) -> Signatory | None:
    """None unless it names one email address or URL, and an issuer."""
    try:
        extensions = x509.load_der_x509_certificate(der).extensions
        names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        (name,) = names.get_values_for_type(x509.RFC822Name) or names.get_values_for_type(
            x509.UniformResourceIdentifier
        )
        identity = Identity(name, extensions.get_extension_for_oid(_ISSUER).value.public_bytes().decode())
        return Signatory.certified(identity, _run(extensions, identity))
    except Exception:  # cryptography raises many kinds for a malformed certificate.
        return None


def _run(extensions: x509.Extensions, identity: Identity) -> Workflow | None:
    """The workflow that started the run. The identity names the one that signed, which may be another's."""
    repository, ref = _text(extensions, _REPOSITORY), _text(extensions, _REF)
    address = _text(extensions, _BUILD_CONFIG) or identity.identity
    if repository and ref and address.startswith(f"{repository}/"):
        # A file's name and a ref may both hold an @, so the known ref goes first.
        file = address.removesuffix(f"@{ref}") if address.endswith(f"@{ref}") else address.rpartition("@")[0]
        with suppress(WitboxError):
            return Workflow(repository, file.removeprefix(repository).lstrip("/"), identity.issuer, ref)
    return None


def _text(extensions: x509.Extensions, oid: x509.ObjectIdentifier) -> str | None:
    try:
        return asn1.decode_der(str, extensions.get_extension_for_oid(oid).value.public_bytes())
    except x509.ExtensionNotFound:
        return None
