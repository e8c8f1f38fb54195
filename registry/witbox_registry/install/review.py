"""What a reviewer reads of a release, topic by topic, and how two releases differ in it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from witbox_registry.document import Entry
from witbox_registry.manifest import Manifest
from witbox_registry.needs import Needs
from witbox_registry.releases import Release
from witbox_registry.sandbox.description import Description
from witbox_registry.wit import render, types
from witbox_registry.wit.compat import breaking_changes

Topics: TypeAlias = dict[str, dict[str, str]]
"""Under each topic, the value of each thing by its name. A thing that is only there or not has no value."""


@dataclass(frozen=True)
class Change:
    name: str
    old: str | None
    """None if it was added."""
    new: str | None
    """None if it was removed."""


@dataclass(frozen=True)
class Difference:
    changes: dict[str, list[Change]]
    """By topic, for those that have any."""
    widened: Needs
    """What the new release needs beyond the old one, and so would ask for."""
    breaking: list[str]


def compare(old: Release, old_world: types.World, new: Release, new_world: types.World) -> Difference:
    before, after = _topics(old, old_world), _topics(new, new_world)
    changes = {topic: list(_changes(before.get(topic, {}), after.get(topic, {}))) for topic in before | after}
    return Difference(
        {topic: found for topic, found in changes.items() if found},
        new.manifest.needs.widening(old.manifest.needs),
        breaking_changes(old_world, new_world),
    )


def sandbox_topics(manifest: Manifest) -> Topics:
    """What a sandbox package brings to those that extend it."""
    sandbox = Description.of_package(manifest)
    return {
        "packages": {str(name): str(allowed) for name, allowed in sandbox.packages.items()},
        "grants": {str(name): _grants(table) for name, table in sandbox.grants.items()},
        "rules": {target: json.dumps(rule, ensure_ascii=False) for target, rule in sandbox.rules.items()},
        "links": {
            f"{pattern} in {importer}" if importer else pattern: str(provider)
            for (importer, pattern), provider in sandbox.links.items()
        },
        "commands": {command: str(name) for command, name in sandbox.commands.items()},
        "limits": {name: f"{limit:,}" for name, limit in sandbox.limits.items()},
        "python": dict.fromkeys(sandbox.python, ""),
        **{
            table: {key: json.dumps(value, ensure_ascii=False) for key, value in entries.items()}
            for table, entries in manifest.sandbox.items()
            if table in ("sandbox", "settings", "env")
        },
    }


def exported_functions(world: types.World) -> list[tuple[str, types.Function]]:
    """Each with its interface's name, or an empty one."""
    found = [("", export) for export in world.exports.values() if isinstance(export, types.Function)]
    for export in world.exports.values():
        if isinstance(export, types.Interface) and not export.name.startswith("wasi:cli/run"):
            found += [(export.name, function) for function in export.functions.values()]
    return found


def _topics(release: Release, world: types.World) -> Topics:
    manifest, functions = release.manifest, exported_functions(world)
    table = manifest.to_json()
    about = ("kind", "description", "license", "repository", "requires-witbox", "source-digest")
    topics = {
        "signer": {"": release.signer},
        "needs": dict.fromkeys(manifest.needs.describe(), ""),
        "functions": {
            f"{types.unversioned(interface)}#{one.name}".lstrip("#"): render.signature(one).partition(": ")[2]
            for interface, one in functions
        },
        "types": dict.fromkeys(render.definitions(one for _, one in functions), ""),
        "commands": dict.fromkeys(manifest.commands, ""),
        "imports": dict.fromkeys(map(types.unversioned, world.imports), ""),
        "dependencies": {str(name): str(allowed) for name, allowed in manifest.dependencies.items()},
        "libraries": {
            one.name: f"{one.version} ({one.license or 'no licence stated'}, {str(one.digest)[:19]})"
            for one in manifest.libraries
        },
        "settings": {
            name: json.dumps(one, ensure_ascii=False) for name, one in table.get("settings", {}).items()
        },
        "package": {key: table[key] for key in about if key in table},
    }
    # A sandbox's dependencies are among its packages.
    return topics | {"dependencies": {}} | sandbox_topics(manifest) if manifest.kind == "sandbox" else topics


def _grants(table: Entry) -> str:
    """A key that is written and empty is a ceiling too."""
    needs = Needs.read(table)
    denied = [f"no {key}" for key in table.value if key not in needs.to_json()]
    return "; ".join([*needs.describe(), *denied])


def _changes(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Change]:
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            yield Change(name, old.get(name), new.get(name))
