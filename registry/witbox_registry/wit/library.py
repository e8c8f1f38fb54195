"""A set of WIT packages that refer to each other: reading them, looking into them, writing them out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from witbox_registry.document import read_text
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.wit.parser import parse_files
from witbox_registry.wit.syntax import (
    Builtin,
    Extern,
    InterfaceDef,
    ItemName,
    Named,
    PackageDef,
    PackageName,
    TypeDef,
    TypeRef,
    Use,
    WorldDef,
)

MAX_CHAIN = 100
"""How far `use` and `include` may lead from one item to the next."""

Scope = Mapping[str, TypeDef | Use]


@dataclass(frozen=True)
class Source:
    """The files of one package, by the names that errors call them, and the packages that they define."""

    files: Mapping[str, str]
    packages: list[PackageDef]

    @classmethod
    def parse(cls, files: Mapping[str, str]) -> Source:
        return cls(files, parse_files(files))

    @property
    def main(self) -> PackageDef:
        return self.packages[0]

    @property
    def folder_name(self) -> str:
        name = self.main.name
        return "_".join(filter(None, [name.namespace, name.name, name.version]))

    def references(self) -> Iterator[ItemName]:
        return (name for package in self.packages for name in package.references)

    def by_file_name(self) -> dict[str, str]:
        """The files under names that are safe to write, whoever chose the present ones."""
        names = [Path(path).name for path in self.files]
        if len(set(names)) < len(names) or not all(
            re.fullmatch(r"\w[\w.-]{0,99}\.wit", name) for name in names
        ):
            names = [f"part-{place}.wit" for place in range(len(names))]
        return dict(zip(names, self.files.values(), strict=True))


def read_wit_files(path: Path) -> dict[str, str]:
    """A .wit file, or those of a folder."""
    paths = sorted(path.glob("[!.]*.wit")) if path.is_dir() else [path]
    if not paths:
        raise WitboxError(f"There is no .wit file in {path}.")
    return {str(file): read_text(file).replace("\r\n", "\n") for file in paths}


class Library:
    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self._sources: dict[PackageName, Source] = {}
        self.packages: dict[PackageName, PackageDef] = {}
        for source in sources:
            self.add(source)

    def add(self, source: Source) -> None:
        """The first source to define a package is the one that counts."""
        if source.main.name not in self.packages:
            for package in source.packages:
                self._sources.setdefault(package.name, source)
                self.packages.setdefault(package.name, package)

    def missing(self) -> list[ItemName]:
        """The references to packages that are not here."""
        references = (name for package in self.packages.values() for name in package.references)
        return [name for name in references if name.package not in self.packages]

    def needed_by(self, source: Source) -> list[Source]:
        """The other sources here that this one refers to, at any remove."""
        found = {source.main.name: source}
        pending = [source]
        for current in pending:
            for name in current.references():
                needed = self._sources.get(name.package)
                if needed and needed.main.name not in found:
                    found[needed.main.name] = needed
                    pending.append(needed)
        return pending[1:]

    def interface(self, name: ItemName) -> InterfaceDef:
        interfaces = self.package_of(name).interfaces
        if name.name not in interfaces:
            raise _error(
                name, f"{name.package} has no interface {name.name}.{did_you_mean(name.name, interfaces)}"
            )
        return interfaces[name.name]

    def world(self, name: ItemName, within: tuple[ItemName, ...] = ()) -> WorldDef:
        """A world with all that it includes, and importing every interface that its types come from."""
        worlds = self.package_of(name).worlds
        if name.name not in worlds:
            raise _error(name, f"{name.package} has no world {name.name}.{did_you_mean(name.name, worlds)}")
        _check_chain(name, within)
        written = worlds[name.name]
        world = WorldDef(written.name, written.docs, dict(written.types))
        parts = [(self.world(other, (*within, name)), renames) for other, renames in written.includes]
        for part, renames in [*parts, (written, {})]:
            world.types |= part.types
            world.imports |= renamed(part.imports, renames)
            world.exports |= renamed(part.exports, renames)
        used = [item.interface for item in world.types.values() if isinstance(item, Use)]
        used += (other for item in world.imports.values() for other in self._used_by(item))
        used += (
            other
            for item in world.exports.values()
            for other in self._used_by(item)
            if str(other) not in world.exports
        )
        world.imports = {str(other): other for other in self.with_used(used)} | world.imports
        return world

    def with_used(self, names: Iterable[ItemName]) -> list[ItemName]:
        """These interfaces and those that they take types from, each after all that it needs."""
        ordered: dict[ItemName, None] = {}

        def visit(name: ItemName, within: tuple[ItemName, ...]) -> None:
            _check_chain(name, within)
            if name not in ordered:
                for other in self.interface(name).used():
                    visit(other, (*within, name))
                ordered[name] = None

        for name in names:
            visit(name, ())
        return list(ordered)

    def unaliased(self, type: TypeRef | None, scope: Scope) -> tuple[Builtin | TypeDef | None, Scope]:
        """What a type comes to once every `use` and `type` is followed, and the scope that it is in."""
        for _ in range(MAX_CHAIN):
            if not isinstance(type, Named):
                return type, scope
            definition = scope.get(type.name)
            if isinstance(definition, Use):
                type, scope = Named(definition.name), self.interface(definition.interface).types
            elif definition is not None and definition.kind == "type":
                type = definition.members[0].type
            else:
                return definition, scope
        return None, scope

    def _used_by(self, item: Extern) -> Iterator[ItemName]:
        if isinstance(item, ItemName):
            item = self.interface(item)
        return item.used() if isinstance(item, InterfaceDef) else iter(())

    def package_of(self, name: ItemName) -> PackageDef:
        if name.package in self.packages:
            return self.packages[name.package]
        unversioned = replace(name.package, version="")
        others = sorted(str(known) for known in self.packages if replace(known, version="") == unversioned)
        if others:
            raise _error(name, f"there is no {name.package}, only {' and '.join(others)}. Name that version.")
        remedy = f'Add "{unversioned}" to [dependencies] in witbox.toml, or put its WIT in wit/deps.'
        if name.package.namespace == "wasi":
            remedy = "Put its WIT in wit/deps."
        raise _error(name, f"the WIT package {name.package} is unknown. {remedy}")


def renamed(items: dict[str, Extern], renames: dict[str, str]) -> dict[str, Extern]:
    return {
        renames.get(name, name): replace(item, name=renames[name]) if name in renames else item
        for name, item in items.items()
    }


def _check_chain(name: ItemName, within: tuple[ItemName, ...]) -> None:
    if name in within:
        raise _error(name, f"{name} depends on itself: {' -> '.join(map(str, (*within, name)))}.")
    if len(within) > MAX_CHAIN:
        raise _error(name, f"{name} is at the end of a chain of more than {MAX_CHAIN} items.")


def _error(name: ItemName, problem: str) -> WitboxError:
    return WitboxError(f"{name.place}: {problem}" if name.place else problem)
