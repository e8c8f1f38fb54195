"""The values that an owner gives to packages: [settings] for one package, and [env] for all."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.names import Name, quoted
from witbox_registry.settings import by_name, read_value
from witbox_registry.store import Package

Chosen: TypeAlias = Mapping[Name, Mapping[str, str]]
"""The owner's values, by package and then by setting."""


def read_chosen(table: Entry) -> Chosen:
    for key, entry in table.table().items():
        if ":" not in key or not isinstance(entry.value, Mapping):
            raise entry.error('settings go in a table for their package, such as [settings."acme:issues"].')
    return {
        package: {name: read_value(value) for name, value in by_name(entry).items()}
        for package, entry in table.keyed(Name.parse).items()
    }


def merged(base: Chosen, over: Chosen) -> Chosen:
    """`over` on top of `base`, a setting at a time."""
    return {package: {**base.get(package, {}), **over.get(package, {})} for package in {**base, **over}}


def values_for(package: Package, chosen: Mapping[str, str]) -> dict[str, str]:
    """What a package sees. Two versions of it share `chosen`, and each takes the settings that it has."""
    declared = package.manifest.settings
    if not declared:
        return dict(chosen)
    values = {name: chosen.get(name, setting.default) for name, setting in declared.items()}
    return {name: value for name, value in values.items() if value is not None}


def unknown_settings(chosen: Chosen, packages: Iterable[Package]) -> Iterator[str]:
    """Report each value that no package would see, which is most likely a typing mistake."""
    present: dict[Name, list[Package]] = {}
    for package in packages if chosen else ():
        present.setdefault(package.manifest.name, []).append(package)
    for name, values in chosen.items():
        if name not in present:
            hint = did_you_mean(str(name), map(str, present)) or " Install it, or remove the entry."
            yield f"{name} is named in settings, but is not in the sandbox.{hint}"
        elif not any(map(_takes_any_setting, present[name])):
            known = sorted({key for package in present[name] for key in package.manifest.settings})
            listing = f" It has {', '.join(known)}." if known else " It declares none, so remove the entry."
            for key in sorted(values.keys() - known):
                hint = did_you_mean(key, known) or did_you_mean(key.upper(), known) or listing
                yield f"{name} has no setting {key}.{hint}"


def read_env(table: Entry) -> dict[str, str]:
    return {name: read_value(value) for name, value in table.keyed(_parse_variable).items()}


def _takes_any_setting(package: Package) -> bool:
    """A component that was built for another runtime reads settings without declaring them."""
    return not package.manifest.settings and any(
        name.startswith("wasi:config/") for name in package.world.imports
    )


def _parse_variable(text: str) -> str:
    if not text or "=" in text or not text.isprintable() or text != text.strip():
        raise WitboxError(f"{quoted(text)} cannot name a variable. Write one such as TZ.")
    return text
