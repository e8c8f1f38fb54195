"""Finding the newer versions of what a sandbox pins. No package is downloaded or built."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version as PythonVersion

from witbox_registry.names import Name, Version
from witbox_registry.progress import QUIET, Progress
from witbox_registry.ranges import Range
from witbox_registry.releases import Release
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.files import SandboxFiles
from witbox_registry.sandbox.lock import Lock, Locked
from witbox_registry.sandbox.python_ranges import specifier
from witbox_registry.sandbox.resolver import unmet_witbox
from witbox_registry.sandbox.sources import Sources
from witbox_registry.wheels.pins import Pin


@dataclass(frozen=True)
class Outdated:
    name: str
    """`NAMESPACE:NAME`, or a Python requirement's own name."""
    current: str
    wanted: str
    """The newest that the ranges allow."""
    latest: str
    status: str = ""
    """`yanked` or `revoked`, if the pinned version is."""
    reason: str = ""


def find_outdated(path: Path, progress: Progress = QUIET) -> list[Outdated]:
    files = SandboxFiles.read_existing(path)
    lock, description = files.required_lock(), files.description()
    names = {locked.name for locked in lock.packages.values() if locked.published}
    # Unlocked, so that a revoked pin is reported and not refused.
    with Sources(lock, description.indexes, names, progress=progress) as sources:
        pinned = {key: _pinned_release(locked, sources) for key, locked in lock.packages.items()}
        ranges = _ranges(description, lock, pinned)
        rows = [
            _package_row(locked, pinned[key], ranges.get(key, []), sources)
            for key, locked in lock.packages.items()
            if not (locked.bundled or locked.path or locked.wheels)
        ]
    for locked in lock.packages.values():
        if locked.wheels and locked.key in ranges:
            wanted = [f"{locked.name.short}{specifier(allowed.text)}" for allowed in ranges[locked.key]]
            own = [pin for pin in locked.wheels if pin.name == locked.name.short]
            rows += _python_rows(own, wanted, progress, prefix=f"{locked.name.namespace}:")
    rows += _python_rows(lock.wheels, lock.python_requires, progress)
    return [row for row in rows if row.status or not row.current == row.wanted == row.latest]


def newer_releases(own: Description, lock: Lock, names: Collection[Name], sources: Sources) -> Iterator[str]:
    """A line for each of these packages that has a newer release than the sandbox's own range allows."""
    ranges = {**own.packages, **dict(filter(None, [own.extends]))}
    for locked in (*lock.listed().values(), *lock.extended().values()):
        allowed = ranges.get(locked.name)
        if not (locked.name in names and locked.published and isinstance(allowed, Range)):
            continue
        newer = (each for each in sources.releases(locked.name) if each.version > locked.version)
        latest = _newest(each for each in newer if not each.version.prerelease)
        if latest and latest not in allowed:
            yield (
                f"{locked.name}@{latest} is out, and {allowed} does not allow it. Compare with "
                f"`witbox diff {locked.key} {locked.name}@{latest}`, and move with "
                f"`witbox install {locked.name}@^{latest}`."
            )


def _pinned_release(locked: Locked, sources: Sources) -> Release | None:
    if locked.bundled or locked.path or locked.wheels:
        return None
    return next((each for each in sources.releases(locked.name) if each.version == locked.version), None)


def _ranges(
    description: Description, lock: Lock, pinned: dict[str, Release | None]
) -> dict[str, list[Range]]:
    """For each pinned package, the ranges of the sandbox and of the packages that depend on it."""
    bases = {release.name: release for key in lock.extended() if (release := pinned[key])}
    extends, wanted = description.extends, {}
    while extends:
        wanted[extends[0]] = extends[1]
        release = bases.pop(extends[0], None)
        base = Description.of_package(release.manifest) if release else Description()
        description, extends = description.extending(base), base.extends
    ranges: dict[str, list[Range]] = {}
    for key, locked in lock.packages.items():
        allowed = description.packages.get(locked.name) if locked.listed else wanted.get(locked.name)
        if isinstance(allowed, Range):
            ranges.setdefault(key, []).append(allowed)
        for needed in locked.dependencies:
            release, other = pinned[key], lock.packages[needed]
            allowed = release.manifest.dependencies.get(other.name) if release else None
            ranges.setdefault(needed, []).append(allowed or Range.compatible_with(other.version))
    return ranges


def _package_row(
    locked: Locked, pinned: Release | None, ranges: Sequence[Range], sources: Sources
) -> Outdated:
    releases = sources.releases(locked.name)
    wanted = (
        _newest(each for each in releases if all(each.version in one for one in ranges)) or locked.version
    )
    latest = max(wanted, _newest(each for each in releases if not each.version.prerelease) or wanted)
    status, reason = "", ""
    if pinned and pinned.revoked:
        status, reason = "revoked", pinned.revoked
    elif pinned and pinned.yanked:
        status, reason = "yanked", sources.yank_reason(pinned)
    return Outdated(str(locked.name), str(locked.version), str(wanted), str(latest), status, reason)


def _python_rows(
    pins: Sequence[Pin], requires: Sequence[str], progress: Progress, prefix: str = ""
) -> Iterator[Outdated]:
    if not pins:
        return
    from witbox_registry.wheels.choices import choose
    from witbox_registry.wheels.releases import Releases

    wanted = {pin.name: pin.version for pin in choose(requires, QUIET, refresh=True)}
    with Releases(progress, offline=False) as releases:
        for pin in pins:
            chosen = wanted.get(pin.name, pin.version)
            published = (each.version for each in releases.of(pin.name) if each.source and not each.is_yanked)
            latest = max([PythonVersion(chosen), *(each for each in published if not each.is_prerelease)])
            yield Outdated(prefix + pin.name, pin.version, chosen, str(latest))


def _newest(releases: Iterable[Release]) -> Version | None:
    """The first that can be installed. In an OCI registry, looking at each one costs a request."""
    for release in releases:
        if not (release.yanked or release.revoked or unmet_witbox(release.manifest.requires_witbox)):
            return release.version
    return None
