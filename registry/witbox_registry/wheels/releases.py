"""Finding the releases of a project that the guest could use, and getting them onto this machine."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from witbox_registry import native
from witbox_registry.atomic import write_atomically
from witbox_registry.errors import Tampered, Unavailable, WitboxError
from witbox_registry.home import cache_folder
from witbox_registry.names import Digest
from witbox_registry.progress import Progress
from witbox_registry.wheels.pins import SOURCES, Pin, Source
from witbox_registry.wheels.requirements import read_requirements
from witbox_registry.wheels.target import USUAL_TAGS, runs_on_guest, source_of
from witbox_registry.wheels.wheel import Wheel

if TYPE_CHECKING:
    from unearth import Link

    from witbox_registry.pypi import Index

MAX_WHEEL = 256 << 20
MAX_LINUX_WHEEL = 16 << 20
"""A larger one is mostly compiled code, and not worth downloading to make sure."""


@dataclass(frozen=True)
class Release:
    """One way to get one version of a project."""

    name: str
    version: Version
    source: Source | None
    """None for a source archive, or a wheel for another system."""
    link: Link | None = None
    """None for a recipe."""

    @property
    def is_yanked(self) -> bool:
        return self.link is not None and self.link.is_yanked

    @property
    def is_for_our_python(self) -> bool:
        return self.link is None or runs_on_guest(self.link.requires_python)


class Releases:
    """Looks in pip's indexes and in our recipes, or when `offline`, in the cache and in the recipes."""

    def __init__(self, progress: Progress, *, offline: bool) -> None:
        self.offline, self._progress = offline, progress
        self._listed: dict[str, list[Release]] = {}
        self._wheels: dict[Release, Wheel] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        if "index" in vars(self):
            self.index.__exit__(*details)

    @cached_property
    def index(self) -> Index:
        from witbox_registry.pypi import Index

        return Index()

    def of(self, name: str) -> list[Release]:
        """The newest first, and of one version, the best first."""
        if name not in self._listed:
            recipe = native.recipes().get(name)
            found = [Release(name, Version(recipe.version), "recipe")] if recipe else []
            if recipe is None or recipe.on_pypi:
                links = map(_link, _cache().glob("*/*.whl")) if self.offline else self.index.links(name)
                found += (each for link in links if (each := _release(link)) and each.name == name)
            found.sort(key=_preference)
            self._listed[name] = sorted(found, key=lambda release: release.version, reverse=True)
        return self._listed[name]

    def at(self, name: str, url: str) -> Release:
        from unearth import Link

        release = _release(Link(url))
        if release is None or release.name != name:
            raise WitboxError(f"{Link(url).redacted} is not a wheel of {name}. Check the address.")
        return release

    def pinned(self, pin: Pin, url: str | None = None) -> Release | None:
        """The release with exactly these bytes, if it can still be had."""
        if pin.source == "recipe":
            recipe = native.recipes().get(pin.name)
            is_current = recipe is not None and recipe.digest == pin.digest
            return Release(pin.name, Version(pin.version), "recipe") if is_current else None
        if path := cached_file(pin.digest):
            candidates = [self.at(pin.name, path.as_uri())]
        else:
            candidates = [self.at(pin.name, url)] if url else self.of(pin.name)
        alike = (
            each for each in candidates if (each.version, each.source) == (Version(pin.version), pin.source)
        )
        return next((each for each in alike if self.digest(each) == pin.digest), None)

    def digest(self, release: Release) -> Digest:
        if release.link is None:
            return native.recipes()[release.name].digest
        from witbox_registry.pypi import listed_sha256

        listed = listed_sha256(release.link)
        return Digest.parse(f"sha256:{listed}") if listed else self.wheel(release).pin.digest

    def wheel(self, release: Release) -> Wheel:
        """Download it, or build it from its recipe, unless the cache has it."""
        if release not in self._wheels:
            assert release.source
            if release.link is None:
                recipe = native.recipes()[release.name]
                path, digest = native.build_wheel(recipe, self._progress, offline=self.offline), recipe.digest
            else:
                path = self._download(
                    release.link, MAX_LINUX_WHEEL if release.source == "linux" else MAX_WHEEL
                )
                digest = Digest(path.parent.name)
            self._wheels[release] = Wheel(
                path, Pin(release.name, str(release.version), digest, release.source)
            )
        return self._wheels[release]

    def _download(self, link: Link, limit: int) -> Path:
        from witbox_registry.pypi import TooLarge, listed_sha256

        listed = listed_sha256(link)
        if listed and (path := cached_file(Digest.parse(f"sha256:{listed}"))):
            return path
        if link.is_file and not listed:
            try:
                if link.file_path.stat().st_size > limit:
                    raise TooLarge(f"{link.filename} is larger than {limit >> 20} MiB.")
                return keep(link.filename, link.file_path.read_bytes())
            except OSError as error:
                raise WitboxError(f"Cannot read {link.file_path}: {error.strerror}.") from None
        if self.offline and not link.is_file:
            raise not_cached(link.filename)
        with self._progress.step(f"Fetching {link.filename}"), TemporaryDirectory() as temporary:
            self.index.download(link, draft := Path(temporary, "wheel"), limit=limit)
            return keep(link.filename, draft.read_bytes())


def fetch(
    pins: Sequence[Pin], requirements: Sequence[str], progress: Progress, *, offline: bool = False
) -> list[Wheel]:
    """Exactly the pinned wheels. `requirements` has the address of any that is in no index."""
    urls = {want.name: want.url for want in read_requirements(requirements) if want.url}
    with Releases(progress, offline=offline) as releases:
        return [
            _cached_wheel(pin) or releases.wheel(_find(pin, urls.get(pin.name), releases)) for pin in pins
        ]


def keep(filename: str, content: bytes) -> Path:
    """Put a wheel in the cache, where its hash finds it."""
    path = _cache() / Digest.of(content).hex / os.path.basename(filename)
    write_atomically(path, content)
    return path


def keep_carried(pin: Pin, content: bytes) -> None:
    """Keep a wheel that came in a sandbox package. Only a pin finds it, and no search by name does."""
    if not cached_file(pin.digest):
        name = f"{pin.name.replace('-', '_')}-{pin.version}-{USUAL_TAGS[pin.source]}.whl"
        write_atomically(_cache() / "carried" / pin.digest.hex / name, content)


def cached_file(digest: Digest) -> Path | None:
    for path in (*_cache().glob(f"{digest.hex}/*.whl"), *_cache().glob(f"carried/{digest.hex}/*.whl")):
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == digest.hex:
                return path
    return None


def not_cached(what: str) -> WitboxError:
    return Unavailable(f"{what}: not in the cache. Try again without --offline.")


def _cached_wheel(pin: Pin) -> Wheel | None:
    path = cached_file(pin.digest)
    return Wheel(path, pin) if path else None


def _find(pin: Pin, url: str | None, releases: Releases) -> Release:
    if release := releases.pinned(pin, url):
        return release
    if pin.source == "recipe":
        raise WitboxError(
            f"The lock pins {pin.name} {pin.version} to a recipe that this release of witbox does not have. "
            "Run `witbox install` to pin the present one."
        )
    if releases.offline:
        raise not_cached(f"{pin.name}=={pin.version}")
    raise Tampered(
        f"The wheel that pip found for {pin.name} {pin.version} is not the one that the lock pins, "
        f"{pin.digest}. Nothing was installed. Check where pip is set up to look."
    )


def _cache() -> Path:
    return cache_folder() / "wheels"


def _link(path: Path) -> Link:
    from unearth import Link

    return Link.from_path(path)


def _release(link: Link) -> Release | None:
    with suppress(ValueError):
        if link.is_wheel:
            name, version, _, tags = parse_wheel_filename(link.filename)
            return Release(name, version, source_of(tags), link)
        return Release(*parse_sdist_filename(link.filename), None, link)
    return None


def _preference(release: Release) -> tuple[int, bool, bool, str]:
    """Among Linux wheels any would do, but every machine must choose the same one."""
    filename = release.link.filename if release.link else ""
    return (
        (*SOURCES, None).index(release.source),
        "-cp314-cp314-" not in filename,
        "x86_64" not in filename,
        filename,
    )
