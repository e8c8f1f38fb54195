"""Releases as an index describes them, and what a lock remembers of that index."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from witbox_registry.manifest import Manifest
from witbox_registry.names import Digest, Name, Version

if TYPE_CHECKING:
    from witbox_registry.wit.types import World


@dataclass(frozen=True)
class Release:
    """What an index says of one version. Fetching checks the component and its signature against it."""

    digest: Digest
    manifest: Manifest = field(compare=False)
    """Without its README."""
    size: int = field(default=0, compare=False)
    signer: str = field(default="", compare=False)
    """For people: a key's short id, or an identity and its issuer."""
    signer_id: str = field(default="", compare=False)
    published: str = field(default="", compare=False)
    """In ISO 8601, by the index's clock."""
    yanked: bool = field(default=False, compare=False)
    yank_reason: str = field(default="", compare=False)
    """Some indexes leave this empty, and give it on request: see `IndexClient.yank_reason`."""
    revoked: str | None = field(default=None, compare=False)
    """The reason, if the release or its signer has been revoked."""
    revision: int = field(default=0, compare=False)
    """How many times it has been yanked, restored or revoked."""

    @property
    def name(self) -> Name:
        return self.manifest.name

    @property
    def version(self) -> Version:
        return self.manifest.version


@dataclass(frozen=True)
class Details:
    """What there is to show of a release, short of downloading it."""

    readme: str
    world: World


@dataclass(frozen=True)
class OwnersPin:
    """One version of a namespace's list of owners. Only lists that descend from it are then believed."""

    version: int
    digest: Digest


@dataclass(frozen=True)
class Pins:
    """What a lock remembers of an index, so that a machine that has never seen it can't be shown its past."""

    snapshot: int = 0
    owners: Mapping[str, OwnersPin] = field(default_factory=dict)
    accept_reset: Callable[[str], bool] = lambda news: False
    """Asked when the index's operator has replaced the pinned owners."""


NO_PINS = Pins()

AnyRelease = TypeVar("AnyRelease", bound=Release)


def best_release(releases: Iterable[AnyRelease]) -> AnyRelease | None:
    """The one to show: the newest that can be installed, and a prerelease only as a last resort."""
    return max(
        releases,
        key=lambda each: (not each.revoked, not each.yanked, not each.version.prerelease, each.version),
        default=None,
    )
