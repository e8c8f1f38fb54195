"""The in-toto statements that publishers sign. Each has its own type, so none can pass for another."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from witbox_registry.document import Entry, Fields, parse_json
from witbox_registry.errors import Tampered
from witbox_registry.manifest import Manifest
from witbox_registry.names import Digest, Name, Version
from witbox_registry.needs import Needs
from witbox_registry.ranges import Range
from witbox_registry.releases import AnyRelease
from witbox_registry.signing.bundles import Bundle

RELEASE = "urn:witbox:release:v1"
NOTICE = "urn:witbox:notice:v1"
OWNERS = "urn:witbox:owners:v1"
MAX_REASON = 1000

_ORIGIN = ("repository", "source-digest", "libraries")
"""Only in the statement of a manifest of format 2, since a witbox that can't read that refuses these keys."""
_IN_TOTO = ("https://in-toto.io/Statement/v1", "https://in-toto.io/Statement/v0.1")


@dataclass(frozen=True)
class Statement:
    type: str
    digest: Digest
    """Of its one subject."""
    predicate: Entry
    label: str

    @classmethod
    def read(cls, bundle: Bundle) -> Statement:
        fields = parse_json(bundle.statement, bundle.label).fields(
            "_type", "subject", "predicateType", "predicate"
        )
        fields["_type"].choice(*_IN_TOTO)
        subjects = fields["subject"].elements()
        if len(subjects) != 1:
            raise fields["subject"].expected("exactly one subject")
        hashes = subjects[0].fields("name", "digest", "annotations")["digest"]
        digest = hashes.open_fields()["sha256"].parsed(lambda text: Digest.parse(f"sha256:{text}"))
        return cls(fields["predicateType"].text(), digest, fields.get("predicate", {}), bundle.label)

    def fields(self, expected_type: str, *known: str) -> Fields:
        if self.type != expected_type:
            raise Tampered(f"{self.label} is on a statement of another type than {expected_type}.")
        return self.predicate.fields(*known)


def encode_statement(kind: str, subject: str, digest: Digest, predicate: Mapping[str, Any]) -> bytes:
    statement = {
        "_type": _IN_TOTO[0],
        "subject": [{"name": subject, "digest": {"sha256": digest.hex}}],
        "predicateType": kind,
        "predicate": predicate,
    }
    return json.dumps(statement, separators=(",", ":")).encode()


def release_statement(manifest: Manifest, digest: Digest) -> bytes:
    table = manifest.to_json()
    predicate = {key: table.get(key, {}) for key in ("name", "version", "dependencies", "needs")}
    return encode_statement(RELEASE, manifest.key, digest, predicate | _origin(manifest))


def check_release_statement(statement: Statement, manifest: Manifest, digest: Digest) -> None:
    """Refuse a statement about any other file, or that says anything else of it than `manifest` does."""
    fields = statement.fields(RELEASE, "name", "version", "dependencies", "needs", *_ORIGIN)
    origin = _origin(manifest)
    ranges = fields["dependencies"].keyed(Name.parse)
    dependencies = {name: str(allowed.parsed(Range.parse)) for name, allowed in ranges.items()}
    agreements = {
        "digest": statement.digest == digest,
        "name": fields["name"].parsed(Name.parse) == manifest.name,
        "version": fields["version"].parsed(Version.parse) == manifest.version,
        "dependencies": dependencies
        == {name: str(allowed) for name, allowed in manifest.dependencies.items()},
        "needs": Needs.read(fields["needs"]).to_json() == manifest.needs.to_json(),
        **{key: fields.get(key, None).value == origin.get(key) for key in _ORIGIN},
    }
    if differing := [part for part, agrees in agreements.items() if not agrees]:
        raise Tampered(
            f"{statement.label} is for something else: it differs in {' and '.join(differing)}. "
            "The package or its listing was changed after it was signed."
        )


def _origin(manifest: Manifest) -> dict[str, Any]:
    table = manifest.to_json()
    return {key: table[key] for key in _ORIGIN if key in table and manifest.format > 1}


@dataclass(frozen=True)
class Notice:
    """A signed yank, undoing of a yank, or revocation of one release."""

    name: Name
    version: Version
    digest: Digest
    action: str
    """`yank`, `unyank` or `revoke`."""
    reason: str
    sequence: int
    """How many notices the release had before, so that an old one can't be sent again."""

    @classmethod
    def read(cls, statement: Statement) -> Notice:
        fields = statement.fields(NOTICE, "name", "version", "action", "reason", "sequence")
        return cls(
            fields["name"].parsed(Name.parse),
            fields["version"].parsed(Version.parse),
            statement.digest,
            fields["action"].choice("yank", "unyank", "revoke"),
            fields["reason"].text(MAX_REASON),
            fields["sequence"].integer(),
        )

    def applied_to(self, release: AnyRelease) -> AnyRelease:
        if self.action == "revoke":
            return replace(release, revoked=self.reason or "no reason was given")
        return replace(release, yanked=self.action == "yank", yank_reason=self.reason)

    def encode(self) -> bytes:
        predicate = {
            "name": str(self.name),
            "version": str(self.version),
            "action": self.action,
            "reason": self.reason,
            "sequence": self.sequence,
        }
        return encode_statement(NOTICE, f"{self.name}@{self.version}", self.digest, predicate)
