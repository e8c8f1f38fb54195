"""The signers and digests that a user trusts in an OCI registry, where no index signs what is in it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import field
from typing import TYPE_CHECKING, Any

from witbox_registry.document import Entry, Fields
from witbox_registry.frozen import frozen
from witbox_registry.names import Digest, Name, Version, parse_namespace, parse_release

if TYPE_CHECKING:
    from witbox_registry.signing.principals import Principal


@frozen
class TrustAnchors:
    keys: Mapping[str, tuple[Principal, ...]] = field(default_factory=dict)
    """A namespace that is listed here installs only what one of its signers signed, or what is pinned."""
    pins: Mapping[tuple[Name, Version], Digest] = field(default_factory=dict)
    """The digest of a release's OCI manifest, or of its component."""

    @classmethod
    def read(cls, index: Fields) -> TrustAnchors:
        """From the `keys` and `pins` of an index's table."""
        keys = index.get("keys", {}).keyed(parse_namespace)
        pins = index.get("pins", {}).keyed(parse_release)
        for entry in (*keys.values(), *pins.values()):
            if not index["location"].text().strip().startswith("oci://"):
                raise entry.error("only an OCI registry takes keys and pins.")
            if not entry.value:
                raise entry.error("this is empty. Fill it in, or remove it.")
        return cls(
            {namespace: tuple(map(_read_signer, listed.elements())) for namespace, listed in keys.items()},
            {release: digest.parsed(Digest.parse) for release, digest in pins.items()},
        )

    def to_json(self) -> dict[str, dict[str, Any]]:
        tables: dict[str, dict[str, Any]] = {
            "keys": {namespace: list(map(_written, keys)) for namespace, keys in sorted(self.keys.items())},
            "pins": {f"{name}@{version}": str(pin) for (name, version), pin in sorted(self.pins.items())},
        }
        return {key: table for key, table in tables.items() if table}

    @property
    def namespaces(self) -> set[str]:
        return {*self.keys, *(name.namespace for name, _ in self.pins)}

    def within(self, namespaces: Collection[str]) -> TrustAnchors:
        return TrustAnchors(
            {namespace: keys for namespace, keys in self.keys.items() if namespace in namespaces},
            {release: pin for release, pin in self.pins.items() if release[0].namespace in namespaces},
        )

    def __or__(self, newer: TrustAnchors) -> TrustAnchors:
        """A namespace's newer keys take the place of its older ones, so that a key can be dropped."""
        return TrustAnchors({**self.keys, **newer.keys}, {**self.pins, **newer.pins})


NO_ANCHORS = TrustAnchors()


def _read_signer(entry: Entry) -> Principal:
    """A key is a line of base64, and a keyless signer is a table."""
    from witbox_registry.signing.principals import PublicKey, read_principal

    if not isinstance(entry.value, str):
        return read_principal(entry)
    return entry.parsed(
        lambda line: PublicKey.parse(f"-----BEGIN PUBLIC KEY-----\n{line}\n-----END PUBLIC KEY-----")
    )


def _written(signer: Principal) -> object:
    from witbox_registry.signing.principals import PublicKey

    return signer.line if isinstance(signer, PublicKey) else signer.to_json()
