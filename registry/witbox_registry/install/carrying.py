"""Carrying wheels, and the `python` built from them, inside a published sandbox package.

A machine that extends such a sandbox then needs neither a compiler nor a Python index. What is carried counts
only for the sandboxes that extend the carrier.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from witbox_registry.atomic import write_atomically
from witbox_registry.binary.sections import custom_section, with_custom_section
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.home import cache_folder
from witbox_registry.manifest import read_manifest
from witbox_registry.names import Digest
from witbox_registry.progress import QUIET, Progress
from witbox_registry.sandbox.site_packages import PYTHON
from witbox_registry.store import Package
from witbox_registry.wheels.pins import Pin, pins_table, read_pins

if TYPE_CHECKING:
    from witbox_registry.wheels.wheel import Wheel

_PINS, _WHEEL, _PYTHON = "witbox:wheels", "witbox:wheel:", "witbox:python:"
"""The custom sections. A wheel's name ends with its digest, and the python's with that of its inputs."""


def carry_python(component: bytes, requires: Sequence[str], progress: Progress = QUIET) -> bytes:
    """A sandbox package with all that `requires` comes to, if any of that is built from a recipe."""
    from witbox_registry.build.native_python import inputs_digest, native_python
    from witbox_registry.standard import standard_packages
    from witbox_registry.wheels import resolve

    wheels = resolve(requires, progress)
    if not any(wheel.pin.source == "recipe" for wheel in wheels):
        return component
    standard = standard_packages(progress)[PYTHON]
    python = native_python(standard, wheels, progress, offline=False)
    carried = list(map(_as_carried, wheels))
    sections = {
        _PINS: json.dumps(pins_table(wheel.pin for wheel in carried)).encode(),
        **{_WHEEL + wheel.pin.digest.hex: wheel.path.read_bytes() for wheel in carried},
        _PYTHON + inputs_digest(standard, carried).hex: python,
    }
    for name, content in sections.items():
        component = with_custom_section(component, name, content)
    return component


def carried_pins(package: Package) -> tuple[Pin, ...]:
    """Empty for a package that carries nothing. The first call unpacks the wheels."""
    with suppress(OSError, WitboxError):
        return read_pins(parse_json(_record(package).read_bytes(), package.manifest.key))
    return unpack_wheels(package)


def unpack_wheels(package: Package) -> tuple[Pin, ...]:
    """Put the carried wheels where their digests, and nothing else, will find them."""
    from witbox_registry.wheels.releases import keep_carried

    component, label = package.read(), package.manifest.key
    listing = custom_section(component, _PINS) or b"{}"
    pins = read_pins(parse_json(listing, label))
    for pin in pins:
        content = custom_section(component, _WHEEL + pin.digest.hex)
        if content is None or Digest.of(content) != pin.digest or pin.source == "recipe":
            raise WitboxError(f"{label} lacks the wheel of {pin.name} that it lists. Tell its publisher.")
        keep_carried(pin, content)
    write_atomically(_record(package), listing)
    return pins


def carried_python(sandboxes: Sequence[Package], standard: Package, wheels: Sequence[Wheel]) -> bytes | None:
    """The carried build, if this release of witbox would make its own from the same inputs."""
    from witbox_registry.build.native_python import inputs_digest

    for package in filter(carried_pins, sandboxes):
        python = custom_section(package.read(), _PYTHON + inputs_digest(standard, wheels).hex)
        if python and read_manifest(python) == standard.manifest:
            return python
    return None


def _as_carried(wheel: Wheel) -> Wheel:
    """To the machine that gets it, a recipe's wheel is one for WASI like any other."""
    if wheel.pin.source != "recipe":
        return wheel
    return replace(wheel, pin=replace(wheel.pin, source="wasi", digest=Digest.of(wheel.path.read_bytes())))


def _record(package: Package) -> Path:
    return cache_folder() / "wheels" / "carried" / f"{package.digest.hex}.json"
