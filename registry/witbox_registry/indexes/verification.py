"""Checking who published a release, and whether it is revoked. Every kind of index does this alike."""

from dataclasses import replace

from witbox_registry.errors import Revoked, Tampered
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.releases import AnyRelease, Release
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.owners import Owners
from witbox_registry.signing.statements import Statement, check_release_statement
from witbox_registry.store import Store


def with_signer_status(release: AnyRelease, owners: Owners) -> AnyRelease:
    """With its signer's name, and revoked if its signer is. The store learns of a revocation here."""
    revoked = release.revoked or owners.revocation(release.signer_id, release.digest)
    if revoked:
        Store().note_revoked(release.name, release.digest, revoked)
    signer = owners.principal(release.signer_id)
    return replace(release, revoked=revoked, signer=str(signer or "an unknown signer"))


def refuse_if_revoked(release: Release) -> None:
    if release.revoked:
        raise Revoked(
            f"{release.manifest.key} is revoked: {release.revoked.rstrip('.')}. Choose another version."
        )


def check_signed(release: Release, data: bytes, owners: Owners, index: IndexSettings) -> None:
    """`release` has been through `with_signer_status`, and `data` is its bundle."""
    key = release.manifest.key
    # 1. Neither the release nor its signer is revoked.
    refuse_if_revoked(release)
    # 2. The bundle is by the signer that step 1 was about, whom the namespace's owners list.
    bundle = Bundle.parse(data, f"The signature of {key}")
    signer = owners.principal(release.signer_id)
    if signer is None or not signer.covers(bundle.signatory):
        raise Tampered(
            f"{key} is signed by {bundle.signatory}, who is not its publisher in {owners.namespace}. "
            f"It was not installed. Tell whoever runs the index {index}."
        )
    # 3. The signature is good.
    bundle.verify(signer)
    # 4. It is on this name, version and digest, with these dependencies and needs.
    check_release_statement(Statement.read(bundle), release.manifest, release.digest)
