"""The files of an index, as its writer and its readers both know them. docs/indexes.md describes them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from witbox_registry.binary.limits import MAX_COMPONENT_SIZE
from witbox_registry.document import Entry, Fields, parse_json
from witbox_registry.errors import Tampered, WitboxError
from witbox_registry.indexes.storage import Source
from witbox_registry.manifest import MAX_README, Manifest
from witbox_registry.names import Digest, Name, quoted
from witbox_registry.pieces import Piece
from witbox_registry.releases import Details, Release
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.owners import Owners
from witbox_registry.signing.statements import MAX_REASON
from witbox_registry.wit.codec import world_from_json, world_to_json

FORMAT = 1
OWNERS_FORMAT = 2
MAX_FILE_SIZE = 32 << 20
"""Of any file but a piece."""

FIRST_ROOT = "metadata/1.root.json"
TIMESTAMP = "metadata/timestamp.json"
CATALOG = "catalog.json"
POLICY = "x-witbox"
"""The field of the TUF root that holds the index's format, and how long a timestamp lasts."""


def package_target(name: Name) -> str:
    return f"packages/{name.namespace}/{name.short}.json"


def owners_target(namespace: str) -> str:
    return f"owners/{namespace}.json"


def piece_path(sha256: str) -> str:
    return f"pieces/{sha256}.zst"


class MissingFile(Tampered):
    """It is damage, unless the index has moved on and been cleaned since its reader first looked."""


def damaged(index: object, problem: str, kind: type[Tampered] = Tampered) -> WitboxError:
    return kind(
        f"The index {index} is damaged or was tampered with: {problem.rstrip('.')}. Tell whoever runs it."
    )


@dataclass(frozen=True)
class Blob:
    """A file that never changes, and that a signed record pins by digest and size."""

    path: str
    digest: Digest
    size: int

    @classmethod
    def of(cls, pattern: str, data: bytes) -> Blob:
        digest = Digest.of(data)
        return cls(pattern.format(digest.hex), digest, len(data))

    @classmethod
    def read(cls, pattern: str, entry: Entry) -> Blob:
        fields = entry.fields("digest", "size")
        digest = fields["digest"].parsed(Digest.parse)
        return cls(pattern.format(digest.hex), digest, fields["size"].integer(most=MAX_FILE_SIZE))

    def to_json(self) -> dict[str, Any]:
        return {"digest": str(self.digest), "size": self.size}

    def load(self, source: Source, index: object) -> bytes:
        data = source.read(self.path, self.size)
        if data is None:
            raise damaged(index, f"{self.path} is missing", MissingFile)
        if Digest.of(data) != self.digest:
            raise damaged(index, f"{self.path} does not match its digest")
        return data


BUNDLES = "bundles/{}.sigstore.json"
DETAILS = "details/{}.json"
SHARDS = "catalog/{}.json"


def target_blob(target: str, sha256: str, size: int) -> Blob:
    """Where TUF's consistent snapshots keep one version of a target."""
    if size > MAX_FILE_SIZE:
        raise WitboxError(f"The index's {target} is larger than the limit of {MAX_FILE_SIZE >> 20} MiB.")
    digest = Digest.parse(f"sha256:{sha256}")
    folder, slash, file = target.rpartition("/")
    return Blob(f"targets/{folder}{slash}{digest.hex}.{file}", digest, size)


@dataclass(frozen=True, kw_only=True)
class Record(Release):
    """A release, with where its files are."""

    pieces: tuple[Piece, ...] = field(compare=False)
    bundle: Blob = field(compare=False)
    details: Blob = field(compare=False)
    notices: tuple[Blob, ...] = field(default=(), compare=False)


def encode(table: Mapping[str, Any]) -> bytes:
    data = json.dumps({"format": FORMAT, **table}, separators=(",", ":")).encode()
    if len(data) > MAX_FILE_SIZE:
        raise WitboxError(f"That would take a file of the index past its limit of {MAX_FILE_SIZE >> 20} MiB.")
    return data


def decode(data: bytes, label: str, *known: str, newest: int = FORMAT) -> Fields:
    document = parse_json(data, f"The index's {label}", MAX_FILE_SIZE)
    document.check_format(newest)
    return document.fields("format", *known)


def read_policy(root_fields: Mapping[str, Any]) -> int:
    """Check the index's format, and give the seconds that a timestamp lasts, or 0 for no end."""
    policy = Entry(root_fields.get(POLICY), "The index's root", (POLICY,))
    policy.check_format(FORMAT)
    return policy.fields("format", "lifetime")["lifetime"].integer()


def encode_records(records: Iterable[Record]) -> bytes:
    rows = [
        {
            "digest": str(record.digest),
            "manifest": replace(record.manifest, readme="").to_json(),
            "signer": record.signer_id,
            "published": record.published,
            "pieces": [{"sha256": piece.sha256, "size": piece.size} for piece in record.pieces],
            "bundle": record.bundle.to_json(),
            "details": record.details.to_json(),
            "notices": [notice.to_json() for notice in record.notices],
            "yanked": record.yanked,
            **({} if record.revoked is None else {"revoked": record.revoked}),
        }
        for record in records
    ]
    return encode({"releases": rows})


def decode_records(name: Name, data: bytes | None) -> list[Record]:
    """Newest first."""
    if data is None:
        return []
    listed = decode(data, package_target(name), "releases")["releases"]
    records = [_read_record(row) for row in listed.elements()]
    if any(record.name != name for record in records):
        raise listed.error(f"a release is not one of {name}.")
    if len({record.version for record in records}) < len(records):
        raise listed.error("a version is listed twice.")
    return sorted(records, key=lambda record: record.version, reverse=True)


def _read_record(entry: Entry) -> Record:
    fields = entry.fields(
        *("digest", "manifest", "signer", "published", "pieces", "bundle", "details"),
        *("notices", "yanked", "revoked"),
    )
    rows = [row.fields("sha256", "size") for row in fields["pieces"].elements()]
    pieces = tuple(Piece(row["sha256"].parsed(_parse_sha256), row["size"].integer(least=1)) for row in rows)
    size = sum(piece.size for piece in pieces)
    if size > MAX_COMPONENT_SIZE:
        raise entry.error(f"this is larger than the limit of {MAX_COMPONENT_SIZE >> 20} MiB.")
    notices = tuple(Blob.read(BUNDLES, notice) for notice in fields["notices"].elements())
    return Record(
        digest=fields["digest"].parsed(Digest.parse),
        manifest=Manifest.read(fields["manifest"]),
        size=size,
        signer_id=fields["signer"].parsed(_parse_sha256),
        published=fields["published"].text(40),
        yanked=fields["yanked"].boolean(),
        revoked=(fields["revoked"].text(MAX_REASON) or "no reason was given")
        if "revoked" in fields
        else None,
        revision=len(notices),
        pieces=pieces,
        bundle=Blob.read(BUNDLES, fields["bundle"]),
        details=Blob.read(DETAILS, fields["details"]),
        notices=notices,
    )


def _parse_sha256(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", text):
        raise WitboxError(f"{quoted(text)} is not a SHA-256 digest.")
    return text


def encode_owner_lists(bundles: Sequence[bytes]) -> bytes:
    last = Owners.read(Bundle.parse(bundles[-1], "The list of owners"))  # No earlier one has a newer format.
    return encode({"format": last.format, "lists": [json.loads(bundle) for bundle in bundles]})


def decode_owner_lists(namespace: str, data: bytes | None) -> list[bytes]:
    """The bundle of each version, oldest first."""
    if data is None:
        return []
    lists = decode(data, owners_target(namespace), "lists", newest=OWNERS_FORMAT)["lists"].elements()
    return [json.dumps(bundle.value, separators=(",", ":")).encode() for bundle in lists]


def encode_details(details: Details) -> bytes:
    return encode({"readme": details.readme, "world": world_to_json(details.world)})


def decode_details(data: bytes) -> Details:
    fields = decode(data, "description of a release", "readme", "world")
    return Details(fields["readme"].text(MAX_README), world_from_json(fields["world"].text(MAX_FILE_SIZE)))
