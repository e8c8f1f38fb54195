"""Reading the folder that `witbox vendor` writes, and checking it against a lock.

witbox-vendor.json  what is here, with each release's signature and each namespace's owners. Written last
witbox-store/       the components, as a store keeps them
witbox-wheels/      the Python packages, each named by its digest

No index's metadata is here, so nothing expires. The lock takes its place: it pins digests and owners.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from witbox_registry.document import Entry, parse_json, read_text
from witbox_registry.errors import Tampered, WitboxError
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.indexes.verification import check_signed, with_signer_status
from witbox_registry.manifest import read_manifest
from witbox_registry.names import Digest
from witbox_registry.releases import OwnersPin, Release
from witbox_registry.sandbox.lock import Lock, Locked
from witbox_registry.signing import keyless
from witbox_registry.signing.bundles import MAX_BUNDLE_SIZE
from witbox_registry.signing.owners import Owners, verify_chain
from witbox_registry.store import Package, Store
from witbox_registry.wheels.pins import Pin

FORMAT = 1
MAX_LISTING = 64 << 20
LISTING, STORE, WHEELS = "witbox-vendor.json", "witbox-store", "witbox-wheels"


def owners_pin(lock: Lock, namespace: str) -> OwnersPin | None:
    pins = (index.owners[namespace] for index in lock.indexes.values() if namespace in index.owners)
    return next((OwnersPin(*pin) for pin in pins), None)


@dataclass
class VendorFolder:
    """What `vendor` wrote, which may since have been damaged or changed."""

    path: Path
    tables: Mapping[str, Entry]
    _owners: dict[str, Owners | None] = field(default_factory=dict)

    @classmethod
    def open(cls, path: Path) -> "VendorFolder":
        if not (path / LISTING).exists():
            raise WitboxError(f"There is no {LISTING} in {path}. Make the folder with `witbox vendor`.")
        document = parse_json(read_text(path / LISTING, MAX_LISTING), str(path / LISTING))
        document.check_format(FORMAT)
        document.fields("format", "packages", "wheels", "signatures", "owners", "sigstore", "python")
        return cls(path, document.table())

    def package(self, locked: Locked) -> Package:
        digest = self._entry("packages", locked.key, locked.key).parsed(Digest.parse)
        package = self.stored(digest, locked.key).known_as(locked.name, locked.version)
        if not (digest == locked.digest if locked.digest else locked.has_source_of(package.manifest)):
            raise self._lacks(f"{locked.key} as the lock pins it")
        if package.manifest.key != locked.key or not locked.describes(package.manifest):
            raise self._damaged(f"{locked.key} is not as the lock describes it")
        return package

    def stored(self, digest: Digest, label: str) -> Package:
        if package := Store(self.path / STORE).get(digest):
            return package
        raise self._damaged(f"{label} is missing")

    def component(self, package: Package) -> bytes:
        """The bytes that have its digest, and the manifest that was checked."""
        try:
            data = package.read()
        except Tampered:
            raise self._damaged(f"{package.manifest.key} does not match its digest") from None
        if read_manifest(data) != (None if package.bare else package.manifest):
            raise self._damaged(f"{package.manifest.key} has another manifest than the one inside it")
        return data

    def wheel(self, pin: Pin) -> bytes:
        digest = self._entry("wheels", str(pin.digest), f"{pin.name} {pin.version}").parsed(Digest.parse)
        file = self.path / WHEELS / f"{digest.hex}.whl"
        content = file.read_bytes() if file.is_file() else b""
        if Digest.of(content) != (digest if pin.source == "recipe" else pin.digest):
            raise self._damaged(f"the wheel of {pin.name} does not match its digest")
        return content

    def trust(self) -> AbstractContextManager[object]:
        """Verify keyless signatures with the trust root that was stored."""
        stored = self.tables.get("sigstore")
        return keyless.trusting(stored.text(MAX_LISTING)) if stored else nullcontext()

    def check_signature(self, package: Package, lock: Lock) -> None:
        key, namespace = package.manifest.key, package.manifest.name.namespace
        if namespace not in self._owners:
            lists = self._entry("owners", namespace, f"the owners of {namespace}").elements()
            bundles = (each.text(MAX_BUNDLE_SIZE).encode(errors="replace") for each in lists)
            self._owners[namespace] = verify_chain(namespace, bundles, owners_pin(lock, namespace))
        owners = self._owners[namespace]
        assert owners  # A chain that passes through a pin is not empty.
        fields = self._entry("signatures", key, f"the signature of {key}").fields("signer", "bundle")
        release = Release(package.digest, package.manifest, signer_id=fields["signer"].text())
        bundle = fields["bundle"].text(MAX_BUNDLE_SIZE).encode(errors="replace")
        check_signed(
            with_signer_status(release, owners), bundle, owners, IndexSettings("vendor", str(self.path))
        )

    def _entry(self, table: str, key: str, label: str) -> Entry:
        fields = self.tables[table].open_fields() if table in self.tables else None
        if fields is None or key not in fields:
            raise self._lacks(label)
        return fields[key]

    def _lacks(self, what: str) -> WitboxError:
        return WitboxError(f"{self.path} does not have {what}. Run `witbox vendor` again for this lock.")

    def _damaged(self, problem: str) -> WitboxError:
        return Tampered(f"{self.path} is damaged or was tampered with: {problem}. Copy it again.")
