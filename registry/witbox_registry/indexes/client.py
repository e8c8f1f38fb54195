"""What witbox asks of any index, wherever it lives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Self

from witbox_registry.errors import PackageNotFound, Tampered, WitboxError, did_you_mean
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.names import Digest, Name, Version
from witbox_registry.progress import QUIET, Progress
from witbox_registry.releases import NO_PINS, AnyRelease, Details, Pins, Release

if TYPE_CHECKING:
    from witbox_registry.indexes.catalog import Listing
    from witbox_registry.signing.owners import Owners
    from witbox_registry.signing.principals import Principal
    from witbox_registry.store import Package, Store


class IndexClient(ABC):
    """A verified view of an index, taken when first needed. Every failure is a `WitboxError`."""

    def __init__(self, settings: IndexSettings, pins: Pins = NO_PINS) -> None:
        self.settings = settings
        self.pins = pins

    @property
    @abstractmethod
    def root(self) -> Digest | None:
        """The digest to pin. None for an OCI registry, and for a `local` index that isn't made yet."""

    @property
    @abstractmethod
    def snapshot(self) -> int:
        """The version of this view, to pin as the oldest that is acceptable. 0 if there is no such thing."""

    def check_reachable(self) -> None:  # noqa: B027
        """Refuse unless something of this kind is at the location. With a root, reading it does that."""

    @abstractmethod
    def releases(self, name: Name) -> list[Release]:
        """Newest first, yanked and revoked ones too, and none for an unknown name.

        The user's store learns of revocations here, and refuses to load those packages from then on.
        """

    @abstractmethod
    def owner_lists(self, namespace: str) -> list[bytes]:
        """The bundle of each version of a namespace's owners, oldest first, as yet unverified."""

    @abstractmethod
    def owners(self, namespace: str) -> Owners | None:
        """The current list, verified from the first one on, and through the pinned one."""

    def notices_by(self, member: Principal, namespace: str) -> list[Digest] | None:
        """The statements of a member's yanks and revocations so far, to list when that member is revoked.

        None if there is no need, because the index itself refuses a former member's notices.
        """
        return None

    @abstractmethod
    def verify(self, release: Release) -> Release:
        """Check that it isn't revoked, and is signed as it is listed. Gives all that is then known of it."""

    @abstractmethod
    def fetch(self, releases: Sequence[Release], store: Store, progress: Progress = QUIET) -> list[Package]:
        """Verify each release, and download what the store lacks or has damaged.

        If any is refused, none is stored.
        """

    @abstractmethod
    def bundle(self, release: Release) -> bytes:
        """Its Sigstore bundle, for other programs to verify."""

    @abstractmethod
    def details(self, release: Release) -> Details: ...

    @abstractmethod
    def catalog(self, words: Sequence[str] = ()) -> list[Listing]:
        """Every package, as its `best_release` describes it. Those that lack a word may be left out."""

    @abstractmethod
    def close(self) -> None: ...

    def yank_reason(self, release: Release) -> str:
        """Empty if it isn't yanked, or no reason was given."""
        return release.yank_reason if release.yanked else ""

    def release(self, name: Name, version: Version) -> Release:
        releases = self.releases(name)
        if not releases:
            raise self.unknown(name)
        for release in releases:
            if release.version == version:
                return release
        newest = ", ".join(str(release.version) for release in releases[:10])
        raise PackageNotFound(f"There is no {name}@{version} in the index {self.settings}. It has {newest}.")

    def unknown(self, name: Name) -> WitboxError:
        """The error for a name that has no releases, with the names that are near it."""
        names = [listing.name for listing in self.catalog()]
        namesakes = [str(other) for other in names if other.short == name.short]
        hint = did_you_mean(str(name), map(str, names)) or (
            f" Did you mean {' or '.join(namesakes[:3])}?" if namesakes else ""
        )
        if not hint and all(other.namespace != name.namespace for other in names):
            hint = (
                " Publish it, or bind its namespace to the index that has it: "
                f"`witbox index add NAME LOCATION --namespace {name.namespace}`."
            )
        hint = hint or f" See what there is with `witbox search {name.namespace}`."
        return PackageNotFound(f"There is no package {name} in the index {self.settings}.{hint}")

    def _find(self, release: Release, listed: Iterable[AnyRelease]) -> AnyRelease:
        """The index's own entry for a release, so that nothing is taken on a caller's word."""
        for entry in listed:
            if (entry.version, entry.digest) == (release.version, release.digest):
                return entry
        raise Tampered(
            f"The index {self.settings} has no {release.manifest.key} with the digest {release.digest}. "
            "Releases never change, so tell whoever runs it."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
