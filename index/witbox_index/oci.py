"""Publishing to an OCI registry. It checks nothing, so the publisher applies an index's rules to itself."""

from contextlib import closing

from witbox_index.admission import Application, check_compatible, check_notice, check_unpublished
from witbox_index.roots import now_in_iso
from witbox_index.submission import Submission
from witbox_registry.backends.oci import cosign, layout
from witbox_registry.backends.oci.client import OciClient
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.owners import Owners, next_owners, verify_chain
from witbox_registry.signing.principals import Principal, Signer
from witbox_registry.signing.statements import NOTICE, OWNERS, Notice


class OciDestination:
    def __init__(self, index: IndexSettings, signer: Signer) -> None:
        """`signer` also signs each release's OCI manifest, for cosign."""
        self._index = index
        self._signer = signer

    def submit(self, submission: Submission) -> None:
        application = Application(submission)
        registry = layout.Layout(self._index, pushing=True)
        with closing(registry.session), OciClient(self._index) as client:
            if application.statement.type == OWNERS:
                self._add_owners(registry, application.namespace, application.bundle)
            elif application.statement.type == NOTICE:
                self._add_notice(registry, client, application)
            else:
                self._add_release(registry, client, application)

    def _add_owners(self, registry: layout.Layout, namespace: str, bundle: Bundle) -> Owners:
        lists = registry.owner_lists(namespace)
        owners = next_owners(namespace, verify_chain(namespace, lists), bundle)
        registry.push_owner_lists(namespace, [*lists, bundle.data])
        return owners

    def _add_release(self, registry: layout.Layout, client: OciClient, application: Application) -> None:
        component = application.open_component()
        manifest, repository = component.manifest, registry.package(component.manifest.name)
        earlier = client.releases(manifest.name)
        check_unpublished(manifest, earlier)
        promised = (
            release for release in earlier if release.signer_id and not (release.yanked or release.revoked)
        )
        check_compatible(component, promised, lambda release: client.details(release).world)

        owners = verify_chain(application.namespace, registry.owner_lists(application.namespace))
        if owners is None and application.claim:
            owners = self._add_owners(registry, application.namespace, application.claim)
        member = _require_member(owners, application)
        registry.push_name(manifest.name)
        image = layout.push_component(
            repository,
            component.data,
            manifest,
            component.world,
            application.bundle.data,
            member.id,
            now_in_iso(),
        )
        cosign.sign_image(repository, image, self._signer)
        registry.push_copies(manifest.name, client.repository(manifest.name), image)
        # The tag comes last, so a publisher that dies leaves no release. Registries write it on no condition.
        if repository.image(str(manifest.version)):
            raise WitboxError(
                f"The tag {manifest.version} of {repository.name} is taken, and witbox never moves one. "
                "Give the package a new version."
            )
        repository.push_image(image, str(manifest.version))

    def _add_notice(self, registry: layout.Layout, client: OciClient, application: Application) -> None:
        _require_member(client.owners(application.namespace), application)
        notice = Notice.read(application.statement)
        artifact = check_notice(notice, client.artifacts(notice.name))
        if artifact.bundle is None:
            raise WitboxError(
                f"witbox did not publish {artifact.manifest.key}. Delete its tag in the registry."
            )
        layout.attach(
            registry.package(notice.name), artifact.image, layout.NOTICE, application.bundle.data, NOTICE
        )
        registry.push_copies(notice.name, client.repository(notice.name), artifact.image)


def _require_member(owners: Owners | None, application: Application) -> Principal:
    if owners is None:
        raise WitboxError(f"The owners of {application.namespace} have gone from the registry. Try again.")
    return owners.verify(application.bundle)
