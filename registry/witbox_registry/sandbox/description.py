"""What a sandbox's owner wants: the content of a sandbox.toml."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import field, replace
from functools import partial
from pathlib import Path
from typing import Any

from witbox_registry.document import Entry, read_toml
from witbox_registry.errors import WitboxError
from witbox_registry.frozen import frozen
from witbox_registry.indexes.settings import IndexSettings, parse_index_name, parse_location
from witbox_registry.indexes.trust_anchors import TrustAnchors
from witbox_registry.manifest import Manifest
from witbox_registry.names import RESERVED_NAMESPACES, Digest, Name, parse_command, parse_namespace
from witbox_registry.needs import Needs, parse_guest_path, parse_secret_name
from witbox_registry.ranges import ANY, Range, parse_requirement
from witbox_registry.sandbox.links import Choices, choices_to_json, read_choices
from witbox_registry.sandbox.python_ranges import PYPI, parse_range
from witbox_registry.sandbox.resources import Mount, SecretSource, read_limits
from witbox_registry.sandbox.settings import Chosen, merged, read_chosen, read_env

FORMAT = 1
SANDBOX_FILE = "sandbox.toml"
MAX_PACKAGES = 5000
MAX_ENTRIES = 10_000
"""In each table of sandbox.toml."""
MAX_INDEXES = 100

_PORTABLE_TABLES = (
    *("sandbox", "packages", "links", "commands", "grants", "rules", "limits", "python"),
    *("settings", "env"),
)
_MACHINE_TABLES = ("indexes", "mounts", "secrets")


@frozen
class Description:
    folder: Path = Path()
    """Where its relative paths start."""
    standard: bool | None = None
    """None if left out: then the sandbox that it extends decides, or else it is true."""
    extends: tuple[Name, Range] | None = None
    keep: frozenset[Name] = frozenset()
    indexes: Mapping[str, IndexSettings] = field(default_factory=dict)
    packages: Mapping[Name, Range | str] = field(default_factory=dict)
    """A range, or the path of an unpublished package as it was written."""
    links: Choices = field(default_factory=dict)
    commands: Mapping[str, Name] = field(default_factory=dict)
    mounts: Mapping[str, Mount] = field(default_factory=dict)
    secrets: Mapping[str, SecretSource] = field(default_factory=dict)
    grants: Mapping[Name, Entry] = field(default_factory=dict)
    """Checked but kept as tables, because a key that is left out differs from one that is empty."""
    rules: Mapping[str, Any] = field(default_factory=dict)
    limits: Mapping[str, int | float] = field(default_factory=dict)
    python: tuple[str, ...] = ()
    settings: Chosen = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    installs: tuple[str, ...] = ()
    """What a script may ask to have installed."""
    ceilings: tuple[Mapping[Name, Entry], ...] = ()
    """The [grants] of each sandbox that it extends."""
    consented: frozenset[Name] = frozenset()
    """The ports that a program named, and so granted their needs, less the network and secrets."""

    @classmethod
    def read(cls, entry: Entry, folder: Path = Path()) -> Description:
        if "format" in entry.table():
            entry.check_format(FORMAT)
        tables = entry.fields("format", *_PORTABLE_TABLES, *_MACHINE_TABLES)
        for key in ("links", "commands", "rules", "mounts", "secrets", "settings", "env"):
            limited(tables.get(key, {}))
        sandbox = tables.get("sandbox", {}).fields("standard", "extends", "keep", "installs")
        extends = sandbox.optional("extends", parse_requirement)
        mounts = tables.get("mounts", {}).keyed(parse_guest_path)
        secrets = tables.get("secrets", {}).keyed(parse_secret_name)
        return cls(
            folder=folder,
            standard=sandbox["standard"].boolean() if "standard" in sandbox else None,
            extends=(extends[0], extends[1] or ANY) if extends else None,
            keep=frozenset(sandbox.get("keep", []).each(Name.parse)),
            installs=sandbox.get("installs", []).each(str),
            indexes=_read_indexes(tables.get("indexes", {}), folder),
            packages=_read_packages(tables.get("packages", {})),
            links=read_choices(tables.get("links", {})),
            commands=read_commands(tables.get("commands", {})),
            mounts={guest: Mount.read(mount, folder) for guest, mount in mounts.items()},
            secrets={name: SecretSource.read(source, folder) for name, source in secrets.items()},
            grants=_read_grants(tables.get("grants", {})),
            rules=_read_rules(tables.get("rules", {})),
            limits=read_limits(tables.get("limits", {})),
            settings=read_chosen(tables.get("settings", {})),
            env=read_env(tables.get("env", {})),
            python=tables.get("python", {})
            .fields("requires")
            .get("requires", [])
            .each(_parse_python_requirement),
        )

    @classmethod
    def of_package(cls, manifest: Manifest) -> Description:
        cls.require_sandbox(manifest)
        return _read_portable(Entry(manifest.sandbox, manifest.key))

    @staticmethod
    def require_sandbox(manifest: Manifest) -> None:
        if manifest.kind != "sandbox":
            raise WitboxError(
                f"{manifest.key} is not a sandbox, so it cannot be extended. Install it instead."
            )

    @property
    def has_standard_set(self) -> bool:
        return self.standard is not False

    def extending(self, base: Description) -> Description:
        """This on top of `base`, entry by entry. The grants of `base` become ceilings."""
        both = replace(
            self,
            ceilings=(*self.ceilings, base.grants),
            standard=base.standard if self.standard is None else self.standard,
            keep=base.keep | self.keep,
            packages={**base.packages, **self.packages},
            links={**base.links, **self.links},
            commands={**base.commands, **self.commands},
            rules={**base.rules, **self.rules},
            limits={**base.limits, **self.limits},
            settings=merged(base.settings, self.settings),
            env={**base.env, **self.env},
            python=tuple(dict.fromkeys(base.python + self.python)),
        )
        if max(len(both.commands), _size(choices_to_json(both.links))) > MAX_ENTRIES:
            raise WitboxError(
                f"With those that it extends, the sandbox has over {MAX_ENTRIES:,} commands or links."
            )
        return both

    def overridden_by(self, other: Description) -> Description:
        """With the links and commands of `other`, and each key of its grants, in place of these."""
        grants = dict(self.grants)
        for name, table in other.grants.items():
            kept = grants[name].value if name in grants else {}
            grants[name] = Entry({**kept, **table.value}, table.source, table.path)
        return replace(
            self,
            links={**self.links, **other.links},
            commands={**self.commands, **other.commands},
            grants=grants,
        )


def with_sandbox(manifest: Manifest, folder: Path) -> Manifest:
    """The manifest of a sandbox package, from the sandbox.toml beside its witbox.toml."""
    entry = read_toml(folder / SANDBOX_FILE)
    Description.read(entry, folder)
    # Host paths, secrets' sources, index addresses and what scripts may install are up to whoever extends it.
    tables = {key: table for key, table in entry.value.items() if key not in _MACHINE_TABLES}
    if "sandbox" in tables:
        tables["sandbox"] = {key: value for key, value in tables["sandbox"].items() if key != "installs"}
    description = _read_portable(Entry(tables, entry.source))
    ranges = {
        name: allowed
        for name, allowed in description.packages.items()
        if isinstance(allowed, Range) and name.namespace != PYPI
    }
    return replace(manifest, kind="sandbox", sandbox=tables, dependencies=ranges)


def limited(table: Entry) -> Entry:
    """Refuse a table with too many entries, before anything is done for each."""
    if isinstance(table.value, Mapping) and _size(table.value) > MAX_ENTRIES:
        raise table.error(f"a table may have at most {MAX_ENTRIES:,} entries.")
    return table


def _size(table: Mapping[str, Any]) -> int:
    """An inner table counts for as many entries as it has."""
    return sum(max(len(value), 1) if isinstance(value, Mapping) else 1 for value in table.values())


def read_commands(table: Entry) -> dict[str, Name]:
    return {command: package.parsed(Name.parse) for command, package in table.keyed(parse_command).items()}


def _parse_python_requirement(text: str) -> str:
    if "@" in text:
        raise WitboxError("name a package and not an address, so that the lock can pin it by name and hash.")
    return text.strip()


def _read_portable(entry: Entry) -> Description:
    description = Description.read(entry)
    entry.fields("format", *_PORTABLE_TABLES)
    if description.installs:
        raise entry.error("a published sandbox cannot say what scripts may install.")
    for name, source in description.packages.items():
        if isinstance(source, str):
            raise entry.error(f"{name} comes from a folder. Publish it, and list it by a version range.")
    return description


def _read_packages(table: Entry) -> dict[Name, Range | str]:
    entries = table.keyed(Name.parse)
    if len(entries) > MAX_PACKAGES:
        raise table.error(f"a sandbox may list at most {MAX_PACKAGES:,} packages.")
    packages: dict[Name, Range | str] = {}
    for name, entry in entries.items():
        if not isinstance(entry.value, Mapping):
            packages[name] = entry.parsed(partial(parse_range, name))
            continue
        path = entry.fields("path")["path"]
        if "\0" in path.text():
            raise path.expected("a path")
        packages[name] = path.text()
    return packages


def _read_indexes(table: Entry, folder: Path) -> dict[str, IndexSettings]:
    if len(table.table()) > MAX_INDEXES:
        raise table.error(f"a sandbox may name at most {MAX_INDEXES} indexes.")
    indexes: dict[str, IndexSettings] = {}
    for name, entry in table.keyed(parse_index_name).items():
        fields = entry.fields("location", "root", "namespaces", "keys", "pins")
        namespaces = fields["namespaces"].each(parse_namespace)
        for other, index in indexes.items():
            if shared := set(namespaces) & set(index.namespaces):
                raise entry.error(f"{min(shared)} is already bound to the index {other}. Keep one.")
        if reserved := RESERVED_NAMESPACES.intersection(namespaces):
            raise entry.error(f"the namespace {min(reserved)} is reserved, and can't be bound to an index.")
        location = fields["location"].parsed(lambda text: parse_location(text, folder))
        root = None if location.startswith("oci://") else fields["root"].parsed(Digest.parse)
        indexes[name] = IndexSettings(name, location, root, namespaces, anchors=TrustAnchors.read(fields))
    return indexes


def _read_grants(table: Entry) -> dict[Name, Entry]:
    grants = table.keyed(Name.parse)
    for entry in grants.values():
        Needs.read(entry)
    return grants


def _read_rules(table: Entry) -> dict[str, Any]:
    """Only the host knows functions' parameters, so it is the host that checks what a rule says."""
    for rule in table.table().values():
        try:
            json.dumps(rule.value, allow_nan=False)
        except (TypeError, ValueError):
            raise rule.error("a rule cannot hold a date, a time, nan or inf.") from None
    return dict(table.value)
