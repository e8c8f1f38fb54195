"""What an install changed, for showing to the user."""

from dataclasses import dataclass

from witbox_registry.sandbox.lock import Lock, Locked


@dataclass(frozen=True)
class Outcome:
    before: Lock
    after: Lock

    def changes(self) -> list[tuple[Locked | None, Locked | None]]:
        """Each package that changed, as (before, after). The standard set's first arrival is left out."""
        old, new = self.before.packages, self.after.packages
        left = [locked for key, locked in old.items() if not _is_same(locked, new.get(key))]
        pairs: list[tuple[Locked | None, Locked | None]] = []
        for key, locked in new.items():
            if not _is_same(locked, old.get(key)):
                earlier = next((other for other in left if other.name == locked.name), None)
                left = [other for other in left if other is not earlier]
                if earlier or not (locked.bundled and self.after.standard):
                    pairs.append((earlier, locked))
        return pairs + [(locked, None) for locked in left]


def _is_same(locked: Locked, other: Locked | None) -> bool:
    if other is None:
        return False
    if locked.built and locked.source_digest != other.source_digest:
        return False
    return (locked.digest, locked.path, locked.listed) == (other.digest, other.path, other.listed)
