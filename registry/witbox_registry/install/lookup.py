"""Finding the package of a sandbox that an argument of `update` or `remove` means."""

from collections.abc import Collection, Mapping

from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.names import Name, quoted
from witbox_registry.sandbox.catalogue import port_for_command
from witbox_registry.sandbox.lock import Lock, Locked
from witbox_registry.sandbox.python_ranges import parse_package


def find_package(text: str, known: Collection[Name]) -> Name:
    """Find it by its full name, by its short one, or if it is a port, by one of its commands."""
    port = port_for_command(text.removeprefix("ports:"))
    namesakes = [name for name in known if name.short == text]
    if port and port in known and not namesakes and text not in map(str, known):
        return port
    if len(namesakes) > 1:
        raise WitboxError(f"{text} could be {' or '.join(sorted(map(str, namesakes)))}. Give its full name.")
    name = _full_name(text) if ":" in text else next(iter(namesakes), None)
    if name is None or name not in known:
        spellings = map(str, known) if name else (other.short for other in known)
        hint = did_you_mean(text, spellings) or " See what it has with `witbox list`."
        raise WitboxError(f"The sandbox has no package {name or quoted(text)}.{hint}")
    return name


def find_removable(text: str, removable: Collection[Name], lock: Lock) -> Name:
    pinned: Mapping[Name, Locked] = {locked.name: locked for locked in lock.packages.values()}
    if any(name.short == text for name in removable):
        return find_package(text, removable)
    name = find_package(text, {*removable, *pinned})
    if name in removable:
        return name
    if pinned[name].bundled and lock.standard:
        raise WitboxError(
            f"{name} comes with the standard set. To leave it out, write standard = false under [sandbox], "
            "and list the packages that you want."
        )
    raise WitboxError(f"sandbox.toml does not list {name}. `witbox tree` shows what brings it in.")


def _full_name(text: str) -> Name:
    name, allowed = parse_package(text)
    if allowed:
        raise WitboxError(f"Give {name} without a version.")
    return name
