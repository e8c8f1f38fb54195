"""What a change to a sandbox asks its owner to grant."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from witbox_registry.names import Name
from witbox_registry.needs import Needs
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.grants import granted
from witbox_registry.sandbox.lock import Lock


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
        together = (self.held | self.needs).to_json()
        return {key: together[key] for key in self.needs.to_json()}


def requests(description: Description, before: Lock, after: Lock, named: Collection[Name]) -> list[Request]:
    """The owner is asked once. What they then take away stays away, unless they name the package again.

    A key that the owner wrote before installing a package is their answer, even if it grants less.
    """
    earlier = _asked(before)
    found = []
    by_name = {locked.name: locked for locked in after.packages.values()}
    for name, needs in sorted(_asked(after).items()):
        if name not in by_name:
            continue
        held = granted(by_name[name], description)
        wanted = needs.widening(earlier[name]) if name in earlier else Needs()
        if name in named or name not in earlier:
            written = description.grants[name].value if name in description.grants else ()
            wanted |= replace(needs, **{key: getattr(Needs(), key) for key in written})
        if missing := wanted.widening(held):
            found.append(Request(name, missing, held, widens=name in earlier and name not in named))
    return found


def shortfalls(description: Description, lock: Lock) -> Mapping[Name, Needs]:
    """What each package needs and will be denied."""
    lacking = {
        locked.name: locked.needs.widening(granted(locked, description))
        for locked in lock.packages.values()
        if not locked.bundled
    }
    return {name: needs for name, needs in lacking.items() if needs}


def _asked(lock: Lock) -> dict[Name, Needs]:
    """The standard set asks for nothing itself: it has its grants from the start, and no network."""
    asked: dict[Name, Needs] = {}
    for locked in lock.packages.values():
        own = {} if locked.bundled else {locked.name: locked.needs}
        for name, needs in {**locked.requests, **own}.items():
            asked[name] = asked.get(name, Needs()) | needs
    return asked
