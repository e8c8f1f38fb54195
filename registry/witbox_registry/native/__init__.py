"""Building Python libraries that have C, C++ or Cython in them into wheels for WebAssembly.

`recipes()` lists what can be built, and `build_wheel` builds one. docs/recipes.md describes the format.
"""

from witbox_registry.native.building import build_wheel, cached_wheel, keep_wheel
from witbox_registry.native.freestanding import compile_module
from witbox_registry.native.recipe import Recipe, recipes

__all__ = ["Recipe", "build_wheel", "cached_wheel", "compile_module", "keep_wheel", "recipes"]
