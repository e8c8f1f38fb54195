"""Version ranges, with the syntax and the meaning that Cargo gives them."""

from __future__ import annotations

import re
from dataclasses import field
from functools import lru_cache

from witbox_registry.errors import WitboxError
from witbox_registry.frozen import frozen
from witbox_registry.names import REMEMBERED, Name, Version, quoted

MAX_LENGTH = 256

_COMPARATOR = r"(\^|~|=|<=|>=|<|>)?\s*([0-9*xX.]+)(?:-([0-9A-Za-z.-]+))?"
_WILDCARDS = ("*", "x", "X")


@frozen
class _Comparator:
    operator: str
    numbers: tuple[int, ...]
    """As many of major, minor and patch as were written."""
    prerelease: str | None

    def allows(self, version: Version) -> bool:
        order = self._compare(version)
        match self.operator:
            case "=":
                return order == 0
            case "<":
                return order < 0
            case "<=":
                return order <= 0
            case ">":
                return order > 0
            case ">=":
                return order >= 0
        fixed = self._fixed_numbers()
        return order >= 0 and _numbers(version)[: len(fixed)] == fixed

    def _compare(self, version: Version) -> int:
        written = _numbers(version)[: len(self.numbers)]
        if len(written) == 3 and written == self.numbers and version.prerelease != self.prerelease:
            return version.compare(version.replace(prerelease=self.prerelease))
        return (written > self.numbers) - (written < self.numbers)

    def _fixed_numbers(self) -> tuple[int, ...]:
        """`~` keeps the major and the minor. `^` keeps everything up to the first number that isn't 0."""
        if self.operator == "~":
            return self.numbers[:2]
        last = next((place for place, number in enumerate(self.numbers) if number), len(self.numbers))
        return self.numbers[: last + 1]


@frozen
class Range:
    """Ask `version in range`. A bare `1.2` means `^1.2`, and commas join conditions."""

    text: str = field(compare=False)
    _comparators: tuple[_Comparator, ...] = field(repr=False)

    @classmethod
    @lru_cache(maxsize=REMEMBERED)
    def parse(cls, text: str) -> Range:
        try:
            if len(text) > MAX_LENGTH:
                raise ValueError
            return cls(text.strip(), tuple(_comparator(part.strip()) for part in text.split(",")))
        except (ValueError, WitboxError):
            raise WitboxError(
                f"{quoted(text)} is not a version range. Write one like ^1.2, ~1.2.3, =1.2.3 or '>=1, <3'."
            ) from None

    @classmethod
    def compatible_with(cls, version: Version) -> Range:
        return cls.parse(f"^{version}")

    def __contains__(self, version: Version) -> bool:
        # A prerelease is taken only by a range that names a prerelease of the same three numbers.
        if version.prerelease and not any(
            part.prerelease and part.numbers == _numbers(version) for part in self._comparators
        ):
            return False
        return all(part.allows(version) for part in self._comparators)

    def __str__(self) -> str:
        return self.text


ANY = Range("*", (_Comparator("=", (), None),))


def parse_requirement(text: str) -> tuple[Name, Range | None]:
    """Read `namespace:name` or `namespace:name@range`."""
    name, at, allowed = text.strip().partition("@")
    return Name.parse(name), Range.parse(allowed) if at else None


def _numbers(version: Version) -> tuple[int, ...]:
    return version.major, version.minor, version.patch


def _comparator(text: str) -> _Comparator:
    found = re.fullmatch(_COMPARATOR, text)
    if not found:
        raise ValueError(text)
    operator, dotted, prerelease = found.groups()
    parts = dotted.split(".")
    written = list(parts)
    while written and written[-1] in _WILDCARDS:
        written.pop()
    if len(parts) > 3 or (prerelease and len(written) < 3) or (operator and not written):
        raise ValueError(text)
    # What is written must be the start of a version, which rules out 01 and 1.*.3.
    Version.parse(".".join([*written, "0", "0", "0"][:3]) + (f"-{prerelease}" if prerelease else ""))
    default = "^" if written == parts else "="
    return _Comparator(operator or default, tuple(map(int, written)), prerelease)
