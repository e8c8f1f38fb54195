"""Making a stored package ready to instantiate: its code, and what meets each of its imports."""

from collections.abc import Iterator
from typing import Any

from witbox._interfaces.commands import COMMANDS
from witbox._interfaces.files import FILES
from witbox._interfaces.streams import STREAMS
from witbox._interfaces.tools import CALLS
from witbox._interfaces.wasi import TAKEN_OVER
from witbox._kernel.process import Process
from witbox._kernel.resources import LoadedPackage
from witbox._runtime import code, threads
from witbox._runtime.capi import WasmError
from witbox._runtime.engine import Engine
from witbox._runtime.program import Imports, Program
from witbox._runtime.store import Export
from witbox_registry.errors import WitboxError
from witbox_registry.progress import Progress
from witbox_registry.store import Package
from witbox_registry.wit import types as wit

_HOST = (*TAKEN_OVER, COMMANDS, FILES, STREAMS, CALLS)

_loaded: dict[tuple[str, Engine, tuple[Imports, ...]], LoadedPackage] = {}
"""What a package is linked to is looked up at each call, so all sandboxes can share one of these."""


def load(
    package: Package, engine: Engine, progress: Progress, extra: tuple[Imports, ...] = ()
) -> LoadedPackage:
    """Compile, verify and link a package. `extra` takes over more of what the package imports."""
    key = (package.digest.hex, engine, extra)
    if key not in _loaded:
        verifying = threads.submit(package.verify)  # Each hashes megabytes, so they share the cores.
        try:
            compiled = code.load(engine, package.digest.hex, package.read, package.manifest.key, progress)
            verifying.result()
            _loaded[key] = _link(compiled, package.world, extra)
        except WasmError as error:
            cause = " ".join(str(error).split())
            raise WitboxError(
                f"{package.manifest.key} cannot be loaded: {cause}. Tell its publisher."
            ) from None
    return _loaded[key]


def _link(compiled: code.Code, world: wit.World, extra: tuple[Imports, ...]) -> LoadedPackage:
    imported = {name.partition("@")[0] for name in world.imports}
    http = (
        _http_imports() if "wasi:http/types" in imported or "wasi:http/outgoing-handler" in imported else ()
    )
    program = Program(compiled, [*_HOST, *http, *_linked_imports(world), *extra], http=bool(http))
    run = next((name for name in world.exports if name.startswith("wasi:cli/run@")), None)
    return LoadedPackage(
        program,
        uses_host_streams="witbox:process/streams" in imported,
        reads_pwd=program.exports("exports"),  # Every component that componentize-py makes has this export.
        rewindable=compiled.rewindable,
        run=Export(run, "run", result=wit.Result(None, None)) if run else None,
    )


def _http_imports() -> tuple[Imports, ...]:
    """wasmtime's `wasi:http` sends anywhere, so it is never linked without these on top."""
    from witbox._interfaces.http import HANDLER, TYPES

    return TYPES, HANDLER


def _linked_imports(world: wit.World) -> Iterator[Imports]:
    for name, member in world.imports.items():
        if name.startswith(("wasi:", "witbox:")):
            continue
        if isinstance(member, wit.Function):
            imports, functions = Imports(None), [member]
        else:
            imports, functions = Imports(name), list(member.functions.values())
            imports.resources = {
                label: kind
                for label, kind in member.types.items()
                if isinstance(kind, wit.Resource) and not kind.interface.startswith("wasi:")
            }
        for function in functions:
            _forward(imports, name, function)
        yield imports


def _forward(imports: Imports, name: str, function: wit.Function) -> None:
    from witbox._kernel.links import call_import

    @imports.define(function.name, *(field.type for field in function.parameters), result=function.result)
    def forward(process: Process, *values: Any) -> Any:
        return call_import(process, name, function, values)
