"""The rules by which an index takes or refuses a submission. Nothing is written until a draft commits."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from witbox_index.draft import Draft
from witbox_index.keyring import IndexKey
from witbox_index.roots import now_in_iso
from witbox_index.submission import Refused, Submission
from witbox_registry.binary.sections import check_component
from witbox_registry.binary.world import read_world
from witbox_registry.errors import WitboxError
from witbox_registry.indexes import catalog, records
from witbox_registry.indexes.records import Record
from witbox_registry.manifest import Manifest, read_manifest
from witbox_registry.names import Digest, Name
from witbox_registry.pieces import Piece, cut
from witbox_registry.releases import AnyRelease, Details, Release, best_release
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.owners import Owners, next_owners
from witbox_registry.signing.principals import Principal, PublicKey
from witbox_registry.signing.statements import NOTICE, OWNERS, Notice, Statement, check_release_statement
from witbox_registry.wit.compat import breaking_changes
from witbox_registry.wit.types import World


@dataclass(frozen=True)
class Component:
    data: bytes
    manifest: Manifest
    digest: Digest
    world: World
    parts: list[tuple[Piece, bytes]]


class Application:
    """A submission, read once however often the draft has to be started again."""

    def __init__(self, submission: Submission) -> None:
        self._submission = submission
        self.component: Component | None = None
        with _refusing():
            self.namespace = submission.namespace
            self.bundle = Bundle.parse(submission.bundle, "The submission's signature")
            self.statement = Statement.read(self.bundle)
            self.claim = submission.claim and Bundle.parse(submission.claim, "The claim to the namespace")

    def open_component(self) -> Component:
        """Call it after the signature is verified, so that only a member can have a component parsed."""
        if self.component is None:
            data = self._submission.component or b""
            with _refusing():
                check_component(data, "The submitted file")
                manifest, digest = read_manifest(data), Digest.of(data)
                if manifest is None:
                    raise Refused("The submitted component has no manifest.")
                check_release_statement(self.statement, manifest, digest)
                self.component = Component(data, manifest, digest, read_world(data, manifest.key), cut(data))
        return self.component


class Admission:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._changed: set[Name] = set()
        self._owners: dict[str, Owners] = {}

    def admit(self, applications: Sequence[Application]) -> None:
        for application in applications:
            if application.claim and self._owners_of(application.namespace) is None:
                self._add_owners(application.namespace, application.claim)
            if application.statement.type == OWNERS:
                self._add_owners(application.namespace, application.bundle)
            elif application.statement.type == NOTICE:
                self._add_notice(application)
            else:
                self._add_release(application)
        self._update_catalog()

    def reset_owners(
        self, namespace: str, owners: Collection[Principal], reason: str, root_key: IndexKey
    ) -> Owners:
        before = self._owners_of(namespace)
        if before is None:
            raise Refused(f"Nobody owns {namespace} in this index. The first to publish in it will.")
        listed = (record for name in self._names_in(namespace) for record in self._records(name))
        releases = {record.digest: record.signer_id for record in listed if not record.revoked}
        signed = root_key.private.sign(before.reset_to(owners, releases, now_in_iso(), reason).encode())
        self._add_owners(namespace, Bundle.parse(signed, "The reset"), [root_key.private.principal])
        self._update_catalog()
        return self._owners[namespace]

    def _add_owners(self, namespace: str, bundle: Bundle, root_keys: Collection[PublicKey] = ()) -> None:
        before = self._owners_of(namespace)
        with _refusing():
            after = self._owners[namespace] = next_owners(namespace, before, bundle, root_keys)
        lists = [*self._owner_lists(namespace), bundle.data]
        self._draft.write(records.owners_target(namespace), records.encode_owner_lists(lists))
        if before and before.revoked != after.revoked:
            self._changed.update(self._names_in(namespace))

    def _add_release(self, application: Application) -> None:
        member = self._verify_member(application)
        component = application.open_component()
        manifest, earlier = component.manifest, self._records(component.manifest.name)
        with _refusing():
            check_unpublished(manifest, earlier)
        check_compatible(component, self._usable(earlier), self._world)
        details = records.encode_details(Details(manifest.readme, component.world))
        record = Record(
            digest=component.digest,
            manifest=manifest,
            signer_id=member.id,
            published=now_in_iso(),
            pieces=tuple(piece for piece, _ in component.parts),
            bundle=self._draft.write_blob(records.BUNDLES, application.bundle.data),
            details=self._draft.write_blob(records.DETAILS, details),
        )
        self._write_records(manifest.name, [record, *earlier])

    def _add_notice(self, application: Application) -> None:
        self._verify_member(application)
        with _refusing():
            notice = Notice.read(application.statement)
        listed = self._records(notice.name)
        record = notice.applied_to(check_notice(notice, listed))
        proof = self._draft.write_blob(records.BUNDLES, application.bundle.data)
        record = replace(record, notices=(*record.notices, proof))
        self._write_records(
            notice.name, [record if each.version == record.version else each for each in listed]
        )

    def _verify_member(self, application: Application) -> Principal:
        owners = self._owners_of(application.namespace)
        if owners is None:
            raise Refused(f"Nobody owns {application.namespace} here, and the submission does not claim it.")
        with _refusing():
            return owners.verify(application.bundle)

    def _update_catalog(self) -> None:
        changes: dict[str, list[catalog.Listing]] = {}
        for name in self._changed:
            listed = self._records(name)
            offered = best_release(self._usable(listed))
            shown = offered or listed[0]
            listing = catalog.Listing.of(shown.manifest, self._world(shown), withdrawn=offered is None)
            changes.setdefault(catalog.shard_of(name), []).append(listing)
        if not changes:
            return
        shards = self._shards()
        for shard, listings in changes.items():
            before = self._draft.read_blob(shards[shard]) if shard in shards else None
            shards[shard] = self._draft.write_blob(records.SHARDS, catalog.updated_shard(before, listings))
        self._draft.write(records.CATALOG, catalog.encode_shard_table(shards))

    def _usable(self, listed: Iterable[Record]) -> Iterator[Record]:
        for record in listed:
            owners = self._owners_of(record.name.namespace)
            disowned = owners and owners.revocation(record.signer_id, record.digest)
            if not (record.yanked or record.revoked or disowned):
                yield record

    def _owners_of(self, namespace: str) -> Owners | None:
        # Each list was verified when it was admitted, and the index's own signature has held it since.
        if namespace not in self._owners and (lists := self._owner_lists(namespace)):
            self._owners[namespace] = Owners.read(Bundle.parse(lists[-1], f"The owners of {namespace}"))
        return self._owners.get(namespace)

    def _owner_lists(self, namespace: str) -> list[bytes]:
        return records.decode_owner_lists(namespace, self._draft.read(records.owners_target(namespace)))

    def _names_in(self, namespace: str) -> list[Name]:
        shards = (catalog.decode_shard(self._draft.read_blob(shard)) for shard in self._shards().values())
        return [listing.name for shard in shards for listing in shard if listing.name.namespace == namespace]

    def _records(self, name: Name) -> list[Record]:
        return records.decode_records(name, self._draft.read(records.package_target(name)))

    def _write_records(self, name: Name, listed: Iterable[Record]) -> None:
        self._draft.write(records.package_target(name), records.encode_records(listed))
        self._changed.add(name)

    def _world(self, record: Record) -> World:
        return records.decode_details(self._draft.read_blob(record.details)).world

    def _shards(self) -> dict[str, records.Blob]:
        return catalog.decode_shard_table(self._draft.read(records.CATALOG))


def check_unpublished(manifest: Manifest, earlier: Sequence[Release]) -> None:
    if any(release.version == manifest.version for release in earlier):
        series = [release.version for release in earlier if release.version.series == manifest.version.series]
        raise WitboxError(
            f"{manifest.key} is already published, and a release never changes. "
            f"Give it a new version, such as {max(series).bump_patch()}."
        )


def check_compatible(
    component: Component, usable: Iterable[AnyRelease], world_of: Callable[[AnyRelease], World]
) -> None:
    """`usable` are the earlier releases that are on offer, newest first."""
    version = component.manifest.version
    promised = (
        each for each in usable if version.stands_in_for(each.version) and not each.version.prerelease
    )
    previous = next(promised, None)
    if previous and (breaks := breaking_changes(world_of(previous), component.world)):
        following = version.bump_major() if version.major else version.bump_minor()
        raise Refused(
            f"{component.manifest.key} would break those who use {previous.version}:\n"
            + "".join(f"  {change}\n" for change in breaks)
            + f"Undo that, or publish it as {following}."
        )


def check_notice(notice: Notice, listed: Iterable[AnyRelease]) -> AnyRelease:
    """The release that the notice is about, if it may take it."""
    key = f"{notice.name}@{notice.version}"
    release = next((release for release in listed if release.version == notice.version), None)
    if release is None or release.digest != notice.digest:
        raise Refused(f"There is no {key} with the digest {notice.digest} in this index.")
    if release.revoked:
        raise Refused(f"{key} is already revoked, which is final.")
    if notice.sequence != release.revision:
        raise Refused(f"The standing of {key} has changed since this was signed. Try again.")
    return release


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except WitboxError as error:
        raise Refused(str(error)) from None
