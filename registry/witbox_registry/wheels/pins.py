"""What a lock records of each Python package."""

import re
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, cast

from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.frozen import frozen
from witbox_registry.names import Digest, quoted

Source: TypeAlias = Literal["pure", "wasi", "pyodide", "recipe", "linux"]
SOURCES: tuple[Source, ...] = ("pure", "wasi", "pyodide", "recipe", "linux")
"""The best first."""


@frozen
class Pin:
    name: str
    version: str
    digest: Digest
    """Of the wheel as it was published, or of all of a recipe's inputs."""
    source: Source = "pure"

    @property
    def requirement(self) -> str:
        """The requirement that only this wheel meets."""
        return f"{self.name}=={self.version} --hash={self.digest}"

    @property
    def is_native(self) -> bool:
        """Whether it may have extension modules, which must be linked into a component."""
        return self.source in ("wasi", "pyodide", "recipe")


def read_pins(entry: Entry) -> tuple[Pin, ...]:
    return tuple(
        _read_pin(name, version, value) for (name, version), value in entry.keyed(_parse_key).items()
    )


def pins_table(pins: Iterable[Pin]) -> dict[str, Any]:
    """A pure wheel is written as its digest alone."""
    return {
        f"{pin.name}=={pin.version}": (
            str(pin.digest) if pin.source == "pure" else {"source": pin.source, "digest": str(pin.digest)}
        )
        for pin in sorted(pins, key=lambda pin: pin.name)
    }


def _read_pin(name: str, version: str, entry: Entry) -> Pin:
    if isinstance(entry.value, str):
        return Pin(name, version, entry.parsed(Digest.parse))
    fields = entry.fields("source", "digest")
    source = cast(Source, fields["source"].choice(*SOURCES))
    return Pin(name, version, fields["digest"].parsed(Digest.parse), source)


def _parse_key(text: str) -> tuple[str, str]:
    found = re.fullmatch(r"([a-z0-9][a-z0-9-]*)==([0-9][\w.+!]*)", text, re.ASCII)
    if not found:
        raise WitboxError(f"{quoted(text)} is not NAME==VERSION.")
    return found[1], found[2]
