"""Searching all the places that a package can be installed from."""

from collections.abc import Sequence
from dataclasses import dataclass

from witbox_registry.errors import WitboxError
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
)
from witbox_registry.opening import open_index


@dataclass(frozen=True)
class Hit:
    listing: catalog.Listing
    index: IndexSettings
    bound: bool
    """Whether its name means this package here. If not, its namespace is bound to another index."""


def readable_index(name: str) -> IndexSettings:
    return standard_index() if name == STANDARD else index_named(name)


def search_indexes(
    words: Sequence[str], exports: str | None = None, index: str | None = None
) -> tuple[list[Hit], list[WitboxError]]:
    """The matches, best first, and why any index could not be searched."""
    hits: list[tuple[int, Hit]] = []
    failures = []
    bindings = {namespace: each.name for each in all_indexes().values() for namespace in each.namespaces}
    for name in [index] if index else [*all_indexes(), STANDARD]:
        try:
            with open_index(readable_index(name)) as client:
                listings = client.catalog(words)
        except WitboxError as error:
            failures.append(error)
            continue
        for score, listing in catalog.matches(listings, words, exports):
            bound = name in (STANDARD, bindings.get(listing.name.namespace, LOCAL))
            hits.append((score, Hit(listing, client.settings, bound)))
    hits.sort(key=lambda scored: (not scored[1].bound, -scored[0], str(scored[1].listing.name)))
    return [hit for _, hit in hits], failures


def open_for(namespace: str, index: str | None = None) -> IndexClient:
    return open_index(readable_index(index) if index else index_for(namespace))
