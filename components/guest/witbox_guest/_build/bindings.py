"""Loading the bindings that componentize-py generates, with a leak mended.

A failed import raises the `Err` that one of its own variables holds. That cycle keeps every calling frame
alive, with all its variables, until the next collection.
"""

import re
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

_RAISE = re.compile(rb"(?m)^( +)raise result$")
_RAISE_AND_FORGET = rb"\1try: raise result\n\1finally: del result"


class _Loader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        return _RAISE.sub(_RAISE_AND_FORGET, super().get_data(path))


class Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.partition(".")[0] == "wit_world" else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec
