"""Which releases of one project can meet what is wanted of it, and why none can when that is so."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from witbox_registry import native
from witbox_registry.binary.reader import MalformedError
from witbox_registry.errors import WitboxError
from witbox_registry.names import quoted
from witbox_registry.pypi import TooLarge
from witbox_registry.wheels import libc, linux, pyodide
from witbox_registry.wheels.pins import Pin
from witbox_registry.wheels.releases import Release, Releases
from witbox_registry.wheels.requirements import BadRequirement, Want, read_dependencies, read_requirements
from witbox_registry.wheels.target import MARKERS, runs_on_guest

HAS_C_CODE = "has C code and no recipe"
_OTHER_PYTHON = f"does not support Python {MARKERS['python_version']}"
_ONLY_SOURCE = "has no wheel, and building one would run its code on this machine"


class Candidates:
    def __init__(self, releases: Releases, preferred: Sequence[Pin]) -> None:
        self.releases = releases
        self._preferred = {pin.name: pin for pin in preferred}
        self._problems: dict[Release, str | None] = {}
        self._needs_its_extensions: set[str] = set()
        self._extra_dependencies: dict[Release, list[str]] = {}

    def matching(self, wants: Sequence[Want], *, older_majors: bool) -> Iterator[Release]:
        """The best release of each version that will do: the preferred one, and then the newest first."""
        name = wants[0].name
        is_addressed = any(want.url for want in wants)
        pin = None if is_addressed else self._preferred.get(name)
        if pin and all(want.versions.contains(pin.version, prereleases=True) for want in wants):
            release = self.releases.pinned(pin)
            if release and self._has_the_hash(release, wants) and not self.problem(release):
                yield release
        allowed = self.allowed(wants)
        has_recipe = any(release.source == "recipe" for release in allowed)
        for version, alike in groupby(allowed, lambda release: release.version):
            is_too_old = not older_majors and major(version) < major(allowed[0].version)
            for release in alike:
                # A whole library from a recipe is better than a part of a slightly newer one.
                if (is_too_old and release.source != "recipe") or (has_recipe and release.source == "linux"):
                    continue
                if release.source and self._has_the_hash(release, wants) and not self.problem(release):
                    yield release
                    break

    def allowed(self, wants: Sequence[Want]) -> list[Release]:
        """The releases that have a wanted version and support the guest's Python, whatever their kind."""
        name = wants[0].name
        urls = {want.url for want in wants if want.url}
        versions = SpecifierSet(",".join(str(want.versions) for want in wants))
        if urls:
            found = [self.releases.at(name, urls.pop())] if len(urls) == 1 else []
        else:
            versions &= self._constraints.get(name, SpecifierSet())
            is_exact = any(each.operator in ("==", "===") and "*" not in each.version for each in versions)
            found = [each for each in self.releases.of(name) if is_exact or not each.is_yanked]
        wanted = set(versions.filter({release.version for release in found}))
        return [release for release in found if release.version in wanted and release.is_for_our_python]

    def dependencies(self, release: Release) -> list[str]:
        if release.source == "recipe":
            return list(native.recipes()[release.name].requires)
        return self.releases.wheel(release).dependencies + self._extra_dependencies.get(release, [])

    def problem(self, release: Release) -> str | None:
        """Why the guest can't use it, as the end of a sentence about the project. It is fetched to see."""
        if release not in self._problems:
            self._problems[release] = self._examine(release)
        return self._problems[release]

    def why_not(self, wants: Sequence[Want]) -> str | None:
        """What is wrong with the newest version that these allow. None if nothing is, or there is none."""
        allowed = self.allowed(wants)
        if not allowed:
            others = self.releases.of(wants[0].name)
            fit = [each for each in others if all(each.version in want.versions for want in wants)]
            return _OTHER_PYTHON if fit and not any(each.is_for_our_python for each in fit) else None
        newest = [release for release in allowed if release.version == allowed[0].version]
        if not any(self._has_the_hash(release, wants) for release in newest if release.source):
            return "has no wheel with that hash" if any(want.hashes for want in wants) else _unusable(newest)
        return self.problem(newest[0])

    def _examine(self, release: Release) -> str | None:
        if release.source == "recipe":
            return None
        if release.source == "linux" and release.name in self._needs_its_extensions:
            return HAS_C_CODE
        try:
            wheel = self.releases.wheel(release)
            if not runs_on_guest(wheel.metadata["Requires-Python"]):
                return _OTHER_PYTHON
            read_dependencies(wheel.dependencies, "", (release.name,))
            if release.source == "pyodide":
                return self._examine_imports(
                    release, wheel.published_files(lambda name: name.endswith(".so"))
                )
            if release.source == "linux" and not linux.works_without_extensions(wheel.published_files()):
                self._needs_its_extensions.add(release.name)
                return HAS_C_CODE
        except TooLarge:
            if release.source != "linux":
                raise
            self._needs_its_extensions.add(release.name)
            return HAS_C_CODE
        except MalformedError as error:
            return f"has a Pyodide wheel that can't be read: {error.problem}"
        except BadRequirement as error:
            return f"has a dependency that can't be read, {quoted(error.text)}"
        return None

    def _examine_imports(self, release: Release, libraries: Mapping[str, bytes]) -> str | None:
        symbols = pyodide.outside_symbols(libraries)
        if unknown := pyodide.unknown_symbols(symbols):
            named = ", ".join(map(ascii, unknown[:5])).replace("'", "") + ", ..." * (len(unknown) > 5)
            return f"has a Pyodide wheel that uses C functions not known to be the same under WASI ({named})"
        if any(map(libc.needs_support, symbols)):
            self._extra_dependencies[release] = [libc.SUPPORT]
        return None

    def _has_the_hash(self, release: Release, wants: Sequence[Want]) -> bool:
        return all(self.releases.digest(release).hex in want.hashes for want in wants if want.hashes)

    @cached_property
    def _constraints(self) -> dict[str, SpecifierSet]:
        """The limits on versions in the files that pip's `constraint` setting names."""
        constraints: dict[str, SpecifierSet] = {}
        for path in (
            [] if self.releases.offline else self.releases.index.settings.get("constraint", "").split()
        ):
            try:
                text = Path(path).expanduser().read_text(encoding="utf-8-sig", errors="replace")
            except OSError as error:
                raise WitboxError(f"Cannot read pip's constraints in {path}: {error.strerror}.") from None
            for want in read_requirements(re.findall(r"(?m)^[ \t]*(\w[\w.-]*[ \t]*[<>=!~][^#\\\n]*)", text)):
                constraints[want.name] = constraints.get(want.name, SpecifierSet()) & want.versions
        return constraints


def major(version: Version) -> tuple[int, int]:
    return version.epoch, version.major


def _unusable(releases: Sequence[Release]) -> str:
    return HAS_C_CODE if any(release.link and release.link.is_wheel for release in releases) else _ONLY_SOURCE
