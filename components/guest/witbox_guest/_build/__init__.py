"""The half of `witbox build` that runs inside the component, just before its memory is snapshotted.

The other half read the author's source without running it, and left its findings in a plan.
"""

import os
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from witbox_guest import _archive, _runtime, _wasi
from witbox_guest._build import bindings, exports, snapshot

_FAILURE_MARK = b"\x1e"
_MAX_REPORT = 8000  # componentize-py keeps 10,000 bytes of standard error.

sys.meta_path.insert(0, bindings.Finder)  # Now, since the entry module imports `wit_world` next.


def assemble(plan: dict[str, Any]) -> dict[str, type]:
    """Import the author's code, and return the classes that componentize-py takes the exports from."""
    sys.dont_write_bytecode = True
    _wasi.prepare()
    for name, aliases in plan["bindings"].items():
        _import_binding(name, aliases)
    sys.meta_path.remove(bindings.Finder)
    sys.path.sort(key=lambda folder: folder != _archive.APP)
    try:
        # Parts of this library patch `os`, which the author's code must not see unpatched.
        for name in plan["preload"]:
            import_module(name)
        if reader := sys.modules.get("witbox_guest._setting"):
            reader.declared.update(plan["settings"])
        for project, names in plan["stripped"].items():
            _import_stripped(project, names)
        app = import_module(plan["module"])
        classes = exports.export_classes(app, plan)
    except BaseException as error:
        problem = str(error) if isinstance(error, exports.Mistake) else _runtime.describe(error)
        report = problem.encode(errors="replace")[-_MAX_REPORT:]
        os.write(2, _FAILURE_MARK + report + _FAILURE_MARK)
        os.abort()
    snapshot.prepare(plan)
    return classes


def _import_stripped(project: str, names: list[str]) -> None:
    """Check a project whose wheel was for Linux, and has lost its extension modules."""
    try:
        for name in names:
            import_module(name)
    except Exception as error:
        raise exports.Mistake(
            f"{project} has C code and no recipe, and does not import without that code: {error!r}. "
            "Use another package."
        ) from None


def _import_binding(name: str, aliases: list[str]) -> None:
    module: ModuleType = import_module(name)
    package = name.rpartition(".")[0]
    for alias in aliases:
        sys.modules[f"{package}.{alias}"] = module
        setattr(sys.modules[package], alias, module)
