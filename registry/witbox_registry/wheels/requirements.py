"""Reading the requirements that people write, and those that wheels list."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from witbox_registry.errors import WitboxError
from witbox_registry.names import quoted
from witbox_registry.wheels.target import MARKERS

MAX_REQUIREMENTS = 1000
_HASH = r"\s+--hash=sha256:([0-9a-f]{64})\b"
_LIKE_A_PATH = r"[/\\]|\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.\w+)(\[.*\])?$"


class BadRequirement(WitboxError):
    def __init__(self, text: str) -> None:
        super().__init__(f'{quoted(text)} is not a requirement. Write one such as "markdown>=3".')
        self.text = text


@dataclass(frozen=True)
class Want:
    """A requirement that applies to the guest, with at most one extra."""

    name: str
    versions: SpecifierSet = field(default_factory=SpecifierSet)
    extra: str = ""
    url: str | None = None
    hashes: frozenset[str] = frozenset()
    needed_by: tuple[str, ...] = ()
    """The projects that lead to it, starting with the one that was asked for."""

    def __str__(self) -> str:
        return f"{self.name}{self.versions}"


def read_requirements(texts: Iterable[str]) -> list[Want]:
    """Each is PEP 508, and may end with hashes, as in a requirements file."""
    wants = []
    for text in texts:
        bare = re.sub(_HASH, "", text).strip()
        for want in _wants(bare, extra=""):
            if want.url and not _is_wheel_address(want.url):
                raise WitboxError(
                    f"{quoted(text)} is not the address of a wheel. Build the wheel, and name that."
                )
            if not want.url and re.search(_LIKE_A_PATH, bare.partition(";")[0].strip(), re.IGNORECASE):
                raise WitboxError(f'{quoted(text)} names a file. Name a package, such as "markdown>=3".')
            wants.append(replace(want, hashes=frozenset(re.findall(_HASH, text))))
        if len(wants) > MAX_REQUIREMENTS:
            raise WitboxError(f"There are more than {MAX_REQUIREMENTS:,} requirements. List fewer.")
    return wants


def read_dependencies(texts: Iterable[str], extra: str, needed_by: tuple[str, ...]) -> list[Want]:
    """What a project's `Requires-Dist` lines ask for, when it is installed with this extra."""
    wants = [replace(want, needed_by=needed_by) for text in texts for want in _wants(text, extra)]
    for want in wants:
        if want.url and not _is_wheel_address(want.url):
            raise WitboxError(
                f"Fetching {needed_by[-1]} would build a dependency from source, and so run its code on this "
                f"machine: {want.name}. Use packages whose dependencies are all wheels."
            )
    return wants


def _wants(text: str, extra: str) -> Iterator[Want]:
    try:
        requirement = Requirement(text)
        applies = requirement.marker is None or requirement.marker.evaluate({**MARKERS, "extra": extra})
    except (ValueError, KeyError, RecursionError):
        raise BadRequirement(text) from None
    if applies:
        for name in ["", *sorted(requirement.extras)]:
            yield Want(
                canonicalize_name(requirement.name),
                requirement.specifier,
                canonicalize_name(name),
                requirement.url,
            )


def _is_wheel_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("file", "http", "https") and parts.path.endswith(".whl")
