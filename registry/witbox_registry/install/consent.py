"""Working out what a change to a sandbox asks its owner to grant, and what it takes back."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from witbox_registry.names import Name
from witbox_registry.needs import Needs
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.grants import capped, granted
from witbox_registry.sandbox.lock import Lock, grants_table


@dataclass(frozen=True)
class Request:
    name: Name
    needs: Needs
    """Only the part that isn't granted yet."""
    held: Needs
    widens: bool
    """Whether an earlier version was in the sandbox."""

    def describe(self) -> list[str]:
        heading = f"{self.name} now also needs to:" if self.widens else f"{self.name} needs to:"
        return [heading, *(f"  {line}" for line in self.needs.describe())]

    def grants(self) -> dict[str, object]:
        """The keys of its [grants] table that consent changes."""
        return grants_table(self.held | self.needs, self.needs.to_json())


def requests(description: Description, before: Lock, after: Lock, named: Collection[Name]) -> list[Request]:
    """The owner is asked once. What they then take away stays away, unless they name the package again.

    A key that the owner wrote before installing a package is their answer, even if it grants less.
    """
    earlier = _asked(before)
    found = []
    by_name = {locked.name: locked for locked in after.packages.values()}
    for name, needs in sorted(_asked(after).items()):
        held = granted(by_name[name], description)
        wanted = needs.widening(earlier[name]) if name in earlier else Needs()
        if name in named or name not in earlier:
            written = description.grants[name].value if name in description.grants else ()
            wanted |= replace(needs, **{key: getattr(Needs(), key) for key in written})
        if missing := wanted.widening(held):
            found.append(Request(name, missing, held, widens=name in earlier and name not in named))
    return found


def withdrawals(description: Description, before: Lock, after: Lock) -> Iterator[tuple[Name, str, object]]:
    """The new values of the grants that a newer version of an extended sandbox no longer allows.

    Consent copies a request into the owner's file, where it would outlast the ceiling that it came with.
    A key that differs from what was requested is the owner's own choice, and stays.
    """
    if not before.extended() or before.extended().keys() == after.extended().keys():
        return
    earlier = _asked(before)
    for name, table in description.grants.items():
        own = Needs.read(table)
        allowed = capped(own, name, description.ceilings)
        for key in own.widening(allowed).to_json():
            held, asked = (Needs(**{key: getattr(one, key)}) for one in (own, earlier.get(name, Needs())))
            if held.covers(asked) and asked.covers(held):
                yield name, key, grants_table(allowed, [key])[key]


def excesses(description: Description) -> Mapping[Name, Needs]:
    """What the owner's file grants beyond the ceilings of the sandboxes that it extends."""
    own = {name: Needs.read(table) for name, table in description.grants.items()}
    beyond = {name: needs.widening(capped(needs, name, description.ceilings)) for name, needs in own.items()}
    return {name: needs for name, needs in beyond.items() if needs}


def shortfalls(description: Description, lock: Lock) -> Mapping[Name, Needs]:
    """What each package needs and will be denied."""
    lacking = {
        locked.name: locked.needs.widening(granted(locked, description))
        for locked in lock.packages.values()
        if not locked.bundled
    }
    return {name: needs for name, needs in lacking.items() if needs}


def _asked(lock: Lock) -> dict[Name, Needs]:
    """Each package's needs, with the keys that extended sandboxes write in place of its own.

    The standard set asks for nothing itself: it has its grants from the start, and no network.
    """
    ceilings = lock.ceilings()
    asked: dict[Name, Needs] = {}
    for locked in lock.packages.values():
        if not locked.bundled:
            asked[locked.name] = asked.get(locked.name, Needs()) | locked.needs
    present = {locked.name for locked in lock.packages.values()}
    for grants in ceilings:
        for name in present & grants.keys():
            asked[name] = asked.get(name, Needs()).overridden_by(grants[name])
    return {name: capped(needs, name, ceilings) for name, needs in asked.items()}
