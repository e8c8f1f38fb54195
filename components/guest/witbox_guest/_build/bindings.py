"""Loading the bindings that componentize-py generates, with their faults mended.

A failed import raises the `Err` that one of its own variables holds. That cycle keeps every calling frame
alive, with all its variables, until the next collection.

Two names clash. An export's parameter may be `self`, which its abstract method already has. And a record's
field may be `mro`, for which `dataclass` would find a default in `type`.
"""

import re
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

_MENDS = {
    rb"(?m)^( +)raise result$": rb"\1try: raise result\n\1finally: del result",
    rb"(@abstractmethod\s+def \w+\((self|cls), (?:.*, )?)\2:": rb"\1\2_:",
    rb"(?m)^    mro: .*$": rb'\g<0> = __import__("dataclasses").field()',
}


class _Loader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        source = super().get_data(path)
        for fault, mended in _MENDS.items():
            source = re.sub(fault, mended, source)
        return source


class Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.partition(".")[0] == "wit_world" else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec
