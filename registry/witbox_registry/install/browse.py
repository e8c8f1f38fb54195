"""Searching all the places that a package can be installed from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache

from witbox_registry import home
from witbox_registry.errors import PackageNotFound, WitboxError, did_you_mean
from witbox_registry.indexes import catalog
from witbox_registry.indexes.client import IndexClient
from witbox_registry.indexes.settings import (
    LOCAL,
    STANDARD,
    IndexSettings,
    all_indexes,
    index_for,
    index_named,
    standard_index,
    with_credentials,
)
from witbox_registry.names import Name, parse_command
from witbox_registry.opening import open_index
from witbox_registry.sandbox.catalogue import PORTS, is_built_in, port_for_command, ports


@dataclass(frozen=True)
class Hit:
    listing: catalog.Listing
    index: IndexSettings
    bound: bool
    """Whether its name means this package here. If not, its namespace is bound to another index."""
    is_port: bool = False
    """Whether it is in witbox's own catalogue, for which `index` only stands."""


def readable_index(name: str, declared: Collection[IndexSettings] = ()) -> IndexSettings:
    """Here and below, `declared` are a sandbox's own indexes, which come before the user's."""
    if name == STANDARD:
        return standard_index()
    return next((_reachable(index) for index in declared if index.name == name), None) or index_named(name)


def open_for(
    namespace: str, index: str | None = None, declared: Collection[IndexSettings] = ()
) -> IndexClient:
    return open_index(readable_index(index, declared) if index else _bound_index(namespace, declared))


def is_from_witbox(namespace: str, declared: Collection[IndexSettings] = ()) -> bool:
    """Whether this is `ports` or `pypi`, and no index has taken that name."""
    return not any(namespace in index.namespaces for index in declared) and is_built_in(namespace)


def search_indexes(
    words: Sequence[str],
    exports: str | None = None,
    index: str | None = None,
    declared: Collection[IndexSettings] = (),
) -> tuple[list[Hit], list[WitboxError]]:
    """The matches in the indexes and the ports, best first, and why any could not be searched."""
    hits: list[tuple[int, Hit]] = []
    failures = []
    try:
        searched = [readable_index(index, declared)] if index else _all_indexes(declared)
    except WitboxError as error:
        return [], [error]
    bound_index = cache(lambda namespace: _bound_index(namespace, declared))
    for settings in searched:
        try:
            with open_index(settings) as client:
                listings = client.catalog(words)
            if settings.name == LOCAL and not index and is_from_witbox(PORTS, declared):
                hits += _port_hits(words, exports)
        except WitboxError as error:
            failures.append(error)
            continue
        for score, listing in catalog.matches(listings, words, exports):
            bound = _identity(bound_index(listing.name.namespace)) == _identity(settings)
            hits.append((score, Hit(listing, settings, bound)))
    hits.sort(key=lambda scored: (not scored[1].bound, -scored[0], str(scored[1].listing.name)))
    return [hit for _, hit in hits], failures


def resolve_name(text: str, declared: Collection[IndexSettings] = ()) -> Name:
    """A full name as it is, or the one package that a bare name such as `git` can mean.

    If any index can't be searched, that is the error, since the name might be ambiguous.
    """
    if ":" in text or "/" in text:
        return Name.parse(text)
    hits, failures = search_indexes([parse_command(text)], declared=declared)
    if failures:
        raise type(failures[0])(f"{failures[0]} Until then, give the full name, as NAMESPACE:{text}.")
    names = {hit.listing.name for hit in hits if hit.bound}
    choices = sorted(name for name in names if name.short == text or name == port_for_command(text))
    if len(choices) > 1:
        raise WitboxError(f"{text} could be {' or '.join(map(str, choices))}. Give its full name.")
    if not choices:
        hint = did_you_mean(text, (name.short for name in (*names, *ports())))
        raise PackageNotFound(
            f"There is no package named {text}.{hint} "
            f"Write NAMESPACE:NAME, or look with `witbox search {text}`."
        )
    return choices[0]


def _all_indexes(declared: Collection[IndexSettings]) -> list[IndexSettings]:
    """Each once. One that both the user and the sandbox have gets the namespaces of both."""
    found: dict[tuple[str, str], IndexSettings] = {}
    for index in (*all_indexes().values(), *map(_reachable, declared), standard_index()):
        earlier = found.get(_identity(index), index)
        namespaces = tuple(dict.fromkeys(earlier.namespaces + index.namespaces))
        found[_identity(index)] = replace(index, namespaces=namespaces)
    return list(found.values())


def _bound_index(namespace: str, declared: Collection[IndexSettings]) -> IndexSettings:
    bound = (_reachable(index) for index in declared if namespace in index.namespaces)
    return next(bound, None) or index_for(namespace)


def _reachable(index: IndexSettings) -> IndexSettings:
    """The user's own address for the same index may be a mirror, or the only one that works here."""
    for own in all_indexes().values():
        if index.root and own.root == index.root:
            return own
        if (own.root, own.location) == (index.root, index.location):
            return with_credentials(replace(index, name=own.name))
    return with_credentials(index)


def _identity(index: IndexSettings) -> tuple[str, str]:
    return index.name, index.location


def _port_hits(words: Sequence[str], exports: str | None) -> list[tuple[int, Hit]]:
    place = IndexSettings(PORTS, str(home.COMPONENTS / PORTS))
    listings = [catalog.Listing.of_names(port.manifest, (), (), False) for port in ports().values()]
    found = catalog.matches(listings, words, exports)
    return [(score, Hit(listing, place, bound=True, is_port=True)) for score, listing in found]
