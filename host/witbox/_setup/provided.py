"""The embedder's own objects, given in `links=` to provide an interface or a function to packages."""

from collections.abc import Mapping
from typing import Any

from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.plan import Plan
from witbox_registry.wit import types as wit


def provided_target(key: str, function: wit.Function) -> str:
    """What rules call a function of the object that `links=` has under `key`."""
    return key if key == function.name else f"{key}#{function.name}"


def provided_functions(plan: Plan) -> list[tuple[str, wit.Function]]:
    """Each function that the embedder's objects must have, after the object's key."""
    functions = []
    for package in plan.packages.values():
        for name, link in package.links.items():
            if link.provider is None:
                wanted = package.package.world.imports[name]
                members = [wanted] if isinstance(wanted, wit.Function) else wanted.functions.values()
                functions += [(link.export, function) for function in members]
    return functions


def check_provided(plan: Plan, provided: Mapping[str, object]) -> None:
    """Refuse objects that lack a function which their importers need."""
    missing = [
        f"The object for {key} in links has no {'.'.join(attribute_names(function))}. Add it."
        for key, function in provided_functions(plan)
        if not callable(find_member(provided[key], function))
    ]
    if missing:
        raise WitboxError("\n".join(dict.fromkeys(missing)))


def find_member(provider: Any, function: wit.Function) -> Any:
    """A plain function is the object itself. An interface's are its attributes, or a mapping's items."""
    found = provider
    for name in attribute_names(function):
        found = found.get(name) if isinstance(found, Mapping) else getattr(found, name, None)
    is_itself = found is None and callable(provider) and not isinstance(provider, type)
    return provider if is_itself else found


def attribute_names(function: wit.Function) -> list[str]:
    """`look-up` is `look_up`, and the method `add` of the resource `tally-sheet` is `TallySheet.add`."""
    _, bracket, rest = function.name.rpartition("]")
    if not bracket:
        return [rest.replace("-", "_")]
    resource, *method = rest.split(".")
    return [resource.title().replace("-", ""), *(name.replace("-", "_") for name in method)]
