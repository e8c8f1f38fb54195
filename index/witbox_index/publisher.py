"""What a namespace's members do: publish, yank and revoke releases, and change who the members are."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from witbox_index.admission import check_unpublished
from witbox_index.repository import AlreadyAnIndex, Repository
from witbox_index.submission import Submission, sign_release
from witbox_registry.binary.sections import check_component
from witbox_registry.binary.support import check_supported
from witbox_registry.binary.validation import validate_code
from witbox_registry.binary.world import read_world
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.client import IndexClient
from witbox_registry.indexes.settings import LOCAL, IndexSettings, index_for, index_named
from witbox_registry.manifest import Manifest, read_manifest
from witbox_registry.names import RESERVED_NAMESPACES, Digest, Name, Version
from witbox_registry.opening import open_index
from witbox_registry.progress import QUIET, Progress
from witbox_registry.signing.owners import OWNER, Owners, first_owners
from witbox_registry.signing.principals import Principal, Signer
from witbox_registry.signing.statements import MAX_REASON, Notice


class Destination(Protocol):
    def submit(self, submission: Submission, /) -> None:
        """Have it verified and taken, or raise a `WitboxError`."""


@dataclass(frozen=True)
class Published:
    manifest: Manifest
    digest: Digest
    index: IndexSettings
    bundle: bytes
    claimed: bool
    """Whether the namespace had no owners before."""
    repeated: bool = False
    """Whether the index had these very bytes already, so that nothing was changed."""


def open_destination(index: IndexSettings, signer: Signer) -> Destination:
    if index.scheme == "oci":
        from witbox_index.oci import OciDestination

        return OciDestination(index, signer)
    if index.scheme in ("http", "https"):
        from witbox_index.upload import Uploader

        return Uploader(index)
    if index.name == LOCAL:
        with suppress(AlreadyAnIndex):
            return Repository.create(index.location, lifetime=None)
    return Repository(index.location)


def chosen_index(namespace: str, index: str | None) -> IndexSettings:
    """The index of that name, or else the one that the namespace is bound to."""
    if namespace in RESERVED_NAMESPACES:
        raise WitboxError(f"The namespace {namespace} is reserved. Choose another.")
    return index_for(namespace) if index is None else index_named(index)


def publish(
    component: bytes, signer: Signer, index: str | None = None, progress: Progress = QUIET
) -> Published:
    check_component(component, "The file")
    manifest = read_manifest(component)
    if manifest is None:
        raise WitboxError("The component has no manifest. Give it one with --name and --version.")
    check_supported(read_world(component, manifest.key), manifest.key)
    validate_code(component, manifest.key)
    settings = chosen_index(manifest.name.namespace, index)
    with progress.step(f"Publishing {manifest.key}"):
        # The index checks these too. Asking first spares an upload, and an entry in a public log.
        with open_index(settings) as client:
            if owners := client.owners(manifest.name.namespace):
                owners.authorise(signer.signatory)
            earlier, digest = client.releases(manifest.name), Digest.of(component)
            for release in earlier:
                if release.digest == digest and release.signer_id:  # A CI job that is run again succeeds.
                    client.verify(release)
                    return Published(manifest, digest, settings, client.bundle(release), False, repeated=True)
            check_unpublished(manifest, earlier)
            unmet = _unmet_dependencies(manifest, client)
        submission = sign_release(component, signer, owners)
        open_destination(settings, signer).submit(submission)
    for dependency in unmet:
        progress.notice(f"{manifest.key} can't be installed until {dependency} is published.")
    return Published(manifest, digest, settings, submission.bundle, claimed=owners is None)


def give_notice(
    name: Name, version: Version, action: str, reason: str, signer: Signer, index: str | None = None
) -> None:
    """`action` is `yank`, `unyank` or `revoke`."""
    reason = " ".join(reason.split())
    if len(reason) > MAX_REASON or (action == "revoke" and not reason):
        raise WitboxError(
            f"Give a reason of 1 to {MAX_REASON:,} characters. Users of the release will see it."
        )
    settings = chosen_index(name.namespace, index)
    with open_index(settings) as client:
        release = client.release(name, version)
        existing_owners(client, name.namespace).authorise(signer.signatory)
    if action != "revoke" and release.yanked == (action == "yank"):
        raise WitboxError(f"{name}@{version} is {'already' if release.yanked else 'not'} yanked.")
    notice = Notice(name, version, release.digest, action, reason, release.revision)
    open_destination(settings, signer).submit(Submission(signer.sign(notice.encode())))


def add_member(
    namespace: str, member: Principal, role: str, signer: Signer, index: str | None = None
) -> None:
    """If nobody owns the namespace yet, the signer claims it."""
    settings = chosen_index(namespace, index)
    with open_index(settings) as client:
        owners = client.owners(namespace)
    if owners:
        owners.authorise(signer.signatory, OWNER)
        changed = owners.with_member(member, role)
    else:
        members = {member: role, **first_owners(namespace, signer.principal).members}
        changed = Owners(namespace, members)
    open_destination(settings, signer).submit(Submission(signer.sign(changed.encode())))


def revoke_member(
    namespace: str, member_id: str, signer: Signer, index: str | None = None, *, keep_releases: bool = False
) -> Principal:
    """All that the member signed is revoked with it, unless its releases up to now are kept."""
    settings = chosen_index(namespace, index)
    # An OCI registry's catalog has only the namespaces that are bound to it.
    with open_index(replace(settings, namespaces=(namespace,))) as client:
        owners = existing_owners(client, namespace)
        owners.authorise(signer.signatory, OWNER)
        member = owners.find(member_id)
        kept = _releases_signed(client, namespace, member) if keep_releases else []
        notices = client.notices_by(member, namespace)
    withdraws_more = owners.revoked.get(member) and not keep_releases
    if member in owners.revoked and not withdraws_more and (notices is None or member in owners.notices):
        raise WitboxError(f"In {namespace}, {member} is already revoked.")
    if member in owners.notices:
        notices = None
    changed = owners.without(member, kept, notices)
    open_destination(settings, signer).submit(Submission(signer.sign(changed.encode())))
    return member


def existing_owners(client: IndexClient, namespace: str) -> Owners:
    owners = client.owners(namespace)
    if owners is None:
        raise WitboxError(
            f"Nobody owns {namespace} in the index {client.settings}. The first to publish in it will."
        )
    return owners


def _unmet_dependencies(manifest: Manifest, client: IndexClient) -> list[str]:
    """Only those of its own namespace: each user binds the others to indexes of their choice."""
    return [
        f"{name}@{allowed}"
        for name, allowed in manifest.dependencies.items()
        if name.namespace == manifest.name.namespace
        and not any(release.version in allowed for release in client.releases(name))
    ]


def _releases_signed(client: IndexClient, namespace: str, member: Principal) -> list[Digest]:
    names = [listing.name for listing in client.catalog() if listing.name.namespace == namespace]
    releases = [release for name in names for release in client.releases(name)]
    return [release.digest for release in releases if release.signer_id == member.id and not release.revoked]
