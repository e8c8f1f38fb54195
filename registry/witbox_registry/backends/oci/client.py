"""The client for an OCI registry. Nothing there is signed by the index, so every release proves itself."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from witbox_registry.backends.oci import cosign, layout
from witbox_registry.backends.oci.api import Descriptor, Image
from witbox_registry.backends.oci.copies import CopiedRepository
from witbox_registry.backends.parallel import download_title, in_parallel
from witbox_registry.binary.limits import MAX_COMPONENT_SIZE
from witbox_registry.binary.sections import check_component
from witbox_registry.binary.world import read_world
from witbox_registry.document import parse_json
from witbox_registry.errors import Tampered, Unavailable, WitboxError
from witbox_registry.indexes.bare import bare_manifest
from witbox_registry.indexes.catalog import Listing
from witbox_registry.indexes.client import IndexClient
from witbox_registry.indexes.records import damaged
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.indexes.storage import AccessDenied
from witbox_registry.indexes.verification import check_signed, refuse_if_revoked, with_signer_status
from witbox_registry.manifest import Manifest, read_manifest
from witbox_registry.names import Digest, Name, Version
from witbox_registry.progress import QUIET, Progress
from witbox_registry.releases import NO_PINS, Details, Pins, Release, best_release
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.owners import Owners, verify_chain
from witbox_registry.signing.principals import Principal, PublicKey
from witbox_registry.signing.statements import Notice, Statement
from witbox_registry.store import ExpectedPackage, Package, Store

MAX_VERSIONS = 10_000


@dataclass(frozen=True, kw_only=True)
class Artifact(Release):
    """A release, with its OCI manifest."""

    image: Image = field(compare=False)
    layer: Descriptor = field(compare=False)
    bundle: bytes | None = field(compare=False)
    """None if another tool pushed it. Its manifest is then only a name and a version, until it is fetched."""
    notices: tuple[Bundle, ...] = field(default=(), compare=False)
    problem: WitboxError | None = field(default=None, compare=False)
    """Why its description or its notices can't be trusted. That stops this version, and no other."""


class OciClient(IndexClient):
    def __init__(self, settings: IndexSettings, pins: Pins = NO_PINS) -> None:
        super().__init__(settings, pins)
        self._layout = layout.Layout(settings)
        self._artifacts: dict[Name, list[Artifact]] = {}
        self._owners: dict[str, Owners | None] = {}
        self._repositories: dict[Name, CopiedRepository] = {}
        self._downloads: dict[Digest, bytes] = {}

    @property
    def root(self) -> None:
        return None

    @property
    def snapshot(self) -> int:
        return 0

    def check_reachable(self) -> None:
        self._layout.session.check_registry()

    def releases(self, name: Name) -> list[Release]:
        return list(self.artifacts(name))

    def repository(self, name: Name) -> CopiedRepository:
        return self._repositories.setdefault(name, self._layout.copied_package(name))

    def artifacts(self, name: Name) -> list[Artifact]:
        if name not in self._artifacts:
            owners = self.owners(name.namespace)
            found = in_parallel(lambda version: self._artifact(name, version, owners), self._versions(name))
            self._artifacts[name] = [artifact for artifact in found if artifact]
        return self._artifacts[name]

    def owner_lists(self, namespace: str) -> list[bytes]:
        try:
            return self._layout.owner_lists(namespace)
        except AccessDenied as denial:
            # That is also what public registries say of a repository that doesn't exist.
            if namespace in self.settings.anchors.namespaces:
                return []
            raise AccessDenied(
                f"{denial} If witbox published {namespace}, make that repository as public as its "
                "packages. If another tool did, add the index again with --pin or --key."
            ) from None

    def owners(self, namespace: str) -> Owners | None:
        if namespace not in self._owners:
            lists = self.owner_lists(namespace)
            self._owners[namespace] = verify_chain(namespace, lists, self.pins.owners.get(namespace))
        return self._owners[namespace]

    def notices_by(self, member: Principal, namespace: str) -> list[Digest]:
        artifacts = (artifact for name in self._layout.names(namespace) for artifact in self.artifacts(name))
        notices = (notice for artifact in artifacts for notice in artifact.notices)
        return [Digest.of(notice.statement) for notice in notices if member.covers(notice.signatory)]

    def verify(self, release: Release) -> Release:
        artifact = self._verified(release)
        return artifact if artifact.bundle else replace(artifact, manifest=self._open(artifact)[1])

    def fetch(self, releases: Sequence[Release], store: Store, progress: Progress = QUIET) -> list[Package]:
        wanted = [self._verified(release) for release in releases]
        held = [_held(artifact, store) for artifact in wanted]
        if lacking := [artifact for artifact, package in zip(wanted, held, strict=True) if not package]:
            with progress.step(download_title(lacking), sum(each.size for each in lacking)) as advance:

                def download(artifact: Artifact) -> None:
                    self._open(artifact)
                    advance(artifact.size)

                in_parallel(download, lacking)
        return [package or store.add(*self._open(each)) for each, package in zip(wanted, held, strict=True)]

    def bundle(self, release: Release) -> bytes:
        if bundle := self._listed(release).bundle:
            return bundle
        raise WitboxError(
            f"witbox did not publish {release.manifest.key}, so it has no bundle. Use `oras pull`."
        )

    def details(self, release: Release) -> Details:
        data, manifest = self._open(self._listed(release))
        return Details(manifest.readme, read_world(data, manifest.key))

    def catalog(self, words: Sequence[str] = ()) -> list[Listing]:
        """Only of the namespaces that are bound to this registry."""
        names = {name for name, _ in self.settings.anchors.pins}
        for namespace in filter(self.owners, self.settings.namespaces):
            names.update(self._layout.names(namespace))
        return [listing for listing in in_parallel(self._listing, sorted(names)) if listing]

    def close(self) -> None:
        self._layout.session.close()

    def _versions(self, name: Name) -> list[Version]:
        versions = {version for pinned, version in self.settings.anchors.pins if pinned == name}
        if not versions or name.namespace in self.settings.anchors.keys:
            for tag in self._layout.package(name).tags():
                with suppress(WitboxError):
                    versions.add(Version.parse(tag))
        if len(versions) > MAX_VERSIONS:
            raise WitboxError(f"{name} has more than {MAX_VERSIONS:,} versions in {self.settings}.")
        return sorted(versions, reverse=True)

    def _artifact(self, name: Name, version: Version, owners: Owners | None) -> Artifact | None:
        image = self._image(name, version)
        if image is None or (layer := layout.component_layer(image)) is None:
            return None
        artifact = Artifact(
            digest=layer.digest,
            manifest=Manifest(name, version),
            size=layer.size,
            image=image,
            layer=layer,
            bundle=None,
        )
        try:
            return self._described(artifact, owners)
        except (Unavailable, AccessDenied):
            raise
        except WitboxError as problem:
            return replace(artifact, problem=problem)

    def _described(self, artifact: Artifact, owners: Owners | None) -> Artifact | None:
        """With what its annotations and its notices say."""
        image, key = artifact.image, artifact.manifest.key
        described, signature = image.annotation(layout.MANIFEST), image.annotation(layout.SIGNATURE)
        artifact = replace(artifact, published=(image.annotation(layout.CREATED) or "")[:40])
        if described and signature:
            manifest = Manifest.read(parse_json(described, f"The manifest of {key}"))
            if manifest.key != key:  # Such a tag is an alias, like `latest`.
                return None
            bundle = Bundle.parse(signature.encode(errors="replace"), f"The signature of {key}")
            signer_id = image.annotation(layout.SIGNER) or bundle.signatory.id
            artifact = replace(artifact, manifest=manifest, bundle=bundle.data, signer_id=signer_id)
            if owners:
                artifact = with_signer_status(self._with_notices(artifact, owners), owners)
        return replace(artifact, signer=self._anchor_name(artifact.name, artifact.version) or artifact.signer)

    def _image(self, name: Name, version: Version) -> Image | None:
        repository, pin = self.repository(name), self.settings.anchors.pins.get((name, version))
        tagged = repository.image(str(version))
        layer = tagged and layout.component_layer(tagged)
        if pin is None or (tagged and layer and pin in (tagged.digest, layer.digest)):
            return tagged
        # Asked for a manifest by the digest of a blob, docker-registry fails with a 500.
        image = None if pin not in repository.copies() and repository.has_blob(pin) else repository.image(pin)
        if image is None or layout.component_layer(image) is None:
            raise Tampered(
                f"{name}@{version} is pinned to {pin}, and {self.settings} has no such component. "
                "If it was replaced on purpose, change the pin in sandbox.toml, or with `witbox index add`."
            )
        return image

    def _anchor_name(self, name: Name, version: Version) -> str | None:
        if (name, version) in self.settings.anchors.pins:
            return "a pinned digest"
        return " or ".join(map(str, self.settings.anchors.keys.get(name.namespace, ()))) or None

    def _with_notices(self, artifact: Artifact, owners: Owners) -> Artifact:
        found = []
        for data in layout.attached(self.repository(artifact.name), artifact.image.digest, layout.NOTICE):
            with suppress(WitboxError):
                bundle = Bundle.parse(data, f"A notice about {artifact.manifest.key}")
                found.append((Notice.read(Statement.read(bundle)), bundle))
        release = (artifact.name, artifact.version, artifact.digest)
        for notice, bundle in sorted(found, key=lambda pair: pair[0].sequence):
            if (notice.name, notice.version, notice.digest) == release and _counts(bundle, owners):
                noted = replace(artifact, revision=notice.sequence + 1, notices=(*artifact.notices, bundle))
                artifact = notice.applied_to(noted)
        return artifact

    def _listed(self, release: Release) -> Artifact:
        return self._find(release, self.artifacts(release.name))

    def _verified(self, release: Release) -> Artifact:
        """A pin settles it, or else the keys that the user named, or else the namespace's owners."""
        artifact, name, key = self._listed(release), release.name, release.manifest.key
        if artifact.problem:
            raise artifact.problem
        refuse_if_revoked(artifact)
        add = f"witbox index add {self.settings.name} {self.settings.location} --namespace {name.namespace}"
        if (name, release.version) in self.settings.anchors.pins:
            return artifact
        if keys := self.settings.anchors.keys.get(name.namespace):
            label = f"{key} in {self.settings}"
            signer = cosign.require_signer(self._layout.package(name), artifact.image.digest, keys, label)
            return replace(artifact, signer=str(signer))
        if artifact.bundle is None:
            raise WitboxError(
                f"{key} in {self.settings} was not published with witbox, so nothing says who made it. "
                f"If you trust it, run `{add}` with `--key FILE`, its publisher's cosign key, "
                "with `--issuer` and its keyless signer, "
                f"or with `--pin {key}={artifact.image.digest}`."
            )
        if (owners := self.owners(name.namespace)) is None:
            raise damaged(self.settings, f"it has {key}, but no owners of its namespace")
        check_signed(artifact, artifact.bundle, owners, self.settings)
        return artifact

    def _open(self, artifact: Artifact) -> tuple[bytes, Manifest]:
        """The component, and its whole manifest."""
        if artifact.digest not in self._downloads:
            repository = self._layout.package(artifact.name)
            self._downloads[artifact.digest] = repository.blob(artifact.layer, MAX_COMPONENT_SIZE)
        data = self._downloads[artifact.digest]
        check_component(data, artifact.manifest.key)
        manifest = read_manifest(data) or bare_manifest(data, artifact.name, artifact.version)
        _check_manifest(artifact, manifest)
        return data, manifest

    def _listing(self, name: Name) -> Listing | None:
        artifact = best_release(self.artifacts(name))
        if artifact is None:
            return None
        exports = layout.configured_exports(self._layout.package(name), artifact.image)
        return Listing.of_names(
            artifact.manifest,
            interfaces=(export for export in exports if ":" in export),
            functions=(export for export in exports if ":" not in export),
            withdrawn=bool(artifact.yanked or artifact.revoked),
        )


def _counts(notice: Bundle, owners: Owners) -> bool:
    """Whoever can push may attach a notice in a member's name, so a bad one is passed over."""
    if (signer := owners.notice_signer(notice)) is None:
        return False
    try:
        notice.verify(signer)
    except Tampered:
        if isinstance(signer, PublicKey):
            return False
        raise  # A keyless one may be a real revocation, from a Sigstore that this machine doesn't know.
    return True


def _held(artifact: Artifact, store: Store) -> Package | None:
    package = store.get(artifact.digest) if store.holds(artifact.digest) else None
    if package:
        package = package.known_as(artifact.name, artifact.version)
        _check_manifest(artifact, package.manifest)
    return package


def _check_manifest(artifact: Artifact, own: Manifest) -> None:
    key = artifact.manifest.key
    if artifact.bundle:
        ExpectedPackage(artifact.digest, (), artifact.manifest).check_manifest(own)
    elif own.key != key:
        raise Tampered(f"The component that is tagged as {key} says that it is {own.key}. Ask its publisher.")
    elif own.dependencies or own.requires_witbox or own.kind == "sandbox":
        raise WitboxError(
            f"{key} has requirements that the registry does not list. Push it with `witbox publish`."
        )
