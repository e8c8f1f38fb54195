"""Who may sign for a namespace: a chain of lists, each signed by an owner on the one before. No I/O here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from witbox_registry.document import Entry
from witbox_registry.errors import Revoked, Tampered, Unavailable, WitboxError
from witbox_registry.names import Digest, parse_namespace, quoted
from witbox_registry.releases import OwnersPin
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.principals import Principal, read_principal
from witbox_registry.signing.statements import OWNERS, Statement, encode_statement

OWNER, PUBLISHER = ROLES = ("owner", "publisher")
MAX_MEMBERS = 1000
MAX_VERSIONS = 1000
MIN_ID_PREFIX = 8


@dataclass(frozen=True)
class Owners:
    namespace: str
    members: Mapping[Principal, str]
    """Each one's role. A publisher signs releases and notices, and an owner also changes this list."""
    revoked: Mapping[Principal, tuple[Digest, ...]] = field(default_factory=dict)
    """Former members, each with those of its releases that are still good."""
    version: int = 1
    previous: Digest | None = None
    digest: Digest | None = None
    """Of the statement that it was read from."""

    @property
    def pin(self) -> OwnersPin:
        return OwnersPin(self.version, self.digest or Digest.of(self.encode()))

    @classmethod
    def read(cls, bundle: Bundle) -> Owners:
        statement = Statement.read(bundle)
        fields = statement.fields(OWNERS, "namespace", "version", "previous", "members", "revoked")
        members = _by_principal(fields["members"], "role")
        revoked = _by_principal(fields["revoked"], "kept")
        return cls(
            fields["namespace"].parsed(parse_namespace),
            {member: role.choice(*ROLES) for member, role in members.items()},
            {former: kept.each(Digest.parse) for former, kept in revoked.items()},
            fields["version"].integer(1, MAX_VERSIONS),
            fields.optional("previous", Digest.parse),
            Digest.of(bundle.statement),
        )

    def encode(self) -> bytes:
        predicate = {
            "namespace": self.namespace,
            "version": self.version,
            **({"previous": str(self.previous)} if self.previous else {}),
            "members": [{"signer": member.to_json(), "role": role} for member, role in self.members.items()],
            "revoked": [
                {"signer": former.to_json(), "kept": list(map(str, kept))}
                for former, kept in self.revoked.items()
            ],
        }
        return encode_statement(OWNERS, self.namespace, Digest.of(self.namespace.encode()), predicate)

    def with_member(self, principal: Principal, role: str) -> Owners:
        if self.members.get(principal) == role:
            raise WitboxError(f"In {self.namespace}, {principal} already has the role {role}.")
        return self._next(members={**self.members, principal: role}, revoked=self.revoked)

    def without(self, principal: Principal, kept: Iterable[Digest] = ()) -> Owners:
        members = {member: role for member, role in self.members.items() if member != principal}
        return self._next(members=members, revoked={**self.revoked, principal: tuple(kept)})

    def principal(self, signer_id: str) -> Principal | None:
        """The member or former member with this id."""
        return next((each for each in (*self.members, *self.revoked) if each.id == signer_id), None)

    def find(self, text: str) -> Principal:
        """A member or former member, by the start of its id, or by its identity."""
        wanted = text.strip()
        found = [
            principal
            for principal in (*self.members, *self.revoked)
            if wanted == principal.to_json().get("identity")
            or (len(wanted) >= MIN_ID_PREFIX and principal.id.startswith(wanted.lower()))
        ]
        if len(found) != 1:
            raise WitboxError(
                f"{quoted(text)} names {'several members' if found else 'no member'} of {self.namespace}. "
                f"Give an id from `witbox owner list {self.namespace}`."
            )
        return found[0]

    def authorise(self, signer_id: str, signer_name: str, role: str = PUBLISHER) -> Principal:
        """The member with this id, if it has the role or a higher one."""
        for member, held in self.members.items():
            if member.id == signer_id and held in (role, OWNER):
                return member
            if member.id == signer_id:
                raise WitboxError(
                    f"Only an owner may change who signs for {self.namespace}, and {member} is a publisher."
                )
        if any(former.id == signer_id for former in self.revoked):
            raise Revoked(f"The owners of {self.namespace} have revoked {signer_name}. Use another key.")
        raise WitboxError(
            f"The namespace {self.namespace} belongs to others, and {signer_name} may not sign for it. "
            f"One of its owners can allow that with `witbox owner add {self.namespace}`."
        )

    def verify(self, bundle: Bundle, role: str = PUBLISHER) -> Principal:
        """Check that a current member signed the bundle."""
        member = self.authorise(bundle.signer_id, bundle.signer_name, role)
        bundle.verify(member)
        return member

    def revocation(self, signer_id: str, release: Digest) -> str | None:
        """Why a release no longer counts, if its signer was revoked and the release wasn't kept."""
        for former, kept in self.revoked.items():
            if former.id == signer_id and release not in kept:
                return f"the owners of {self.namespace} revoked its signer, {former}"
        return None

    def _next(
        self, members: Mapping[Principal, str], revoked: Mapping[Principal, tuple[Digest, ...]]
    ) -> Owners:
        following = replace(
            self,
            members=members,
            revoked=revoked,
            version=self.version + 1,
            previous=self.pin.digest,
            digest=None,
        )
        _check_change(self, following)
        return following


def first_owners(namespace: str, owner: Principal) -> Owners:
    return Owners(namespace, {owner: OWNER})


def next_owners(namespace: str, current: Owners | None, bundle: Bundle) -> Owners:
    """The list in `bundle`, if it rightly follows `current`. A first list vouches for itself."""
    offered = Owners.read(bundle)
    expected = (current.version + 1, current.pin.digest) if current else (1, None)
    if offered.namespace != namespace or (offered.version, offered.previous) != expected:
        raise WitboxError(
            f"{bundle.label} does not follow version {expected[0] - 1} of the owners of {namespace}. "
            "If another owner has just changed them, try again."
        )
    (current or offered).verify(bundle, OWNER)
    _check_change(current, offered)
    return offered


def verify_chain(namespace: str, bundles: Iterable[bytes], pin: OwnersPin | None = None) -> Owners | None:
    current, passed_pin = None, pin is None
    for version, data in enumerate(bundles, 1):
        label = f"The signature on version {version} of the owners of {namespace}"
        try:
            current = next_owners(namespace, current, Bundle.parse(data, label))
        except Unavailable:
            raise
        except WitboxError as error:  # What is a mistake in a new list is tampering in a published one.
            raise Tampered(str(error)) from None
        passed_pin = passed_pin or current.pin == pin
    if pin and not passed_pin:
        raise Tampered(
            f"The owners of {namespace} are not those that the lock pins (version {pin.version}), nor did "
            "those hand it on. The namespace may have been taken over. Ask its owners before you go on."
        )
    return current


def _check_change(before: Owners | None, after: Owners) -> None:
    if OWNER not in after.members.values():
        raise WitboxError(
            f"That would leave {after.namespace} with no owner. "
            f"First add another with `witbox owner add {after.namespace} --role owner`."
        )
    for principal in after.members.keys() & after.revoked.keys():
        raise WitboxError(f"In {after.namespace}, {principal} was revoked, which is final. Use a new key.")
    if before is None:
        return
    for principal in before.members.keys() - after.members.keys() - after.revoked.keys():
        raise WitboxError(f"The new list for {after.namespace} drops {principal} without revoking it.")
    for principal, kept in before.revoked.items():
        if principal not in after.revoked or not set(after.revoked[principal]) <= set(kept):
            raise WitboxError(f"The new list for {after.namespace} undoes the revoking of {principal}.")


def _by_principal(entry: Entry, key: str) -> dict[Principal, Entry]:
    rows = [row.fields("signer", key) for row in entry.elements()]
    if len(rows) > MAX_MEMBERS:
        raise entry.error(f"a namespace may list at most {MAX_MEMBERS} signers.")
    table = {read_principal(row["signer"]): row[key] for row in rows}
    if len(table) < len(rows):
        raise entry.error("a signer is listed twice.")
    return table
