"""Reading the wheels, and the `python` built from them, that a published sandbox package carries.

A machine that extends such a sandbox then needs neither a compiler nor a Python index. What is carried counts
only for the sandboxes that extend the carrier.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from witbox_registry.atomic import write_atomically
from witbox_registry.binary.sections import custom_section
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.home import cache_folder
from witbox_registry.manifest import read_manifest
from witbox_registry.names import Digest
from witbox_registry.store import Package
from witbox_registry.wheels.pins import Pin, read_pins

if TYPE_CHECKING:
    from witbox_registry.wheels.wheel import Wheel

PINS, WHEEL, BUILT_PYTHON = "witbox:wheels", "witbox:wheel:", "witbox:python:"
"""The custom sections. A wheel's name ends with its digest, and the python's with that of its inputs."""


def carried_pins(package: Package) -> tuple[Pin, ...]:
    """Empty for a package that carries nothing. The first call unpacks the wheels."""
    with suppress(OSError, WitboxError):
        return read_pins(parse_json(_record(package).read_bytes(), package.manifest.key))
    return unpack_wheels(package)


def unpack_wheels(package: Package) -> tuple[Pin, ...]:
    """Put the carried wheels where their digests, and nothing else, will find them."""
    from witbox_registry.wheels.releases import keep_carried

    component, label = package.read(), package.manifest.key
    listing = custom_section(component, PINS) or b"{}"
    pins = read_pins(parse_json(listing, label))
    for pin in pins:
        content = custom_section(component, WHEEL + pin.digest.hex)
        if content is None or Digest.of(content) != pin.digest or pin.source == "recipe":
            raise WitboxError(f"{label} lacks the wheel of {pin.name} that it lists. Tell its publisher.")
        keep_carried(pin, content)
    write_atomically(_record(package), listing)
    return pins


def carried_python(sandboxes: Sequence[Package], standard: Package, wheels: Sequence[Wheel]) -> bytes | None:
    """The carried build, if this release of witbox would make its own from the same inputs."""
    from witbox_registry.build.native_python import inputs_digest

    for package in filter(carried_pins, sandboxes):
        python = custom_section(package.read(), BUILT_PYTHON + inputs_digest(standard, wheels).hex)
        if python and read_manifest(python) == standard.manifest:
            return python
    return None


def _record(package: Package) -> Path:
    return cache_folder() / "wheels" / "carried" / f"{package.digest.hex}.json"
