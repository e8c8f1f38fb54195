"""Which of a lock's pins are yanked. The store remembers what each index last said, so this works offline."""

import os
from collections.abc import Iterator
from contextlib import suppress

from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.lock import Lock
from witbox_registry.store import Store


def yanked_pins(lock: Lock) -> dict[str, str]:
    """The reason for each, by key. It may be empty."""
    store = Store()
    return {
        key: reason
        for key, locked in lock.packages.items()
        if locked.digest and (reason := store.yank_reason(locked.name, locked.digest)) is not None
    }


def yank_warnings(lock: Lock) -> Iterator[str]:
    return (yank_warning(key, reason) for key, reason in yanked_pins(lock).items())


def yank_warning(key: str, reason: str) -> str:
    because = f": {reason.rstrip('.')}" if reason else ""
    return f"{key} is yanked{because}. It stays only because the lock pins it."


def learn_from_folders(lock: Lock, description: Description) -> None:
    """Ask the indexes that are folders on this machine, since that takes no network."""
    near = {
        name for index in lock.indexes.values() if os.path.isdir(index.location) for name in index.namespaces
    }
    names = {one.name for one in lock.packages.values() if one.published and one.name.namespace in near}
    if not names:
        return
    from witbox_registry.sandbox.sources import Sources

    with Sources(lock, description.indexes, names) as sources:
        for name in names:
            with suppress(WitboxError):  # It is `witbox verify` that reports an index's problems.
                if sources.client(name.namespace).settings.scheme == "file":
                    sources.releases(name)
