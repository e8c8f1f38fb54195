"""The means of changing the standard library: an import hook, and two ways to replace a function."""

import gc
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from witbox_guest._archive import STANDARD_LIBRARY

Adapter = Callable[[ModuleType], None]

_STAND_INS = {
    *("_ctypes", "_multiprocessing", "_ssl", "ctypes", "fcntl", "grp", "mmap", "pwd", "resource", "termios")
}
_STAND_IN_FOLDER = __file__.rpartition("/")[0] + "/stand_ins"
_adapters: dict[str, list[Adapter]] = {}
_overridden: list[object] = []
"""The interpreter's caches point at methods without keeping them alive."""


def adapt(name: str, adapter: Adapter) -> None:
    """Call `adapter` with the module `name`: now if it is loaded, and whenever it is imported."""
    _adapters.setdefault(name, []).append(adapter)
    if name in sys.modules:
        adapter(sys.modules[name])


def lazily(module: str, function: str) -> Adapter:
    return lambda target: getattr(load(module), function)(target)


def load(module: str) -> ModuleType:
    """A module of `on_demand`. The build would load one that an `import` statement named."""
    return import_module(f"{__package__}.on_demand.{module}")


class Builtin(staticmethod):  # type: ignore[type-arg]
    """A function that, like one written in C, takes no `self` from a class and is pickled by name."""

    def __reduce__(self) -> str:
        return self.__name__


def supply(module: ModuleType, **functions: Callable[..., Any]) -> None:
    for name, function in functions.items():
        builtin = vars(module)[name] = Builtin(function)
        vars(builtin).update(__name__=name, __qualname__=name, __module__=module.__name__)


def override(cls: type, **methods: object) -> None:
    """Replace methods of a class written in C. Code that has already called them may not notice."""
    (namespace,) = gc.get_referents(vars(cls))
    _overridden.append(dict(namespace))
    namespace.update(methods)
    sys._clear_internal_caches()  # type: ignore[attr-defined]


class _AdaptingLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        for adapter in _adapters.get(module.__name__, ()):
            adapter(module)


class Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _adapters and name not in _STAND_INS:
            return None
        others = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, others), None)
        if name in _STAND_INS and not _is_programs_own(spec):
            return PathFinder.find_spec(name, [_STAND_IN_FOLDER])
        if spec and spec.loader and name in _adapters:
            spec.loader = _AdaptingLoader(spec.loader)  # type: ignore[assignment]
        return spec


def _is_programs_own(spec: ModuleSpec | None) -> bool:
    """A file such as `resource.py` hides a library module, but a mere folder of that name doesn't."""
    return bool(spec and spec.origin and not spec.origin.startswith(f"{STANDARD_LIBRARY}/"))
