"""The ranges of `pypi:` packages, whose versions are Python's (PEP 440) and not semantic ones."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from witbox_registry.errors import WitboxError
from witbox_registry.names import Name, quoted
from witbox_registry.ranges import Range, parse_requirement

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

PYPI = "pypi"


def parse_package(text: str) -> tuple[Name, Range | None]:
    """Read `NAME[@RANGE]`. A PyPI project may also be written as pip takes it, as in `pypi:PyYAML>=6`."""
    found = re.fullmatch(rf"{PYPI}:([\w.-]+) *(?:@|(?=[<>=!~])|$)(.*)", text.strip(), re.ASCII)
    if not found:
        return parse_requirement(text)
    name = Name.parse(f"{PYPI}:{re.sub(r'[-_.]+', '-', found[1]).lower()}")
    return name, parse_range(name, found[2]) if found[2] else None


def parse_range(name: Name, text: str) -> Range:
    try:
        return Range.parse(text)
    except WitboxError:
        if name.namespace != PYPI:
            raise
    specifier(text)
    # Only its text has a meaning. It allows no semantic version, in case `pypi` is the user's own namespace.
    return replace(Range.parse("<0.0.0"), text=text.strip())


def specifier(text: str) -> "SpecifierSet":
    """Read a Python version specifier, or one of witbox's ranges. A bare version means that very one."""
    from packaging.specifiers import SpecifierSet

    try:
        return SpecifierSet(",".join(_clause(part.strip()) for part in text.split(",")))
    except ValueError:
        raise WitboxError(
            f"{quoted(text)} is not a version range. Write one like ==1.2, ~=1.2, ^1.2 or '>=1, <3'."
        ) from None


def _clause(text: str) -> str:
    from packaging.version import Version

    if text == "*":
        return ""
    if not re.match(r"\^|~(?!=)", text):
        return re.sub(r"^=?(?= *\d)", "==", text)
    version = Version(text[1:])
    numbers = version.release
    fixed = (
        2 if text[0] == "~" else next((place for place, one in enumerate(numbers, 1) if one), len(numbers))
    )
    return f">={version},=={version.epoch}!{'.'.join(map(str, numbers[:fixed]))}.*".replace("==0!", "==")
