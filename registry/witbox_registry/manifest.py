"""What a package says about itself: in witbox.toml, and once built, in a custom section."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any, Literal, TypeAlias, cast, get_args

from witbox_registry.document import Entry, Fields, parse_json, read_text, read_toml
from witbox_registry.errors import WitboxError
from witbox_registry.frozen import frozen
from witbox_registry.libraries import Library, libraries_to_json, read_libraries
from witbox_registry.names import Digest, Name, Version, parse_command, quoted
from witbox_registry.needs import Needs
from witbox_registry.ranges import Range
from witbox_registry.settings import Setting, read_declared

Kind: TypeAlias = Literal["tool", "command", "interface", "sandbox"]
KINDS: tuple[Kind, ...] = get_args(Kind)

FORMAT = 2
SECTION = "witbox:manifest"
PACKAGE_FILE = "witbox.toml"
MAX_README = 256 << 10
MAX_DEPENDENCIES = 1000
MAX_COMMANDS = 1000

_PACKAGE_KEYS = (
    *("name", "version", "kind", "description", "license", "readme", "commands", "requires-witbox"),
    "repository",
)


@frozen
class Manifest:
    name: Name
    version: Version
    kind: Kind = "tool"
    description: str = ""
    license: str = ""
    readme: str = ""
    """The text itself, in Markdown."""
    commands: tuple[str, ...] = ()
    dependencies: Mapping[Name, Range] = field(default_factory=dict)
    needs: Needs = field(default_factory=Needs)
    requires_witbox: str = ""
    """A Python version specifier, such as `>=0.2`."""
    source_digest: Digest | None = None
    sandbox: Mapping[str, Any] = field(default_factory=dict)
    """In a sandbox package, the tables of its sandbox.toml."""
    repository: str = ""
    """The address of its source, as its publisher gives it."""
    libraries: tuple[Library, ...] = ()
    settings: Mapping[str, Setting] = field(default_factory=dict)

    @property
    def format(self) -> int:
        """The oldest format that can hold it, so that as many releases of witbox as possible can read it."""
        has_values = self.settings or self.sandbox.keys() & {"settings", "env"}
        return FORMAT if self.repository or self.libraries or has_values else 1

    @property
    def key(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def command_names(self) -> tuple[str, ...]:
        """The short names that it claims in a sandbox."""
        return self.commands or ((self.name.short,) if self.kind in ("tool", "command") else ())

    @classmethod
    def read(cls, entry: Entry) -> Manifest:
        """The inverse of `to_json`."""
        entry.check_format(FORMAT)
        fields = entry.fields(
            "format",
            *_PACKAGE_KEYS,
            "dependencies",
            "needs",
            "source-digest",
            "sandbox",
            "libraries",
            "settings",
        )
        dependencies = _dependency_entries(fields.get("dependencies", {}))
        return cls(
            **_read_package_table(fields),
            readme=fields.get("readme", "").text(MAX_README),
            dependencies={name: allowed.parsed(Range.parse) for name, allowed in dependencies.items()},
            needs=Needs.read(fields.get("needs", {})),
            source_digest=fields.optional("source-digest", Digest.parse),
            sandbox={key: table.value for key, table in fields.get("sandbox", {}).table().items()},
            settings=read_declared(fields.get("settings", {})),
            libraries=read_libraries(fields.get("libraries", [])),
        )

    def to_json(self) -> dict[str, Any]:
        table = {
            "format": self.format,
            "name": str(self.name),
            "version": str(self.version),
            "kind": self.kind,
            "description": self.description,
            "license": self.license,
            "readme": self.readme,
            "commands": list(self.commands),
            "requires-witbox": self.requires_witbox,
            "dependencies": {str(name): str(self.dependencies[name]) for name in sorted(self.dependencies)},
            "needs": self.needs.to_json(),
            "source-digest": str(self.source_digest or ""),
            "sandbox": dict(self.sandbox),
            "repository": self.repository,
            "settings": {name: setting.to_json() for name, setting in self.settings.items()},
            "libraries": libraries_to_json(self.libraries),
        }
        return {key: value for key, value in table.items() if value}

    def embed(self, data: bytes) -> bytes:
        """The component with this as its manifest, in place of any that it had."""
        from witbox_registry.binary.sections import with_custom_section

        return with_custom_section(data, SECTION, json.dumps(self.to_json(), separators=(",", ":")).encode())


def read_manifest(data: bytes) -> Manifest | None:
    from witbox_registry.binary.sections import custom_section

    payload = custom_section(data, SECTION)
    return None if payload is None else Manifest.read(parse_json(payload, "The component's manifest"))


@frozen
class PackageFile:
    """A witbox.toml."""

    folder: Path
    manifest: Manifest
    """It has no source digest yet, and its kind is "tool" unless `kind` says otherwise."""
    kind: Kind | None
    """As written. If it was left out, the build goes by what the component exports."""
    paths: Mapping[Name, Path]
    """The dependencies that are in folders. One that is only WIT is not among the manifest's."""
    build: Entry
    """The [build] table, unread."""


def read_package_file(folder: Path) -> PackageFile:
    tables, package = _open_package_file(folder)
    ranges, paths = {}, {}
    for name, dependency in _dependency_entries(tables.get("dependencies", {})).items():
        if not isinstance(dependency.value, Mapping):
            ranges[name] = dependency.parsed(Range.parse)
            continue
        paths[name], allowed = _read_path_dependency(name, dependency, folder)
        if allowed:
            ranges[name] = allowed
    package.optional("requires-witbox", check_specifier)
    manifest = Manifest(
        **_read_package_table(package),
        readme=_read_readme(package, folder),
        dependencies=ranges,
        needs=Needs.read(tables.get("needs", {})),
        settings=read_declared(tables.get("settings", {})),
    )
    if manifest.name in ranges:
        raise tables["dependencies"].error(f"{manifest.name} cannot depend on itself.")
    kind = manifest.kind if "kind" in package else None
    return PackageFile(folder, manifest, kind, paths, tables.get("build", {}))


def check_specifier(text: str) -> str:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        SpecifierSet(text)
    except InvalidSpecifier:
        raise WitboxError(f"{quoted(text)} is not a version specifier. Write one such as >=0.2.") from None
    return text


def _open_package_file(folder: Path) -> tuple[Fields, Fields]:
    if not (folder / PACKAGE_FILE).exists():
        raise WitboxError(f"There is no {PACKAGE_FILE} in {folder}. Start a package with `witbox new`.")
    tables = read_toml(folder / PACKAGE_FILE).fields("package", "build", "dependencies", "needs", "settings")
    return tables, tables["package"].fields(*_PACKAGE_KEYS)


def _read_package_table(fields: Fields) -> dict[str, Any]:
    commands = fields.get("commands", []).each(parse_command)
    if len(commands) > MAX_COMMANDS:
        raise fields["commands"].error(f"a package may have at most {MAX_COMMANDS} commands.")
    return {
        "name": fields["name"].parsed(Name.parse),
        "version": fields["version"].parsed(Version.parse),
        "kind": cast(Kind, fields.get("kind", "tool").choice(*KINDS)),
        "description": fields.get("description", "").text(1000),
        "license": fields.get("license", "").text(200),
        "commands": tuple(dict.fromkeys(commands)),
        "requires_witbox": fields.get("requires-witbox", "").text(200),
        "repository": fields.optional("repository", _parse_repository) or "",
    }


def _parse_repository(text: str) -> str:
    # It isn't quoted, and has no user's name: a clone's address may hold a token.
    if not (re.fullmatch(r"https?://[^\s/@?#]+(/\S*)?", text := text.strip()) and text.isprintable()):
        raise WitboxError("write a web address with no user or password, such as https://example.com/acme/x.")
    return text


def _dependency_entries(table: Entry) -> dict[Name, Entry]:
    entries = table.keyed(Name.parse)
    if len(entries) > MAX_DEPENDENCIES:
        raise table.error(f"a package may have at most {MAX_DEPENDENCIES} dependencies.")
    return entries


def _read_path_dependency(name: Name, entry: Entry, base: Path) -> tuple[Path, Range | None]:
    fields = entry.fields("path", "version")
    path = fields["path"].parsed(lambda text: existing_path(base, text))
    allowed = fields.optional("version", Range.parse)
    if not (path / PACKAGE_FILE).exists():
        return path, allowed
    _, package = _open_package_file(path)
    found, version = package["name"].parsed(Name.parse), package["version"].parsed(Version.parse)
    if found != name:
        raise entry.error(f"{path} holds {found}, not {name}.")
    if allowed and version not in allowed:
        raise entry.error(f"{path} holds version {version}, which {allowed} does not allow.")
    return path, allowed or Range.compatible_with(version)


def existing_path(base: Path, text: str) -> Path:
    if not os.path.exists(base / text):
        raise WitboxError(f"{quoted(text)} does not exist. Paths start from {base.absolute()}.")
    return (base / text).resolve()


def _read_readme(package: Fields, folder: Path) -> str:
    path = package.optional("readme", lambda text: existing_path(folder, text)) or folder / "README.md"
    return read_text(path, MAX_README).replace("\r\n", "\n") if path.exists() else ""
