"""A request to change an index. It carries its own proof, so it can be sent through anyone's hands."""

from dataclasses import dataclass

from witbox_registry.errors import WitboxError
from witbox_registry.manifest import read_manifest
from witbox_registry.names import Digest, Name, parse_namespace
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.owners import Owners, first_owners
from witbox_registry.signing.principals import Signer
from witbox_registry.signing.statements import OWNERS, Statement, release_statement


class Refused(WitboxError):
    """The index won't take a submission. Any other error is the index's own fault."""


@dataclass(frozen=True)
class Submission:
    bundle: bytes
    """A signed statement: of a release, a notice about one, or a namespace's next list of owners."""
    component: bytes | None = None
    """Goes with a release."""
    claim: bytes | None = None
    """A signed first list of owners. It is used only if the namespace has none by then."""

    @property
    def namespace(self) -> str:
        """The one namespace that it can change."""
        statement = Statement.read(Bundle.parse(self.bundle, "The submission's signature"))
        predicate = statement.predicate.open_fields()
        if statement.type == OWNERS:
            return predicate["namespace"].parsed(parse_namespace)
        return predicate["name"].parsed(Name.parse).namespace


def sign_release(component: bytes, signer: Signer, owners: Owners | None = None) -> Submission:
    """With no `owners`, the signer also claims the namespace."""
    manifest = read_manifest(component)
    if manifest is None:
        raise WitboxError("The component has no manifest. Give it a name and a version.")
    claim = None if owners else signer.sign(first_owners(manifest.name.namespace, signer.principal).encode())
    return Submission(signer.sign(release_statement(manifest, Digest.of(component))), component, claim)
