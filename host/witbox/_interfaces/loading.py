"""Making a stored package ready to instantiate: its code, and what meets each of its imports."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from witbox._interfaces.batches import BATCHES
from witbox._interfaces.commands import COMMANDS
from witbox._interfaces.files import FILES
from witbox._interfaces.streams import STREAMS
from witbox._interfaces.tools import CALLS
from witbox._interfaces.wasi import TAKEN_OVER
from witbox._kernel.process import Process
from witbox._kernel.resources import LoadedPackage
from witbox._runtime import code, quick_start, threads
from witbox._runtime.capi import WasmError
from witbox._runtime.engine import Engine
from witbox._runtime.program import Imports, Program
from witbox._runtime.store import Export
from witbox_registry.binary.support import WASI_INTERFACES
from witbox_registry.errors import WitboxError
from witbox_registry.progress import Progress
from witbox_registry.standard import installed_standard_set
from witbox_registry.store import Package
from witbox_registry.wit import types as wit

_HOST = (*TAKEN_OVER, BATCHES, COMMANDS, FILES, STREAMS, CALLS)
_DRAFTS = {"wasi:config": "config", "wasi:keyvalue": "keyvalue", "wasi:logging": "logs"}
"""The module for each. Few components import these, so it is loaded on demand."""

_loaded: dict[tuple[str, Engine, tuple[Imports, ...], frozenset[str]], LoadedPackage] = {}
"""What a package is linked to is looked up at each call, so all sandboxes can share one of these."""


def load(
    package: Package,
    engine: Engine,
    progress: Progress,
    extra: tuple[Imports, ...] = (),
    linked: frozenset[str] = frozenset(),
) -> LoadedPackage:
    """Compile, verify and link a package.

    `extra` takes over more of what the package imports. `linked` names the imports that have a provider.
    """
    key = (package.digest.hex, engine, extra, linked)
    if key not in _loaded:
        verifying = threads.submit(package.verify)  # Each hashes megabytes, so they share the cores.
        try:
            compiled = code.load(engine, package.digest.hex, package.read, package.manifest.key, progress)
            verifying.result()
            _loaded[key] = _link(compiled, package.world, extra, linked)
        except WasmError as error:
            cause = " ".join(str(error).split())
            raise WitboxError(
                f"{package.manifest.key} cannot be loaded: {cause}. Tell its publisher."
            ) from None
    return _loaded[key]


def load_soon(
    package: Package, engine: Engine, progress: Progress, extra: tuple[Imports, ...], linked: frozenset[str]
) -> LoadedPackage:
    """Like `load`, but while the code cache is empty, start the standard set on quickly compiled code.

    Other packages are never given to the less proven compiler. Nor are seeded and recorded runs, which have
    `extra`, since they must do the same each time.
    """
    is_loaded = (package.digest.hex, engine, extra, linked) in _loaded
    quick = None if is_loaded or extra else quick_start.quick_engine(engine)
    if quick and package.digest in installed_standard_set():
        is_first = (package.digest.hex, quick, extra, linked) not in _loaded
        with suppress(WitboxError):  # Winch lacks some instructions, and needs a recent processor.
            loaded = load(package, quick, progress, extra, linked)
            if is_first:
                quick_start.optimise_later(package.digest.hex, package.read)
            return loaded
    return load(package, engine, progress, extra, linked)


def _link(
    compiled: code.Code, world: wit.World, extra: tuple[Imports, ...], linked: frozenset[str]
) -> LoadedPackage:
    imported = {name.partition("@")[0] for name in world.imports}
    http = (
        _http_imports() if "wasi:http/types" in imported or "wasi:http/outgoing-handler" in imported else ()
    )
    program = Program(compiled, [*_HOST, *http, *_other_imports(world, linked), *extra], http=bool(http))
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


def _other_imports(world: wit.World, linked: frozenset[str]) -> Iterator[Imports]:
    for name, member in world.imports.items():
        module = _DRAFTS.get(name.partition("/")[0])
        if name in linked or not name.startswith(("wasi:", "witbox:")):
            yield _forwarded(name, member)
        elif module and isinstance(member, wit.Interface):
            drafts = import_module(f"witbox._interfaces.{module}").INTERFACES
            yield drafts[wit.short_name(name)].imports_for(member)


def _forwarded(name: str, member: wit.Function | wit.Interface) -> Imports:
    """An import whose calls go to its provider."""
    if isinstance(member, wit.Function):
        imports, functions = Imports(None), [member]
    else:
        imports, functions = Imports(name), list(member.functions.values())
        imports.resources = {
            label: kind
            for label, kind in member.types.items()
            if isinstance(kind, wit.Resource) and kind.interface.partition("/")[0] not in WASI_INTERFACES
        }
    for function in functions:
        _forward(imports, name, function)
    return imports


def _forward(imports: Imports, name: str, function: wit.Function) -> None:
    from witbox._kernel.links import call_import

    @imports.define(function.name, *(field.type for field in function.parameters), result=function.result)
    def forward(process: Process, *values: Any) -> Any:
        return call_import(process, name, function, values)
