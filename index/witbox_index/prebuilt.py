"""Making a package of a component that some other toolchain built."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from witbox_registry.binary.preview1 import read_as_component
from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.bare import bare_manifest
from witbox_registry.manifest import read_manifest
from witbox_registry.names import Name, Version
from witbox_registry.needs import Needs
from witbox_registry.ranges import Range, parse_requirement


@dataclass(frozen=True)
class Labels:
    """What the publisher says of the component, as typed. Each replaces that part of any manifest it has."""

    name: str | None = None
    version: str | None = None
    description: str | None = None
    depends: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()


def labelled_component(file: Path, labels: Labels) -> bytes:
    """The file's component, with a manifest. The file itself is left as it is."""
    data = _read_component(file)
    manifest = read_manifest(data)
    if manifest and labels == Labels():
        return data
    changes = _changes(labels)
    if manifest is None:
        if missing := [f"--{key}" for key in ("name", "version") if key not in changes]:
            raise WitboxError(f"{file} has no manifest, so it needs {' and '.join(missing)}.")
        manifest = bare_manifest(data, changes["name"], changes["version"])
    flagged = Needs.from_flags(labels.needs)
    named = {flag.partition("=")[0] for flag in labels.needs}
    needs = replace(manifest.needs, **{key: getattr(flagged, key) for key in named})
    manifest = replace(manifest, **changes, needs=needs)
    if manifest.name in manifest.dependencies:
        raise WitboxError(f"{manifest.name} cannot depend on itself.")
    return manifest.embed(data)


def _read_component(file: Path) -> bytes:
    if not file.is_file():
        raise WitboxError(
            f"There is no package at {file}. Give a folder with a witbox.toml, or a .wasm file."
        )
    return read_as_component(file)


def _changes(labels: Labels) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if labels.name is not None:
        changes["name"] = Name.parse(labels.name)
    if labels.version is not None:
        changes["version"] = Version.parse(labels.version)
    if labels.description is not None:
        changes["description"] = Entry(labels.description, "--description").text(1000)
    for name, allowed in map(parse_requirement, labels.depends):
        dependencies = changes.setdefault("dependencies", {})
        if name in dependencies:
            raise WitboxError(f"--depends names {name} twice. Keep one.")
        dependencies[name] = allowed or Range.parse("*")
    return changes
