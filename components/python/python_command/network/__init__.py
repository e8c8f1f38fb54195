"""`http.client`, and so `urllib`, and `requests` and `httpx`, on the sandbox's HTTP instead of sockets.

Each is adapted as it is imported, so a script that uses none of them pays nothing.
"""

import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from python_command.network import connections, tls, transports


def _adapt_certifi(core: ModuleType) -> None:
    """`requests` wants a file that exists, and certifi would unpack one that nothing here reads."""
    vars(core).update(where=lambda: os.devnull)


_ADAPTERS: dict[str, Callable[[ModuleType], None]] = {
    "certifi.core": _adapt_certifi,
    "http.client": connections.adapt_http_client,
    "httpx._transports.default": transports.adapt_httpx,
    "urllib3.connection": connections.adapt_urllib3,
}


class _AdaptingLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        _ADAPTERS[module.__name__](module)


class _AdaptingFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _ADAPTERS:
            return None
        others = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
        if spec := next(filter(None, others), None):
            spec.loader = _AdaptingLoader(spec.loader)  # type: ignore[assignment]
        return spec


def install() -> None:
    sys.modules["ssl"] = tls
    sys.meta_path.insert(0, _AdaptingFinder())
    for name in _ADAPTERS.keys() & sys.modules.keys():
        _ADAPTERS[name](sys.modules[name])
