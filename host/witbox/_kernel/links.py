"""Calls through a package's linked imports, to another package or to one of the embedder's objects."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from witbox._errors import ToolError
from witbox._kernel import calls
from witbox._kernel.arguments import parsed_strings_size
from witbox._kernel.process import Process
from witbox._kernel.service import LinkedProviders
from witbox._runtime.store import Export
from witbox._setup.catalog import export_of
from witbox._setup.provided import attribute_names, find_member, provided_target
from witbox._values import ArgumentError, Signature
from witbox._values.signature import TranslatedSignature
from witbox_registry.sandbox.plan import Planned
from witbox_registry.wit import types as wit

_export_of = cache(export_of)
_signature_of = cache(Signature.from_function)


def call_import(importer: Process, name: str, function: wit.Function, values: tuple[Any, ...]) -> Any:
    """Make a call that a guest made through an import. `name` is an interface, or else the function."""
    assert importer.package is not None
    setup, link = importer.resources.setup, importer.package.links[name]
    arguments = {parameter.name: value for parameter, value in zip(function.parameters, values, strict=True)}
    if link.provider is None:
        target, provided = provided_target(link.export, function), setup.provided[link.export]

        def call_object(judged: Mapping[str, Any]) -> Any:
            return _call_object(importer, target, provided, function, tuple(judged.values()))

        return calls.admitted(importer, target, None, arguments, call_object)

    provider = setup.plan.packages[link.provider]
    interface = None if name == function.name else link.export
    export: Export = _export_of(interface, function)
    longest_name = f"{interface}.{function.name}" if interface else function.name

    def call_package(judged: Mapping[str, Any]) -> Any:
        importer.providers = importer.providers or LinkedProviders(importer)
        return importer.providers.call(importer, provider, export, tuple(judged.values()))

    return _admitted(importer, provider, longest_name, arguments, call_package)


def _admitted(
    importer: Process,
    provider: Planned,
    name: str,
    arguments: Mapping[str, Any],
    work: Callable[[Mapping[str, Any]], Any],
) -> Any:
    """Rules are written for the values that callers by name give, so they get those here too."""
    resources, target = importer.resources, f"{provider.name}#{name}"
    called = resources.setup.catalog.tool(provider).get(name) if resources.rulebook else None
    if not (called and isinstance(signature := called.signature, TranslatedSignature)):
        return calls.admitted(importer, target, provider, arguments, work)
    with calls.charged(importer, parsed_strings_size(arguments)):
        try:
            canonical = signature.arguments_from_wit(arguments)
        except ArgumentError as error:
            raise ToolError(str(error)) from None
        return calls.admitted(
            importer, target, provider, canonical, lambda judged: work(signature.arguments_to_wit(judged))
        )


def _call_object(
    caller: Process, target: str, provider: object, function: wit.Function, values: tuple[Any, ...]
) -> Any:
    holder = values[0] if function.name.startswith("[method]") else None
    if holder is None:
        member = find_member(provider, function)
    else:
        member, values = getattr(holder, attribute_names(function)[-1]), values[1:]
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

    outcome = caller.tracer.effect(f"call {target} with", values, attempt)
    if "ok" in outcome:
        return outcome if isinstance(result, wit.Result) else outcome["ok"]
    if isinstance(result, wit.Result) and result.err in (None, wit.STRING):
        return {"err": result.err and outcome["err"]}
    raise failure or ToolError(outcome["err"])
