"""The sandbox's installed packages: their console scripts, and the parts of them that are in this component.

A sandbox with native packages has a build of its own. That build finds them in `_STAGED`, links their
extension modules under those paths, and imports the heavy ones as though from where they will be mounted.
"""

import _imp
import builtins
import configparser
import glob
import importlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from typing import Any

FOLDER = "/usr/lib/python3/site-packages"
_STAGED = "/0/site-packages"
_EARLY_IMPORTS = "/0/early-imports.txt"
_TAKING_A_PATH = (
    *((sys.modules["posix"], name) for name in ("listdir", "stat")),
    *((os, name) for name in ("listdir", "lstat", "scandir", "stat")),
    *((sys.modules["_io"], "open_code"), (io, "open"), (builtins, "open")),
)


def link_native_packages() -> None:
    """Call this during the build."""
    # What is built in for the sake of HTTP must offer no plugins, or pytest would load anyio's on every run.
    for path in glob.glob("/0/*.dist-info/entry_points.txt"):
        os.unlink(path)
    if not os.path.exists(_EARLY_IMPORTS):
        return
    create = _imp.create_dynamic
    vars(_imp).update(
        create_dynamic=lambda spec: create(ModuleSpec(spec.name, spec.loader, origin=_staged(spec.origin)))
    )
    with open(_EARLY_IMPORTS) as names, _as_if_mounted():
        for name in names.read().split():
            importlib.import_module(name)


def script_arguments(argv: list[str]) -> list[str] | None:
    """If the command's name is that of a console script, the interpreter's arguments that run it."""
    name = os.path.basename(argv[0])
    if name in ("python", "python3") or not os.path.isdir(FOLDER):
        return None
    for folder in sorted(entry for entry in os.listdir(FOLDER) if entry.endswith(".dist-info")):
        sections = configparser.ConfigParser(delimiters="=", strict=False, interpolation=None)
        vars(sections).update(optionxform=str)
        try:
            sections.read(f"{FOLDER}/{folder}/entry_points.txt")
        except (configparser.Error, UnicodeError):
            continue
        if entry_point := sections.get("console_scripts", name, fallback=""):
            module, _, function = "".join(entry_point.partition("[")[0].split()).partition(":")
            start = (
                f"import sys; sys.argv[0] = {argv[0]!r}; from {module} import {function.partition('.')[0]}"
            )
            return ["-P", "-c", f"{start}; sys.exit({function}())", *argv[1:]]
    return None


def _staged(path: Any) -> Any:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    is_installed = isinstance(text, str) and f"{text}/".startswith(f"{FOLDER}/")
    return _STAGED + text.removeprefix(FOLDER) if is_installed else path


@contextmanager
def _as_if_mounted() -> Iterator[None]:
    """So that `__file__`, and every path that a module works out from it, is right at run time."""
    building = True

    def redirected(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:  # A module may keep it after the build.
            if building and arguments:
                arguments = (_staged(arguments[0]), *arguments[1:])
            return function(*arguments, **keywords)

        return call

    originals = [(module, name, getattr(module, name)) for module, name in _TAKING_A_PATH]
    for module, name, function in originals:
        setattr(module, name, redirected(function))
    sys.path.insert(0, FOLDER)
    try:
        yield
    finally:
        building = False
        for module, name, function in originals:
            setattr(module, name, function)
