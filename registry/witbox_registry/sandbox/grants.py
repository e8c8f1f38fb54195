"""The authority that each package has: only ever what was granted."""

from collections.abc import Iterator
from dataclasses import replace

from witbox_registry.errors import did_you_mean
from witbox_registry.needs import Needs
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.lock import Lock, Locked


def granted(locked: Locked, description: Description) -> Needs:
    """A bundled package starts with its needs, less the network and secrets. Others start with none."""
    default = replace(locked.needs, http=(), secrets={}) if locked.bundled else Needs()
    table = description.grants.get(locked.name)
    return default.overridden_by(table) if table else default


def strangers(description: Description, lock: Lock) -> Iterator[str]:
    """A grant or a `keep` for a package that isn't there is most likely a typing mistake."""
    present = {locked.name for locked in lock.packages.values()}
    for what, names in (("grants", description.grants), ("keep", description.keep)):
        for name in sorted(set(names) - present):
            hint = did_you_mean(str(name), map(str, present)) or " Install it, or remove the entry."
            yield f"{name} is named in {what}, but is not in the sandbox.{hint}"
