"""Choosing one release of each project so that every requirement is met, with resolvelib.

The first attempt stays within each project's newest major version. An older one is taken only to settle a
conflict between requirements, and never because the newest can't run in the guest.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from packaging.specifiers import SpecifierSet
from resolvelib import AbstractProvider, BaseReporter, ResolutionImpossible, ResolutionTooDeep, Resolver
from resolvelib.resolvers import Criterion

from witbox_registry.errors import PackageNotFound, WitboxError
from witbox_registry.wheels.candidates import HAS_C_CODE, Candidates, major
from witbox_registry.wheels.pins import Pin
from witbox_registry.wheels.releases import Release, Releases, not_cached
from witbox_registry.wheels.requirements import Want, read_dependencies

MAX_ROUNDS = 5000
MAX_VERSIONS = 50
"""How many versions of one project are tried, since each is a download."""

_Key: TypeAlias = tuple[str, str]
"""A project, and one of its extras or none."""


class _Choice(NamedTuple):
    release: Release
    extra: str


def choose_releases(
    wants: Sequence[Want], preferred: Sequence[Pin], releases: Releases
) -> tuple[tuple[Pin, ...], tuple[str, ...]]:
    """The pins, and what the user should be told about them. Those in `preferred` stay if they fit."""
    candidates = Candidates(releases, preferred)
    first = attempt = _Attempt(candidates, wants, older_majors=False)
    if first.causes:
        attempt = _Attempt(candidates, wants, older_majors=True)
        refusal = _refusal(first.causes, candidates)
        if refusal or attempt.causes:
            refusal = refusal or _refusal(attempt.causes, candidates) or _conflict(attempt.causes)
            raise type(refusal)(f"{refusal}{_older_majors_hint(attempt, candidates)}")
    pins, notices = [], []
    for release, asked in attempt.chosen.items():
        assert release.source
        pins.append(Pin(release.name, str(release.version), releases.digest(release), release.source))
        if pins[-1] not in preferred and (notice := _notice(release, asked, attempt, candidates)):
            notices.append(notice)
    return tuple(sorted(pins, key=lambda pin: pin.name)), tuple(notices)


class _Attempt(AbstractProvider[Want, _Choice, _Key], BaseReporter[Want, _Choice, _Key]):
    """One run of resolvelib. It ends with either `chosen` or `causes`."""

    def __init__(self, candidates: Candidates, wants: Sequence[Want], *, older_majors: bool) -> None:
        self._candidates, self._older_majors = candidates, older_majors
        self._chains: dict[str, tuple[str, ...]] = {want.name: () for want in wants}
        self.chosen: dict[Release, list[Want]] = {}
        self.causes: list[Want] = []
        self.obstacles: dict[str, list[Want]] = {}
        """For a project whose newest version was passed over, the requirements that could not be met."""
        try:
            result = Resolver(self, self).resolve(wants, max_rounds=MAX_ROUNDS)
        except ResolutionImpossible as error:
            self.causes = [cause.requirement for cause in error.causes]
        except ResolutionTooDeep:
            raise WitboxError(
                "Too many versions of these requirements were tried. Narrow their ranges."
            ) from None
        else:
            for key, choice in result.mapping.items():
                if not choice.extra:
                    self.chosen[choice.release] = list(result.criteria[key].iter_requirement())

    def identify(self, requirement_or_candidate: Want | _Choice) -> _Key:
        item = requirement_or_candidate
        return (item if isinstance(item, Want) else item.release).name, item.extra

    def get_preference(
        self,
        identifier: _Key,
        resolutions: Any,
        candidates: Any,
        information: Mapping[_Key, Iterator[Any]],
        backtrack_causes: Sequence[Any],
    ) -> Any:
        """What conflicted, then what is nearest to the user's own requirements."""
        name, extra = identifier
        conflicted = any(cause.requirement.name == name for cause in backtrack_causes)
        return not conflicted, len(self._chains[name]), name, not extra

    def find_matches(
        self,
        identifier: _Key,
        requirements: Mapping[_Key, Iterator[Want]],
        incompatibilities: Mapping[_Key, Iterator[_Choice]],
    ) -> Callable[[], Iterator[_Choice]]:
        name, extra = identifier
        wants = [*requirements[identifier], *(requirements.get((name, ""), ()) if extra else ())]
        refused = {choice.release.version for choice in incompatibilities[identifier]}

        def matches() -> Iterator[_Choice]:
            found = islice(self._candidates.matching(wants, older_majors=self._older_majors), MAX_VERSIONS)
            return (_Choice(release, extra) for release in found if release.version not in refused)

        return matches

    def is_satisfied_by(self, requirement: Want, candidate: _Choice) -> bool:
        release, releases = candidate.release, self._candidates.releases
        return (
            requirement.versions.contains(release.version, prereleases=True)
            and (not requirement.url or release == releases.at(release.name, requirement.url))
            and (not requirement.hashes or releases.digest(release).hex in requirement.hashes)
        )

    def get_dependencies(self, candidate: _Choice) -> list[Want]:
        release, extra = candidate
        chain = (*self._chains[release.name], release.name)
        wants = read_dependencies(self._candidates.dependencies(release), extra, chain)
        for want in wants:
            self._chains.setdefault(want.name, chain)
            if want.url and not (release.link and release.link.is_file):
                raise WitboxError(
                    f"{release.name} names its dependency {want.name} by an address, which only a wheel on "
                    "this machine may do. Download the wheel, and require that file."
                )
        itself = Want(release.name, SpecifierSet(f"=={release.version}"), needed_by=chain[:-1])
        return [itself, *wants] if extra else wants

    def rejecting_candidate(self, criterion: Criterion[Want, _Choice], candidate: _Choice) -> None:
        self.obstacles.setdefault(candidate.release.name, list(criterion.iter_requirement()))


def _refusal(causes: Sequence[Want], candidates: Candidates) -> WitboxError | None:
    """For the first requirement that nothing could meet, even on its own. None if they only conflict."""
    for want in causes:
        if next(candidates.matching([want], older_majors=False), None):
            continue
        known = candidates.releases.of(want.name)
        is_any_usable = any(release.source not in (None, "linux") for release in known)
        last = str(want) if is_any_usable else want.name
        subject = " needs ".join([*want.needed_by[:1], ", which needs ".join([*want.needed_by[1:], last])])
        if candidates.releases.offline and not candidates.allowed([want]):
            return not_cached(subject)
        if problem := candidates.why_not([want]):
            sentence = f"{subject}, which {problem}." if want.needed_by else f"{subject} {problem}."
            return WitboxError(sentence + _remedy(want, problem, known))
        lead = f"{subject}. " if want.needed_by else ""
        if not known:
            return PackageNotFound(
                f"{lead}pip finds no package called {want.name}. "
                "Check its spelling, and that pip can reach its index."
            )
        newest = next((each for each in known if not each.version.is_prerelease), known[0])
        return PackageNotFound(f"{lead}No release matches {want}. The newest is {newest.version}.")
    return None


def _remedy(want: Want, problem: str, known: Sequence[Release]) -> str:
    if recipe := next((release for release in known if release.source == "recipe"), None):
        return f" witbox can build {want.name} {recipe.version}: allow that version."
    if problem == HAS_C_CODE:
        return f" {want.name} has no pure-Python wheel, and none for WebAssembly. Use another package."
    return " Use another version, or another package."


def _conflict(causes: Sequence[Want]) -> WitboxError:
    lines = dict.fromkeys(
        f"{want.needed_by[-1]} needs {want}" if want.needed_by else f"{want} is required" for want in causes
    )
    return WitboxError(f"The requirements conflict: {'; '.join(islice(lines, 6))}. Loosen one of them.")


def _older_majors_hint(attempt: _Attempt, candidates: Candidates) -> str:
    older = [
        f'"{release.name}=={release.version}"'
        for release, asked in attempt.chosen.items()
        if release.source != "recipe"
        and major(release.version) < major(_newest(release, asked, candidates).version)
    ]
    return f" An older major version would work: to use it, require {' and '.join(older)}." if older else ""


def _notice(release: Release, asked: list[Want], attempt: _Attempt, candidates: Candidates) -> str | None:
    """Say why a version isn't the newest, unless it is nearly so and for an everyday reason."""
    newest = _newest(release, asked, candidates).version
    if newest <= release.version:
        return None
    is_older_major = major(release.version) < major(newest)
    lead = f"{release.name} {release.version} is used, and not {newest}"
    if release.source == "recipe":
        return f"{lead}, which witbox has no recipe for." if is_older_major else None
    if problem := candidates.why_not(asked):
        return f"{lead}, which {problem}."
    for want in attempt.obstacles.get(release.name, ()):
        if not next(candidates.matching([want], older_majors=False), None) and (
            problem := candidates.why_not([want])
        ):
            return f"{lead}. That needs {want}, which {problem}."
    return f"{lead}, which does not fit the other requirements." if is_older_major else None


def _newest(release: Release, asked: list[Want], candidates: Candidates) -> Release:
    return next(iter(candidates.allowed(asked)), release)
