"""Who may sign for a namespace: a chain of lists, each signed by an owner on the one before. No I/O here.

The one exception is a reset, which the index's operator signs with its root key.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace

from witbox_registry.document import Entry, Fields
from witbox_registry.errors import Revoked, Tampered, Unavailable, WitboxError
from witbox_registry.names import Digest, parse_namespace, quoted
from witbox_registry.releases import OwnersPin, Pins
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.principals import Principal, PublicKey, Signatory, Workflow, read_principal
from witbox_registry.signing.statements import MAX_REASON, OWNERS, Statement, encode_statement

OWNER, PUBLISHER = ROLES = ("owner", "publisher")
MAX_MEMBERS = 1000
MAX_VERSIONS = 1000
MIN_ID_PREFIX = 8


@dataclass(frozen=True)
class Reset:
    """A time when the index's operator replaced a namespace's owners, without their signature."""

    version: int
    """Of the list that did it."""
    time: str
    reason: str

    @classmethod
    def read(cls, entry: Entry) -> Reset:
        fields = entry.fields("version", "time", "reason")
        version = fields["version"].integer(2, MAX_VERSIONS)
        return cls(version, fields["time"].text(40), fields["reason"].text(MAX_REASON))

    def describe(self, namespace: str) -> str:
        reason = f" The reason given: {self.reason.rstrip('.')}." if self.reason else ""
        return f"The index's operator gave {namespace} new owners on {self.time[:10]}.{reason}"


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
    notices: Mapping[Principal, tuple[Digest, ...]] = field(default_factory=dict)
    """For a former member in an OCI registry, the statements of the notices that it gave as a member."""
    resets: tuple[Reset, ...] = ()
    """All that there have been, oldest first."""

    @property
    def format(self) -> int:
        """The oldest format of a file of owners that can hold this list."""
        has_workflow = any(isinstance(each, Workflow) for each in (*self.members, *self.revoked))
        return 2 if has_workflow or self.notices or self.resets else 1

    @property
    def is_reset(self) -> bool:
        return any(reset.version == self.version for reset in self.resets)

    @property
    def pin(self) -> OwnersPin:
        return OwnersPin(self.version, self.digest or Digest.of(self.encode()))

    @classmethod
    def read(cls, bundle: Bundle) -> Owners:
        statement = Statement.read(bundle)
        fields = statement.fields(OWNERS, "namespace", "version", "previous", "members", "revoked", "resets")
        members = _by_principal(fields["members"], "role")
        revoked = _by_principal(fields["revoked"], "kept", "notices")
        return cls(
            fields["namespace"].parsed(parse_namespace),
            {member: row["role"].choice(*ROLES) for member, row in members.items()},
            {former: row["kept"].each(Digest.parse) for former, row in revoked.items()},
            fields["version"].integer(1, MAX_VERSIONS),
            fields.optional("previous", Digest.parse),
            Digest.of(bundle.statement),
            {
                former: row["notices"].each(Digest.parse)
                for former, row in revoked.items()
                if "notices" in row
            },
            tuple(map(Reset.read, fields.get("resets", []).elements())),
        )

    def encode(self) -> bytes:
        predicate = {
            "namespace": self.namespace,
            "version": self.version,
            **({"previous": str(self.previous)} if self.previous else {}),
            "members": [{"signer": member.to_json(), "role": role} for member, role in self.members.items()],
            "revoked": [
                {"signer": former.to_json(), "kept": list(map(str, kept))}
                | ({"notices": list(map(str, self.notices[former]))} if former in self.notices else {})
                for former, kept in self.revoked.items()
            ],
            **({"resets": list(map(asdict, self.resets))} if self.resets else {}),
        }
        return encode_statement(OWNERS, self.namespace, Digest.of(self.namespace.encode()), predicate)

    def with_member(self, principal: Principal, role: str) -> Owners:
        if self.members.get(principal) == role:
            raise WitboxError(f"In {self.namespace}, {principal} already has the role {role}.")
        return self._followed_by(replace(self, members={**self.members, principal: role}))

    def without(
        self, principal: Principal, kept: Iterable[Digest] = (), notices: Iterable[Digest] | None = None
    ) -> Owners:
        members = {member: role for member, role in self.members.items() if member != principal}
        changed = replace(self, members=members, revoked={**self.revoked, principal: tuple(kept)})
        if notices is not None:
            changed = replace(changed, notices={**self.notices, principal: tuple(notices)})
        return self._followed_by(changed)

    def reset_to(
        self, owners: Collection[Principal], releases: Mapping[Digest, str], time: str, reason: str
    ) -> Owners:
        """Revoke the other owners, and keep what they signed. `releases` has each release's signer id."""
        ousted = {
            member: tuple(digest for digest, signer_id in releases.items() if signer_id == member.id)
            for member, role in self.members.items()
            if role == OWNER and member not in owners
        }
        staying = {member: role for member, role in self.members.items() if member not in ousted}
        members = staying | dict.fromkeys(owners, OWNER)
        if members == self.members:
            raise WitboxError(f"Those are already the owners of {self.namespace}.")
        resets = (*self.resets, Reset(self.version + 1, time, reason))
        return self._followed_by(
            replace(self, members=members, revoked={**self.revoked, **ousted}, resets=resets)
        )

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

    def authorise(self, signatory: Signatory, role: str = PUBLISHER) -> Principal:
        """The first member that covers the signatory, and has the role or a higher one."""
        covering = [member for member in self.members if member.covers(signatory)]
        for member in covering:
            if self.members[member] in (role, OWNER):
                return member
        if covering:
            raise WitboxError(
                f"Only an owner may change who signs for {self.namespace}, and {covering[0]} is a publisher."
            )
        if any(former.covers(signatory) for former in self.revoked):
            raise Revoked(f"The owners of {self.namespace} have revoked {signatory}. Use another key.")
        raise WitboxError(
            f"The namespace {self.namespace} belongs to others, and {signatory} may not sign for it. "
            f"One of its owners can allow that with `witbox owner add {self.namespace}`."
        )

    def verify(self, bundle: Bundle, role: str = PUBLISHER) -> Principal:
        """Check that a current member signed the bundle."""
        member = self.authorise(bundle.signatory, role)
        bundle.verify(member)
        return member

    def notice_signer(self, bundle: Bundle) -> Principal | None:
        """On whose authority a notice counts. Without a list of a former member's notices, they all do."""
        digest = Digest.of(bundle.statement)
        formers = (former for former in self.revoked if digest in self.notices.get(former, (digest,)))
        return next((each for each in (*self.members, *formers) if each.covers(bundle.signatory)), None)

    def revocation(self, signer_id: str, release: Digest) -> str | None:
        """Why a release no longer counts, if its signer was revoked and the release wasn't kept."""
        for former, kept in self.revoked.items():
            if former.id == signer_id and release not in kept:
                return f"the owners of {self.namespace} revoked its signer, {former}"
        return None

    def _followed_by(self, changed: Owners) -> Owners:
        following = replace(changed, version=self.version + 1, previous=self.pin.digest, digest=None)
        _check_change(self, following)
        return following


def first_owners(namespace: str, owner: Principal) -> Owners:
    return Owners(namespace, {owner: OWNER})


def next_owners(
    namespace: str,
    current: Owners | None,
    bundle: Bundle,
    root_keys: Collection[PublicKey] = (),
    pinned: int = 0,
) -> Owners:
    """The list in `bundle`, if it rightly follows `current`. A first list vouches for itself.

    A reset takes one of the index's `root_keys`, unless the caller holds it to a pin of version `pinned`.
    """
    offered = Owners.read(bundle)
    expected = (current.version + 1, current.pin.digest) if current else (1, None)
    if offered.namespace != namespace or (offered.version, offered.previous) != expected:
        raise WitboxError(
            f"{bundle.label} does not follow version {expected[0] - 1} of the owners of {namespace}. "
            "If another owner has just changed them, try again."
        )
    if not offered.is_reset:
        (current or offered).verify(bundle, OWNER)
    elif root_key := next((key for key in root_keys if key.covers(bundle.signatory)), None):
        bundle.verify(root_key)
    elif offered.version > pinned:
        raise WitboxError(f"{bundle.label} resets the owners, and is not by the index's root key.")
    _check_change(current, offered)
    return offered


def verify_chain(
    namespace: str,
    bundles: Iterable[bytes],
    pin: OwnersPin | None = None,
    root_keys: Collection[PublicKey] = (),
) -> Owners | None:
    """`root_keys` are those that the index has ever had. Without them, a reset after the pin is refused."""
    current, passed_pin = None, pin is None
    for version, data in enumerate(bundles, 1):
        label = f"The signature on version {version} of the owners of {namespace}"
        try:
            current = next_owners(
                namespace, current, Bundle.parse(data, label), root_keys, pin.version if pin else 0
            )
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


def check_resets(owners: Owners, pins: Pins) -> None:
    """Refuse owners who came by a reset after the pinned list, unless the lock's user agrees to them."""
    pin = pins.owners.get(owners.namespace)
    resets = [reset for reset in owners.resets if pin and reset.version > pin.version]
    if not resets:
        return
    news = "\n".join(
        [
            *(reset.describe(owners.namespace) for reset in resets),
            "The owners that the lock pins did not sign that change. Those who may sign now are:",
            *(f"  {member} ({role})" for member, role in owners.members.items()),
        ]
    )
    if not pins.accept_reset(news):
        raise WitboxError(
            f"{news}\nCheck them with whoever runs the index. To accept them, run `witbox update --yes`."
        )


def _check_change(before: Owners | None, after: Owners) -> None:
    if OWNER not in after.members.values():
        raise WitboxError(
            f"That would leave {after.namespace} with no owner. "
            f"First add another with `witbox owner add {after.namespace} --role owner`."
        )
    for principal in after.members.keys() & after.revoked.keys():
        raise WitboxError(f"In {after.namespace}, {principal} was revoked, which is final. Use a new key.")
    earlier = after.resets[:-1] if after.is_reset else after.resets
    if earlier != (before.resets if before else ()):
        raise WitboxError(f"The new list for {after.namespace} changes the log of its resets.")
    if before is None:
        return
    for principal in before.members.keys() - after.members.keys() - after.revoked.keys():
        raise WitboxError(f"The new list for {after.namespace} drops {principal} without revoking it.")
    for principal, kept in before.revoked.items():
        if principal not in after.revoked or not set(after.revoked[principal]) <= set(kept):
            raise WitboxError(f"The new list for {after.namespace} undoes the revoking of {principal}.")
    for principal, notices in before.notices.items():
        if principal not in after.notices or not set(after.notices[principal]) <= set(notices):
            raise WitboxError(f"The new list for {after.namespace} lets later notices by {principal} count.")


def _by_principal(entry: Entry, *keys: str) -> dict[Principal, Fields]:
    rows = [row.fields("signer", *keys) for row in entry.elements()]
    if len(rows) > MAX_MEMBERS:
        raise entry.error(f"a namespace may list at most {MAX_MEMBERS} signers.")
    table = {read_principal(row["signer"]): row for row in rows}
    if len(table) < len(rows):
        raise entry.error("a signer is listed twice.")
    return table
