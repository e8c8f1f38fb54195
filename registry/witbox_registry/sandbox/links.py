"""Links between an import and its provider, and the [links] table in which the owner picks providers."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TypeAlias

from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.frozen import frozen
from witbox_registry.names import Name, Version, quoted

Choices: TypeAlias = Mapping[tuple[Name | None, str], Name]
"""[links]: the provider for an importer (None for everyone) and an import."""

Links: TypeAlias = "dict[str, Link | None]"
"""One package's imports that the host doesn't meet. None marks one that nothing meets."""


@frozen
class Link:
    provider: str | None
    """The key of the providing package, or None if the embedding program provides the import."""
    export: str
    """The provider's export, or the embedder's name for the import as it was given."""


def read_choices(table: Entry) -> Choices:
    choices: dict[tuple[Name | None, str], Name] = {}
    for key, entry in table.table().items():
        if isinstance(entry.value, Mapping):
            importer, entries = Entry(key, table.source, table.path).parsed(Name.parse), entry.table()
        else:
            importer, entries = None, {key: entry}
        for pattern, provider in entries.items():
            if not re.fullmatch(r"[\w-]+(:[\w-]+/[\w-]+(@[\w.+-]+)?)?", pattern, re.ASCII):
                raise provider.error(
                    f"{quoted(pattern)} is not an import. Write one like acme:search/query@1."
                )
            choices[importer, pattern] = provider.parsed(Name.parse)
    return choices


def choices_to_json(choices: Choices) -> dict[str, object]:
    in_order = sorted(choices.items(), key=str)
    for_all = {pattern: str(name) for (importer, pattern), name in in_order if importer is None}
    for_one: dict[str, dict[str, str]] = {}
    for (importer, pattern), name in in_order:
        if importer:
            for_one.setdefault(str(importer), {})[pattern] = str(name)
    return {**for_all, **for_one}


def names_import(pattern: str, name: str) -> bool:
    """Whether `pattern` means this import. It may have no version, a series (`@1`) or a compatible one."""
    (base, _, written), (imported, version) = pattern.partition("@"), split_version(name)
    if base != imported:
        return False
    return not written or (version is not None and f"{written}.".startswith(f"{version.series}."))


def split_version(name: str) -> tuple[str, Version | None]:
    """Split an import's or export's name at the `@`."""
    base, _, version = name.partition("@")
    try:
        return base, Version.parse(version.partition("+")[0])
    except WitboxError:
        return base, None
