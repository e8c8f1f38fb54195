"""Finds the package that provides each import, and collects every problem with the links."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING

from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.names import Name
from witbox_registry.sandbox.links import Choices, Link, Links, names_import, split_version
from witbox_registry.sandbox.lock import Locked
from witbox_registry.store import Package

if TYPE_CHECKING:
    from witbox_registry.wit.types import Function, Interface

_REPLACEABLE = ("wasi:config/", "wasi:keyvalue/", "wasi:logging/")
"""The host provides these, unless the owner picks a provider. Installing one is not enough."""
_BUCKETS = "wasi:keyvalue/store"


class Linker:
    """Call `link`, and then read `links` and `problems`."""

    def __init__(
        self,
        locked: Mapping[str, Locked],
        packages: Mapping[str, Package],
        choices: Choices,
        provided: Collection[str] = (),
    ) -> None:
        self._locked = locked
        self._packages = packages
        self._choices = choices
        self._provided = provided
        self.links: dict[str, Links] = {}
        self.problems: list[str] = []

    def link(self, *, reuse: bool) -> None:
        """With `reuse`, only check the lock's links, which is quicker than searching for providers."""
        reuse = reuse and not self._may_replace_host()
        for key, locked in self._locked.items():
            recorded = locked.links if reuse else dict.fromkeys(self._open_imports(key))
            self.links[key] = {name: self._link(locked, name, link) for name, link in recorded.items()}
        self.problems += self._unused_choices()
        self.problems += self._cycles()
        if not reuse:
            self.problems += self._mixed_resources()

    def _may_replace_host(self) -> bool:
        recorded = (name for locked in self._locked.values() for name in locked.links)
        names = (*self._provided, *(pattern for _, pattern in self._choices), *recorded)
        return any(name.startswith(_REPLACEABLE) for name in names)

    def _open_imports(self, key: str) -> list[str]:
        if self._locked[key].kind in ("interface", "sandbox"):
            return []
        return [
            name
            for name, item in self._packages[key].world.imports.items()
            if not self._is_met_by_host(self._locked[key].name, name) and _needs_provider(item)
        ]

    def _is_met_by_host(self, importer: Name, name: str) -> bool:
        if not name.startswith(_REPLACEABLE):
            return name.startswith(("wasi:", "witbox:"))
        if any(names_import(pattern, each) for pattern in self._provided for each in _deciding(name)):
            return False
        return (self._choice(importer, name) or self._choice(None, name)) in (None, importer)

    def _link(self, importer: Locked, name: str, recorded: Link | None) -> Link | None:
        chosen = self._choice(importer.name, name)
        if chosen is None:
            if provided := [pattern for pattern in self._provided if names_import(pattern, name)]:
                return Link(None, max(provided, key=len))
            chosen = self._choice(None, name)
        try:
            # A package that wraps an interface is chosen for the others, and must itself reach further.
            link = recorded or self._find(importer, name, None if chosen == importer.name else chosen)
            self._compare_types(importer, name, link)
        except WitboxError as problem:
            self.problems.append(f"{importer.key} imports {name}, but {problem}")
            return None
        return link

    def _choice(self, importer: Name | None, name: str) -> Name | None:
        for each in _deciding(name):
            patterns = [
                pattern for who, pattern in self._choices if who == importer and names_import(pattern, each)
            ]
            if patterns:
                return self._choices[importer, max(patterns, key=len)]
        return None

    def _find(self, importer: Locked, name: str, chosen: Name | None) -> Link:
        unfit: list[Link] = []
        for candidates in self._search_order(importer, chosen):
            offers = [
                offer for key in candidates if key != importer.key and (offer := self._offer(key, name))
            ]
            fit = [offer for offer in offers if _satisfies(offer.export, name)]
            if len(fit) == 1:
                return fit[0]
            if fit:
                raise WitboxError(self._ambiguity(name, fit))
            unfit += offers
        if unfit:
            raise WitboxError(_wrong_version(name, unfit[0]))
        if chosen and not any(locked.name == chosen for locked in self._locked.values()):
            raise WitboxError(
                f"[links] picks {chosen}, which is not installed. Run `witbox install {chosen}`."
            )
        if chosen:
            raise WitboxError(f"[links] picks {chosen}, which does not export it. Pick another provider.")
        raise WitboxError(
            "no package in the sandbox exports it. "
            f"Install a provider: `witbox search --exports {split_version(name)[0]}` lists them."
        )

    def _search_order(self, importer: Locked, chosen: Name | None) -> Iterator[list[str]]:
        """The groups of packages to search, in order: its dependencies, theirs, and then the listed ones."""
        groups, seen = [], {importer.key}
        group = list(importer.dependencies)
        while group:
            groups.append(group)
            seen.update(group)
            group = sorted({key for near in group for key in self._locked[near].dependencies} - seen)
        groups.append([key for key, locked in self._locked.items() if locked.listed])
        if chosen:
            groups.append(list(self._locked))
        for group in groups:
            yield [key for key in group if chosen in (None, self._locked[key].name)]

    def _offer(self, key: str, name: str) -> Link | None:
        """The export of that package which comes nearest to the import."""
        if self._locked[key].kind in ("interface", "sandbox"):
            return None
        base = name.partition("@")[0]
        exports = [export for export in self._packages[key].world.exports if export.partition("@")[0] == base]
        best = max(exports, key=lambda export: (_satisfies(export, name), export == name), default=None)
        return Link(key, best) if best else None

    def _ambiguity(self, name: str, offers: list[Link]) -> str:
        providers = [self._locked[offer.provider] for offer in offers if offer.provider]
        base, version = split_version(name)
        pattern = f"{base}@{version.series}" if version else base
        return (
            f"several packages export it: {', '.join(provider.key for provider in providers)}. "
            f'Pick one under [links] in sandbox.toml, such as "{pattern}" = "{providers[0].name}".'
        )

    def _compare_types(self, importer: Locked, name: str, link: Link) -> None:
        from witbox_registry.wit.compat import mismatches

        assert link.provider
        wanted = self._packages[importer.key].world.imports.get(name)
        offered = self._packages[link.provider].world.exports.get(link.export)
        if wanted is None or offered is None or not _satisfies(link.export, name):
            raise WitboxError("the lock's link for that does not fit the packages. Run `witbox install`.")
        if differences := mismatches(wanted, offered):
            raise WitboxError(
                f"the types of {link.provider} don't match: {'; '.join(differences)}. "
                "Build both against the same interface."
            )

    def _unused_choices(self) -> Iterator[str]:
        for importer, pattern in [*self._choices, *((None, pattern) for pattern in self._provided)]:
            imports = {
                name
                for key, links in self.links.items()
                if importer in (None, self._locked[key].name)
                for name in links
            }
            if not any(names_import(pattern, name) for name in imports):
                who = f"{importer} does not import" if importer else "no package imports"
                hint = did_you_mean(pattern, imports) or " Remove the link."
                yield f"There is a link for {pattern}, but {who} that.{hint}"

    def _cycles(self) -> Iterator[str]:
        edges = {
            key: {link.provider: name for name, link in links.items() if link and link.provider}
            for key, links in self.links.items()
            if links
        }
        if not edges:
            return
        from graphlib import CycleError, TopologicalSorter

        while True:
            try:
                return TopologicalSorter(edges).prepare()
            except CycleError as error:
                cycle = error.args[1][::-1]
            steps = [f"{key} imports {edges[key].pop(to)} from {to}" for key, to in pairwise(cycle)]
            yield f"The links form a cycle: {', and '.join(steps)}. Pick another provider under [links]."

    def _mixed_resources(self) -> Iterator[str]:
        """A resource that one interface takes from another must come from the same package on both sides."""
        for key, links in self.links.items():
            for name, link in links.items():
                if not (link and link.provider):
                    continue
                for origin in _foreign_resources(self._packages[key].world.imports[name]):
                    ours, theirs = self._maker(key, origin), self._maker(link.provider, origin, exported=True)
                    if ours and theirs and ours != theirs:
                        yield (
                            f"{key} imports {name} from {link.provider}, which has the resources of "
                            f"{origin} from {theirs}, while its own come from {ours}. Link both to one."
                        )

    def _maker(self, key: str, interface: str, *, exported: bool = False) -> str | None:
        if exported and self._offer(key, interface):
            return key
        links = [link for name, link in self.links[key].items() if link and names_import(interface, name)]
        if interface.startswith(_REPLACEABLE) and not (links and links[0].provider):
            return "the embedding program" if links else "witbox"
        return links[0].provider if len(links) == 1 else None


def _deciding(name: str) -> list[str]:
    """The imports whose link holds for this one. All of wasi:keyvalue works on its store's buckets."""
    _, at, version = name.partition("@")
    return [name, f"{_BUCKETS}{at}{version}"] if name.startswith("wasi:keyvalue/") else [name]


def _satisfies(export: str, imported: str) -> bool:
    offered, wanted = split_version(export)[1], split_version(imported)[1]
    return offered.stands_in_for(wanted) if offered and wanted else export == imported


def _wrong_version(name: str, offer: Link) -> str:
    offered, wanted = split_version(offer.export)[1], split_version(name)[1]
    if offered and wanted and offered < wanted:
        return f"{offer.provider} is too old: it exports {offer.export}. Update it, or pick a newer one."
    return f"{offer.provider} exports the incompatible {offer.export}. Install a provider of that version."


def _resource_origins(item: Function | Interface) -> set[str]:
    from witbox_registry.wit.types import Interface, Resource

    types = item.types.values() if isinstance(item, Interface) else ()
    return {declared.interface for declared in types if isinstance(declared, Resource)}


def _foreign_resources(item: Function | Interface) -> list[str]:
    return sorted(_resource_origins(item) - {item.name.partition("@")[0]})


def _needs_provider(item: Function | Interface) -> bool:
    """An interface of plain types is only a description, with nothing in it to call or to own."""
    from witbox_registry.wit.types import Interface

    if not isinstance(item, Interface):
        return True
    return bool(item.functions) or item.name.partition("@")[0] in _resource_origins(item)
