"""sandbox.lock: exactly which packages a sandbox has, where they came from, and how they are linked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any, cast

from witbox_registry.document import Entry, parse_toml
from witbox_registry.frozen import frozen
from witbox_registry.indexes.settings import parse_index_name, parse_location
from witbox_registry.manifest import KINDS, Kind, Manifest
from witbox_registry.names import Digest, Name, Version, parse_command, parse_namespace, parse_release, quoted
from witbox_registry.needs import Needs
from witbox_registry.sandbox.description import limited, read_commands
from witbox_registry.sandbox.links import Choices, Link, choices_to_json, read_choices
from witbox_registry.wheels.pins import Pin, pins_table, read_pins

FORMAT = 2
MAX_SIZE = 16 << 20

_HEADER = "# Written by witbox. Commit it, and change it with `witbox install` and `witbox update`.\n"


@frozen
class Locked:
    """One package's entry in the lock."""

    name: Name
    version: Version
    kind: Kind
    digest: Digest | None
    """None for a standard package, a port or a PyPI package, whose bytes differ from build to build."""
    source_digest: Digest | None = None
    """Only for a package that has no digest, or comes from a folder."""
    path: str | None = None
    """The folder of an unpublished package, from the sandbox's own."""
    listed: bool = False
    """Whether scripts may reach it, as opposed to its being only a dependency."""
    commands: tuple[str, ...] = ()
    needs: Needs = field(default_factory=Needs)
    requests: Mapping[Name, Mapping[str, Any]] = field(default_factory=dict)
    """An extended sandbox's [grants], as they were when the owner was last asked."""
    dependencies: tuple[str, ...] = ()
    links: Mapping[str, Link | None] = field(default_factory=dict)
    wheels: tuple[Pin, ...] = ()
    """What a PyPI package is built from."""
    ran_as: Digest | None = None
    """Only in a snapshot: the very build that ran, of a package that has no digest."""
    consented: bool = False
    """Only in a snapshot: the port was granted all of its needs but the network and secrets."""

    @classmethod
    def of(cls, manifest: Manifest, digest: Digest | None, *, path: str | None = None, **rest: Any) -> Locked:
        """With no `digest`, the package is pinned by its source."""
        return cls(
            manifest.name,
            manifest.version,
            manifest.kind,
            digest=digest,
            source_digest=manifest.source_digest if digest is None or path else None,
            path=path,
            commands=manifest.command_names,
            needs=manifest.needs,
            **rest,
        )

    @property
    def python_version(self) -> str | None:
        """A PyPI package's version as the project itself writes it."""
        return next((pin.version for pin in self.wheels if pin.name == self.name.short), None)

    def has_source_of(self, manifest: Manifest) -> bool:
        return (self.key, self.source_digest) == (manifest.key, manifest.source_digest)

    def describes(self, manifest: Manifest) -> bool:
        return (self.kind, self.commands, self.needs) == (
            manifest.kind,
            manifest.command_names,
            manifest.needs,
        )

    @cached_property
    def key(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def bundled(self) -> bool:
        """Whether it is of the standard set."""
        return self.digest is None and self.name.namespace == "std"

    @property
    def built(self) -> bool:
        """Whether each machine builds it: a port, or a PyPI package."""
        return self.digest is None and not self.bundled

    @property
    def published(self) -> bool:
        return self.digest is not None and self.path is None


@frozen
class LockedIndex:
    location: str
    root: Digest | None
    snapshot: int
    """The oldest view of the index that is acceptable."""
    namespaces: tuple[str, ...]
    owners: Mapping[str, tuple[int, Digest]]
    """The version and digest of each namespace's list of owners."""


@frozen
class Lock:
    standard: bool = False
    packages: Mapping[str, Locked] = field(default_factory=dict)
    """By key, with dependencies and extended sandboxes."""
    indexes: Mapping[str, LockedIndex] = field(default_factory=dict)
    links: Choices = field(default_factory=dict)
    commands: Mapping[str, Name] = field(default_factory=dict)
    python_requires: tuple[str, ...] = ()
    wheels: tuple[Pin, ...] = ()

    @classmethod
    def parse(cls, text: str, source: str) -> Lock:
        document = parse_toml(text, source)
        document.check_format(FORMAT)
        tables = document.fields("format", "standard", "indexes", "packages", "links", "commands", "python")
        releases = tables.get("packages", {}).keyed(parse_release)
        packages = [_read_package(name, version, entry) for (name, version), entry in releases.items()]
        indexes = tables.get("indexes", {}).keyed(parse_index_name)
        python = tables.get("python", {}).fields("requires", "wheels")
        lock = cls(
            standard=tables.get("standard", False).boolean(),
            packages={package.key: package for package in packages},
            indexes={name: _read_index(entry) for name, entry in indexes.items()},
            links=read_choices(limited(tables.get("links", {}))),
            commands=read_commands(limited(tables.get("commands", {}))),
            python_requires=python.get("requires", []).each(str),
            wheels=read_pins(python.get("wheels", {})),
        )
        for package in packages:
            providers = (link.provider for link in package.links.values() if link)
            for key in (*package.dependencies, *providers):
                if key not in lock.packages:
                    raise document.error(
                        f"{package.key} refers to {quoted(str(key))}, which it does not pin."
                    )
        return lock

    @property
    def format(self) -> int:
        """The oldest format that can hold it, so that a team need not upgrade witbox all at once."""
        newer = any(one.built or one.ran_as or one.consented for one in self.packages.values())
        return FORMAT if newer or any(pin.source != "pure" for pin in self.wheels) else 1

    def text(self) -> str:
        in_order = sorted(self.packages.values(), key=lambda package: (package.name, package.version))
        tables = {
            "format": self.format,
            "standard": self.standard,
            "indexes": {name: _index_table(index) for name, index in sorted(self.indexes.items())},
            "links": choices_to_json(self.links),
            "commands": {command: str(name) for command, name in sorted(self.commands.items())},
            "packages": {package.key: _package_table(package) for package in in_order},
            "python": _filled({"requires": list(self.python_requires), "wheels": pins_table(self.wheels)}),
        }
        return _HEADER + "\n".join(_toml_tables(_filled(tables)))

    def with_links(self, links: Mapping[str, Mapping[str, Link | None]]) -> Lock:
        packages = {key: replace(locked, links=links[key]) for key, locked in self.packages.items()}
        return replace(self, packages=packages)

    def listed(self) -> dict[Name, Locked]:
        return {locked.name: locked for locked in self.packages.values() if locked.listed}

    def extended(self) -> dict[str, Locked]:
        return {key: locked for key, locked in self.packages.items() if locked.kind == "sandbox"}

    def ceilings(self) -> tuple[dict[Name, Entry], ...]:
        """The [grants] of each extended sandbox, as the lock remembers them."""
        return tuple(
            {name: Entry(table, key) for name, table in base.requests.items()}
            for key, base in self.extended().items()
        )


def grants_table(needs: Needs, keys: Iterable[str]) -> dict[str, Any]:
    """These keys of `needs`, the empty ones too: in [grants], an empty key takes authority away."""
    table = {"files": "none", "http": [], "secrets": {}, "spawn": [], "calls": [], **needs.to_json()}
    return {key: table[key] for key in sorted(keys)}


def _toml_tables(table: Mapping[str, Any], path: tuple[str, ...] = ()) -> Iterator[str]:
    """The text of `tomlkit.dumps`, table by table. That takes a minute over a table of 10,000 keys."""
    import tomlkit

    inner = {key: value for key, value in table.items() if isinstance(value, Mapping)}
    if not inner or len(inner) < len(table):
        yield (f"[{'.'.join(path)}]\n" if path else "") + "".join(
            f"{tomlkit.key(key).as_string()} = {tomlkit.item(value).as_string()}\n"
            for key, value in table.items()
            if key not in inner
        )
    for key, value in inner.items():
        yield from _toml_tables(value, (*path, tomlkit.key(key).as_string()))


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value}


def _package_table(package: Locked) -> dict[str, Any]:
    links = sorted(package.links.items())
    return _filled(
        {
            "kind": package.kind,
            "listed": package.listed,
            "bundled": package.bundled,
            "built": package.built,
            "consented": package.consented,
            "path": package.path,
            "digest": str(package.digest or ""),
            "source-digest": str(package.source_digest or ""),
            "ran-as": str(package.ran_as or ""),
            "commands": list(package.commands),
            "dependencies": sorted(package.dependencies),
            "unmet": [name for name, link in links if not (link and link.provider)],
            "links": {
                name: f"{link.provider}#{link.export}" for name, link in links if link and link.provider
            },
            "wheels": pins_table(package.wheels),
            "needs": package.needs.to_json(),
            "requests": {str(name): package.requests[name] for name in sorted(package.requests)},
        }
    )


def _read_package(name: Name, version: Version, entry: Entry) -> Locked:
    fields = entry.fields(
        *("kind", "listed", "bundled", "built", "consented", "path", "digest", "source-digest", "ran-as"),
        *("commands", "dependencies", "unmet", "links", "needs", "requests", "wheels"),
    )
    bundled = fields.get("bundled", False).boolean()
    if bundled and name.namespace != "std":
        raise entry.error("only std packages are bundled.")
    built = fields.get("built", False).boolean()
    if built and name.namespace not in ("ports", "pypi"):
        raise entry.error("only ports and pypi packages are built.")
    if (bundled or built) and "path" in fields:
        raise entry.error("a package comes from a folder or from witbox, and not from both.")
    wheels = read_pins(fields.get("wheels", {}))
    if (built and name.namespace == "pypi") != any(pin.name == name.short for pin in wheels):
        raise entry.error("a pypi package, and no other, pins its project's wheel.")
    listed = fields.get("listed", False).boolean()
    if listed and fields["kind"].value == "sandbox":
        raise entry.error("a sandbox is extended, and never listed.")
    links: dict[str, Link | None] = dict.fromkeys(fields.get("unmet", []).each(str))
    for imported, link in fields.get("links", {}).table().items():
        provider, _, export = link.text().partition("#")
        links[imported] = Link(provider, export)
    return Locked(
        name,
        version,
        cast(Kind, fields["kind"].choice(*KINDS)),
        digest=None if bundled or built else fields["digest"].parsed(Digest.parse),
        source_digest=fields.optional("source-digest", Digest.parse),
        path=fields.optional("path", str),
        listed=listed,
        commands=fields.get("commands", []).each(parse_command),
        needs=Needs.read(fields.get("needs", {})),
        requests={
            name: grants_table(Needs.read(table), table.value)
            for name, table in fields.get("requests", {}).keyed(Name.parse).items()
        },
        dependencies=fields.get("dependencies", []).each(str),
        links=links,
        wheels=wheels,
        ran_as=fields.optional("ran-as", Digest.parse),
        consented=fields.get("consented", False).boolean(),
    )


def _index_table(index: LockedIndex) -> dict[str, Any]:
    owners = sorted(index.owners.items())
    return _filled(
        {
            "location": index.location,
            "root": str(index.root or ""),
            "snapshot": index.snapshot,
            "namespaces": sorted(index.namespaces),
            "owners": {
                name: {"version": version, "digest": str(digest)} for name, (version, digest) in owners
            },
        }
    )


def _read_index(entry: Entry) -> LockedIndex:
    fields = entry.fields("location", "root", "snapshot", "namespaces", "owners")
    location = fields["location"].parsed(parse_location)
    owners = {}
    for namespace, table in fields.get("owners", {}).keyed(parse_namespace).items():
        pin = table.fields("version", "digest")
        owners[namespace] = pin["version"].integer(least=1), pin["digest"].parsed(Digest.parse)
    return LockedIndex(
        location,
        None if location.startswith("oci://") else fields["root"].parsed(Digest.parse),
        fields.get("snapshot", 0).integer(),
        fields.get("namespaces", []).each(parse_namespace),
        owners,
    )
