"""Choosing the files that a component may import or read at run time."""

import marshal
import os
import re
import stat
import sys
from collections.abc import Iterator

from witbox_guest._archive import APP, BYTECODE, EXTENSION, STANDARD_LIBRARY

_IMPORT = rb"""(?mx)
    (?:^|[;:]) [ \t]* (?:from[ \t]+(?P<source>[\w.]+)[ \t]+)? import[ \t]+
     (?P<names> \((?:[^)\#]|\#.*)*+\) | (?:\\\n|[\w.,* \t])+ )
  | (?:import_module|__import__|find_spec)\(\s*["'](?P<dynamic>\w[\w.]*)
"""
_IMPORTED_BY_C = ("_pylong", "_strptime", "warnings")
_IMPORTED_UNSEEN = {"decimal": "numbers", "sysconfig": "_sysconfigdata__wasi_wasm32-wasi"}
_UNUSABLE = {
    *("__hello__", "__phello__", "antigravity", "ctypes", "curses", "ensurepip", "idlelib", "pydoc_data"),
    *("site-packages", "test", "tkinter", "turtle", "turtledemo", "venv"),
}
_ONLY_ON_REQUEST = {
    *("_pydatetime", "_pydecimal", "_pyio", "argparse", "doctest", "ftplib", "getopt", "optparse", "pdb"),
    *("pydoc", "rlcompleter", "ssl", "statistics", "subprocess", "unittest", "webbrowser"),
}
"""Large modules that the library's own functions import for self-tests, debugging and fallbacks."""
_ONLY_WHEN_NAMED = ("asyncio", "importlib.metadata", "logging", "urllib.request")
"""The same, but with uses that are real in a program that names the module or the one that imports it."""


def captured_paths(packages: list[str], *, whole_library: bool) -> set[str]:
    """All of `packages`, and what they and the loaded modules can import from the standard library."""
    own = {path for name in packages for path in _paths(APP, name)}
    if whole_library:
        names = {name.removesuffix(".py") for name in os.listdir(STANDARD_LIBRARY)} - _UNUSABLE
        return own | {path for name in names for path in _library_sources(name)}
    loaded = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    named = {name for path in own if path.endswith(".py") for name, _ in _imports(path)}
    ours = {name for path in loaded if path.startswith(f"{APP}/witbox_guest/") for name, _ in _imports(path)}
    # A package may load its own parts by computed names, as `encodings` and `xml.dom` do.
    tops = {"encodings", *(name.partition(".")[0] for name in named)} - _UNUSABLE - {"importlib"}
    whole = {path for name in tops for path in _library_sources(name) if not path.endswith("/__main__.py")}
    parts = {
        path.removeprefix(f"{STANDARD_LIBRARY}/").removesuffix(".py").replace("/", ".") for path in whole
    }
    reached = _closure({*named, *ours, *parts, *_IMPORTED_BY_C, *sys.modules}, named)
    return own | whole | (reached - loaded)


def bytecode_paths(paths: set[str]) -> set[str]:
    """For the standard library's modules that are not loaded. Codecs are left out, being large and rare."""
    loaded = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
    return {
        BYTECODE + path.removeprefix(STANDARD_LIBRARY)
        for path in paths - loaded
        if path.startswith(f"{STANDARD_LIBRARY}/") and not path.startswith(f"{STANDARD_LIBRARY}/encodings/")
    }


def is_data(path: str) -> bool:
    return not path.endswith((".py", ".pyi", "/py.typed", EXTENSION)) and ".dist-info/" not in path


def content(path: str) -> bytes:
    if path.endswith(EXTENSION):
        return b""  # Its code is linked into the component.
    if path.startswith(f"{BYTECODE}/"):
        source = STANDARD_LIBRARY + path.removeprefix(BYTECODE)
        return marshal.dumps(compile(content(source), source, "exec", dont_inherit=True))
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def _closure(pending: set[str], named: set[str]) -> set[str]:
    """The library's files for these modules, and for all that those import."""
    paths, seen = set(), {""}
    while pending := pending - seen:
        seen.add(name := pending.pop())
        pending.add(name.rpartition(".")[0])
        stem = f"{STANDARD_LIBRARY}/{name.replace('.', '/')}"
        path = next((path for path in (f"{stem}.py", f"{stem}/__init__.py") if _mode(path)), None)
        if path is None or name.partition(".")[0] in _UNUSABLE:
            continue
        paths.add(path)
        pending.add(_IMPORTED_UNSEEN.get(name, ""))
        for found, is_eager in _imports(path):
            is_unwanted = found.partition(".")[0] in _ONLY_ON_REQUEST or (
                found.startswith(_ONLY_WHEN_NAMED) and name not in named
            )
            if is_eager or not is_unwanted or found.startswith(f"{name}."):
                pending.add(found)
    return paths


def _imports(path: str) -> Iterator[tuple[str, bool]]:
    """The dotted names that a source imports, and whether it imports each as soon as it is loaded."""
    folders = path.split("/")[2:-1]
    for found in re.finditer(_IMPORT, content(path)):
        if found["dynamic"]:
            yield found["dynamic"].decode(), False
            continue
        source = (found["source"] or b"").decode()
        dots = len(source) - len(source.lstrip("."))
        base = [*(folders[: len(folders) - dots + 1] if dots else []), source[dots:]]
        for name in re.findall(rb"(?:^|[(,])[\s\\]*([\w.*]+)", re.sub(rb"#.*", b"", found["names"])):
            yield ".".join(filter(None, [*base, name.decode()])), found[0][:1].isalpha()


def _library_sources(name: str) -> list[str]:
    return [path for path in _paths(STANDARD_LIBRARY, name) if path.endswith(".py")]


def _paths(folder: str, name: str) -> Iterator[str]:
    """The files of the module or the package `name`."""
    pending = [f"{folder}/{name}", f"{folder}/{name}.py", f"{folder}/{name}{EXTENSION}"] if name else []
    while pending:
        mode = _mode(path := pending.pop())
        if stat.S_ISREG(mode):
            yield path
        elif stat.S_ISDIR(mode) and not path.endswith("/__pycache__"):
            pending += (f"{path}/{entry}" for entry in os.listdir(path))


def _mode(path: str) -> int:
    try:
        return os.stat(path).st_mode
    except OSError:
        return 0
