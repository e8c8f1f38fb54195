"""What the names in a sandbox mean."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from witbox._errors import UnknownTarget
from witbox._runtime.store import Export
from witbox_registry.errors import did_you_mean
from witbox_registry.frozen import frozen
from witbox_registry.sandbox.plan import Plan, Planned
from witbox_registry.wit import types as wit

if TYPE_CHECKING:
    from witbox._values import Signature
    from witbox._values.callables import CallableSignature


_INSTALLER = "witbox:installer"
_INSTALLER_NAMES = frozenset(["witbox", "pip", "pip3"])


@frozen
class Target:
    """A tool's function, or with no `package`, one of the embedder's."""

    name: str
    """As rules spell it: `acme:hello#greet`, or `pay`."""
    signature: Signature
    spellings: frozenset[str]
    """What a `calls` grant may call it."""
    package: Planned | None = None
    export: Export | None = None


def export_of(interface: str | None, function: wit.Function) -> Export:
    """Describe how to call a function that a component exports."""
    parameters = (parameter.type for parameter in function.parameters)
    return Export(interface, function.name, *parameters, result=function.result)


def _direct_export_of(interface: str | None, function: wit.Function) -> Export:
    """Not for links, since an importer can't be handed as many bytes as this lets a function return."""
    if wit.BYTES not in wit.walk(function):
        return export_of(interface, function)
    from witbox._runtime.byte_calls import BytesExport

    return BytesExport(interface, function)


class Catalog:
    """Finds a sandbox's commands, tools and functions by the names that scripts use."""

    def __init__(self, plan: Plan, functions: Mapping[str, CallableSignature], *, installer: bool) -> None:
        self._plan = plan
        self._installer_names = _INSTALLER_NAMES - {*plan.commands, *functions} if installer else frozenset()
        self._has_installer = installer
        self.functions = {
            name: Target(name, signature, frozenset([name])) for name, signature in functions.items()
        }
        self._tools: dict[str, dict[str, Target]] = {}

    @cached_property
    def names(self) -> frozenset[str]:
        """The names of all that a script can start, which is what /usr/bin shows."""
        return frozenset([*self._plan.commands, *self.functions, *self._installer_names])

    def is_installer(self, name: str) -> bool:
        """Say whether a command is the host's own. Its short names yield to any package or function."""
        return name in self._installer_names or (self._has_installer and name == _INSTALLER)

    def package(self, name: str) -> Planned | None:
        """Find a package by its short or full name. A dependency that isn't listed has neither."""
        listed = self._plan.listed.get(name.partition("@")[0])
        if listed and name in (str(listed.name), listed.key):
            return listed
        return self._plan.commands.get(name)

    def tool(self, package: Planned) -> dict[str, Target]:
        """Give a package's functions, under each of their names."""
        if package.key not in self._tools:
            self._tools[package.key] = self._read_tool(package)
        return self._tools[package.key]

    def targets(self) -> Iterator[tuple[str, Target]]:
        """Everything that can be called, once, with the name of its tool or its own."""
        yield from self.functions.items()
        short_names = {package: name for name, package in reversed(list(self._plan.commands.items()))}
        for package in self._plan.listed.values():
            for name, target in self.tool(package).items():
                if name == target.signature.name:
                    yield short_names.get(package, str(package.name)), target

    def find(self, name: str, function: str | None) -> Target:
        """Find what to call, or raise `UnknownTarget`. `_` may stand for `-`, which few languages allow."""
        if function is None and (found := self.functions.get(name) or self.functions.get(_kebab(name))):
            return found
        package = self.package(name) or self.package(_kebab(name))
        if package is None:
            if name in self.functions:
                raise UnknownTarget(f"{name} is a function and not a tool, so it has no {function}.")
            known = {*self.functions, *self._plan.listed, *(tool for tool, _ in self.targets())}
            raise UnknownTarget(f"The sandbox has no tool or function {name}.{did_you_mean(name, known)}")
        functions = self.tool(package)
        if function and (found := functions.get(function) or functions.get(_kebab(function))):
            return found
        own_names = sorted({target.signature.name for target in functions.values()})
        if not own_names:
            raise UnknownTarget(f"{package.name} has no functions to call. Run it from a script instead.")
        if function is None:
            raise UnknownTarget(f"Say which function of {name} to call: {', '.join(own_names)}.")
        hint = did_you_mean(function, functions) or f" It has {', '.join(own_names)}."
        raise UnknownTarget(f"{package.name} has no function {function}.{hint}")

    def _read_tool(self, package: Planned) -> dict[str, Target]:
        world = package.package.world
        if package.package.manifest.kind == "interface":
            return {}
        if all(name.startswith(("wasi:", "witbox:")) for name in world.exports):
            return {}
        from witbox._values import callable_exports

        exports = callable_exports(world)
        # Only names that the sandbox really gives it, or any package could take the name that a grant trusts.
        owners = [str(package.name), *(name for name, one in self._plan.commands.items() if one is package)]
        targets = {}
        for export in exports.values():
            names = [name for name, other in exports.items() if other is export]
            spellings = frozenset([*owners, *(f"{owner}#{name}" for owner in owners for name in names)])
            called = _direct_export_of(export.interface, export.function)
            targets[export.name] = Target(
                f"{package.name}#{export.name}", export.signature, spellings, package, called
            )
        return {name: targets[export.name] for name, export in exports.items()}


def _kebab(name: str) -> str:
    return name.replace("_", "-")
