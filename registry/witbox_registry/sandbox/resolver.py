"""Choosing versions, on resolvelib. It does no I/O of its own.

Incompatible versions of a package coexist, and compatible ones are one. So a requirement is met in two
steps: it first picks a series (1.x, 2.x, 0.3.x), and then all who picked that series agree on a release.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from resolvelib import AbstractProvider, BaseReporter, ResolutionImpossible, ResolutionTooDeep, Resolver

from witbox_registry.errors import PackageNotFound, Revoked, WitboxError
from witbox_registry.names import Name
from witbox_registry.ranges import ANY, Range
from witbox_registry.releases import Release

MAX_ROUNDS = 100_000
MAX_EXHAUSTIVE_ROUNDS = 3000
_MAX_SHOWN = 8


@dataclass(frozen=True)
class Resolution:
    roots: Mapping[Name, str]
    """The key of the release that each requested name came to."""
    releases: Mapping[str, Release]
    dependencies: Mapping[str, tuple[str, ...]]


class Pinned(NamedTuple):
    """What a lock has already chosen, by key."""

    edges: Mapping[str, Collection[str]]
    """Each release, which may now be yanked, with those that it depends on. "" has the requested ones."""
    preferred: Collection[str]
    """The releases that should stay."""


class _Slot(NamedTuple):
    """One thing to decide: which series meets a range, or else which release stands for a series."""

    name: Name
    range: str = ""
    series: str = ""


@dataclass(frozen=True)
class _Requirement:
    name: Name
    allowed: Range
    series: str = ""
    parent: str = ""
    chain: tuple[str, ...] = field(default=(), compare=False)
    """The requirements that led here, in words."""

    @property
    def slot(self) -> _Slot:
        return _Slot(self.name, series=self.series) if self.series else _Slot(self.name, str(self.allowed))


@dataclass(frozen=True)
class _Candidate:
    slot: _Slot
    choice: str
    """A series, or a release's key."""
    release: Release = field(compare=False)
    """For a series, its best release."""
    wanted_by: _Requirement = field(compare=False)
    fits: dict[str, bool] = field(default_factory=dict, compare=False)
    """By range. The search asks about every choice again in every round."""


def resolve(
    wanted: Mapping[Name, Range],
    releases_of: Callable[[Name], Sequence[Release]],
    pinned: Pinned,
    asker: str,
) -> Resolution:
    """`releases_of` answers newest first. `asker` is who wants them, for the explanation of a conflict."""
    provider = _Provider(cache(releases_of), pinned)
    roots = [
        _Requirement(name, allowed, chain=(f"{asker} asks for {name} {allowed}",))
        for name, allowed in wanted.items()
    ]
    try:
        decided = _decide(provider, roots)
    except ResolutionImpossible as failure:
        causes = [cause.requirement for cause in failure.causes]
        raise provider.kind_of_failure(causes)(provider.explain(causes)) from None
    except ResolutionTooDeep:
        raise WitboxError(
            f"No set of versions was found in {MAX_ROUNDS:,} steps. Narrow the ranges that {asker} has."
        ) from None

    def chosen(name: Name, allowed: Range) -> Release:
        return decided[_Slot(name, series=decided[_Slot(name, str(allowed))].choice)].release

    waiting = [chosen(name, allowed) for name, allowed in wanted.items()]
    keys = {release.name: release.manifest.key for release in waiting}
    releases, dependencies = {}, {}
    while waiting:
        release = waiting.pop()
        if (key := release.manifest.key) not in releases:
            needed = [chosen(name, allowed) for name, allowed in _requirements_of(release).items()]
            releases[key], dependencies[key] = release, tuple(sorted(other.manifest.key for other in needed))
            waiting += needed
    return Resolution(keys, releases, dependencies)


def _decide(provider: _Provider, roots: list[_Requirement]) -> Mapping[_Slot, _Candidate]:
    try:
        return Resolver(provider, BaseReporter()).resolve(roots, MAX_ROUNDS).mapping
    except ResolutionImpossible:
        # resolvelib guesses which choice caused a conflict, and can jump back past a solution.
        if decided := _search_exhaustively(provider, roots):
            return decided
        raise
    except RecursionError:
        # It walks its result recursively, which need not end if packages depend on each other.
        if decided := _search_exhaustively(provider, roots):
            return decided
        raise ResolutionTooDeep(MAX_ROUNDS) from None


def _search_exhaustively(provider: _Provider, roots: list[_Requirement]) -> Mapping[_Slot, _Candidate] | None:
    """Plain backtracking, which skips no choice. Gives None if it finds no solution within its limit."""
    stack: list[tuple[dict[_Slot, _Candidate], list[_Requirement]]] = [({}, roots)]
    for _ in range(MAX_EXHAUSTIVE_ROUNDS):
        if not stack:
            break
        decided, pending = stack.pop()
        if any(one.slot in decided and not _fits(decided[one.slot].release, one) for one in pending):
            continue
        pending = [one for one in pending if one.slot not in decided]
        if not pending:
            return decided
        (slot,) = provider.narrow_requirement_selection(one.slot for one in pending)
        wanted = (one for one in pending if one.slot == slot)
        for candidate in reversed(provider.find_matches(slot, {slot: wanted}, {slot: iter(())})):
            stack.append(({**decided, slot: candidate}, pending + provider.get_dependencies(candidate)))
    return None


def _requirements_of(release: Release) -> Mapping[Name, Range]:
    # A sandbox's packages are resolved as those of whoever extends it, who may override them.
    return {} if release.manifest.kind == "sandbox" else release.manifest.dependencies


class _Provider(AbstractProvider[_Requirement, _Candidate, _Slot]):
    def __init__(self, releases_of: Callable[[Name], Sequence[Release]], pinned: Pinned) -> None:
        self._releases_of = releases_of
        self._pinned = pinned

    def identify(self, requirement_or_candidate: _Requirement | _Candidate) -> _Slot:
        return requirement_or_candidate.slot

    def narrow_requirement_selection(
        self, identifiers: Iterable[_Slot], *_: Any, **__: Any
    ) -> Iterable[_Slot]:
        """Series come first, so that a release is picked with as many of its ranges in view as can be."""
        return [min(identifiers, key=lambda slot: bool(slot.series))]

    def get_preference(self, identifier: _Slot, *_: Any, **__: Any) -> bool:
        return bool(identifier.series)

    def find_matches(
        self,
        identifier: _Slot,
        requirements: Mapping[_Slot, Iterator[_Requirement]],
        incompatibilities: Mapping[_Slot, Iterator[_Candidate]],
    ) -> list[_Candidate]:
        # A slot outlives its requirements when the release that had them is replaced.
        wanted = list(requirements[identifier]) or [_Requirement(identifier.name, ANY, identifier.series)]
        failed = {candidate.choice for candidate in incompatibilities[identifier]}
        fitting = [
            release
            for release in self._releases_of(identifier.name)
            if all(_fits(release, requirement) for requirement in wanted) and not self._objection(release)
        ]
        # Where several majors are pinned, a wide range stays with the one that it had.
        had = {key for requirement in wanted for key in self._pinned.edges.get(requirement.parent, ())}
        fitting.sort(key=lambda release: self._reluctance(release, had))
        candidates: dict[str, _Candidate] = {}
        for release in fitting:
            choice = release.manifest.key if identifier.series else release.version.series
            if choice not in failed:
                candidates.setdefault(choice, _Candidate(identifier, choice, release, wanted[0]))
        return list(candidates.values())

    def is_satisfied_by(self, requirement: _Requirement, candidate: _Candidate) -> bool:
        allowed = requirement.allowed.text
        if allowed not in candidate.fits:
            candidate.fits[allowed] = _fits(candidate.release, requirement)
        return candidate.fits[allowed]

    def get_dependencies(self, candidate: _Candidate) -> list[_Requirement]:
        if not candidate.slot.series:
            return [replace(candidate.wanted_by, series=candidate.choice)]
        chain = candidate.wanted_by.chain
        return [
            _Requirement(
                name,
                allowed,
                parent=candidate.choice,
                chain=(*chain, f"{candidate.choice} needs {name} {allowed}"),
            )
            for name, allowed in _requirements_of(candidate.release).items()
        ]

    def kind_of_failure(self, causes: list[_Requirement]) -> type[WitboxError]:
        """A range that nothing meets by itself is more than a conflict."""
        for cause in causes:
            fitting = [release for release in self._releases_of(cause.name) if _fits(release, cause)]
            if not fitting:
                return PackageNotFound
            if all(release.revoked for release in fitting):
                return Revoked
        return WitboxError

    def explain(self, causes: list[_Requirement]) -> str:
        lines = []
        for name in dict.fromkeys(cause.name for cause in causes):
            own = [cause for cause in causes if cause.name == name]
            chains = list(dict.fromkeys(", and ".join(cause.chain) for cause in own))
            lines.append(f"No version of {name} fits{' all of these' if len(chains) > 1 else ''}:")
            lines += [f"  {chain}" for chain in chains[:_MAX_SHOWN]]
            lines.append(self._what_there_is(name, own))
        return "\n".join([*lines, "Choose another range, or another version of what needs it."])

    def _what_there_is(self, name: Name, causes: list[_Requirement]) -> str:
        releases = self._releases_of(name)
        if not releases:
            return f"No release of {name} was found."
        nearest = sorted(releases, key=lambda release: not any(_fits(release, cause) for cause in causes))
        shown = [
            f"{release.version} ({objection})"
            if (objection := self._objection(release))
            else str(release.version)
            for release in nearest[:_MAX_SHOWN]
        ]
        more = f" and {len(releases) - len(shown)} more" if len(releases) > len(shown) else ""
        return f"It has {', '.join(shown)}{more}."

    def _reluctance(self, release: Release, had: Collection[str]) -> tuple[bool, ...]:
        preferred = release.manifest.key in self._pinned.preferred
        return not preferred, not (preferred and release.manifest.key in had), release.yanked

    def _objection(self, release: Release) -> str | None:
        if release.revoked:
            return f"revoked: {release.revoked}"
        if release.yanked and release.manifest.key not in self._pinned.edges:
            return "yanked"
        return unmet_witbox(release.manifest.requires_witbox)


def _fits(release: Release, requirement: _Requirement) -> bool:
    return requirement.series in ("", release.version.series) and release.version in requirement.allowed


@cache
def unmet_witbox(specifier: str) -> str | None:
    """Why this witbox doesn't meet a package's `requires-witbox`, if it doesn't."""
    if not specifier:
        return None
    from importlib.metadata import version

    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    own = version("witbox")
    try:
        met = SpecifierSet(specifier).contains(own, prereleases=True)
    except InvalidSpecifier:
        met = False
    return None if met else f"requires witbox {specifier}, and this is {own}"
