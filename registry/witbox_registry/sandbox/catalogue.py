"""The ports: packages whose source ships with witbox, and that are built at their first install.

This module only reads their witbox.toml files, so it is quick and works offline.
"""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from witbox_registry import home
from witbox_registry.document import read_toml
from witbox_registry.errors import PackageNotFound, did_you_mean
from witbox_registry.indexes.settings import LOCAL, index_for
from witbox_registry.manifest import PACKAGE_FILE, PackageFile, read_package_file
from witbox_registry.names import Name
from witbox_registry.ranges import Range
from witbox_registry.sandbox.python_ranges import PYPI

PORTS = "ports"


def ports() -> Mapping[Name, PackageFile]:
    return _read_ports(home.COMPONENTS / PORTS)


def port_named(name: Name, allowed: Range | None = None) -> PackageFile:
    """A port, by its own name or by that of one of its commands."""
    found = port_for_command(name.short) if name.namespace == PORTS else None
    if found is None:
        raise unknown_port(name)
    port = ports()[found]
    if allowed and port.manifest.version not in allowed:
        raise PackageNotFound(f"This witbox has {port.manifest.key}, which {allowed} does not allow.")
    return port


def unknown_port(name: Name) -> PackageNotFound:
    if name.namespace == PYPI:
        return PackageNotFound(f"{name} can be listed in a sandbox, but no package can depend on it.")
    hint = did_you_mean(str(name), map(str, ports())) or f" It has {', '.join(map(str, ports()))}."
    return PackageNotFound(f"There is no {name} in witbox's catalogue.{hint}")


def port_for_command(command: str) -> Name | None:
    """The one port that has this name or this command, such as ports:js for `node`."""
    if Name(PORTS, command) in ports():
        return Name(PORTS, command)
    found = [name for name, port in ports().items() if command in port.manifest.command_names]
    return found[0] if len(found) == 1 else None


def requirement_for_module(module: str) -> str | None:
    """The Python requirement that provides a module, such as `pyyaml` for `yaml`, if it is a known one."""
    table = read_toml(home.COMPONENTS / PORTS / "modules.toml").table()
    entry = table.get(module) or table.get(module.partition(".")[0])
    return entry.text() if entry else None


def is_built_in(namespace: str) -> bool:
    """Whether this is `ports` or `pypi`, and the user has neither bound it nor published to it."""
    if namespace not in (PORTS, PYPI):
        return False
    index = index_for(namespace)
    if index.name != LOCAL:
        return False
    if not os.path.isdir(index.location):
        return True
    from witbox_registry.opening import open_index

    with open_index(index) as client:
        return client.owners(namespace) is None


@lru_cache(maxsize=4)
def _read_ports(folder: Path) -> dict[Name, PackageFile]:
    files = (read_package_file(path.parent) for path in sorted(folder.glob(f"*/{PACKAGE_FILE}")))
    return {file.manifest.name: file for file in files}
