"""`witbox:tools/calls`: calling tools and functions by name, with JSON."""

from functools import partial
from typing import Any

from witbox._errors import UnknownTarget
from witbox._interfaces.types import record
from witbox._kernel.process import Process
from witbox._runtime.program import Imports
from witbox_registry.wit import types as wit

CALLS = Imports("witbox:tools/calls@0.1.0")

_FUNCTION = wit.Option(wit.STRING)
_REPLY = record(json=wit.STRING, binary=wit.List(wit.STRING))
_FAILURE = wit.Variant(tuple((case, wit.STRING) for case in ("unknown", "invalid", "denied", "failed")))


@CALLS.define("call", wit.STRING, _FUNCTION, wit.STRING, result=wit.Result(_REPLY, _FAILURE))
def call(process: Process, name: str, function: str | None, arguments: str) -> dict[str, Any]:
    from witbox._kernel.calls import call_with_json  # It needs all of `_values`, which most scripts don't.

    try:
        target = process.resources.setup.catalog.find(name, function)
    except UnknownTarget as error:
        return {"err": {"unknown": str(error)}}
    work = partial(call_with_json, process, target, arguments)
    return work() if target.package else process.tracer.effect(f"call {target.name} with", arguments, work)


@CALLS.define("available", result=wit.List(wit.Tuple((wit.STRING, _FUNCTION))))
def available(process: Process) -> list[tuple[str, str | None]]:
    return [
        (name, target.signature.name if target.package else None)
        for name, target in process.resources.setup.catalog.targets()
        if not process.authority.refuser("calls", target.spellings)
    ]
