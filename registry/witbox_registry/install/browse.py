"""Searching all the places that a package can be installed from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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


def readable_index(name: str) -> IndexSettings:
    return standard_index() if name == STANDARD else index_named(name)


def open_for(namespace: str, index: str | None = None) -> IndexClient:
    return open_index(readable_index(index) if index else index_for(namespace))


def search_indexes(
    words: Sequence[str], exports: str | None = None, index: str | None = None
) -> tuple[list[Hit], list[WitboxError]]:
    """The matches in the user's indexes and the ports, best first, and why any could not be searched."""
    hits: list[tuple[int, Hit]] = []
    failures = []
    bindings = {namespace: each.name for each in all_indexes().values() for namespace in each.namespaces}
    for name in [index] if index else [*all_indexes(), STANDARD]:
        try:
            with open_index(readable_index(name)) as client:
                listings = client.catalog(words)
            if name == LOCAL and not index:
                hits += _port_hits(words, exports)
        except WitboxError as error:
            failures.append(error)
            continue
        for score, listing in catalog.matches(listings, words, exports):
            bound = name in (STANDARD, bindings.get(listing.name.namespace, LOCAL))
            hits.append((score, Hit(listing, client.settings, bound)))
    hits.sort(key=lambda scored: (not scored[1].bound, -scored[0], str(scored[1].listing.name)))
    return [hit for _, hit in hits], failures


def resolve_name(text: str, declared: Iterable[IndexSettings] = ()) -> Name:
    """A full name as it is, or the one package that a bare name such as `git` can mean.

    `declared` are a sandbox's own indexes. If any index can't be searched, that is the error, since the
    name might be ambiguous.
    """
    if ":" in text or "/" in text:
        return Name.parse(text)
    hits, failures = search_indexes([parse_command(text)])
    if failures:
        raise type(failures[0])(f"{failures[0]} Until then, give the full name, as NAMESPACE:{text}.")
    names = {hit.listing.name for hit in hits if hit.bound}
    for index in declared:
        with open_index(with_credentials(index)) as client:
            listed = {listing.name for _, listing in catalog.matches(client.catalog([text]), [text])}
        names = {name for name in names if name.namespace not in index.namespaces}
        names |= {name for name in listed if name.namespace in index.namespaces}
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


def _port_hits(words: Sequence[str], exports: str | None) -> list[tuple[int, Hit]]:
    if not is_built_in(PORTS):
        return []
    place = IndexSettings(PORTS, str(home.COMPONENTS / PORTS))
    listings = [catalog.Listing.of_names(port.manifest, (), (), False) for port in ports().values()]
    found = catalog.matches(listings, words, exports)
    return [(score, Hit(listing, place, bound=True, is_port=True)) for score, listing in found]
