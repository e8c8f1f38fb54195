"""Which of a component's functions can be called by name, and by which names."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from witbox._values.signature import Signature
from witbox_registry.wit import types

_HOST_INTERFACES = ("wasi:cli/", "wasi:http/", "witbox:")
"""The host calls these itself, to run a command or a shell."""


@dataclass(frozen=True)
class Export:
    """A function that a component exports."""

    name: str
    """The shortest of its names."""
    interface: str | None
    """As the component exports it, or None for a function of the world."""
    function: types.Function

    @cached_property
    def signature(self) -> Signature:
        signature = Signature.from_function(self.function, self.name)
        signature.in_interface = self.interface and f"{self.interface}#{self.function.name}"
        return signature


def callable_exports(world: types.World, *, with_resources: bool = False) -> dict[str, Export]:
    """Each function under every name that is its alone. To list each once, keep those where key is `.name`.

    A handle can't be written down, so functions that have one are left out unless `with_resources`.
    That is for rules, which also cover linked calls. The other functions' names stay the same.
    """
    functions: list[tuple[str | None, types.Function]] = []
    for name, member in world.exports.items():
        if isinstance(member, types.Function):
            functions.append((None, member))
        elif not name.startswith(_HOST_INTERFACES):
            functions += [(name, function) for function in member.functions.values()]
    claims = Counter(name for place in functions for name in _names(*place))
    exports: dict[str, Export] = {}
    for interface, function in functions:
        if with_resources or _can_be_written(function):
            # The longest name is always its own, even if it is also another function's short one.
            *shorter, longest = _names(interface, function)
            names = [*(name for name in shorter if claims[name] == 1), longest]
            exports |= dict.fromkeys(names, Export(names[0], interface, function))
    return exports


def _names(interface: str | None, function: types.Function) -> list[str]:
    if interface is None:
        return [function.name]
    spellings = dict.fromkeys([types.short_name(interface), types.unversioned(interface), interface])
    return [function.name, *(f"{spelling}.{function.name}" for spelling in spellings)]


def _can_be_written(function: types.Function) -> bool:
    belongs_to_resource = function.name.startswith("[")
    return not belongs_to_resource and not any(
        isinstance(part, types.Handle | types.Unsupported) for part in types.walk(function)
    )
