"""What can be searched: a line for each package, kept in shards so that a publish rewrites only one."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from witbox_registry.document import Entry
from witbox_registry.indexes.records import CATALOG, SHARDS, Blob, decode, encode
from witbox_registry.manifest import Manifest
from witbox_registry.names import Digest, Name
from witbox_registry.wit.types import Interface, World

SHARD_COUNT = 32
MAX_LISTED = 200
"""Of a package's interfaces and of its functions, and of each one's length. Packages share a shard."""


@dataclass(frozen=True)
class Listing:
    name: Name
    version: str
    kind: str
    description: str
    interfaces: tuple[str, ...] = ()
    """Those that it exports, or as an interface package, declares."""
    functions: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    withdrawn: bool = False
    """Every release is yanked or revoked."""

    @classmethod
    def of(cls, manifest: Manifest, world: World, withdrawn: bool = False) -> Listing:
        interfaces = [export for export in world.exports.values() if isinstance(export, Interface)]
        functions = [name for name, export in world.exports.items() if not isinstance(export, Interface)]
        for interface in interfaces:
            if not interface.name.startswith("wasi:"):
                functions += interface.functions
        return cls.of_names(manifest, (interface.name for interface in interfaces), functions, withdrawn)

    @classmethod
    def of_names(
        cls, manifest: Manifest, interfaces: Iterable[str], functions: Iterable[str], withdrawn: bool
    ) -> Listing:
        return cls(
            manifest.name,
            str(manifest.version),
            manifest.kind,
            manifest.description,
            _first_few(interfaces),
            _first_few(functions),
            manifest.commands,
            withdrawn,
        )

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "name": str(self.name)}

    def implements(self, wanted: str) -> bool:
        """`wanted` is `ns:package` or `ns:package/interface`, perhaps with `@1`, `@1.2` or `@1.2.3`."""
        path, _, version = wanted.partition("@")
        for interface in self.interfaces if self.kind != "interface" else ():
            own_path, _, own_version = interface.partition("@")
            same_version = not version or f"{own_version}.".startswith(f"{version}.")
            if path in (own_path, own_path.partition("/")[0]) and same_version:
                return True
        return False


def _first_few(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(names) if len(name) <= MAX_LISTED)[:MAX_LISTED]


def matches(
    listings: Iterable[Listing], words: Sequence[str], exports: str | None = None
) -> list[tuple[int, Listing]]:
    """Those on offer that have every word somewhere, each after its score, the best first."""
    wanted = " ".join(words).casefold().split()
    offered = (listing for listing in listings if not listing.withdrawn)
    if exports is not None:
        offered = (listing for listing in offered if listing.implements(exports))
    scored = [(score, listing) for listing in offered if (score := _score(listing, wanted))]
    return sorted(scored, key=lambda pair: (-pair[0], str(pair[1].name)))


def _score(listing: Listing, words: Sequence[str]) -> int:
    name = str(listing.name)
    rest = " ".join([listing.description, *listing.interfaces, *listing.functions, *listing.commands])
    score = 1
    for word in words:
        if word in (name, listing.name.short, *listing.commands):
            score += 4
        elif word in name:
            score += 2
        elif word not in rest.casefold():
            return 0
    return score


def shard_of(name: Name) -> str:
    return f"{int(Digest.of(str(name).encode()).hex[:2], 16) % SHARD_COUNT:02x}"


def encode_shard_table(shards: Mapping[str, Blob]) -> bytes:
    return encode({"shards": {shard: shards[shard].to_json() for shard in sorted(shards)}})


def decode_shard_table(data: bytes | None) -> dict[str, Blob]:
    if data is None:
        return {}
    listed = decode(data, CATALOG, "shards")["shards"]
    if len(listed.table()) > SHARD_COUNT:
        raise listed.error(f"there are more than {SHARD_COUNT} shards.")
    return {shard: Blob.read(SHARDS, entry) for shard, entry in listed.table().items()}


def updated_shard(data: bytes | None, changes: Iterable[Listing]) -> bytes:
    """The shard with some lines added or replaced. The others are carried over unread."""
    rows = {row["name"]: row for row in json.loads(data)["packages"]} if data else {}
    rows |= {str(listing.name): listing.to_json() for listing in changes}
    return encode({"packages": [rows[name] for name in sorted(rows)]})


def decode_shard(data: bytes, words: Sequence[str] = ()) -> list[Listing]:
    """Lines that plainly lack one of `words` are left out unread, to spare a search most of its work."""
    rows = decode(data, "catalog", "packages")["packages"].elements()
    # `repr` never escapes these characters, so it hides no match.
    for word in re.findall(r"[a-z0-9]+", " ".join(words).casefold()):
        rows = [row for row in rows if word in repr(row.value).casefold()]
    return [_read_listing(row) for row in rows]


def _read_listing(row: Entry) -> Listing:
    # A search may read every line, and `Entry.fields` would take several times as long as this does.
    match row.value:
        case {
            "name": str(name),
            "version": str(version),
            "kind": str(kind),
            "description": str(description),
            "interfaces": list(interfaces),
            "functions": list(functions),
            "commands": list(commands),
            "withdrawn": bool(withdrawn),
            **unknown,
        } if not unknown and all(isinstance(text, str) for text in interfaces + functions + commands):
            return Listing(
                Name.parse(name),
                version,
                kind,
                description,
                tuple(interfaces),
                tuple(functions),
                tuple(commands),
                withdrawn,
            )
    raise row.expected("a package's listing")
