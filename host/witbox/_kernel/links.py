"""Calls through a package's linked imports, to another package or to one of the embedder's objects."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from witbox._errors import ToolError
from witbox._kernel import calls
from witbox._kernel.catalog import export_of
from witbox._kernel.process import Process
from witbox._kernel.resident import Providers
from witbox._runtime.store import Export
from witbox._values import Signature
from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.plan import Plan
from witbox_registry.wit import types as wit

_export_of = cache(export_of)
_signature_of = cache(Signature.from_function)


def call_import(importer: Process, name: str, function: wit.Function, values: tuple[Any, ...]) -> Any:
    """`name` is the import: an interface, or for a plain function, the function itself."""
    assert importer.package is not None
    setup, link = importer.kernel.setup, importer.package.links[name]
    arguments = {parameter.name: value for parameter, value in zip(function.parameters, values, strict=True)}
    if link.provider is None:
        target = provided_target(link.export, function)
        calls.admit(importer, target, None, arguments)
        return _call_object(importer, target, setup.provided[link.export], function, values)

    provider = setup.plan.packages[link.provider]
    interface = None if name == function.name else link.export
    export: Export = _export_of(interface, function)
    longest_name = f"{interface}.{function.name}" if interface else function.name
    calls.admit(importer, f"{provider.name}#{longest_name}", provider, arguments)
    importer.providers = importer.providers or Providers(importer)
    return importer.providers.resident(provider).serve(importer, lambda guest: guest.call(export, *values))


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
    missing = [
        f"The object for {key} in links has no {'.'.join(_attributes(function))}. Add it."
        for key, function in provided_functions(plan)
        if not callable(_member(provided[key], function))
    ]
    if missing:
        raise WitboxError("\n".join(dict.fromkeys(missing)))


def _call_object(
    caller: Process, target: str, provider: object, function: wit.Function, values: tuple[Any, ...]
) -> Any:
    holder = values[0] if function.name.startswith("[method]") else None
    if holder is None:
        member = _member(provider, function)
    else:
        member, values = getattr(holder, _attributes(function)[-1]), values[1:]
    result = function.result
    returns_handles = result is not None and any(isinstance(part, wit.Handle) for part in wit.walk(result))
    decode = (lambda value: value) if returns_handles else _signature_of(function).decode_result
    failure = None

    def attempt() -> dict[str, Any]:
        nonlocal failure
        try:
            return {"ok": calls.call_embedder(caller, target, lambda: member(*values), decode)}
        except ToolError as error:
            failure = error
            return {"err": str(error)}

    outcome = caller.effect(f"call {target} with", values, attempt)
    if "ok" in outcome:
        return outcome if isinstance(result, wit.Result) else outcome["ok"]
    if isinstance(result, wit.Result) and result.err in (None, wit.STRING):
        return {"err": result.err and outcome["err"]}
    raise failure or ToolError(outcome["err"])


def _member(provider: Any, function: wit.Function) -> Any:
    """A plain function is the object itself. An interface's are its attributes, or a mapping's items."""
    found = provider
    for name in _attributes(function):
        found = found.get(name) if isinstance(found, Mapping) else getattr(found, name, None)
    is_itself = found is None and callable(provider) and not isinstance(provider, type)
    return provider if is_itself else found


def _attributes(function: wit.Function) -> list[str]:
    """`look-up` is `look_up`, and the method `add` of the resource `tally-sheet` is `TallySheet.add`."""
    _, bracket, rest = function.name.rpartition("]")
    if not bracket:
        return [rest.replace("-", "_")]
    resource, *method = rest.split(".")
    return [resource.title().replace("-", ""), *(name.replace("-", "_") for name in method)]
