"""`pypi:NAME`: a PyPI project's console scripts, as a package with grants of its own.

The project's pinned wheels become a generated witbox.toml, which is then built and stored as a port is.
"""

from collections.abc import Sequence

import tomlkit
from packaging.version import Version as PythonVersion

from witbox_registry.atomic import write_atomically
from witbox_registry.errors import WitboxError
from witbox_registry.home import cache_folder
from witbox_registry.manifest import PACKAGE_FILE, PackageFile, read_package_file
from witbox_registry.names import Digest, Name
from witbox_registry.progress import Progress
from witbox_registry.ranges import Range
from witbox_registry.sandbox.python_ranges import specifier
from witbox_registry.wheels.choices import choose
from witbox_registry.wheels.pins import Pin
from witbox_registry.wheels.releases import fetch


def choose_wheels(
    name: Name,
    allowed: Range,
    preferred: Sequence[Pin] = (),
    *,
    refresh: bool = False,
    offline: bool = False,
    progress: Progress,
) -> tuple[Pin, ...]:
    requirement = f"{name.short}{specifier(allowed.text)}"
    pins = choose([requirement], progress, preferred, offline=offline, refresh=refresh)
    return tuple(sorted(pins, key=lambda pin: pin.name))


def package_file(
    name: Name, pins: Sequence[Pin], *, offline: bool = False, progress: Progress
) -> PackageFile:
    """Write the package's source in the cache. The same pins give the same source on every machine."""
    (wheel,) = fetch([pin for pin in pins if pin.name == name.short], (), progress, offline=offline)
    if not wheel.scripts:
        raise WitboxError(
            f"{wheel.name} {wheel.version} has no console scripts. "
            "To import it in Python, list it under [python] requires in sandbox.toml."
        )
    text = tomlkit.dumps(
        {
            "package": {
                "name": str(name),
                "version": _semantic(PythonVersion(wheel.version)),
                "kind": "command",
                "description": wheel.summary[:1000],
                "commands": sorted(wheel.scripts),
            },
            "build": {
                "module": f"{name.short}:*",
                "requires": [pin.requirement for pin in pins],
                "stdlib": "all",
            },
            "needs": {"files": "write"},
        }
    ).encode()
    folder = cache_folder() / "ports" / "pypi" / Digest.of(text).hex
    file = folder / PACKAGE_FILE
    if not file.exists() or file.read_bytes() != text:
        write_atomically(file, text)
    return read_package_file(folder)


def _semantic(version: PythonVersion) -> str:
    """The nearest semantic version, for the package's label. Ranges go by the wheel's own."""
    numbers = ".".join(map(str, (*version.release, 0, 0)[:3]))
    if version.pre:
        return f"{numbers}-{version.pre[0]}{version.pre[1]}"
    return numbers if version.dev is None else f"{numbers}-dev{version.dev}"
