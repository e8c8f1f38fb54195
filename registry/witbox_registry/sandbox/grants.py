"""Working out each package's authority.

1. A package starts with nothing. A standard package, or a port that was named in Python, starts with its
   needs, less the network and secrets.
2. Each key that an extended sandbox writes is a ceiling on that, however deep the sandbox lies.
3. Each key that the owner writes replaces the result.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from witbox_registry.document import Entry
from witbox_registry.errors import did_you_mean
from witbox_registry.names import Name
from witbox_registry.needs import Needs
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.lock import Lock, Locked


def granted(locked: Locked, description: Description) -> Needs:
    start = offline_part(locked.needs) if locked.bundled or locked.name in description.consented else Needs()
    allowed = capped(start, locked.name, description.ceilings)
    table = description.grants.get(locked.name)
    return allowed.overridden_by(table) if table else allowed


def offline_part(needs: Needs) -> Needs:
    return replace(needs, http=(), secrets={})


def capped(needs: Needs, name: Name, ceilings: Iterable[Mapping[Name, Entry]]) -> Needs:
    """The part of a package's `needs` that every extended sandbox allows."""
    for grants in ceilings:
        if name in grants:
            table = grants[name]
            both = needs & Needs.read(table)
            needs = replace(needs, **{key: getattr(both, key) for key in table.value})
    return needs


def unknown_packages(description: Description, lock: Lock) -> Iterator[str]:
    """Report each grant or `keep` for a package that isn't there, which is most likely a typing mistake."""
    present = {locked.name for locked in lock.packages.values()}
    for what, names in (("grants", description.grants), ("keep", description.keep)):
        for name in sorted(set(names) - present):
            hint = did_you_mean(str(name), map(str, present)) or " Install it, or remove the entry."
            yield f"{name} is named in {what}, but is not in the sandbox.{hint}"
