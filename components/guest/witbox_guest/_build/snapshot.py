"""Getting the interpreter's memory ready to be saved: complete, small, and quick to wake."""

import os
import sys
from functools import partial
from types import ModuleType
from typing import Any

from witbox_guest import _runtime
from witbox_guest._archive import APP, EXTENSION, Archive, Importer, Loader
from witbox_guest._build import edits, pages
from witbox_guest._build.capture import bytecode_paths, captured_paths, content, is_data

_ABSENT = object()


def prepare(plan: dict[str, Any]) -> None:
    for action in _runtime.before_snapshot:
        action()
    layer = sys.modules.get("witbox_guest._stdlib")
    packages = [*plan["packages"], *(layer.LOADED_LATER if layer else ())]
    paths = captured_paths(packages, whole_library=plan["whole_library"])
    archive = Archive(paths | (bytecode_paths(paths) if plan["bytecode"] else set()), content)
    if layer and any(map(is_data, paths)):
        from witbox_guest import _data_files

        _data_files.install(archive)
    for module in list(sys.modules.values()):
        _detach(module, archive)
    _forestall_componentize_py()
    Importer(archive).install()
    if linecache := sys.modules.get("linecache"):
        linecache.clearcache()
    if editing := plan.get("edits"):
        edits.prepare(archive, editing["files"], editing["slot_size"], f"{APP}/{plan['edits_report']}")
    pages.nominate_immortals(f"{APP}/{plan['immortals']}")
    _runtime.finish_build()
    pages.fill_holes()


def placeholder(name: str) -> ModuleType:
    """An empty module that stands under this name until the component starts."""
    module = sys.modules[name] = ModuleType(name)
    _runtime.on_start.append(partial(sys.modules.pop, name, None))
    return module


def lend(module: ModuleType, name: str, value: object) -> None:
    """Set a module's attribute until the component starts."""
    previous = getattr(module, name, _ABSENT)
    setattr(module, name, value)
    if previous is not _ABSENT:
        _runtime.on_start.append(partial(setattr, module, name, previous))


def _detach(module: Any, archive: Archive) -> None:
    """Make a loaded module read its source and its data from the archive, if those are the build's files."""
    spec = getattr(module, "__spec__", None) if isinstance(module, ModuleType) else None
    if spec is None:
        return
    if spec.has_location and not spec.origin.endswith(EXTENSION) and os.path.exists(spec.origin):
        spec.loader = module.__loader__ = Loader(archive, spec.origin)
    elif spec.submodule_search_locations:  # A namespace package would search `sys.path` again.
        spec.submodule_search_locations = module.__path__ = list(spec.submodule_search_locations)


def _forestall_componentize_py() -> None:
    """After the author's code, it imports two modules that most components have no use for."""
    # This one is for WASI 0.3, and would bring all of asyncio into the snapshot.
    vars(placeholder("componentize_py_async_support")).update(callback=None, first_poll=None)
    # It calls `random.seed()` in each instance, which asks the host for 2,500 random bytes.
    random = sys.modules.get("random")
    lend(random or placeholder("random"), "seed", lambda: None)
    if random and "witbox_guest._stdlib" not in sys.modules:  # That renews every generator.
        _runtime.on_start.append(lambda: random.seed(int.from_bytes(os.urandom(16))))
