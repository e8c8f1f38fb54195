"""The Python modules and classes that stand for a world's interfaces."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from witbox_registry.build.python.naming import camel, snake
from witbox_registry.wit.library import Library
from witbox_registry.wit.syntax import Builtin, Extern, FunctionDef, InterfaceDef, ItemName, TypeDef, WorldDef

WORLD_CLASS = "WitWorld"


def spellings(name: ItemName) -> tuple[str, str, str]:
    """The names that its module can have, shortest first: `query`, `acme_search_query`, `..._1_2_0`."""
    full = f"{name.package.namespace}-{name.package.name}-{name.name}"
    version = name.package.version.replace(".", "-").replace("+", "-")
    return snake(name.name), snake(full), snake(f"{full}-{version}" if version else full)


def module_names(items: Mapping[str, Extern], unnamed: Iterable[str] = ()) -> dict[str, str]:
    """Each interface gets the shortest name that is its alone.

    Those in `unnamed` are there for witbox's sake, and leave the short names to the author's.
    """
    choices: dict[str, tuple[str, ...]] = {}
    for key, item in items.items():
        if isinstance(item, ItemName):
            choices[key] = spellings(item)[1:] if key in unnamed else spellings(item)
        elif isinstance(item, InterfaceDef):
            choices[key] = (snake(key),)
    claims = Counter(name for names in choices.values() for name in set(names))
    return {
        key: next((name for name in names if claims[name] == 1), names[-1]) for key, names in choices.items()
    }


def describe_exports(world: WorldDef, names: Mapping[str, str], library: Library) -> Iterator[dict[str, Any]]:
    """For each exported interface, and for the world's own functions, what the author must define."""
    plain = {key: item for key, item in world.exports.items() if isinstance(item, FunctionDef)}
    if plain:
        yield _describe(InterfaceDef("", types=world.types, functions=plain), "", library)
    for key, item in world.exports.items():
        if not isinstance(item, FunctionDef):
            yield _describe(
                library.interface(item) if isinstance(item, ItemName) else item, names[key], library
            )


def method_name(function: FunctionDef) -> str:
    return "__init__" if function.role == "constructor" else snake(function.label)


def _describe(interface: InterfaceDef, module: str, library: Library) -> dict[str, Any]:
    def functions(resource: str, *roles: str) -> dict[str, str | None]:
        return {
            method_name(function): _error_type(function, interface, library)
            for function in interface.functions.values()
            if function.resource == resource and function.role in roles
        }

    definitions = [item for item in interface.types.values() if isinstance(item, TypeDef)] if module else []
    return {
        "module": module,
        "class": camel(module) or WORLD_CLASS,
        "functions": functions("", ""),
        "resources": [
            {
                "class": camel(item.name),
                "methods": functions(item.name, "constructor", "method"),
                "statics": functions(item.name, "static"),
            }
            for item in definitions
            if item.kind == "resource"
        ],
    }


def _error_type(function: FunctionDef, interface: InterfaceDef, library: Library) -> str | None:
    """If the function returns a `result`, whether its error is a "string" or some "other" type."""
    result, scope = library.unaliased(function.result, interface.types)
    if not (isinstance(result, Builtin) and result.name == "result"):
        return None
    return "string" if library.unaliased(result.arguments[1], scope)[0] == Builtin("string") else "other"
