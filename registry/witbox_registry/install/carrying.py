"""Putting a sandbox's Python packages inside its package, so that those who install it build nothing."""

import json
from dataclasses import replace

from witbox_registry.binary.sections import with_custom_section
from witbox_registry.build.native_python import inputs_digest, native_python
from witbox_registry.errors import PackageNotFound, Unavailable
from witbox_registry.install.carried import BUILT_PYTHON, PINS, WHEEL
from witbox_registry.install.locking import extended_sandboxes
from witbox_registry.manifest import Manifest, read_manifest
from witbox_registry.names import Digest
from witbox_registry.progress import QUIET, Progress
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.site_packages import PYTHON
from witbox_registry.sandbox.sources import Sources
from witbox_registry.standard import standard_packages
from witbox_registry.wheels.choices import choose
from witbox_registry.wheels.pins import pins_table
from witbox_registry.wheels.releases import fetch
from witbox_registry.wheels.wheel import Wheel


def with_python_packages(component: bytes, progress: Progress = QUIET) -> bytes:
    """What to publish. A sandbox gains all of its Python packages, if any of them comes from a recipe."""
    manifest = read_manifest(component)
    if manifest is None or manifest.kind != "sandbox":
        return component

    try:
        requires = _requirements(manifest, progress)
        pins = choose(requires, progress) if requires else ()
    except (PackageNotFound, Unavailable) as error:
        progress.notice(f"{manifest.key} will not carry its Python packages. {error}")
        return component
    if not any(pin.source == "recipe" for pin in pins):
        return component
    wheels = fetch(pins, requires, progress)
    standard = standard_packages(progress)[PYTHON]
    python = native_python(standard, wheels, progress, offline=False)
    carried = list(map(_as_carried, wheels))
    sections = {
        PINS: json.dumps(pins_table(wheel.pin for wheel in carried)).encode(),
        **{WHEEL + wheel.pin.digest.hex: wheel.path.read_bytes() for wheel in carried},
        BUILT_PYTHON + inputs_digest(standard, carried).hex: python,
    }
    for name, content in sections.items():
        component = with_custom_section(component, name, content)
    return component


def _requirements(manifest: Manifest, progress: Progress) -> tuple[str, ...]:
    """With those of the sandboxes that it extends, since `python` is built for them all together."""

    description = Description.of_package(manifest)
    if not description.python:
        return ()
    with Sources(progress=progress) as sources:
        bases = extended_sandboxes([description.extends] if description.extends else [], sources)
    for base in bases:
        description = description.extending(Description.of_package(base.manifest))
    return description.python


def _as_carried(wheel: Wheel) -> Wheel:
    """To the machine that gets it, a recipe's wheel is one for WASI like any other."""
    if wheel.pin.source != "recipe":
        return wheel
    return replace(wheel, pin=replace(wheel.pin, source="wasi", digest=Digest.of(wheel.path.read_bytes())))
